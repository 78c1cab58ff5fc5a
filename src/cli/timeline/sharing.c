/* --share-with: which phases of two recordings could run at the same time. */
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "analysis/timeline/sharing.h"
#include "base/units.h"
#include "cli/common/shell.h"
#include "cli/timeline/timeline.h"
#include "output/json.h"
#include "output/print.h"

/* Text names the resource only from here on: a smaller conflict is within the estimate's error. */
static const double noticeable_conflict = 0.05;

static double cores_here(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return fmax((double)sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static table pair_table(const phase_pairs *pairs)
{
    table rows = {0};
    array_each(pair, pairs) {
        const resource_definition *worst = &resource_definitions[pair->worst];
        table_put_text(&rows, "fit", "Fit", 0, pair->fit);
        table_put_number(&rows, "conflict", "Conflict", COLUMN_RATIO, pair->conflict);
        table_put_text(&rows, "resource", NULL, 0, pair->conflict > 0 ? worst->key : NULL);
        table_put_text(&rows, NULL, "Over", COLUMN_DIM,
                       pair->conflict >= noticeable_conflict ? worst->name : NULL);
        table_put_number(&rows, "slowdown", "Slowdown", COLUMN_RATIO, pair->slowdown);
        for (size_t i = 0; i < 2; i++) {
            table_put_number(&rows, i ? "b_cpu" : "a_cpu", "CPUs", COLUMN_RATIO | COLUMN_DIM,
                             pair->sides[i]->rates[RESOURCE_CPU]);
            table_put_text(&rows, i ? "b_name" : "a_name", i ? "Phase of B" : "Phase of A",
                           COLUMN_ELASTIC, pair->sides[i]->name);
        }
        table_end_row(&rows);
    }
    return rows;
}

static json_t *program_json(const char *directory, const program_demand *demand)
{
    json_t *phases = json_array();
    array_each(phase, &demand->phases) {
        json_t *object = json_pack("{sosf}", "name", table_json_string(phase->name), "wall",
                                   (double)phase->wall_ns / NS_PER_SECOND);
        for (size_t i = 0; i < RESOURCE_COUNT; i++)
            json_put_number(object, resource_definitions[i].key, phase->rates[i]);
        json_array_append_new(phases, object);
    }
    return json_pack("{sosbso}", "recording", table_json_string(directory), "marked",
                     demand->are_marked, "phases", phases);
}

static void add_notes(timeline_page *page, const program_demand programs[2])
{
    array_push(
        &page->notes,
        "this is an estimate from what each program used alone: run them together to be sure");
    if (isnan(programs[0].phases.items->rates[RESOURCE_CACHE]) ||
        isnan(programs[1].phases.items->rates[RESOURCE_CACHE]))
        array_push(&page->notes, "caches are not judged, since ll-misses was not counted in both: "
                                 "see 'sect doctor'");
    if (programs[0].left_out || programs[1].left_out)
        array_push(&page->notes,
                   arena_format(&page->memory,
                                "only the %d longest phases of a recording are paired",
                                SHARING_MAX_PHASES));
}

static void print_pairs(timeline_page *page, const program_demand programs[2])
{
    const timeline_options *options = page->options;
    const char *directories[] = {page->opened.directory, options->share_with};
    double cores = options->cores == NOT_GIVEN ? cores_here() : (double)options->cores;
    add_notes(page, programs);
    input_print_warnings(&page->opened);
    json_t *head = timeline_page_head(page);
    json_object_update_new(head, json_pack("{sssf}", "basis", "estimated", "cores", cores));
    for (size_t side = 0; side < 2; side++) {
        json_object_set_new(head, side ? "b" : "a",
                            program_json(directories[side], &programs[side]));
        if (page->is_text)
            print_line("%c: %s, with its %s phases", "AB"[side],
                       shell_path(&page->memory, directories[side]),
                       programs[side].are_marked ? "marked" : "found");
    }
    if (page->is_text)
        print_line("\nEstimated for %.0f CPU%s, the best pairs first:\n", cores,
                   cores > 1 ? "s" : "");
    phase_pairs pairs = sharing_rank(programs, cores);
    table rows = pair_table(&pairs);
    output_print(&options->output, &rows, head, "pairs");
    table_free(&rows);
    array_free(&pairs);
    timeline_page_end_with_timeline(page, programs[0].are_marked ? "--by phase" : "--find-phases");
}

static bool measure(const timeline_options *options, program_demand *demand, input *opened,
                    const selection *chosen, failure *why)
{
    uint64_t shortest_ns = options->shortest_ns == NOT_GIVEN ? 0 : options->shortest_ns;
    failure cause;
    if (!sharing_measure(demand, &opened->names, chosen, shortest_ns, &cause))
        return fail(why, "%s: %s", opened->directory, cause.text);
    return demand->phases.count ||
           fail(why, "%s has no phases and no samples: record a longer run", opened->directory);
}

bool timeline_show_sharing(timeline_page *page, failure *why)
{
    const timeline_options *options = page->options;
    program_demand programs[2] = {0};
    input other;
    selection everything = {0};
    bool measured =
        input_open(&other, options->share_with, &options->lookup, SYMBOLS_INLINES, why) &&
        selection_make(&everything, &other.names, &PROFILE_EVERYTHING, why) &&
        measure(options, &programs[0], &page->opened, &page->chosen, why) &&
        measure(options, &programs[1], &other, &everything, why);
    if (measured) {
        input_print_warnings(&other);
        print_pairs(page, programs);
    }
    sharing_free(&programs[0]);
    sharing_free(&programs[1]);
    selection_free(&everything);
    input_close(&other);
    return measured;
}
