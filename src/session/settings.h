/* What a recording is told to do. One table gives each setting its variable, its flag of
 * 'sect record', its default and its limits. Allocation-free. */
#pragma once

#include "base/failure.h"
#include "format/recording.h"

typedef struct {
    const char *output, *event, *counters; /* NULL when not given and without a default. */
    uint64_t frequency, period, interval_ns, live_ns, duration_ns, keep_ns;
    uint64_t stacks, sections_only, returns, sample_counters, paused, quiet, traps, waits;
    uint64_t data;
    uint64_t section_root, section_leaf, section_fanout, section_threshold, section_nodes;
    uint64_t heap, heap_interval;
} settings;

typedef enum {
    SETTING_TEXT,
    SETTING_SWITCH, /* Its flag takes no value, and gives the opposite of the default. */
    SETTING_COUNT,
    SETTING_DURATION,
    SETTING_POWER_OF_TWO,
    SETTING_SIZE,
} setting_type;

typedef struct {
    const char *variable;
    const char *flag; /* Without its dashes. */
    char letter;      /* Or 0. */
    setting_type type;
    size_t offset;
    const char *value_name;    /* For --help. */
    const char *default_value; /* Or NULL. */
    const char *min, *max;     /* Of a number, as a user would type them. */
    const char *meaning;
} setting;

extern const setting setting_table[];
extern const size_t setting_count;

settings settings_defaults(void);

/* Sets one. `value` must outlive `all`. `spelling` is how the user named the setting, for the
 * message. On failure nothing changes. */
bool settings_set(settings *all, const setting *which, const char *spelling, const char *value,
                  failure *why);

/* Checks the settings against each other. On failure it puts defaults in place of each clash. */
bool settings_reconcile(settings *all, failure *why);

section_shape settings_section_shape(const settings *all);
