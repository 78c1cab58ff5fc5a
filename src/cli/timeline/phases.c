/* --find-phases: splits a run where its samples move to other functions. */
#include <string.h>

#include "analysis/timeline/found_phases.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/common/profile_fields.h"
#include "cli/timeline/timeline.h"
#include "output/print.h"

static char letter_of(uint32_t phase)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+";
    return letters[MIN(phase, strlen(letters) - 1)];
}

static double in_seconds(uint64_t time_ns)
{
    return (double)time_ns / NS_PER_SECOND;
}

static void add_row(table *rows, timeline_span span, char letter, const found_phase *phase)
{
    table_put_text(rows, NULL, "", 0, arena_copy(&rows->memory, &letter, 1));
    table_put_number(rows, "start", "Start", COLUMN_SECONDS, in_seconds(span.start_ns));
    table_put_number(rows, "end", "End", COLUMN_SECONDS, in_seconds(span.end_ns));
    table_put_number(rows, NULL, "Length", COLUMN_SECONDS, in_seconds(span.end_ns - span.start_ns));
    table_put_text(rows, "name", "Phase", COLUMN_ELASTIC, phase->name);
    table_put_number(rows, NULL, "Hottest", COLUMN_SHARE | COLUMN_DIM, phase->hottest_share);
    table_put_text(rows, NULL, "", COLUMN_ELASTIC | COLUMN_DIM, phase->hottest);
    table_end_row(rows);
}

static table stretch_table(const found_phases *found)
{
    table rows = {0};
    add_row(&rows, (timeline_span){0}, ' ', &(found_phase){0});
    table_clear(&rows);
    array_each(stretch, &found->stretches)
        add_row(&rows, (timeline_span){stretch->start_ns, stretch->end_ns},
                letter_of(stretch->phase), &found->phases.items[stretch->phase]);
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
                      profile_cost_value(page->chosen.cost, phase->cost), "samples",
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
    const char *shortest =
        table_format_number(&page->memory, COLUMN_SECONDS, in_seconds(found->shortest_ns));
    if (found->phases.count > 1)
        print_line("\n%zu phases of %s or more, found from where the samples fall:\n",
                   found->phases.count, shortest);
    else if (found->phases.count)
        print_line("\nOne phase: where the samples fall does not change for %s or more.\n",
                   shortest);
    else
        print_line("\nNo samples, and so no phases.");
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
    timeline_query usual = {
        (const char *[]){"cpu/wall"}, 1, SPLIT_ALL,
        timeline_round_interval(page->opened.run, &page->chosen.filter, timeline_chart_width())};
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
        output_print(&page->options->output, &rows, json_head(page, &found), "stretches");
        table_free(&rows);
        timeline_page_end_with_report(page, longest_stretch(&found, &whole));
        found_phases_free(&found);
    }
    timeline_free(&whole);
    return built;
}
