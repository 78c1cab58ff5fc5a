/* What is typed as a flag's or a variable's value: metrics, units, caches, settings, layouts. */
#include "analysis/timeline/expression.h"

#include <math.h>

#include "analysis/cache/cache.h"
#include "analysis/memory/layout/change.h"
#include "base/units.h"
#include "cli/common/trace_input.h"
#include "format/section_tree.h"
#include "fuzz/harness/target.h"
#include "session/run.h"
#include "session/settings.h"

static void try_metric(const char *typed, arena *memory)
{
    (void)memory;
    static const char *const names[] = {"wall", "cpu", "l1d-misses", "it's \"odd\"", "gap", "big"};
    static const double values[] = {2, 0, -0.5, 7, NAN, 1e308};
    expression formula;
    failure why;
    if (!expression_parse(&formula, typed, names, COUNT_OF(names), &why))
        return;
    expect(!isinf(expression_evaluate(&formula, values)), "%s is infinite", typed);
    array_free(&formula);
}

/* A program names its own counters, and any name must be within a metric's reach. */
static void try_name(const char *typed, arena *memory)
{
    const char *spelled = expression_spelled(memory, typed);
    expression formula;
    failure why;
    if (strlen(spelled) > EXPRESSION_MAX_BYTES)
        return;
    expect(expression_parse(&formula, spelled, &typed, 1, &why), "%s", why.text);
    expect(expression_evaluate(&formula, &(double){42}) == 42, "%s is not its value", spelled);
    array_free(&formula);
}

static void try_units(const char *typed, arena *memory)
{
    (void)memory;
    uint64_t number;
    double share;
    expect(!units_parse_duration(typed, &number) || number <= INT64_MAX, "%s overflows", typed);
    expect(!units_parse_size(typed, &number) || number <= INT64_MAX, "%s overflows", typed);
    expect(!units_parse_switch(typed, &number) || number <= 1, "%s is not on or off", typed);
    expect(!units_parse_percentage(typed, &share) || share >= 0, "%s is negative", typed);
    if (units_parse_count(typed, &number) && !typed[strspn(typed, "0123456789")])
        expect(number == strtoull(typed, NULL, 10), "%s is misread", typed);
    replay_filter window = REPLAY_EVERYTHING;
    expect(!trace_input_parse_window(typed, &window) || window.from < window.to, "%s is empty",
           typed);
}

static void try_cache(const char *typed, arena *memory)
{
    enum { MAX_SIMULATED_LINES = 1 << 14 };
    cache_shape shape, again;
    failure why;
    if (!cache_shape_parse(typed, &shape, &why))
        return;
    expect(cache_shape_parse(cache_shape_text(memory, shape), &again, &why) &&
               memcmp(&shape, &again, sizeof shape) == 0,
           "%s is shown as another cache", typed);
    if (shape.size / shape.line > MAX_SIMULATED_LINES)
        return;
    cache simulated = cache_new(shape, CACHE_LRU);
    expect(cache_touch(&simulated, 12345).missed && !cache_touch(&simulated, 12345).missed,
           "%s does not keep a line", typed);
    cache_free(&simulated);
}

/* Each line is a setting's number, as a letter, and its value. */
static void try_settings(const char *typed, arena *memory)
{
    settings all = settings_defaults();
    failure why;
    char *rest = arena_copy(memory, typed, strlen(typed));
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const setting *which = &setting_table[(size_t)(*line - 'a') % setting_count];
        if (*line)
            settings_set(&all, which, which->variable, line + 1, &why);
    }
    settings_reconcile(&all, &why);
    expect(section_shape_is_valid(settings_section_shape(&all)), "the sections are impossible");
}

static void try_run(const char *typed, arena *memory)
{
    run_identity run, again;
    if (!run_parse_value(typed, &run))
        return;
    text value = text_in(arena_allocate(memory, RUN_VALUE_SIZE, 1), RUN_VALUE_SIZE);
    run_add_value(&value, &run);
    expect(run_parse_value(value.bytes, &again) && again.output_hash == run.output_hash &&
               strcmp(again.directory, run.directory) == 0,
           "%s is handed down as %s", typed, value.bytes);
}

static void try_change(const char *typed, arena *memory)
{
    layout_change change;
    failure why;
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        if (change_parse(kind, typed, memory, &change, &why))
            expect(*change.variable && change.bytes <= CHANGE_MAX_BYTES, "%s is taken", typed);
}

static void (*const parsers[])(const char *typed, arena *memory) = {
    try_metric, try_name, try_units, try_cache, try_settings, try_run, try_change,
};

static void run(size_t variant, decoder input)
{
    /* An allocation of its own, so that reading past its end is seen. */
    char *typed = strndup((const char *)input.at, bytes_left(input));
    arena memory = {0};
    parsers[variant](typed, &memory);
    arena_free(&memory);
    free(typed);
}

const fuzz_target target = {.variant_count = COUNT_OF(parsers), .run = run};
