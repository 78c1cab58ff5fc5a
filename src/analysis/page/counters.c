/* Gives the page what metrics are made of. What adds up over time comes from 'sect timeline'
 * itself, by thread and in cells of the recording's interval; any slice that the page shows is
 * whole cells. What holds its value, a level, comes as the list of its settings. The page
 * adds up the metric "cost" itself, from the samples of the cost that it shows. */
#include <string.h>

#include "analysis/page/content.h"
#include "analysis/recording/intervals.h"
#include "analysis/timeline/quantities.h"
#include "analysis/timeline/timeline.h"
#include "base/macros.h"
#include "output/table.h"

enum { MAX_CELLS = 128 * 1000, MAX_SETTINGS = 200 * 1000 };

static uint64_t count_cells(const recording *run, uint64_t cell_ns)
{
    uint64_t count = 0;
    array_each(thread, &run->threads)
        count +=
            ((thread->gaps.count ? run->duration_ns : thread->end_ns) - thread->start_ns) / cell_ns;
    return MAX(count, run->duration_ns / cell_ns);
}

/* The interval times 1, 2, 5, 10 and so on. */
static uint64_t choose_cell(page_content *content)
{
    const recording *run = content->run;
    uint64_t interval_ns =
        MAX(page_time(recording_longest_interval(run, UINT64_MAX)), 1) * NS_PER_US;
    uint64_t cell_ns = interval_ns;
    for (unsigned i = 0; count_cells(run, cell_ns) > MAX_CELLS && cell_ns < UINT64_MAX / 5; i++)
        cell_ns = i % 3 == 1 ? cell_ns / 2 * 5 : cell_ns * 2;
    if (cell_ns > interval_ns)
        content_warn(content,
                     "thinned the metrics to slices of %g ms: 'sect timeline' has finer ones",
                     (double)cell_ns / NS_PER_MS);
    return cell_ns;
}

static void put_cells(page_content *content, const timeline *cells)
{
    const recording *run = content->run;
    column *firsts = columns_add(&content->columns, "threadFirstCell", PACK_STEP);
    column *ends = columns_add(&content->columns, "threadCellEnd", PACK_STEP);
    size_t next = 0, count = 0;
    array_each(thread, &run->threads) {
        const timeline_lane *lane = next < cells->lanes.count ? &cells->lanes.items[next] : NULL;
        bool has_lane = lane && lane->thread == thread;
        column_put(firsts, has_lane ? lane->first_slice : 0);
        column_put(ends, count += has_lane ? lane->point_count : 0);
        next += has_lane;
    }
    for (size_t i = 0; i < cells->metrics.count; i++) {
        const timeline_metric *metric = &cells->metrics.items[i];
        uint32_t number = metric->formula.items[0].name;
        char name[32];
        snprintf(name, sizeof name, "counter%u", number);
        column *values = columns_add(&content->columns, name, PACK_REAL);
        array_each(lane, &cells->lanes)
            for (size_t point = 0; point < lane->point_count; point++)
                column_put_real(values, lane->points[i][point]);
        json_t *entry = json_array_get(json_object_get(content->head, "counters"), number);
        json_object_set_new(entry, "sampled", json_boolean(metric->is_sampled));
        json_object_set_new(entry, "scaled", json_boolean(metric->is_scaled));
    }
}

static bool describe_sums(page_content *content, const quantities *known, arena *memory,
                          failure *why)
{
    const char **metrics = arena_allocate(memory, known->count, sizeof *metrics);
    timeline_query query = {metrics, 0, SPLIT_THREAD, choose_cell(content)};
    for (size_t i = QUANTITY_WALL + 1; i < known->count; i++)
        if (known->items[i].kind != KIND_LEVEL && known->items[i].kind != KIND_COST)
            metrics[query.metric_count++] = expression_spelled(memory, known->items[i].name);
    json_object_set_new(content->head, "interval",
                        json_integer((json_int_t)page_time(query.interval_ns)));

    timeline cells;
    bool built = timeline_build(&cells, content->run, &content->everything, &query, why);
    if (built)
        put_cells(content, &cells);
    timeline_free(&cells);
    return built;
}

typedef struct {
    uint32_t level, process;
    uint64_t time_ns;
    double value;
    size_t order;
} setting;

