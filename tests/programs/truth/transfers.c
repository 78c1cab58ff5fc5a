/* Reads and writes known amounts: in the main thread, in another, and in a child that it waits for.
 * Each computes in between, so that the agent reads and writes for itself meanwhile. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "truth.h"

static void *transfer(void *argument)
{
    char bytes[1000];
    int file = open("/dev/zero", O_RDWR);
    for (long i = 0; i < (long)argument; i++) {
        CHECK(read(file, bytes, 1000) == 1000 && write(file, bytes, 30) == 30 &&
              write(file, bytes, 40) == 40);
        BURN(0.001);
    }
    return NULL;
}

int main(void)
{
    pthread_t thread;
    transfer((void *)30);
    CHECK(pthread_create(&thread, NULL, transfer, (void *)40) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    if (fork() == 0) {
        transfer((void *)50);
        return 0;
    }
    CHECK(wait(NULL) > 0);
    transfer((void *)30);
}
