/* Ends with a watchdog armed. The time that the report takes must not count against it. */
#include <sys/time.h>

#include "hazard.h"

enum { ALARM_SECONDS = 1000 };

static double armed_at;

/* Streams are flushed after every exit handler, the agent's too. */
static ssize_t check_alarm(void *cookie, const char *bytes, size_t size)
{
    (void)cookie, (void)bytes;
    struct itimerval timer;
    getitimer(ITIMER_REAL, &timer);
    double left = (double)timer.it_value.tv_sec + (double)timer.it_value.tv_usec / 1e6;
    double stood_still = seconds_by(CLOCK_MONOTONIC) - armed_at - (ALARM_SECONDS - left);
    if (left == 0 || (access("rec/report.txt", F_OK) == 0 && stood_still < 0.0005))
        _exit(EXIT_FAILURE);
    return (ssize_t)size;
}

int main(void)
{
    work(1);
    fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_alarm}));
    armed_at = seconds_by(CLOCK_MONOTONIC);
    alarm(ALARM_SECONDS);
}
