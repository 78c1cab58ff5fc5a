/* Gives the page the samples of each stream, one thread after another. A sample is there once,
 * however many costs take it: a cost that weighs it adds only a factor. */
#include "analysis/page/blocks.h"
#include "analysis/page/thinning.h"
#include "analysis/recording/waits/stream.h"

/* The costs of one kind of sample repeat, so each kind has a column of them, which packs well. */
enum { KIND_EVENT, KIND_USER, KIND_KERNEL, KINDS };

typedef struct {
    page_content *content;
    spot_table *spots;
    cost_unit unit;
    column *times, *spot_numbers, *phases, *kinds, *counts;
    column *costs[KINDS];
    column *factors[COST_COUNT];

    column *chances; /* Only for the heap. */

    /* Only for waits. */
    column *gaps, *holders;
    uint64_t last_end_ns;
} sample_columns;

/* Waits are cut at the ends of a range, so their times are whole nanoseconds. Most start where the
 * last one ended and cost what they last, so it is the departures from that which are written. */
static double put_wait(sample_columns *out, const recording_sample *sample)
{
    column_put(out->times, sample->time_ns);
    column_put(out->gaps, sample->time_ns - sample->duration_ns - out->last_end_ns);
    column_put(out->holders, wait_detail_of(sample).holder);
    out->last_end_ns = sample->time_ns;
    return sample->cost / (double)MAX(sample->duration_ns, 1);
}

static double put_moment(sample_columns *out, const recording_sample *sample)
{
    column_put(out->times, page_time(sample->time_ns));
    return cost_unit_value(out->unit, sample->cost);
}

static void put_bundle(void *context, const recording_thread *thread, const sample_bundle *bundle)
{
    sample_columns *out = context;
    page_content *content = out->content;
    const recording_sample *sample = &bundle->kept;
    unsigned kind = sample->in_kernel ? KIND_KERNEL : sample->by_timer ? KIND_USER : KIND_EVENT;
    column_put_real(out->costs[kind], (out->gaps ? put_wait : put_moment)(out, sample));
    column_put(out->spot_numbers, spots_number(out->spots, thread, sample));
    column_put(out->phases, sample->phase);
    column_put(out->kinds, kind);
    column_put(out->counts, bundle->count);
    if (out->chances)
        column_put_real(out->chances, sample->chance / (double)bundle->count);
    for (cost_id id = 0; id < COST_COUNT; id++)
        if (out->factors[id])
            column_put_real(out->factors[id], bundle->factors[id]);

    cost_id first = content->opening.cost;
    if (cost_has_stream(content->costs[first], sample->stream))
        content->lines.nodes.items[content->line_fold.nodes[sample->stack]].self.cost +=
            sample->cost * (out->factors[first] ? bundle->factors[first] : 1);
}

static void describe_stream(page_content *content, spot_table *spots, stream_id stream)
{
    const char *name = content->by_section[stream].cost->name;
    sample_columns out = {content, spots, .unit = content->run->streams[stream].unit};
    out.times = content_add_column(content, name, "time", PACK_STEP);
    out.spot_numbers = content_add_column(content, name, "spot", PACK_INDEX);
    out.phases = content_add_column(content, name, "phase", PACK_INDEX);
    out.kinds = content_add_column(content, name, "kind", PACK_INDEX);
    out.counts = content_add_column(content, name, "count", PACK_INDEX);
    out.costs[KIND_EVENT] = content_add_column(content, name, "eventCost", PACK_REAL);
    out.costs[KIND_USER] = content_add_column(content, name, "userCost", PACK_REAL);
    out.costs[KIND_KERNEL] = content_add_column(content, name, "kernelCost", PACK_REAL);
    if (stream == STREAM_HEAP)
        out.chances = content_add_column(content, name, "chance", PACK_REAL);
    if (stream == STREAM_WAIT) {
        out.gaps = content_add_column(content, name, "gap", PACK_STEP);
        out.holders = content_add_column(content, name, "holder", PACK_INDEX);
    }
    for (cost_id id = 0; id < COST_COUNT; id++)
        if (thinning_weighs(content, id, stream))
            out.factors[id] =
                content_add_column(content, name, content->costs[id]->name, PACK_REAL);
    column *ends = content_add_column(content, name, "threadEnd", PACK_STEP);

    spots_begin_stream(spots, stream);
    thinning plan = thinning_choose(content, stream);
    array_each(thread, &content->run->threads) {
        thinning_take(&plan, thread, put_bundle, &out);
        column_put(ends, out.times->count);
    }
    thinning_free(&plan);
    if (stream == STREAM_HEAP && content->costs[COST_LIVE])
        blocks_describe(content, spots);
}

void samples_describe(page_content *content)
{
    spot_table spots;
    spots_begin(&spots, content);
    for (stream_id stream = 0; stream < SAMPLE_STREAMS; stream++)
        if (page_has_stream(content, stream))
            describe_stream(content, &spots, stream);
    spots_free(&spots);
}
