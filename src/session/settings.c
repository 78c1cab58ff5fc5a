#include "session/settings.h"

#include <string.h>

#include "base/macros.h"
#include "base/units.h"
#include "format/access.h"

#define AT(field) offsetof(settings, field)

const setting setting_table[] = {
    {"SECT_OUTPUT", "output", 'o', SETTING_TEXT, AT(output), "DIR", NULL, NULL, NULL,
     "the recording's directory (default: PROGRAM.PID.sect)"},
    {"SECT_EVENT", "event", 'e', SETTING_TEXT, AT(event), "EVENT", "cpu-time", NULL, NULL,
     "what to sample; see 'sect events'"},
    {"SECT_FREQUENCY", "frequency", 'F', SETTING_COUNT, AT(frequency), "N", "997", "1", "25000",
     "samples per CPU-second of each thread"},
    {"SECT_PERIOD", "period", 0, SETTING_COUNT, AT(period), "N", NULL, "1", "1000G",
     "one sample every N events instead (of CPU time, nanoseconds)"},
    {"SECT_COUNTERS", "counters", 0, SETTING_TEXT, AT(counters), "LIST", NULL, NULL, NULL,
     "events to count, or 'none' (default: what the machine has)"},
    {"SECT_SAMPLE_COUNTERS", "sample-counters", 0, SETTING_SWITCH, AT(sample_counters), NULL, "0",
     NULL, NULL, "read the counters at every sample, for ratios by function"},
    {"SECT_INTERVAL", "interval", 0, SETTING_DURATION, AT(interval_ns), "TIME", "10ms", "1ms", "1h",
     "how often each thread's counters are read"},
    {"SECT_STACKS", "no-stacks", 0, SETTING_SWITCH, AT(stacks), NULL, "1", NULL, NULL,
     "leave out call stacks"},
    {"SECT_WAITS", "no-waits", 0, SETTING_SWITCH, AT(waits), NULL, "1", NULL, NULL,
     "leave out where threads wait"},
    {"SECT_HEAP", "heap", 0, SETTING_SWITCH, AT(heap), NULL, "0", NULL, NULL,
     "sample allocations too"},
    {"SECT_HEAP_INTERVAL", "heap-interval", 0, SETTING_SIZE, AT(heap_interval), "SIZE", NULL, "1",
     "1G", "the same, once in so many bytes; 1 takes all (default: up to 512K)"},
    {"SECT_DATA", "data", 0, SETTING_SWITCH, AT(data), NULL, "0", NULL, NULL,
     "keep the address that each sample accessed, for --by data"},
    {"SECT_SECTIONS_ONLY", "sections-only", 0, SETTING_SWITCH, AT(sections_only), NULL, "0", NULL,
     NULL, "keep only the section tree: constant memory and disk"},
    {"SECT_RETURNS", "returns", 0, SETTING_SWITCH, AT(returns), NULL, "0", NULL, NULL,
     "count return addresses in the section tree too"},
    {"SECT_LIVE", "live", 0, SETTING_DURATION, AT(live_ns), "TIME", NULL, "100ms", "24h",
     "print the hot sections at this period"},
    {"SECT_DURATION", "duration", 0, SETTING_DURATION, AT(duration_ns), "TIME", NULL, "10ms",
     "8760h", "stop recording after this long, and let the program go on"},
    {"SECT_KEEP", "keep", 0, SETTING_DURATION, AT(keep_ns), "TIME", NULL, "500ms", "168h",
     "keep only the latest stretch of this length, at the full rate"},
    {"SECT_PAUSED", "paused", 0, SETTING_SWITCH, AT(paused), NULL, "0", NULL, NULL,
     "start paused, until sect_resume()"},
    {"SECT_QUIET", "quiet", 'q', SETTING_SWITCH, AT(quiet), NULL, "0", NULL, NULL,
     "print no summary"},
    {"SECT_TRAPS", "no-traps", 0, SETTING_SWITCH, AT(traps), NULL, "1", NULL, NULL,
     "sample by SIGURG alone, never by SIGTRAP"},
    {"SECT_SECTION_ROOT", "section-root", 0, SETTING_POWER_OF_TWO, AT(section_root), "SIZE", "1M",
     "4K", "1G", "the size that sections start from"},
    {"SECT_SECTION_LEAF", "section-leaf", 0, SETTING_POWER_OF_TWO, AT(section_leaf), "SIZE", "1K",
     "1", "1G", "the size at which they stop splitting"},
    {"SECT_SECTION_FANOUT", "section-fanout", 0, SETTING_POWER_OF_TWO, AT(section_fanout), "N", "4",
     "2", "64", "how many parts a section splits into"},
    {"SECT_SECTION_THRESHOLD", "section-threshold", 0, SETTING_COUNT, AT(section_threshold), "N",
     "128", "1", "1G", "how many hits split a section"},
    {"SECT_SECTION_NODES", "section-nodes", 0, SETTING_COUNT, AT(section_nodes), "N", "8192", "64",
     "1M", "how many sections a process's tree can hold"},
};
const size_t setting_count = COUNT_OF(setting_table);

