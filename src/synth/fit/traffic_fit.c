#include "synth/fit/traffic_fit.h"

#include <math.h>

#include "base/order.h"
#include "synth/playing.h"
#include "synth/runtime/player.h"

/* Seconds of a trial: dozens of turns, and little beside a fit's 0.1 s for each slice. */
static const double TRIAL = 0.004;
/* For when the disk cannot be tried: a sync of a cloud's volume. */
static const double USUAL_SYNC_SECONDS = 0.001;
/* The median of this many syncs is steady, and takes under 0.2 s even on a spinning disk. */
enum { SYNC_TRIALS = 15, TRIAL_FILE_BYTES = 4 << 20 };

static void time_syncs(traffic_fitter *self)
{
    double seconds[SYNC_TRIALS], switches = thread_usage().switches;
    for (int i = 0; i < SYNC_TRIALS; i++) {
        double start = clock_seconds(CLOCK_MONOTONIC);
        traffic_play(&self->player, &(traffic){.of[SYNC] = 1});
        seconds[i] = clock_seconds(CLOCK_MONOTONIC) - start;
    }
    qsort(seconds, SYNC_TRIALS, sizeof *seconds, order_double);
    self->sync_seconds = seconds[SYNC_TRIALS / 2];
    self->sync_switches = fmax((thread_usage().switches - switches) / SYNC_TRIALS, 1);
}

void traffic_fit_start(traffic_fitter *self, const load_model *model, const char *scratch)
{
    *self = (traffic_fitter){.sync_seconds = USUAL_SYNC_SECONDS, .sync_switches = 1};
    traffic needs = {0};
    array_each(slice, &model->slices) {
        traffic rates = playing_traffic(&slice->targets);
        for (int id = 0; id < TRAFFIC_COUNT; id++)
            needs.of[id] += rates.of[id] * slice->seconds;
    }
    double bytes = fmin(fmax(needs.of[FILE_READ], needs.of[FILE_WRITE]), TRIAL_FILE_BYTES);
    if (!traffic_is_none(&needs) &&
        scratch_open(&self->scratch, scratch, bytes, needs.of[SYNC] > 0, &self->unavailable) &&
        traffic_start(&self->player, &needs, &self->scratch, &self->unavailable) &&
        needs.of[SYNC] > 0)
        time_syncs(self);
}

void traffic_fit_stop(traffic_fitter *self)
{
    traffic_stop(&self->player);
    scratch_close(&self->scratch);
}

/* The client makes the switches that naps and syncs do not. Each sync writes, so there are no more
 * of them than of writes. */
static traffic plan(const traffic_fitter *self, const metric_values *targets,
                    const model_slice *slice)
{
    traffic rates = playing_traffic(targets);
    double *of = rates.of, switches = 2 * of[WAKE] ?: INFINITY;
    double idle = fmax(slice->threads - fmax(targets->of[METRIC_CPU], 0) - of[SYNC], 0);
    of[SYNC] = fmin(fmin(of[SYNC] / self->sync_seconds, switches / self->sync_switches),
                    of[WRITE_CALLS] ?: of[FILE_WRITE]);
    of[WAKE] = fmax(of[WAKE] - (of[SYNC] * self->sync_switches + idle / PLAYER_NAP) / 2, 0);
    if (2 * of[WAKE] < metrics[METRIC_SWITCHES].negligible)
        of[WAKE] = 0;
    for (int id = 0; id < TRAFFIC_COUNT; id++)
        of[id] = fmin(round(of[id] * slice->seconds), 0x1p53);
    return rates;
}

traffic_cost traffic_fit(traffic_fitter *self, const metric_values *targets, model_slice *slice)
{
    slice->traffic = plan(self, targets, slice);
    if (*self->unavailable.text)
        return (traffic_cost){.reached = NAN};
    double turns = ceil(traffic_turns(&slice->traffic)), played = 0;
    if (turns == 0)
        return (traffic_cost){.reached = 1};
    traffic turn = traffic_scaled(&slice->traffic, 1 / turns);
    double cpu = clock_seconds(CLOCK_PROCESS_CPUTIME_ID), start = clock_seconds(CLOCK_MONOTONIC);
    /* By CPU time, or a busy machine would cut the trial short. */
    do {
        traffic_play(&self->player, &turn);
        played++;
    } while (played < turns && played * turn.of[SYNC] < SYNC_TRIALS &&
             clock_seconds(CLOCK_PROCESS_CPUTIME_ID) < cpu + TRIAL);
    self->unavailable = self->player.failed;
    double factor = turns / played / slice->seconds;
    cpu = (clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu) * factor;
    double awake = (clock_seconds(CLOCK_MONOTONIC) - start) * factor;
    /* A longer wait for the client than it takes to wake it is the machine's other work. */
    double syncing = slice->traffic.of[SYNC] * self->sync_seconds / slice->seconds;
    double blocked = fmin(fmax(awake - cpu, 0), syncing + (slice->traffic.of[WAKE] > 0 ? cpu : 0));
    return (traffic_cost){cpu, blocked, fmin(slice->threads / cpu, 1)};
}
