/* The events that can be sampled or counted, and their encodings for perf_event_open(2).
 * Allocation-free, unless a name needs libpfm4, which is loaded only then. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#include "base/failure.h"
#include "perf/processor.h"

typedef enum {
    EVENT_CPU_TIME, /* The task clock, or the timer where that is denied. */
    EVENT_TIMER,    /* CPU time by the POSIX timer alone. */
    EVENT_SOFTWARE, /* Something that the kernel counts. */
    EVENT_HARDWARE, /* Something that the processor counts. */
} event_kind;

typedef struct {
    event_kind kind;
    uint32_t type;
    uint64_t config, config1, config2;
    bool suits_every_core; /* Its raw number means the same on each kind of core in a hybrid. */
} event;

/* The type of an event that the processor lacks. No PMU has it, so the kernel refuses it. */
#define EVENT_TYPE_ABSENT INT32_MAX

typedef struct {
    const char *name;
    const char *meaning;
    event_kind kind;
    /* The first that suits the processor is taken. */
    struct {
        int families;
        uint32_t type;
        uint64_t config;
    } encodings[5];
} event_definition;

/* The events that have the same name on every machine. */
extern const event_definition event_definitions[];
extern const size_t event_definition_count;

/* Encodes one of those, or any name that libpfm4 knows for this processor. */
bool event_parse(const char *name, event *result, failure *why);

/* The built-in event with this name, in any case; or NULL. */
const event_definition *event_find_definition(const char *name);

event event_encode(const event_definition *which, processor_family family);

/* Attributes that count `which` in user mode, as an ordinary user may. Async-signal-safe. */
struct perf_event_attr event_attributes(const event *which);

static inline bool event_is_time(const event *which)
{
    return which->kind == EVENT_CPU_TIME || which->kind == EVENT_TIMER;
}

/* Why perf_event_open gave `error`, and what would help. Async-signal-safe. */
const char *event_explain_error(int error);
