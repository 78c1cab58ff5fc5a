/* Keeps a page's samples few enough to draw, by letting one stand for several. */
#pragma once

#include "analysis/page/content.h"

/* Samples are thinned in classes, by which costs take them, and the largest class goes first. So
 * the looks at idle threads do not crowd out the few at blocked ones, nor brief blocks the leaks.
 */
typedef struct {
    const page_content *content;
    recording_cost plain; /* Takes all of the stream's samples as they are. */
    bool has_classes;     /* If not, every sample is kept. */
    ARRAY(struct sample_class) classes;
} thinning;

/* `kept` has the cost of all, and lasts as long as all. */
typedef struct {
    recording_sample kept;
    size_t count;
    double factors[COST_COUNT]; /* What each cost that weighs the stream makes of that cost. */
} sample_bundle;

typedef void bundle_taker(void *context, const recording_thread *thread,
                          const sample_bundle *bundle);

/* Whether the page has that cost, and it does not take the stream's samples as they are. */
static inline bool thinning_weighs(const page_content *content, cost_id id, stream_id stream)
{
    const recording_cost *cost = content->costs[id];
    return cost && cost->weigh && !cost->prepare_at && cost_has_stream(cost, stream);
}

/* Warns if it leaves samples out. */
thinning thinning_choose(page_content *content, stream_id stream);

/* Hands over a thread's bundles, in order of time. */
void thinning_take(thinning *plan, const recording_thread *thread, bundle_taker *take,
                   void *context);

void thinning_free(thinning *plan);
