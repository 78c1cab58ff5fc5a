#include "analysis/page/thinning.h"

#include "base/hash.h"
#include "base/macros.h"

/* About the most that a browser can still redraw without a noticeable delay. The other streams are
 * drawn beside the CPU's, and get less. */
enum { MAX_CPU_SAMPLES = 1500 * 1000, MAX_OTHER_SAMPLES = 500 * 1000, MAX_FRAMES = 1500 * 1000 };

typedef struct sample_class {
    uint32_t costs; /* A bit for each that weighs the stream, and takes these samples. */
    size_t count, stride;
    sample_list pending;
} sample_class;

typedef ARRAY(sample_bundle) bundle_list;

static sample_bundle bundle_of_one(const thinning *plan, const recording_thread *thread,
                                   const recording_sample *sample)
{
    sample_bundle bundle = {*sample, .count = 1};
    for (cost_id id = 0; id < COST_COUNT; id++) {
        const recording_cost *cost = plan->content->costs[id];
        if (sample->cost != 0 && thinning_weighs(plan->content, id, sample->stream))
            bundle.factors[id] = cost->weigh(cost, thread, sample) / sample->cost;
    }
    return bundle;
}

static sample_class *class_of(thinning *plan, const recording_thread *thread,
                              const recording_sample *sample)
{
    sample_bundle alone = bundle_of_one(plan, thread, sample);
    uint32_t costs = 0;
    for (cost_id id = 0; id < COST_COUNT; id++)
        costs |= (uint32_t)(alone.factors[id] != 0) << id;
    array_each(class, &plan->classes)
        if (class->costs == costs)
            return class;
    return array_push(&plan->classes, (sample_class){costs, .stride = 1});
}

/* Each sample is kept with a chance in proportion to its cost, so totals stay exact and no function
 * is favoured. */
static sample_bundle bundle_of(const thinning *plan, const recording_thread *thread,
                               const sample_list *samples)
{
    const recording_sample *kept = samples->items, *last = &samples->items[samples->count - 1];
    double cost = 0;
    uint64_t start_ns = UINT64_MAX;
    array_each(sample, samples) {
        cost += sample->cost;
        start_ns = MIN(start_ns, sample->time_ns - sample->duration_ns);
    }
    double left = cost * (double)(hash_mix(kept->time_ns) >> 11) * 0x1p-53;
    for (; kept < last && left >= kept->cost; kept++)
        left -= kept->cost;
    sample_bundle bundle = bundle_of_one(plan, thread, kept);
    bundle.count = samples->count;
    bundle.kept.cost = cost;
    if (kept->duration_ns) {
        bundle.kept.time_ns = last->time_ns;
        bundle.kept.duration_ns = last->time_ns - start_ns;
    }
    return bundle;
}

static void close_bundle(const thinning *plan, const recording_thread *thread, sample_class *class,
                         bundle_list *bundles)
{
    if (class->pending.count)
        array_push(bundles, bundle_of(plan, thread, &class->pending));
    class->pending.count = 0;
}

/* Samples that last this far apart are not bundled, or a wait would be drawn where there was none.
 * It is in lengths of the later one. */
enum { FARTHEST_APART = 100 };

static bool is_far_from(const sample_list *pending, const recording_sample *sample)
{
    return pending->count && sample->duration_ns &&
           (sample->time_ns - pending->items[pending->count - 1].time_ns) / FARTHEST_APART >
               sample->duration_ns;
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(((const sample_bundle *)left)->kept.time_ns,
                   ((const sample_bundle *)right)->kept.time_ns);
}

void thinning_take(thinning *plan, const recording_thread *thread, bundle_taker *take,
                   void *context)
{
    bundle_list bundles = {0};
    cost_each_sample(sample, &plan->plain, thread, 0) {
        if (!plan->has_classes) {
            sample_bundle alone = bundle_of_one(plan, thread, sample);
            take(context, thread, &alone);
            continue;
        }
        sample_class *class = class_of(plan, thread, sample);
        if (class->pending.count == class->stride || is_far_from(&class->pending, sample))
            close_bundle(plan, thread, class, &bundles);
        array_push(&class->pending, *sample);
    }
    array_each(class, &plan->classes)
        close_bundle(plan, thread, class, &bundles);
    array_sort(&bundles, compare_times);
    array_each(bundle, &bundles)
        take(context, thread, bundle);
    array_free(&bundles);
}

typedef struct {
    const recording *run;
    bool *seen;
    size_t count;
} frame_marks;

static void mark_frames(void *context, const recording_thread *thread, const sample_bundle *bundle)
{
    (void)thread;
    frame_marks *marks = context;
    for (uint32_t at = bundle->kept.stack; !marks->seen[at];
         at = marks->run->frames.items[at].caller) {
        marks->seen[at] = true;
        marks->count++;
    }
}

static bool has_too_many_frames(thinning *plan)
{
    const recording *run = plan->content->run;
    if (run->frames.count <= MAX_FRAMES)
        return false;
    frame_marks marks = {run, .seen = memory_allocate(run->frames.count, sizeof(bool))};
    array_each(thread, &run->threads)
        thinning_take(plan, thread, mark_frames, &marks);
    free(marks.seen);
    return marks.count > MAX_FRAMES;
}

/* Gives how many samples are then kept. */
static size_t thin_to(thinning *plan, size_t most)
{
    for (;;) {
        sample_class *largest = plan->classes.items;
        size_t kept = 0;
        array_each(class, &plan->classes) {
            kept += class->count / class->stride;
            if (class->count / class->stride > largest->count / largest->stride)
                largest = class;
        }
        if (kept <= most)
            return kept;
        largest->stride += 1 + largest->stride / 16;
    }
}

thinning thinning_choose(page_content *content, stream_id stream)
{
    const recording *run = content->run;
    thinning plan = {content, .plain = {.streams = {stream}, .stream_count = 1, .run = run}};
    size_t most = stream == STREAM_CPU ? MAX_CPU_SAMPLES : MAX_OTHER_SAMPLES;
    size_t samples = (size_t)content->by_section[stream].total.samples, stride = 1;
    if (samples <= most && !has_too_many_frames(&plan))
        return plan;
    plan.has_classes = true;
    array_each(thread, &run->threads)
        cost_each_sample(sample, &plan.plain, thread, 0)
            class_of(&plan, thread, sample)->count++;
    for (size_t kept = thin_to(&plan, most); kept && has_too_many_frames(&plan);)
        kept = thin_to(&plan, kept / 2);
    array_each(class, &plan.classes)
        stride = MAX(stride, class->stride);
    content_warn(
        content,
        "thinned to 1 in %zu of %zu samples of the cost %s: the total is exact, and its parts are "
        "noisier than in 'sect report'",
        stride, samples, content->by_section[stream].cost->name);
    return plan;
}

void thinning_free(thinning *plan)
{
    array_each(class, &plan->classes)
        array_free(&class->pending);
    array_free(&plan->classes);
}
