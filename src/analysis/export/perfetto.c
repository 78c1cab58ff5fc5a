/* Writes a Perfetto trace: what every packet has, and the ids of processes and threads. */
#include <string.h>

#include "analysis/export/formats.h"
#include "analysis/export/perfetto_writer.h"
#include "output/table.h"

enum { TRACE_PACKET = 1 };
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { DEFAULTS_PERF_SAMPLE = 12, PERF_SAMPLE_TIMEBASE = 1, TIMEBASE_NAME = 10 };

/* Any number will do for the sequence, so this one also marks the file as ours. */
enum { SEQUENCE_ID = 0x5ec7 };

/* Above the kernel's highest pid. */
enum { IDS_PER_HOST = 10 * 1000 * 1000, MAX_HOSTS = INT32_MAX / IDS_PER_HOST };

static size_t begin_packet(protobuf *out, unsigned flags)
{
    size_t begun = protobuf_begin(out, TRACE_PACKET);
    protobuf_number(out, PACKET_SEQUENCE_ID, SEQUENCE_ID);
    protobuf_number(out, PACKET_SEQUENCE_FLAGS, flags);
    return begun;
}

protobuf *perfetto_begin(perfetto_writer *writer, unsigned field, uint64_t time_ns)
{
    protobuf *out = &writer->packet;
    writer->packet_begun = begin_packet(out, NEEDS_STATE);
    if (time_ns != UINT64_MAX)
        protobuf_number(out, PACKET_TIMESTAMP, time_ns);
    writer->content_begun = protobuf_begin(out, field);
    return out;
}

void perfetto_end(perfetto_writer *writer)
{
    protobuf *out = &writer->packet;
    protobuf_end(out, writer->content_begun);
    protobuf_end(out, writer->packet_begun);
    fwrite(out->items, 1, out->count, writer->out);
    out->count = 0;
}

static void add_first_packet(protobuf *out)
{
    size_t packet = begin_packet(out, STATE_CLEARED);
    protobuf_number(out, PACKET_FIRST_ON_SEQUENCE, true);
    protobuf_end(out, packet);
}

static void add_defaults(perfetto_writer *writer)
{
    protobuf *out = perfetto_begin(writer, PACKET_DEFAULTS, UINT64_MAX);
    size_t defaults = protobuf_begin(out, DEFAULTS_PERF_SAMPLE);
    size_t timebase = protobuf_begin(out, PERF_SAMPLE_TIMEBASE);
    protobuf_string(out, TIMEBASE_NAME,
                    table_printable(&writer->memory, writer->costs->columns.items[0].name));
    protobuf_end(out, timebase);
    protobuf_end(out, defaults);
    perfetto_end(writer);
}

/* Perfetto tells processes apart by their ids alone, which hosts and containers share. */
static void separate_hosts(perfetto_writer *writer)
{
    const recording *run = writer->run;
    string_pool hosts = {0};
    map spaces = {0};
    writer->id_offsets = arena_allocate(&writer->memory, run->processes.count, sizeof(uint32_t));
    for (size_t i = 0; i < run->processes.count; i++) {
        const recording_process *process = &run->processes.items[i];
        uint32_t space = map_intern(&spaces, string_pool_number(&hosts, process->host),
                                    process->pid_namespace, spaces.count);
        writer->id_offsets[i] = space % MAX_HOSTS * IDS_PER_HOST;
    }
    map_free(&spaces);
    string_pool_free(&hosts);
}

void perfetto_write(const export_source *source, FILE *out)
{
    perfetto_writer writer = {.costs = source->costs,
                              .run = source->run,
                              .chosen = source->chosen,
                              .names = source->names,
                              .out = out};
    separate_hosts(&writer);
    add_first_packet(&writer.packet);
    add_defaults(&writer);
    perfetto_add_tracks(&writer);
    perfetto_add_samples(&writer);
    array_free(&writer.packet);
    arena_free(&writer.memory);
}

bool perfetto_recognises(const char *start, size_t size)
{
    protobuf first = {0};
    add_first_packet(&first);
    bool same = size >= first.count && memcmp(start, first.items, first.count) == 0;
    array_free(&first);
    return same;
}
