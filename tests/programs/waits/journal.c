/* Three writers hold a mutex while they sleep, beside a pool of threads that have nothing to do. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "workload.h"

enum { WRITERS = 3, ENTRIES = 20, IDLE_THREADS = 12 };

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t work;
static int requests[2];

DISTINCT static void flush_journal(void)
{
    usleep(20000);
}

DISTINCT static void add_entry(void)
{
    pthread_mutex_lock(&journal_lock);
    flush_journal();
    pthread_mutex_unlock(&journal_lock);
}

static void *write_entries(void *unused)
{
    for (int i = 0; i < ENTRIES; i++)
        add_entry();
    return unused;
}

DISTINCT static void *await_work(void *by_pipe)
{
    char byte;
    CHECK(by_pipe ? read(requests[0], &byte, 1) == 1 : sem_wait(&work) == 0);
    return NULL;
}

int main(void)
{
    pthread_t idle, writers[WRITERS];
    CHECK(!sem_init(&work, 0, 0) && !pipe(requests));
    for (int i = 0; i < IDLE_THREADS; i++)
        CHECK(!pthread_create(&idle, NULL, await_work, i % 2 ? requests : NULL));
    for (int i = 0; i < WRITERS; i++)
        CHECK(!pthread_create(&writers[i], NULL, write_entries, NULL));
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
}
