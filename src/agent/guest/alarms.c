#include "agent/guest/alarms.h"

#include "agent/guest/system.h"

/* Each thread's timer takes an id too, so there can be millions. This many of the oldest and of the
 * newest take a millisecond to try. */
enum { TRIED_IDS = 2048 };

/* The kernel numbers a process's timers from 0, so a new one tells how many there have been. */
static int count_timers(void)
{
    int id = 0;
    if (sys(timer_create, CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &id))
        return TRIED_IDS;
    sys(timer_delete, id);
    return id;
}

void alarms_pause(paused_alarms *paused, bool (*is_ours)(int timer_id))
{
    static const struct itimerval no_alarm;
    static const struct itimerspec no_time;
    *paused = (paused_alarms){0};
    sys(setitimer, ITIMER_REAL, &no_alarm, &paused->alarm);
    for (int id = 0, count = count_timers(); id < count && paused->count < MOST_PAUSED_TIMERS;
         id++) {
        if (id == TRIED_IDS && count > 2 * TRIED_IDS)
            id = count - TRIED_IDS;
        struct itimerspec *left = &paused->times[paused->count];
        if (!is_ours(id) && sys(timer_settime, id, 0, &no_time, left) == 0 &&
            (left->it_value.tv_sec || left->it_value.tv_nsec))
            paused->ids[paused->count++] = id;
    }
}

void alarms_resume(const paused_alarms *paused)
{
    if (timerisset(&paused->alarm.it_value))
        sys(setitimer, ITIMER_REAL, &paused->alarm, NULL);
    for (unsigned i = 0; i < paused->count; i++)
        sys(timer_settime, paused->ids[i], 0, &paused->times[i], NULL);
}
