#include "cli/diff/inputs.h"

#include <string.h>
#include <strings.h>

#include "analysis/diff/counted_run.h"
#include "analysis/diff/sampled_run.h"
#include "analysis/page/page.h"
#include "cli/common/overview.h"

enum { COMMAND_WIDTH = 70 };

static const memory_view trace_views[] = {
    [BY_FUNCTION] = MEMORY_BY_FUNCTION,
    [BY_PHASE] = MEMORY_BY_PHASE,
    [BY_VARIABLE] = MEMORY_BY_VARIABLE,
    [BY_FIELD] = MEMORY_BY_FIELD,
};

static run_facts *add_run(comparison *job, unsigned side, const char *directory, diff_run run)
{
    array_push(&job->sides[side], run);
    return array_push(&job->facts[side],
                      (run_facts){.directory = directory,
                                  .status = run_note_read(directory, RUN_NOTE_STATUS),
                                  .kept = run_note_read(directory, RUN_NOTE_KEPT)});
}

/* Repeated runs of one command give the same warnings, with other numbers. */
static void add_warnings(comparison *job, unsigned side, const char *label,
                         const char *const *warnings, size_t count)
{
    if (job->options->run && job->sides[side].count > 1)
        return;
    for (size_t i = 0; i < count; i++)
        array_push(&job->warnings, arena_format(&job->memory, "%s: %s", label, warnings[i]));
}

static bool needs_names(const comparison *job)
{
    const diff_options *options = job->options;
    return options->by != BY_PHASE || options->filter.function || options->either.trace.variable;
}

static bool check_event(comparison *job, const input *opened, failure *why)
{
    const recording *run = opened->run;
    if (run->sections_only)
        return fail(why,
                    "%s was made with --sections-only, so it has no samples to compare: record "
                    "again without that",
                    opened->directory);
    failure cause;
    const recording_cost *cost = cost_of(run, job->options->filter.cost, &cause);
    if (!cost)
        return fail(why, "%s: %s", opened->directory, cause.text);
    if (!job->event) {
        job->event = arena_string(&job->memory, run->event);
        job->cost_name = cost->name;
        job->cost_meaning = arena_string(&job->memory, cost->meaning);
        job->unit = cost->unit;
    }
    return strcasecmp(job->cost_meaning, cost->meaning) == 0 ||
           fail(why,
                "cannot compare different events: %s sampled %s and %s sampled %s: record both "
                "with the same -e",
                job->facts[OLD].items[0].directory, job->event, opened->directory, run->event);
}

/* A shell or a helper thread may take a little beside the thread that does the work. */
static bool is_parallel(input *opened)
{
    static const double lone_share = 0.9;
    profile threads;
    failure ignored;
    profile_query query = {.view = VIEW_THREAD, .filter = PROFILE_EVERYTHING};
    bool is_lone = profile_build(&threads, &opened->names, &query, &ignored) &&
                   threads.rows.count &&
                   threads.rows.items[0].self.samples >= lone_share * threads.total.samples;
    profile_free(&threads);
    return !is_lone;
}

static void add_profile(comparison *job, unsigned side, input *opened, const profile *costs)
{
    const recording *run = opened->run;
    const profile_filter *filter = &job->options->filter;
    run_facts *facts = add_run(job, side, opened->directory, sampled_run_make(&job->memory, costs));
    facts->command = overview_command(&job->memory, run, COMMAND_WIDTH);
    facts->start_wall_ns = run->processes.items[0].start_wall_ns;
    /* These filters name something that was recorded. */
    if (!filter->process && !filter->thread && !filter->phase && !filter->function &&
        !filter->module) {
        facts->lacks_programs = run->lacks_programs;
        facts->missing = missing_cpu_of(run);
    }
    facts->is_empty = costs->total.samples == 0;
    facts->is_parallel = job->options->run && job->sides[side].count == 1 && is_parallel(opened);
    array_each(process, &run->processes) {
        facts->is_damaged |= process->damaged;
        facts->has_failed |= (process->notes & NOTE_FAILED) != 0;
        facts->was_killed |= process->ended == ENDED_UNKNOWN ||
                             (process->ended == ENDED_RUNNING && !process->was_stopped);
    }
    job->drifts = sampled_run_drifts(costs->cost);
    if (needs_names(job) && sampled_run_lacks_binary(&opened->names))
        job->lacks_binary = true;
}

bool inputs_add_recording(comparison *job, unsigned side, const char *directory, const char *label,
                          failure *why)
{
    const diff_options *options = job->options;
    symbols_detail detail =
        needs_names(job) && !job->without_inlines ? SYMBOLS_INLINES : SYMBOLS_TABLES;
    profile_query query = {.view = options->by == BY_PHASE ? VIEW_PHASE : VIEW_FUNCTION,
                           .filter = options->filter,
                           .with_variances = true};
    input opened;
    profile costs = {0};
    failure cause;
    bool done = input_open(&opened, directory, &options->lookup, detail, why) &&
                check_event(job, &opened, why) &&
                (profile_build(&costs, &opened.names, &query, &cause) ||
                 fail(why, "%s: %s", label, cause.text));
    if (done) {
        add_profile(job, side, &opened, &costs);
        input_gather_warnings(&opened);
        add_warnings(job, side, label, opened.warnings.items, opened.warnings.count);
        if (costs.cut_note && !job->has_cut_note)
            array_push(&job->notes, arena_format(&job->memory, "in %s, %s", label, costs.cut_note));
        job->has_cut_note |= costs.cut_note != NULL;
    }
    profile_free(&costs);
    input_close(&opened);
    return done;
}