typedef ARRAY(setting) settings;

static int compare_settings(const void *left, const void *right)
{
    const setting *a = left, *b = right;
    return COMPARE(a->level, b->level) ?: COMPARE(a->process, b->process) ?: COMPARE(a->order, b->order);
}

/* By level, then process, then time. */
static settings settings_of(const recording *run, const map *levels)
{
    settings all = {0};
    for (uint32_t i = 0; i < run->processes.count; i++) {
        memory_list sizes = intervals_read_memory(run, &run->processes.items[i], NULL);
        array_each(point, &sizes)
            array_push(&all, (setting){QUANTITY_RSS, i, point->time_ns,
                                       (double)point->resident_bytes, all.count});
        array_free(&sizes);
    }
    array_each(value, &run->values)
        array_push(&all, (setting){map_get(levels, 0, (uintptr_t)value->name), value->process,
                                   value->time_ns, value->value, all.count});
    array_sort(&all, compare_settings);
    return all;
}

static bool ends_history(const settings *all, const setting *one)
{
    return one + 1 == all->items + all->count || one[1].level != one->level ||
           one[1].process != one->process;
}

/* Keeps the last of each history in ever longer cells, until few enough are left. */
static void thin_settings(page_content *content, settings *all)
{
    uint64_t cell_ns = 0;
    while (all->count > MAX_SETTINGS && cell_ns < MIN(content->run->duration_ns, UINT64_MAX / 10)) {
        cell_ns = MAX(10 * cell_ns, NS_PER_MS);
        size_t kept = 0;
        array_each(one, all)
            if (ends_history(all, one) || one[1].time_ns / cell_ns != one->time_ns / cell_ns)
                all->items[kept++] = *one;
        all->count = kept;
    }
    if (cell_ns)
        content_warn(content, "thinned memory and the program's counters to a value every %g ms",
                     (double)cell_ns / NS_PER_MS);
}

static void put_settings(page_content *content, const settings *all)
{
    column *times = columns_add(&content->columns, "settingTime", PACK_STEP);
    column *halves = columns_add(&content->columns, "settingValue", PACK_INDEX);
    json_int_t begin = 0;
    array_each(one, all) {
        uint64_t bits;
        memcpy(&bits, &one->value, sizeof bits);
        column_put(times, page_time(one->time_ns));
        column_put(halves, (uint32_t)bits);
        column_put(halves, bits >> 32);
        if (!ends_history(all, one))
            continue;
        json_t *entry = json_array_get(json_object_get(content->head, "counters"), one->level);
        json_array_append_new(json_object_get(entry, "histories"),
                              json_pack("[iII]", one->process, begin, (json_int_t)times->count));
        begin = (json_int_t)times->count;
    }
}

static void describe_levels(page_content *content, const quantities *known)
{
    json_t *list = json_object_get(content->head, "counters");
    map levels = {0};
    for (uint32_t i = 0; i < known->count; i++) {
        if (known->items[i].kind == KIND_LEVEL)
            json_object_set_new(json_array_get(list, i), "histories", json_array());
        if (known->items[i].marker)
            map_intern(&levels, 0, (uintptr_t)known->items[i].marker, i);
    }
    array_each(counter, &content->run->counter_sites) {
        json_t *entry = json_array_get(list, map_get(&levels, 0, (uintptr_t)counter->name));
        if (entry && !json_object_get(entry, "marker"))
            json_object_set_new(entry, "marker", code_marker_line(content, counter->site));
    }
    settings all = settings_of(content->run, &levels);
    thin_settings(content, &all);
    put_settings(content, &all);
    array_free(&all);
    map_free(&levels);
}

bool counters_describe(page_content *content, failure *why)
{
    arena memory = {0};
    quantities known = quantities_of(content->run, &memory);
    timeline_add_cost(&known);
    json_t *list = content_add_list(content, "counters");
    array_each(each, &known)
        json_array_append_new(list,
                              json_pack("{so sb sb}", "name", table_json_string(each->name), "own",
                                        each->marker != NULL, "isCost", each->kind == KIND_COST));
    describe_levels(content, &known);
    bool described = describe_sums(content, &known, &memory, why);
    array_free(&known);
    arena_free(&memory);
    return described;
}