static const struct {
    bool (*parse)(const char *string, uint64_t *value);
    const char *expected;
} types[] = {
    [SETTING_SWITCH] = {units_parse_switch, "1 or 0"},
    [SETTING_COUNT] = {units_parse_count, "a whole number"},
    [SETTING_DURATION] = {units_parse_duration, "a duration"},
    [SETTING_POWER_OF_TWO] = {units_parse_size, "a power of two"},
    [SETTING_SIZE] = {units_parse_size, "a size"},
};

static bool is_within_limits(const setting *which, uint64_t number)
{
    uint64_t min, max;
    if (which->type == SETTING_POWER_OF_TWO && (number & (number - 1)))
        return false;
    return !which->min ||
           (types[which->type].parse(which->min, &min) &&
            types[which->type].parse(which->max, &max) && number >= min && number <= max);
}

/* A number that is unset by default can be switched off by name. */
static bool means_off(const setting *which, const char *value)
{
    uint64_t on;
    return which->type == SETTING_DURATION && !which->default_value &&
           units_parse_switch(value, &on) && !on;
}

bool settings_set(settings *all, const setting *which, const char *spelling, const char *value,
                  failure *why)
{
    void *field = (char *)all + which->offset;
    if (which->type == SETTING_TEXT) {
        if (!*value)
            return fail(why, "%s is empty: give it a value", spelling);
        *(const char **)field = value;
        return true;
    }

    uint64_t number = 0;
    if (means_off(which, value) ||
        (types[which->type].parse(value, &number) && is_within_limits(which, number))) {
        *(uint64_t *)field = number;
        return true;
    }
    if (!which->min)
        return fail(why, "%s cannot be '%s': give %s", spelling, value,
                    types[which->type].expected);
    return fail(why, "%s cannot be '%s': give %s from %s to %s", spelling, value,
                types[which->type].expected, which->min, which->max);
}

settings settings_defaults(void)
{
    settings all = {0};
    failure unused;
    for (const setting *row = setting_table; row < setting_table + setting_count; row++)
        if (row->default_value)
            settings_set(&all, row, row->variable, row->default_value, &unused);
    return all;
}

static const char *obstacle_to_data(const settings *all, bool is_time)
{
    if (!ACCESSES_ARE_FOUND)
        return "is recorded only on x86-64: leave out --data, and use 'sect trace'";
    if (!is_time)
        return "needs samples of CPU time: leave out --data or --event";
    return all->sections_only ? "needs samples: leave out --data or --sections-only" : NULL;
}

bool settings_reconcile(settings *all, failure *why)
{
    enum { MIN_PERIOD_NS = 40000 }; /* The highest frequency. */
    settings defaults = settings_defaults();
    bool agree = true;
    bool is_time = !strcasecmp(all->event, "cpu-time") || !strcasecmp(all->event, "timer");
    if (is_time && all->period && all->period < MIN_PERIOD_NS) {
        all->period = defaults.period;
        agree =
            fail(why, "a period of CPU time is in nanoseconds: give at least %d", MIN_PERIOD_NS);
    }
    all->heap |= all->heap_interval > 0;
    if (all->heap && all->sections_only) {
        all->heap = all->heap_interval = 0;
        agree = fail(why, "the section tree holds no allocations: turn sections-only or heap off");
    }
    if (all->section_leaf > all->section_root) {
        all->section_leaf = defaults.section_leaf;
        agree = fail(why, "the leaf section is larger than the root: lower it, or raise the root");
    }
    if (all->keep_ns && all->sections_only) {
        all->keep_ns = defaults.keep_ns;
        agree = fail(why, "a section tree has no times, so it has no latest stretch: leave out "
                          "--keep or --sections-only");
    }
    if (all->returns && !all->stacks) {
        all->returns = defaults.returns;
        agree = fail(why, "return addresses come from call stacks: turn stacks on, or returns off");
    }
    if (all->data && obstacle_to_data(all, is_time)) {
        all->data = defaults.data;
        agree = fail(why, "time by data %s", obstacle_to_data(all, is_time));
    }
    return agree;
}

section_shape settings_section_shape(const settings *all)
{
    return (section_shape){
        .root_bits = (uint8_t)__builtin_ctzll(all->section_root),
        .leaf_bits = (uint8_t)__builtin_ctzll(all->section_leaf),
        .fanout_bits = (uint8_t)__builtin_ctzll(all->section_fanout),
        .threshold = (uint32_t)all->section_threshold,
    };
}
