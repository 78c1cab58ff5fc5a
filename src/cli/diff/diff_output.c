/* What 'sect diff' says around its table. */
#include <math.h>

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/common/overview.h"
#include "cli/common/prose.h"
#include "cli/diff/diff.h"

static void note_pace(comparison *job, const diff *result)
{
    static const double noticeable = 1.2;
    double ratio = MAX(result->slowdown, 1 / result->slowdown);
    if (ratio >= noticeable)
        array_push(&job->notes,
                   arena_format(&job->memory,
                                "the machine was about %.0f%% slower during %s: recording both "
                                "again, one after the other, may show smaller changes",
                                round((ratio - 1) * 10) * 10,
                                job->opened[result->slowdown > 1 ? NEW : OLD].directory));
}

static void print_basis(comparison *job)
{
    const either_options *either = &job->options->either;
    if (!job->is_of_traces) {
        printf("Self costs in %s, sampled\n\n",
               job->layout.is_time ? "CPU time"
                                   : table_printable(&job->memory, job->opened[OLD].run->event));
        return;
    }
    printf("%s, %s", measures[either->cost].heading, measure_basis(either->cost));
    if (measures[either->cost].is_simulated && either->cost != MEASURE_BRANCH_MISSES)
        printf(": %s", cache_flags_describe(&job->memory, &either->simulation.caches));
    puts("\n");
}

static void print_text(comparison *job, const diff *result)
{
    arena *memory = &job->memory;
    for (size_t i = 0; i < SIDES; i++)
        prose_print("%s: %s, of %s", i == OLD ? "Old" : "New",
                    table_printable(memory, job->directories[i]), job->commands[i]);
    print_basis(job);
    diff_print_text(result, &job->layout);
    putchar('\n');
    prose_print_notes(job->notes.items, job->notes.count);
    const char *new = job->directories[NEW];
    if (!job->is_of_traces)
        next_command_print("sect view", job->directories[OLD], overview_argument(memory, new),
                           KEEP_LOOKUP);
    else if (job->options->by == BY_FUNCTION && !job->options->either.trace.variable)
        next_command_print("sect annotate", new, "", "cost " KEEP_FILTERS KEEP_CACHES);
    else
        next_command_print("sect view", new, "", "type " KEEP_LOOKUP KEEP_CACHES);
}

static void print_json(const comparison *job, const diff *result)
{
    json_t *head = json_object();
    json_object_set_new(head, job->is_of_traces ? "old_trace" : "old_recording",
                        table_json_string(job->directories[OLD]));
    json_object_set_new(head, job->is_of_traces ? "new_trace" : "new_recording",
                        table_json_string(job->directories[NEW]));
    if (job->is_of_traces)
        either_add_json(head, &job->options->either);
    else
        json_object_set_new(head, "event", table_json_string(job->opened[OLD].run->event));
    json_object_set_new(head, "warnings",
                        table_json_strings(job->warnings.items, job->warnings.count));
    json_object_set_new(head, "notes", table_json_strings(job->notes.items, job->notes.count));
    diff_print_json(result, &job->layout, head);
}

int diff_print_comparison(comparison *job)
{
    const counted_side *counted = job->traces.sides;
    diff result = job->is_of_traces ? diff_make(&counted[OLD].side, &counted[NEW].side, job->drift)
                                    : diff_make(&job->sides[OLD], &job->sides[NEW], job->drift);
    note_pace(job, &result);
    array_each(warning, &job->warnings)
        message_print("warning: %s", *warning);
    if (job->options->output.json)
        print_json(job, &result);
    else if (job->options->output.csv)
        diff_print_csv(&result, &job->layout);
    else
        print_text(job, &result);
    bool failed = diff_print_failure(&result, &job->layout);
    diff_free(&result);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
