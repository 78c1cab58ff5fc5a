/* A trace, with its names file, read by each command that reads one. */
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/mem/commands.h"
#include "cli/paths/commands.h"
#include "cli/synth/commands.h"
#include "fuzz/harness/command.h"
#include "fuzz/harness/load.h"
#include "fuzz/harness/pieces.h"
#include "tracer/packer/writer.h"

/* A record's piece starts with the executions since the last. A stream's kind is its number above
 * PIECE_STREAM. PIECE_CHUNK writes what has been gathered, with the numbers of its header. */
enum { PIECE_STREAM = 'A', PIECE_CHUNK = 'c' };

/* Small, since making the caches would take longer than the trace. */
#define CACHES " --i1 512,2,64 --d1 256,2,32 --ll 3K,4,64"

static const fuzz_command commands[] = {
    {mem_report_command, "report ." CACHES},
    {mem_report_command, "report . --by field --json" CACHES},
    {mem_report_command, "report . --by function --branches" CACHES},
    {mem_report_command, "report . --by line --function fill --csv" CACHES},
    {mem_report_command, "report . --by thread --phase fill --json" CACHES},
    {mem_report_command, "report . --by phase --variable cells" CACHES},
    {mem_report_command, "report . --by set --policy random" CACHES},
    {mem_report_command, "report . --by process --window 10:1000" CACHES},
    {mem_report_command, "report . --by time" CACHES},
    {mem_report_command, "report . --by address --json" CACHES},
    {mem_reuse_command, "reuse . --line 64"},
    {mem_sharing_command, "sharing . --line 64"},
    {mem_conflicts_command, "conflicts . --by field" CACHES},
    {mem_what_if_command, "what-if ." CACHES},
    {mem_what_if_command, "what-if . --pad cells=8 --move turns=64 --json" CACHES},
    {mem_dump_command, "dump . --instructions --limit 300"},
    {paths_hot_command, "hot ." CACHES},
    {paths_hot_command, "hot . --grain call --json" CACHES},
    {paths_cache_command, "cache ."},
    {diff_command, "diff . ." CACHES},
    {view_command, "view . -o page.html" CACHES},
    {export_command, "export . --format callgrind -o exported" CACHES},
    {export_command, "export . --format pprof -o exported" CACHES},
    {synth_compare_command, "compare . . --json" CACHES},
    {synth_fit_command, "fit ." BRIEF_FIT},
};

static void add_record(trace_writer *writer, piece record)
{
    writer->position += decode_number(&record.body);
    writer_add_encoded(writer, record.body.at, bytes_left(record.body));
    writer_end_record(writer, record.kind);
}

static void add_to_stream(byte_buffer *stream, decoder bytes)
{
    buffer_reserve(stream, bytes_left(bytes));
    stream->at = mempcpy(stream->at, bytes.at, bytes_left(bytes));
}

static void end_chunk(trace_writer *writer, decoder numbers)
{
    trace_ending ending = decode_number(&numbers);
    uint64_t totals[sizeof(trace_totals) / sizeof(uint64_t)];
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        totals[i] = decode_number(&numbers);
    memcpy(&writer->totals, totals, sizeof totals);
    writer_write_chunk(writer, ending);
}

static void lay_out_process(int number, decoder header, decoder rest)
{
    trace_writer writer = {0};
    writer_add_encoded(&writer, header.at, bytes_left(header));
    writer_create_file(&writer, ".", number);
    decoder left = rest;
    for (piece next; pieces_next(&left, &next);) {
        if (next.kind < ' ')
            add_record(&writer, next);
        else if (next.kind >= PIECE_STREAM && next.kind < PIECE_STREAM + STREAM_COUNT)
            add_to_stream(&writer.streams[next.kind - PIECE_STREAM], next.body);
        else if (next.kind == PIECE_CHUNK)
            end_chunk(&writer, next.body);
    }
    writer_close(&writer);
    char path[32];
    snprintf(path, sizeof path, "%d-0" TRACE_FILE_SUFFIX, number);
    pieces_harm_file(rest, path);
}

static void run(size_t variant, decoder input)
{
    pieces_lay_out_directory(input, TRACE_RUN_MAGIC " 1\n");
    decoder header, rest;
    for (int i = 0; i < PIECES_MAX_PROCESSES && pieces_next_process(&input, &header, &rest); i++)
        lay_out_process(i, header, rest);
    command_run(&commands[variant]);
}

static void write_number(FILE *seed, uint64_t number)
{
    uint8_t bytes[MAX_NUMBER_BYTES];
    fwrite(bytes, 1, encode_number(bytes, number) - bytes, seed);
}

static void flatten_records(FILE *seed, decoder records)
{
    while (bytes_left(records)) {
        uint64_t executions = decode_number(&records);
        pieces_write(seed, (uint8_t)decode_number(&records), (decoder){0});
        write_number(seed, executions);
        decoder fields = decode_string(&records);
        fwrite(fields.at, 1, bytes_left(fields), seed);
    }
}

static void flatten_stream(FILE *seed, trace_stream which, decoder frame)
{
    size_t size = bytes_left(frame) ? ZSTD_getFrameContentSize(frame.at, bytes_left(frame)) : 0;
    uint8_t *plain = memory_allocate(size, 1);
    ZSTD_decompress(plain, size, frame.at, bytes_left(frame));
    if (which == STREAM_RECORDS)
        flatten_records(seed, (decoder){plain, plain + size, false});
    else
        pieces_write(seed, PIECE_STREAM + which, (decoder){plain, plain + size, false});
    free(plain);
}

static void flatten_process(FILE *seed, const char *name)
{
    decoder whole = target_read(name), left = whole;
    trace_file_header start;
    memcpy(&start, bytes_take(&left, sizeof start).at, sizeof start);
    pieces_write(seed, PIECE_PROCESS, bytes_take(&left, start.field_bytes));
    while (bytes_left(left)) {
        trace_chunk_header chunk;
        memcpy(&chunk, bytes_take(&left, sizeof chunk).at, sizeof chunk);
        for (int i = 0; i < STREAM_COUNT; i++)
            flatten_stream(seed, i, bytes_take(&left, chunk.stream_bytes[i]));
        pieces_write(seed, PIECE_CHUNK, (decoder){0});
        write_number(seed, chunk.ending);
        uint64_t totals[sizeof chunk.totals / sizeof(uint64_t)];
        memcpy(totals, &chunk.totals, sizeof totals);
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            write_number(seed, totals[i]);
    }
    free((void *)whole.at);
}

static void flatten(FILE *seed)
{
    pieces_flatten_directory(seed, "*" TRACE_FILE_SUFFIX, flatten_process);
}

const fuzz_target target = {COUNT_OF(commands), run, "tests/fixtures/trace-*", flatten};
