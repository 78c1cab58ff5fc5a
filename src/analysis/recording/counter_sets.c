/* Reads sets of counters under the recording's own numbers: processes on different hosts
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
    load->keeps_counter_ids = true;
    for (int id = 0; id < COUNTER_LIMIT; id++) {
        const char *name = id < COUNTER_HARDWARE ? NULL : strsep(&rest, ",");
        int unnamed = id < COUNTER_HARDWARE ? id : -1;
        load->counter_ids[id] =
            (int8_t)(name && *name ? counter_id_named(load->run, name) : unnamed);
        load->keeps_counter_ids &= load->counter_ids[id] == id || load->counter_ids[id] < 0;
        load->named_counters |= (uint32_t)(load->counter_ids[id] >= 0) << id;
    }
}

static counter_set renumbered(const process_loader *load, const counter_set *own)
{
    counter_set merged = {0};
    for (uint32_t left = own->present & load->named_counters; left; left &= left - 1) {
        int id = __builtin_ctz(left);
        merged.present |= 1U << load->counter_ids[id];
        merged.scaled |= (own->scaled >> id & 1) << load->counter_ids[id];
        merged.values[load->counter_ids[id]] = own->values[id];
    }
    return merged;
}

bool counter_sets_read(process_loader *load, record_cursor *at, counter_set *set)
{
    recording *run = load->run;
    bool is_whole = records_counters(at, set);
    if (!load->keeps_counter_ids || (set->present & ~load->named_counters))
        *set = renumbered(load, set);
    uint32_t hardware = set->present >> COUNTER_HARDWARE << COUNTER_HARDWARE;
    for (uint32_t left = hardware & ~run->moved_counters; left; left &= left - 1)
        run->moved_counters |= set->values[__builtin_ctz(left)] ? left & -left : 0;
    set->present &= ~run->dead_counters;
    if (set->present & ~run->present_counters)
        run->present_counters |= set->present;
    set->scaled &= set->present;
    return is_whole;
}
