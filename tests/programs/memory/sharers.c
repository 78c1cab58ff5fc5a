/* Threads that share lines in every way, and some that only seem to. Each runs so briefly that
 * under Valgrind it may end before the next begins. */
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, TURNS = 5000 };

#define LINE __attribute__((aligned(128)))
LINE struct {
    volatile long hits, misses;
} packed[THREADS];
LINE struct {
    LINE volatile long hits;
} padded[THREADS];
LINE struct {
    volatile long limit, progress;
    char rest_of_line[112];
} settings;
LINE struct {
    _Atomic long count;
    char rest_of_line[112];
} total;
LINE struct {
    volatile long values[16];
} read_only, in_turn;

static void *work(void *argument)
{
    long self = (long)argument;
    for (int i = 0; i < TURNS; i++) {
        packed[self].hits = i;
        padded[self].hits = read_only.values[self];
        total.count++;
        if (self == 0)
            settings.progress = i;
        else
            (void)settings.limit;
    }
    return NULL;
}

static void *take_turn(void *argument)
{
    for (int i = 0; i < TURNS; i++)
        in_turn.values[(long)argument] = i;
    return NULL;
}

int main(void)
{
    for (int i = 0; i < TURNS; i++)
        read_only.values[i % 16] = i;
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (long i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, take_turn, (void *)i);
        pthread_join(threads[i], NULL);
    }
}
