/* With lib/other.c, a program of two static functions of one name, which inline one header:
 * app ROUNDS. All the work is on a second thread. */
#include <pthread.h>
#include <stdlib.h>

#include "spin.h"

volatile long table[64];

static __attribute__((noinline)) void twin(long rounds)
{
    spin(rounds);
}

static void *work(void *rounds)
{
    twin(strtol(rounds, NULL, 10));
    other(strtol(rounds, NULL, 10));
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    return argc != 2 || pthread_create(&thread, NULL, work, argv[1]) || pthread_join(thread, NULL);
}
