/* A recording, with its names file and a JIT map, read by each command that reads one. */
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analysis/recording/process_file.h"
#include "cli/commands.h"
#include "cli/paths/commands.h"
#include "cli/synth/commands.h"
#include "format/header.h"
#include "format/section_tree.h"
#include "fuzz/harness/command.h"
#include "fuzz/harness/load.h"
#include "fuzz/harness/pieces.h"

/* A process's own piece, a marker's and a tree's are words. */
enum { PIECE_LOG = 'l', PIECE_MARKER = 'm', PIECE_TREE = 't', PIECE_JIT_MAP = 'j' };
enum { FILE_PAGES = 32, LOG_PAGES = 2, TREE_PAGES = 5 };

static const fuzz_command commands[] = {
    {report_command, "report ."},
    {report_command, "report . --by section --json"},
    {report_command, "report . --by line --phase round --from 1ms --to 1s"},
    {report_command, "report . --by module --function fill --csv"},
    {report_command, "report . --by thread --json"},
    {report_command, "report . --by phase"},
    {report_command, "report . --by process"},
    {report_command, "report . --by cpu --thread app --json"},
    {report_command, "report . --tree top-down"},
    {report_command, "report . --tree bottom-up --json"},
    {timeline_command, "timeline . -m cpu/wall -m rss -m rounds"},
    {timeline_command, "timeline . --by phase -m faults"},
    {timeline_command, "timeline . --by cpu --to 1s --interval 10ms --json"},
    {timeline_command, "timeline . --correlate"},
    {timeline_command, "timeline . --find-phases"},
    {timeline_command, "timeline . --share-with . --cores 2"},
    {top_command, "top . --plain --frames 1"},
    {annotate_command, "annotate . fill"},
    {diff_command, "diff . ."},
    {view_command, "view . -o page.html"},
    {export_command, "export . --format folded -o exported"},
    {export_command, "export . --format pprof -o exported"},
    {export_command, "export . --format perfetto -o exported"},
    {export_command, "export . --format callgrind -o exported"},
    {paths_hot_command, "hot ."},
    {synth_compare_command, "compare . ."},
    {synth_compare_command, "compare . . --slice phases --json"},
    {report_command, "report . --by rank"},
    {synth_fit_command, "fit ." BRIEF_FIT},
};

typedef struct {
    union {
        process_header header;
        uint8_t pages[FILE_PAGES][CHUNK_ALIGNMENT];
    };
    size_t page_count;
    chunk_header *log; /* The one that takes records, or NULL. */
} file_image;

/* NULL when the file is full. */
static chunk_header *add_chunk(file_image *file, chunk_kind kind, uint16_t pages)
{
    if (file->page_count + pages > FILE_PAGES)
        return NULL;
    chunk_header *chunk = memset(file->pages[file->page_count], 0, pages * CHUNK_ALIGNMENT);
    *chunk = (chunk_header){.magic = CHUNK_MAGIC, .kind = kind, .size = pages};
    file->page_count += pages;
    return chunk;
}

static size_t room_of(const chunk_header *chunk)
{
    return chunk->size * CHUNK_ALIGNMENT - sizeof *chunk;
}

static void commit(chunk_header *chunk, uint32_t more)
{
    uint32_t length = (uint32_t)chunk->committed;
    uint32_t checksum = length ? chunk->committed >> 32 : CHECKSUM_START;
    chunk->committed =
        (uint64_t)checksum_add(checksum, chunk->payload + length, more) << 32 | (length + more);
}

static void add_record(chunk_header *log, piece record)
{
    size_t length = log ? (uint32_t)log->committed : 0;
    if (!log || length + 1 + MAX_NUMBER_BYTES + bytes_left(record.body) > room_of(log))
        return;
    uint8_t *start = log->payload + length;
    *start = record.kind;
    commit(log, encode_string(start + 1, record.body.at, bytes_left(record.body)) - start);
}

