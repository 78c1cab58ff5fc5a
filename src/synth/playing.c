#include "synth/playing.h"

#include <math.h>
#include <string.h>

#include "synth/meters/meter.h"
#include "synth/model/cores.h"
#include "synth/runtime/traffic.h"

/* For calls that are given without their bytes: a page. */
static const double USUAL_BLOCK = 4096;

double playing_cpu(const model_slice *slice, const metric_values *targets)
{
    if (!isnan(targets->of[METRIC_CPU]))
        return targets->of[METRIC_CPU];
    return metrics_present(targets) & ~OS_METRICS ? slice->threads : 0;
}

static double bytes_of(double bytes, double calls)
{
    return isnan(bytes) ? fmax(calls, 0) * USUAL_BLOCK : bytes;
}

/* Writes go to the file unless they are known to have been bound for no disk. Reads take what the
 * sockets carry, and the rest from the file. */
traffic playing_traffic(const metric_values *targets)
{
    const double *of = targets->of;
    double read = bytes_of(of[METRIC_READ_BYTES], of[METRIC_READ_CALLS]);
    double written = isnan(of[METRIC_WRITE_BYTES]) && !isnan(of[METRIC_DISK_WRITE_BYTES])
                         ? of[METRIC_DISK_WRITE_BYTES]
                         : bytes_of(of[METRIC_WRITE_BYTES], of[METRIC_WRITE_CALLS]);
    double to_file = fmin(written, of[METRIC_DISK_WRITE_BYTES]);
    double from_socket = fmin(read, written - to_file);
    return (traffic){{
        [FILE_READ] = read - from_socket,
        [FILE_WRITE] = to_file,
        [SOCKET_READ] = from_socket,
        [SOCKET_WRITE] = written - to_file,
        [READ_CALLS] = fmin(fmax(of[METRIC_READ_CALLS], 0), read),
        [WRITE_CALLS] = fmin(fmax(of[METRIC_WRITE_CALLS], 0), written),
        [SYNC] = to_file > 0 ? fmax(of[METRIC_FILE_WAIT], 0) : 0,
        [WAKE] = fmax(of[METRIC_SWITCHES], 0) / 2,
    }};
}

static load_slice slice_to_play(const model_slice *slice, bool with_background)
{
    metric_values targets = with_background ? slice->targets : model_own_targets(slice);
    load_slice played = {
        .core = slice->core,
        .threads = slice->threads,
        .sleep = slice->sleep,
        .memory = slice->memory,
        .traffic = slice->traffic,
        .rates = playing_traffic(&targets),
        .seconds = slice->seconds,
        .cpu = slice->seconds > 0 ? playing_cpu(slice, &targets) : 0,
        .system = fmax(targets.of[METRIC_SYSTEM], 0),
        .faults = fmax(targets.of[METRIC_FAULTS], 0),
        .rss = fmax(targets.of[METRIC_RSS], 0),
    };
    memcpy(played.steps, slice->steps, sizeof played.steps);
    return played;
}

load playing_load(const load_model *model, bool with_background, arena *memory)
{
    load_slice *slices = arena_allocate(memory, model->slices.count, sizeof *slices);
    bool has_traffic = false;
    for (size_t i = 0; i < model->slices.count; i++) {
        slices[i] = slice_to_play(&model->slices.items[i], with_background);
        has_traffic |= !traffic_is_none(&slices[i].traffic) || !traffic_is_none(&slices[i].rates);
    }
    return (load){meter_caches(&model->caches), slices, model->slices.count, cores_count(model),
                  has_traffic};
}

bool playing_has_work(const load_model *model)
{
    bool has_work = false;
    array_each(slice, &model->slices) {
        has_work |= slice->sleep > 0 || slice->memory || !traffic_is_none(&slice->traffic);
        for (int id = 0; id < GENERATOR_COUNT; id++)
            has_work |= slice->steps[id] > 0;
    }
    return has_work;
}
