/* --share-with: which phases of two recordings could run at the same time. */
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "analysis/timeline/sharing.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/common/overview.h"
#include "cli/timeline/timeline.h"

static const double noticeable_conflict = 0.05;

static const table_column columns[] = {
    {"fit", "Fit", COLUMN_TEXT, 0},
    {"conflict", "Conflict", COLUMN_RATIO, 0},
    {"resource", NULL, COLUMN_TEXT, 0},
    {NULL, "Over", COLUMN_TEXT, COLUMN_DIM},
    {"slowdown", "Slowdown", COLUMN_RATIO, 0},
    {"a_cpu", "CPUs", COLUMN_RATIO, COLUMN_DIM},
    {"a_name", "Phase of A", COLUMN_TEXT, COLUMN_ELASTIC},
    {"b_cpu", "CPUs", COLUMN_RATIO, COLUMN_DIM},
    {"b_name", "Phase of B", COLUMN_TEXT, COLUMN_ELASTIC},
};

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
    table_add_columns(&rows, columns, COUNT_OF(columns));
    array_each(pair, pairs) {
        const resource_definition *worst = &resource_definitions[pair->worst];
        table_cell *cell = table_add_row(&rows);
        *cell++ = cell_text(pair->fit);
        *cell++ = cell_number(pair->conflict);
        *cell++ = cell_text(pair->conflict > 0 ? worst->key : NULL);
        *cell++ = cell_text(pair->conflict >= noticeable_conflict ? worst->name : NULL);
        *cell++ = cell_number(pair->slowdown);
        for (size_t side = 0; side < 2; side++) {
            *cell++ = cell_number(pair->sides[side]->rates[RESOURCE_CPU]);
            *cell++ = cell_text(pair->sides[side]->name);
        }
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
            if (!isnan(phase->rates[i]))
                json_object_set_new(object, resource_definitions[i].key,
                                    json_real(phase->rates[i]));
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
            printf("%c: %s, with its %s phases\n", "AB"[side],
                   overview_argument(&page->memory, directories[side]),
                   programs[side].are_marked ? "marked" : "found");
    }
    if (page->is_text)
        printf("\nEstimated for %.0f CPU%s, the best pairs first:\n\n", cores,
               cores > 1 ? "s" : "");
    phase_pairs pairs = sharing_rank(programs, cores);
    table rows = pair_table(&pairs);
    timeline_page_print(page, &rows, head, "pairs");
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