static void add_structure(chunk_header *chunk, decoder words, uint32_t fixed_bytes)
{
    if (!chunk)
        return;
    pieces_read_words(words, chunk->payload, room_of(chunk));
    commit(chunk, fixed_bytes);
}

/* A map is trusted only on the host that ran the process, and if it is no older. */
static void add_jit_map(process_header *header, decoder content)
{
    struct utsname system;
    uname(&system);
    snprintf(header->host, sizeof header->host, "%s", system.nodename);
    header->start_wall_ns = 0;
    char path[32];
    snprintf(path, sizeof path, "perf-%d.map", header->pid);
    target_write(path, content);
}

static void lay_out_process(const char *path, decoder header, decoder rest)
{
    static file_image file;
    memset(file.pages[0], 0, CHUNK_ALIGNMENT);
    file.page_count = 1;
    file.log = NULL;
    pieces_read_words(header, &file.header, sizeof file.header);
    decoder left = rest;
    for (piece next; pieces_next(&left, &next);) {
        if (next.kind < ' ')
            add_record(file.log, next);
        else if (next.kind == PIECE_LOG)
            file.log = add_chunk(&file, CHUNK_LOG, LOG_PAGES);
        else if (next.kind == PIECE_MARKER)
            add_structure(add_chunk(&file, CHUNK_MARKER, 1), next.body,
                          offsetof(marker_block, total_ns));
        else if (next.kind == PIECE_TREE)
            add_structure(add_chunk(&file, CHUNK_TREE, TREE_PAGES), next.body,
                          offsetof(section_tree, used));
        else if (next.kind == PIECE_JIT_MAP)
            add_jit_map(&file.header, next.body);
    }
    file.header.checksum = header_checksum(&file.header);
    const uint8_t *bytes = (const uint8_t *)&file;
    target_write(path, (decoder){bytes, bytes + file.page_count * CHUNK_ALIGNMENT, false});
    pieces_harm_file(rest, path);
}

static void run(size_t variant, decoder input)
{
    pieces_lay_out_directory(input, RECORDING_RUN_MAGIC " 1\n");
    decoder header, rest;
    for (int i = 0; i < PIECES_MAX_PROCESSES && pieces_next_process(&input, &header, &rest); i++) {
        char path[32];
        snprintf(path, sizeof path, "%d" PROCESS_FILE_SUFFIX, i);
        lay_out_process(path, header, rest);
    }
    command_run(&commands[variant]);
}

static void flatten_log(FILE *seed, decoder log)
{
    pieces_write(seed, PIECE_LOG, (decoder){0});
    while (bytes_left(log)) {
        uint8_t kind = (uint8_t)bytes_integer(&log, 1);
        pieces_write(seed, kind, decode_string(&log));
    }
}

static void flatten_process(FILE *seed, const char *name)
{
    decoder whole = target_read(name);
    pieces_write_words(seed, PIECE_PROCESS, whole.at, sizeof(process_header));
    free((void *)whole.at);
    chunk_walk walk = {.file = process_file_open(AT_FDCWD, name)};
    byte_buffer buffer = {0};
    for (chunk_cursor chunk; chunks_next(&walk, false, &chunk);) {
        decoder bytes = process_file_read_chunk(&walk, &chunk, &buffer);
        if (chunk.kind == CHUNK_LOG)
            flatten_log(seed, bytes);
        else
            pieces_write_words(seed, chunk.kind == CHUNK_TREE ? PIECE_TREE : PIECE_MARKER, bytes.at,
                               bytes_left(bytes));
    }
    array_free(&buffer);
    close(walk.file);
}

static void flatten(FILE *seed)
{
    pieces_flatten_directory(seed, "*" PROCESS_FILE_SUFFIX, flatten_process);
}

const fuzz_target target = {COUNT_OF(commands), run, "tests/fixtures/{recording,sections}-*",
                            flatten};
