/* A busy scheduler can run a thread between the kernel's ticks, most of all while it works in short
 * bursts. The counted intervals tell when that happened, so the code that ran then gets the time.
 */
#include "analysis/recording/loader.h"
#include "base/macros.h"

enum { SAMPLES_PER_STRETCH = 4 };

/* Whole intervals, and their samples. */
typedef struct {
    size_t interval_end, first_sample, sample_end;
    double raw, missed;
} stretch;

static bool next_stretch(const recording *run, const recording_thread *thread, stretch *at)
{
    *at = (stretch){at->interval_end, at->sample_end, at->sample_end, 0, 0};
    double counted = 0;
    while (at->interval_end < thread->intervals.count &&
           at->sample_end - at->first_sample < SAMPLES_PER_STRETCH) {
        const recording_interval *interval = &thread->intervals.items[at->interval_end++];
        counted += (double)recording_counters(run, interval->counters).values[COUNTER_CPU_NS];
        while (at->sample_end < thread->samples.count &&
               thread->samples.items[at->sample_end].time_ns <= interval->end_ns)
            at->raw += thread->samples.items[at->sample_end++].cost;
    }
    at->missed = MAX(counted - at->raw, 0);
    return at->raw > 0;
}

void missed_ticks_place(const recording *run, recording_thread *thread, double scale)
{
    double raw = 0, missed = 0;
    for (stretch at = {0}; next_stretch(run, thread, &at);) {
        raw += at.raw;
        missed += at.missed;
    }
    for (stretch at = {0}; missed > 0 && next_stretch(run, thread, &at);) {
        double added = (scale - 1) * raw * at.missed / missed;
        for (size_t i = at.first_sample; i < at.sample_end; i++)
            thread->samples.items[i].cost *= (1 + added / at.raw) / scale;
    }
}
