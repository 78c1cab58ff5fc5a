#include "analysis/timeline/quantities.h"

#include <string.h>

#include "base/macros.h"

static const quantity common[] = {
    [QUANTITY_WALL] = {"wall", .kind = KIND_DERIVED},
    [QUANTITY_CPU] = {"cpu", .kind = KIND_DERIVED},
    [QUANTITY_USER] = {"user", KIND_READING, COUNTER_USER_US, .unit = 1e-6},
    [QUANTITY_SYSTEM] = {"system", KIND_READING, COUNTER_SYSTEM_US, .unit = 1e-6},
    [QUANTITY_ASLEEP] = {"asleep", .kind = KIND_DERIVED},
    [QUANTITY_PREEMPTED] = {"preempted", .kind = KIND_DERIVED},
    [QUANTITY_FAULTS] = {"faults", KIND_READING, COUNTER_FAULTS, .unit = 1},
    [QUANTITY_MAJOR_FAULTS] = {"major_faults", KIND_READING, COUNTER_MAJOR_FAULTS, .unit = 1},
    [QUANTITY_SWITCHES] = {"switches", KIND_READING, COUNTER_SWITCHES, .unit = 1},
    [QUANTITY_PREEMPTIONS] = {"preemptions", KIND_READING, COUNTER_PREEMPTIONS, .unit = 1},
    [QUANTITY_SAMPLES] = {"samples", .kind = KIND_DERIVED},
    [QUANTITY_RSS] = {"rss", .kind = KIND_LEVEL},
};

uint32_t quantities_find(const quantities *all, const char *name)
{
    for (uint32_t i = 0; i < all->count; i++)
        if (strcmp(all->items[i].name, name) == 0)
            return i;
    return RECORDING_NONE;
}

static void add_event(quantities *all, const char *name, counter_id counter)
{
    if (quantities_find(all, name) == RECORDING_NONE)
        array_push(all, (quantity){name, KIND_READING, counter, .unit = 1});
}

quantities quantities_of(const recording *run, arena *memory)
{
    quantities all = {0};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        array_push(&all, common[i]);
    static const char *const transfers[] = {"read_bytes", "write_bytes", "read_calls",
                                            "write_calls", "disk_write_bytes"};
    for (size_t i = 0; i < COUNT_OF(transfers); i++)
        if (run->present_counters >> (COUNTER_READ_BYTES + i) & 1)
            add_event(&all, transfers[i], COUNTER_READ_BYTES + i);
    if (!recording_samples_time(run))
        add_event(&all, run->event, COUNTER_EVENT);
    for (size_t i = 0; i < run->counter_names.count; i++)
        add_event(&all, run->counter_names.items[i], COUNTER_HARDWARE + i);

    map seen = {0};
    array_each(value, &run->values) {
        if (map_intern(&seen, 0, (uintptr_t)value->name, all.count) != all.count)
            continue;
        const char *name = value->name;
        while (quantities_find(&all, name) != RECORDING_NONE)
            name = arena_format(memory, "counter:%s", name);
        array_push(&all, (quantity){name, KIND_LEVEL, .marker = value->name});
    }
    map_free(&seen);
    return all;
}
