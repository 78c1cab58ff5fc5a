/* service SECONDS [LIBRARY]: says "ready" on stderr and waits for a line. Then each of these uses
 * SECONDS of CPU time: a thread and a child that were there before, a new thread, a new child, the
 * kernel, and the library. It prints its truth, and ends at the end of its input. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "truth/truth.h"

static double seconds;
static int start[2];

DISTINCT static void await_start(void)
{
    CHECK(read(start[0], &(char){0}, 1) == 1);
}

DISTINCT static void *in_old_thread(void *unused)
{
    await_start();
    BURN(seconds);
    return unused;
}

DISTINCT static void *in_new_thread(void *unused)
{
    BURN(seconds);
    return unused;
}

DISTINCT static void in_old_child(void)
{
    await_start();
    BURN(seconds);
    _exit(0);
}

DISTINCT static void in_new_child(void)
{
    BURN(seconds);
    _exit(0);
}

DISTINCT static void *in_kernel(void *unused)
{
    static char bytes[1 << 20];
    int noise = open("/dev/urandom", O_RDONLY);
    pthread_setname_np(pthread_self(), "reader");
    REPEAT_FOR(seconds)
        CHECK(read(noise, bytes, sizeof bytes) > 0);
    truth_add("thread", "reader", thread_seconds());
    return unused;
}

DISTINCT static void use_library(const char *path)
{
#ifndef IS_STATIC
    void (*work)(double) = dlsym(dlopen(path, RTLD_NOW), "in_library");
    CHECK(work);
    work(seconds);
#endif
    (void)path;
}

DISTINCT static void await_request(void)
{
    for (int byte; (byte = getchar()) != '\n' && byte != EOF;)
        continue;
}

int main(int argc, char **argv)
{
    pthread_t threads[3];
    seconds = truth_duration(argc, argv);
    CHECK(pipe(start) == 0);
    if (fork() == 0) {
        close(start[1]);
        in_old_child();
    }
    CHECK(pthread_create(&threads[0], NULL, in_old_thread, NULL) == 0);
    fputs("ready\n", stderr);
    await_request();

    CHECK(write(start[1], "go", 2) == 2);
    if (fork() == 0)
        in_new_child();
    CHECK(pthread_create(&threads[1], NULL, in_new_thread, NULL) == 0);
    CHECK(pthread_create(&threads[2], NULL, in_kernel, NULL) == 0);
    if (argc > 2)
        use_library(argv[2]);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    while (wait(NULL) > 0)
        continue;
    truth_print();
    fflush(stdout);
    await_request();
    return 0;
}
