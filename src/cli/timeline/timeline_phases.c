/* --find-phases: the stretches in which the samples fall in different places. */
#include <string.h>

#include "analysis/timeline/found_phases.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/common/profile_fields.h"
#include "cli/timeline/timeline.h"

static const table_column columns[] = {
    {NULL, "", COLUMN_TEXT, 0},
    {"start", "Start", COLUMN_SECONDS, 0},
    {"end", "End", COLUMN_SECONDS, 0},
    {NULL, "Length", COLUMN_SECONDS, 0},
    {"name", "Phase", COLUMN_TEXT, COLUMN_ELASTIC},
    {NULL, "Hottest", COLUMN_SHARE, COLUMN_DIM},
    {NULL, "", COLUMN_TEXT, COLUMN_ELASTIC | COLUMN_DIM},
};

static char letter_of(uint32_t phase)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+";
    return letters[MIN(phase, strlen(letters) - 1)];
}

static double in_seconds(uint64_t time_ns)
{
    return (double)time_ns / NS_PER_SECOND;
}

static table stretch_table(const found_phases *found)
{
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    array_each(stretch, &found->stretches) {
        const found_phase *phase = &found->phases.items[stretch->phase];
        table_cell *cell = table_add_row(&rows);
        *cell++ = cell_text(arena_format(&rows.memory, "%c", letter_of(stretch->phase)));
        *cell++ = cell_number(in_seconds(stretch->start_ns));
        *cell++ = cell_number(in_seconds(stretch->end_ns));
        *cell++ = cell_number(in_seconds(stretch->end_ns - stretch->start_ns));
        *cell++ = cell_text(phase->name);
        *cell++ = cell_number(phase->hottest_share);
        *cell = cell_text(phase->hottest);
    }
    return rows;
}

static json_t *json_head(timeline_page *page, const found_phases *found)
{
    json_t *head = timeline_page_head(page), *phases = json_array();
    array_each(phase, &found->phases)
        json_array_append_new(
            phases,
            json_pack("{sosisfsfsIsosf}", "name", table_json_string(phase->name), "count",
                      (int)phase->count, "wall", in_seconds(phase->wall_ns), "self",
                      profile_cost_value(page->opened.run, phase->cost), "samples",
                      (json_int_t)phase->samples, "hottest", table_json_string(phase->hottest),
                      "hottest_share", phase->hottest_share));
    json_object_update_new(head, json_pack("{sssfso}", "basis", "sampled", "shortest",
                                           in_seconds(found->shortest_ns), "phases", phases));
    return head;
}

/* Each slice gets the letter of the phase at its middle. */
static const char *letters_of(arena *memory, const found_phases *found, const timeline *whole)
{
    char *marks =
        memset(arena_allocate(memory, whole->slice_count + 1, 1), ' ', whole->slice_count);
    array_each(stretch, &found->stretches) {
        uint64_t offset_ns = MAX(stretch->start_ns, whole->start_ns) - whole->start_ns;
        size_t first = (offset_ns + whole->interval_ns / 2) / whole->interval_ns;
        size_t end =
            (stretch->end_ns - whole->start_ns + whole->interval_ns / 2) / whole->interval_ns;
        for (size_t slice = first; slice < MIN(end, whole->slice_count); slice++)
            marks[slice] = letter_of(stretch->phase);
    }
    return marks;
}

static void print_introduction(timeline_page *page, const found_phases *found,
                               const timeline *whole)
{
    chart_band band = {"phase", letters_of(&page->memory, found, whole)};
    timeline_chart_print(page, whole, &band);
    const char *shortest = table_format_cell(&page->memory, COLUMN_SECONDS,
                                             cell_number(in_seconds(found->shortest_ns)));
    if (found->phases.count > 1)
        printf("\n%zu phases of %s or more, found from where the samples fall:\n\n",
               found->phases.count, shortest);
    else if (found->phases.count)
        printf("\nOne phase: where the samples fall does not change for %s or more.\n\n", shortest);
    else
        puts("\nNo samples, and so no phases.");
}

static timeline_span longest_stretch(const found_phases *found, const timeline *whole)
{
    timeline_span best = {0};
    array_each(stretch, &found->stretches)
        if (stretch->end_ns - stretch->start_ns > best.end_ns - best.start_ns)
            best = (timeline_span){stretch->start_ns, stretch->end_ns};
    return best.end_ns ? best : (timeline_span){whole->start_ns, whole->end_ns};
}

bool timeline_show_phases(timeline_page *page, failure *why)
{
    timeline_query usual = {(const char *[]){"cpu/wall"}, 1, SPLIT_ALL,
                            timeline_round_interval(page->opened.run, &page->chosen.filter,
                                                    timeline_chart_width(page))};
    timeline whole;
    bool built = timeline_page_build(page, &whole, usual, why);
    if (built) {
        uint64_t shortest_ns = page->options->shortest_ns;
        found_phases found = found_phases_in(&page->opened.names, &page->chosen,
                                             shortest_ns == NOT_GIVEN ? 0 : shortest_ns);
        timeline_page_begin(page);
        if (page->is_text)
            print_introduction(page, &found, &whole);
        table rows = stretch_table(&found);
        timeline_page_print(page, &rows, json_head(page, &found), "stretches");
        timeline_page_end_with_report(page, longest_stretch(&found, &whole));
        found_phases_free(&found);
    }
    timeline_free(&whole);
    return built;
}
