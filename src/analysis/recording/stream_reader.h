/* Decodes one thread's records of one stream from the files, a batch at a time, so that memory does
 * not grow with their number. For this folder: the rest of sect reads through cost.h and
 * intervals.h, whose samples are calibrated. */
#pragma once

#include "analysis/recording/process_file.h"
#include "analysis/recording/recording.h"
#include "format/records.h"

/* A thread's counters since its last reading. */
typedef struct {
    uint64_t time_ns;
    counter_set counters;
} stream_reading;

/* Set `run`, `thread` and `stream`, and leave the rest zeroed. */
typedef struct {
    const recording *run;
    const recording_thread *thread;
    stream_id stream;
    /* Whether to decode the stream's records that are no samples. */
    bool wants_other_records;
    bool skips_samples; /* It then cannot notice every change to a file. */
    uint64_t from_ns;   /* Batches that end before this may be left out. */

    /* The current batch, in order of time. It is one segment, or several if their times overlap. */
    size_t first_segment, end_segment;
    sample_list samples;
    ARRAY(stream_reading) readings; /* These two are the CPU stream's other records. */
    memory_list resident;

    struct process_loader *file; /* Of the segment that is being decoded. */
    void *state;                 /* For the stream's `scale`. Closing frees it. */
    byte_buffer bytes;
    ARRAY(struct cached_leaf) leaves; /* Of that segment's samples, in the file's own numbers. */
    arena memory;                     /* Lasts for one batch. */
} stream_reader;

/* Moves to the next batch, with raw costs. Returns false after the last. */
bool stream_reader_next_raw(stream_reader *reader);

/* The same, with calibrated costs. */
bool stream_reader_next(stream_reader *reader);

void stream_reader_close(stream_reader *reader);

/* All that makes one stream differ from another. */
typedef struct {
    const char *name;
    /* The kinds of its records, as bits: 1 << RECORD_X. A kind belongs to one stream, which may
     * list it as both. */
    uint64_t sample_kinds, other_kinds;

    /* Decodes a sample's record. What the file has in its own numbers goes to `raw`, with the cost,
     * and anything else to `sample`. Returns false if the record is malformed. */
    bool (*decode_sample)(record_cursor *at, sample_record *raw, recording_sample *sample);
    /* Decodes a record of the other kinds. */
    void (*decode_other)(stream_reader *reader, record_cursor *at, uint64_t time_ns);

    /* The rest is optional, except `calibrate`. The first three run while the recording opens.
     * This one prepares a thread for `survey`. */
    void (*begin)(const recording *run, recording_thread *thread);
    /* Sees each batch once, with raw costs and all other records. */
    void (*survey)(recording_thread *thread, const stream_reader *batch);
    /* After the last survey, sets the stream's unit and each thread's totals. */
    void (*calibrate)(recording *run);
    /* Calibrates the costs of a batch. Before the first, `prepare` may change what is read. */
    void (*prepare)(stream_reader *reader);
    void (*scale)(stream_reader *reader);
    /* What `scale` multiplies such a sample's cost by on average. For a recording that is still
     * being written, where only sums are kept. */
    double (*mean_scale)(const recording_thread *thread, bool by_timer);
} stream_type;

extern const stream_type *const stream_types[SAMPLE_STREAMS];

static inline bool stream_has_kind(uint64_t kinds, record_kind kind)
{
    return kind < 64 && kinds >> kind & 1;
}

/* The stream that has records of this kind, or SAMPLE_STREAMS. */
stream_id stream_of_kind(record_kind kind);

/* Reads all streams of a process's threads for the first time, which defines their stacks. */
void streams_survey(recording *run, const recording_process *process);
