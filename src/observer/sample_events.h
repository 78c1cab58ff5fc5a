/* Perf events that sample other processes' threads, and the rings, one for each CPU, in which the
 * kernel leaves their samples and the news of forks, mappings and exits. */
#pragma once

#include <poll.h>

#include "observer/remote_stack.h"
#include "perf/event.h"
#include "session/settings.h"

typedef struct sample_events sample_events;

/* Gives NULL and an errno if they cannot be had; ENOBUFS is for too little locked memory. */
sample_events *sample_events_open(const event *which, const settings *chosen, int *error);

/* Accepts NULL. */
void sample_events_close(sample_events *events);

/* Samples a thread from now on, and if `is_inherited`, all that it starts. Returns 0 or an errno.
 */
int sample_events_add(sample_events *events, pid_t tid, bool is_inherited);

/* Closes the events whose threads have all ended. */
void sample_events_tidy(sample_events *events);

/* What to poll for a ring that is filling up. */
const struct pollfd *sample_events_rings(const sample_events *events, size_t *count);

typedef enum {
    NEWS_SAMPLE,
    NEWS_FORK, /* Of a process or a thread. */
    NEWS_EXEC,
    NEWS_NAME,
    NEWS_MAPPING,
    NEWS_EXIT,
    NEWS_TOTAL, /* After an exit, what an inherited event counted on one CPU. */
    NEWS_LOST,  /* About no thread in particular. */
} news_kind;

/* It lasts for one call of the taker. */
typedef struct {
    news_kind kind;
    pid_t pid, tid; /* Of the thread that was running. */
    uint32_t cpu;
    uint64_t time_ns;
    uint64_t event_id; /* An inherited event has that of the one that we opened. */

    uint64_t amount; /* A sample's cost, a total, or how many records were lost. */
    pid_t child_pid, child_tid;
    const char *name;
    pid_t named_tid;
    code_mapping mapping;
    thread_snapshot snapshot;
} event_news;

typedef void news_taker(void *context, const event_news *news);

/* Hands over all that happened up to now, in order of time. Returns that time. */
uint64_t sample_events_drain(sample_events *events, news_taker *take, void *context);
