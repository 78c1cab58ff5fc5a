/* Chooses the costs that a page offers, and describes each: which streams it takes, and what it has
 * beyond their samples. */
#include "analysis/diff/sampled_run.h"
#include "analysis/page/content.h"
#include "output/table.h"

static bool has_records(const recording *run, stream_id stream)
{
    array_each(thread, &run->threads)
        if (thread->streams[stream].segments.count)
            return true;
    return false;
}

/* Without an observer, waits are only a total for each thread, and not worth offering. */
static bool is_offered(const recording_cost *cost, const recording_cost *first)
{
    for (size_t i = 0; i < cost->stream_count; i++)
        if (cost->streams[i] != STREAM_CPU && !cost_has_stream(first, cost->streams[i]) &&
            !has_records(cost->run, cost->streams[i]))
            return false;
    return true;
}

/* A stream goes by the name of its first cost, and has that one's sections. */
bool costs_choose(page_content *content, failure *why)
{
    const recording_cost *first = cost_of(content->run, content->opening.cost, why);
    for (cost_id id = 0; first && id < COST_COUNT; id++) {
        const recording_cost *cost = cost_of(content->run, id, &(failure){""});
        if (!cost || !is_offered(cost, first))
            continue;
        profile_query query = {.view = VIEW_SECTION, .filter = PROFILE_EVERYTHING};
        query.filter.cost = id;
        if (!page_has_stream(content, cost->streams[0]) &&
            !profile_build(&content->by_section[cost->streams[0]], content->names, &query, why))
            return false;
        content->costs[id] = cost;
    }
    return first;
}

typedef struct {
    cost_unit unit;
    column *holders, *kinds, *amounts;
} unsampled_columns;

static void put_unsampled(const unsampled_columns *out, size_t holder, unsampled_costs costs)
{
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++) {
        if (costs.of[kind] < 0.5)
            continue;
        column_put(out->holders, holder);
        column_put(out->kinds, kind);
        column_put_real(out->amounts, cost_unit_value(out->unit, costs.of[kind]));
    }
}

/* The holders of unsampled costs are the threads, and after them the processes. */
static void put_totals(page_content *content, const recording_cost *cost)
{
    column *sampled = content_add_column(content, cost->name, "sampled", PACK_REAL);
    column *inferred = content_add_column(content, cost->name, "inferred", PACK_REAL);
    unsampled_columns out = {.unit = cost->unit};
    out.holders = content_add_column(content, cost->name, "unsampledHolder", PACK_STEP);
    out.kinds = content_add_column(content, cost->name, "unsampledKind", PACK_INDEX);
    out.amounts = content_add_column(content, cost->name, "unsampledCost", PACK_REAL);
    size_t holder = 0;
    array_each(thread, &content->run->threads) {
        thread_totals totals = cost_of_thread(cost, thread);
        column_put_real(sampled, cost_unit_value(cost->unit, totals.sampled));
        column_put_real(inferred, cost_unit_value(cost->unit, totals.inferred));
        put_unsampled(&out, holder++, totals.unsampled);
    }
    array_each(process, &content->run->processes)
        put_unsampled(&out, holder++, cost_of_process(cost, process));
}

static json_t *describe_cost(const page_content *content, const recording_cost *cost)
{
    json_t *streams = json_array();
    for (size_t i = 0; i < cost->stream_count; i++)
        json_array_append_new(streams,
                              json_string(cost->prepare_at
                                              ? cost->name
                                              : content->by_section[cost->streams[i]].cost->name));
    return json_pack("{ss ss so so sf sf sb so}", "name", cost->name, "unit",
                     cost_unit_name(cost->unit), "meaning", table_json_string(cost->meaning),
                     "rate", table_json_string(cost->rate), "drift",
                     sampled_run_drifts(cost) ? DIFF_DEFAULT_DRIFT : 0, "grain",
                     cost_unit_value(cost->unit, cost->grain), "hasTicks",
                     sampled_run_has_ticks(cost), "streams", streams);
}

void costs_describe(page_content *content)
{
    json_t *list = content_add_list(content, "costs");
    for (cost_id id = 0; id < COST_COUNT; id++) {
        if (!content->costs[id])
            continue;
        json_array_append_new(list, describe_cost(content, content->costs[id]));
        put_totals(content, content->costs[id]);
    }
    const recording_thread *thread = content->opening.thread;
    json_object_set_new(
        content->head, "opening",
        json_pack("{ss so}", "cost", content->costs[content->opening.cost]->name, "owner",
                  thread ? json_sprintf("thread#%td", thread - content->run->threads.items)
                         : json_string("")));
}
