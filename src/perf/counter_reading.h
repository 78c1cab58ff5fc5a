/* Turns readings of a counter into counts, scaled up for the time that it was not on the processor.
 * Async-signal-safe. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* Totals since the counter was started. A zeroed reading stands for that start. */
typedef struct {
    uint64_t value;
    uint64_t enabled_ns, running_ns;
    uint8_t parts;   /* How many kinds of core it is the sum of. */
    bool is_untimed; /* The counter has never been multiplexed, so its times were not read. */
} counter_reading;

/* Adds what one kind of core counted. */
void counter_reading_add(counter_reading *sum, uint64_t value, uint64_t enabled_ns,
                         uint64_t running_ns);

typedef enum {
    COUNT_ABSENT, /* It hardly ran, so nothing is known. */
    COUNT_EXACT,
    COUNT_SCALED,
} count_quality;

count_quality counter_reading_since(const counter_reading *now, const counter_reading *before,
                                    uint64_t *count);

/* Reads a counter of the calling thread through its mapped page, with no system call. False unless
 * that is allowed, and the counter is running and always has been. `read_register` gives false for
 * a register that it does not know. */
bool counter_reading_from_page(const volatile struct perf_event_mmap_page *page,
                               bool (*read_register)(uint32_t number, uint64_t *value),
                               counter_reading *reading);
