/* Makes the program's alarm() and POSIX timers stand still. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <sys/time.h>
#include <time.h>

/* Few programs have more than one running. Any past this many run on. */
enum { MOST_PAUSED_TIMERS = 16 };

typedef struct {
    struct itimerval alarm;
    unsigned count;
    int ids[MOST_PAUSED_TIMERS];
    struct itimerspec times[MOST_PAUSED_TIMERS];
} paused_alarms;

void alarms_pause(paused_alarms *paused, bool (*is_ours)(int timer_id));
void alarms_resume(const paused_alarms *paused);
