#include "analysis/recording/turns/stream.h"

#include <math.h>

/* A turn passes through the reader as a sample, whose cost is its work. */
typedef union {
    uint64_t bits;
    struct {
        uint64_t count : 48;
        uint64_t spacing_bits : 6;
    };
} turn_detail;

static void decode_turn(stream_reader *reader, record_cursor *at, uint64_t time_ns)
{
    turn_detail detail = {0};
    detail.count = decode_number(&at->fields);
    uint64_t work_ns = decode_number(&at->fields), poll_ns = decode_number(&at->fields);
    detail.spacing_bits = decode_number(&at->fields);
    if (!records_failed(at) && work_ns <= time_ns && poll_ns <= time_ns - work_ns)
        array_push(&reader->samples, (recording_sample){.time_ns = time_ns,
                                                        .duration_ns = work_ns + poll_ns,
                                                        .cost = (double)work_ns,
                                                        .detail = detail.bits});
}

static void calibrate(recording *run)
{
    (void)run;
}

const stream_type turn_stream = {
    .name = "turn",
    .other_kinds = 1ULL << RECORD_TURN,
    .decode_other = decode_turn,
    .calibrate = calibrate,
};

static recording_turn turn_of(const recording_sample *sample)
{
    turn_detail detail = {sample->detail};
    uint64_t start_ns = sample->time_ns - sample->duration_ns;
    double chance = ldexp((double)MAX(sample->duration_ns, 1), -(int)detail.spacing_bits);
    return (recording_turn){start_ns, start_ns + (uint64_t)MIN(sample->cost, 0x1p63),
                            sample->time_ns, detail.count,
                            detail.spacing_bits ? MAX(1 / chance, 1) : 0};
}

turn_list turns_of(const recording *run, const recording_thread *thread, uint64_t from_ns,
                   uint64_t to_ns)
{
    turn_list turns = {0};
    stream_reader reader = {run, thread, STREAM_TURNS, .wants_other_records = true,
                            .from_ns = from_ns};
    while (stream_reader_next_raw(&reader))
        array_each(sample, &reader.samples)
            if (sample->time_ns >= from_ns && sample->time_ns < to_ns)
                array_push(&turns, turn_of(sample));
    stream_reader_close(&reader);
    return turns;
}
