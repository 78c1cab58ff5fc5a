/* What the parts of the Perfetto export share. A trace is a list of TracePacket messages, here all
 * of one sequence. The enums of these files hold the field numbers of Perfetto's schema. */
#pragma once

#include "analysis/export/export.h"
#include "analysis/export/protobuf.h"

enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE_ID = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_PERF_SAMPLE = 66,
    PACKET_FIRST_ON_SEQUENCE = 87,
};

typedef struct {
    const stack_costs *costs;
    const recording *run;
    const selection *chosen;
    code_names *names;
    FILE *out;
    protobuf packet;
    size_t packet_begun, content_begun;
    uint32_t *id_offsets;  /* For each process: what keeps its ids apart from other hosts'. */
    uint64_t child_tracks; /* How many counters and tracks of waits there are so far. */
    arena memory;
} perfetto_writer;

/* Starts a packet, and in it the message `field`, whose fields the caller adds to the result.
 * Packets that describe have no time: give them UINT64_MAX. */
protobuf *perfetto_begin(perfetto_writer *writer, unsigned field, uint64_t time_ns);
void perfetto_end(perfetto_writer *writer);

/* A pid or tid of this process, as the trace has it. */
static inline uint32_t perfetto_id(const perfetto_writer *writer, uint32_t process, int32_t id)
{
    return writer->id_offsets[process] + id;
}

void perfetto_add_tracks(perfetto_writer *writer); /* Processes, threads, phases and counters. */
void perfetto_add_samples(perfetto_writer *writer);
