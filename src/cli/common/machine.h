/* Probes which perf events this user may open on this machine, and explains a refusal. */
#pragma once

#include "perf/event.h"

/* Why something does not work, and the one line that would change that. */
typedef struct {
    const char *cause, *remedy;
} machine_refusal;

typedef enum { USE_COUNTING, USE_SAMPLING } event_use;

/* Opens and closes the event as the agent would. Gives 0, or perf_event_open's error. */
int machine_try_event(const event *which, event_use use);

/* How many seccomp filters this process has, if they do not kill for perf_event_open; or else 0. */
uint32_t machine_harmless_filters(void);

/* The likely cause of that error, and its remedy. */
machine_refusal machine_explain(const event *which, int error);

/* Reads the number in a file of /proc or /sys. */
bool machine_read_number(const char *path, long *number);
