/* Keeps sets of counters packed, under the recording's own numbers: processes on different hosts
 * may count different events. */
#include <string.h>

#include "analysis/recording/loader.h"

static int counter_id_named(recording *run, const char *name)
{
    size_t index = 0;
    while (index < run->counter_names.count && strcasecmp(run->counter_names.items[index], name))
        index++;
    if (index == MAX_HARDWARE_COUNTERS)
        return -1;
    if (index == run->counter_names.count)
        array_push(&run->counter_names, string_pool_intern(&run->strings, name));
    return COUNTER_HARDWARE + (int)index;
}

void counter_sets_match(process_loader *load)
{
    char buffer[sizeof((process_header *)0)->counters], *rest = buffer;
    memcpy(buffer, load->process->counter_names, strlen(load->process->counter_names) + 1);
    for (int id = 0; id < COUNTER_LIMIT; id++) {
        const char *name = id < COUNTER_HARDWARE ? NULL : strsep(&rest, ",");
        int unnamed = id < COUNTER_HARDWARE ? id : -1;
        load->counter_ids[id] =
            (int8_t)(name && *name ? counter_id_named(load->run, name) : unnamed);
    }
}

/* A packed set is its two masks in one word, and then the values that are present. */
counters_handle counter_sets_read(process_loader *load, record_cursor *at)
{
    counter_set own, merged = {0};
    records_counters(at, &own);
    for (uint32_t left = own.present; left; left &= left - 1) {
        int id = __builtin_ctz(left);
        if (load->counter_ids[id] < 0)
            continue;
        merged.present |= 1U << load->counter_ids[id];
        merged.scaled |= (own.scaled >> id & 1) << load->counter_ids[id];
        merged.values[load->counter_ids[id]] = own.values[id];
    }
    if (!merged.present)
        return 0;
    recording *run = load->run;
    counters_handle handle = run->packed_counters.count;
    array_push(&run->packed_counters, (uint64_t)merged.scaled << 32 | merged.present);
    for (uint32_t left = merged.present; left; left &= left - 1) {
        int id = __builtin_ctz(left);
        array_push(&run->packed_counters, merged.values[id]);
        run->moved_counters |= (uint32_t)(merged.values[id] != 0) << id;
    }
    return handle;
}

counter_set recording_counters(const recording *run, counters_handle handle)
{
    const uint64_t *packed = &run->packed_counters.items[handle];
    counter_set set = {.present = (uint32_t)*packed, .scaled = (uint32_t)(*packed >> 32)};
    for (uint32_t left = set.present; left; left &= left - 1)
        set.values[__builtin_ctz(left)] = *++packed;
    set.present &= ~run->dead_counters;
    set.scaled &= ~run->dead_counters;
    return set;
}