static bool forget_inlines(trace_input *opened, const trace_options *options, failure *why)
{
    symbols_options lookup = input_symbols_options(&options->lookup, SYMBOLS_TABLES);
    symbols_close(opened->source.names);
    opened->source.names = symbols_open(&lookup, why);
    if (opened->source.names)
        symbols_load_names(opened->source.names, opened->directory);
    return opened->source.names;
}

static bool prepare_names(comparison *job, trace_input *opened, traced_binaries *binaries,
                          failure *why)
{
    *binaries = counted_run_find_binaries(&job->memory, &opened->source);
    if (binaries->lost && opened->source.data)
        return fail(why,
                    "the variables of %s have no names, since %s has changed or gone: put that "
                    "build in a --debug-dir",
                    opened->directory, binaries->lost);
    if (binaries->lost)
        job->lacks_binary = true;
    return !job->without_inlines || forget_inlines(opened, &job->options->either.trace, why);
}

static void add_counts(comparison *job, unsigned side, trace_input *opened, diff_run run)
{
    const replay_source *source = &opened->source;
    run_facts *facts = add_run(job, side, opened->directory, run);
    facts->command = arena_string(&job->memory, trace_input_command(&job->memory, opened));
    facts->is_damaged = trace_warning_at(source->whole, 0) || *source->damage;
    facts->is_partial = trace_input_part(&job->memory, opened);
    facts->is_empty = true;
    for (size_t i = 0; i < trace_process_count(source->whole); i++)
        facts->is_empty &= trace_process_at(source->whole, i)->totals.instructions == 0;
    trace_input_gather_warnings(opened);
    add_warnings(job, side, opened->directory, opened->warnings.items, opened->warnings.count);
}

static bool add_trace(comparison *job, unsigned side, const char *directory, failure *why)
{
    const either_options *either = &job->options->either;
    memory_query query = {.view = trace_views[job->options->by], .simulation = either->simulation};
    trace_input opened;
    traced_binaries binaries = {0};
    memory_profile counts = {0};
    failure cause;
    bool done =
        trace_input_open(&opened, directory, &either->trace, trace_input_naming(query.view), why) &&
        (!needs_names(job) || prepare_names(job, &opened, &binaries, why)) &&
        (memory_profile_build(&counts, &opened.source, &query, &cause) ||
         fail(why, "%s: %s", directory, cause.text));
    if (done)
        add_counts(job, side, &opened,
                   counted_run_make(&job->memory, &counts, either->cost, &binaries));
    memory_profile_free(&counts);
    array_free(&binaries.all);
    trace_input_close(&opened);
    return done;
}

void inputs_drop_first(comparison *job, unsigned side)
{
    diff_run *runs = job->sides[side].items;
    run_facts *facts = job->facts[side].items;
    array_free(&runs->rows);
    memmove(runs, runs + 1, --job->sides[side].count * sizeof *runs);
    memmove(facts, facts + 1, --job->facts[side].count * sizeof *facts);
}

void inputs_clear(comparison *job)
{
    for (unsigned side = 0; side < SIDES; side++) {
        array_each(run, &job->sides[side])
            array_free(&run->rows);
        array_free(&job->sides[side]);
        array_free(&job->facts[side]);
    }
    array_free(&job->warnings);
    job->event = NULL;
}

static bool read_each(comparison *job, const directory_list directories[SIDES], failure *why)
{
    for (unsigned side = 0; side < SIDES; side++)
        array_each(directory, &directories[side])
            if (job->is_of_traces ? !add_trace(job, side, *directory, why)
                                  : !inputs_add_recording(job, side, *directory, *directory, why))
                return false;
    return true;
}

/* With a binary gone, one run would know its inlined functions and another would not. */
bool inputs_read(comparison *job, const directory_list directories[SIDES], failure *why)
{
    if (!read_each(job, directories, why))
        return false;
    if (!job->lacks_binary)
        return true;
    inputs_clear(job);
    job->without_inlines = true;
    array_push(&job->notes, "a recorded binary has changed or gone, so in every run inlined code "
                            "counts for the function around it");
    return read_each(job, directories, why);
}

/* The page's warnings are dropped, since the comparison gives the same. */
bool inputs_save_page(const comparison *job, failure *why)
{
    if (!job->options->page)
        return true;
    const char *directories[] = {job->facts[OLD].items[0].directory,
                                 job->facts[NEW].items[0].directory};
    page_request request = {.directories = directories,
                            .directory_count = SIDES,
                            .cost = job->options->filter.cost,
                            .lookup = input_symbols_options(&job->options->lookup, SYMBOLS_LINES)};
    page_remarks remarks = {0};
    bool saved = page_save(job->options->page, &request, &remarks, why);
    page_remarks_free(&remarks);
    return saved;
}
