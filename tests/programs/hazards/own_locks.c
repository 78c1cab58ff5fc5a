/* Defines pthread_mutex_lock, as sanitizers and lock profilers do. Theirs cannot be entered from a
 * signal handler, and this program never calls its own. */
#include "hazard.h"

static volatile sig_atomic_t calls;

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    (void)mutex;
    calls++;
    return 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    (void)mutex;
    return 0;
}

int main(void)
{
    calls = 0;
    work(1);
    CHECK(calls == 0);
}
