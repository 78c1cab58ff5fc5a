#include "analysis/trace/files.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "analysis/run_directory.h"
#include "base/macros.h"
#include "symbols/bytes.h"
#include "symbols/input_file.h"

uint64_t trace_file_read_chunk_header(int file, uint64_t offset, trace_chunk_header *header)
{
    if (pread(file, header, sizeof *header, (off_t)offset) != sizeof *header ||
        header->magic != TRACE_CHUNK_MAGIC || header->checksum != checksum_of_chunk(header) ||
        header->ending > TRACE_EXECUTED)
        return 0;
    offset += sizeof *header;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (header->stream_bytes[stream] > TRACE_MAX_STREAM_BYTES)
            return 0;
        offset += header->stream_bytes[stream];
    }
    return offset;
}

bool trace_file_totals_can_follow(const trace_totals *before, const trace_totals *after)
{
    const uint64_t most_skipped = 1ULL << 56; /* Years of Valgrind's work. */
    uint64_t blocks = after->blocks - before->blocks, accesses = blocks * TRACE_MAX_ACCESSES;
    return blocks <= 8ULL * TRACE_MAX_STREAM_BYTES &&
           after->instructions - before->instructions <= blocks * TRACE_MAX_INSTRUCTIONS &&
           after->reads - before->reads <= accesses && after->writes - before->writes <= accesses &&
           after->modifies - before->modifies <= accesses && after->skipped <= most_skipped;
}

/* NULL, or what is wrong with it. */
static const char *read_header(trace *whole, trace_file *found, int file)
{
    trace_file_header header;
    uint8_t bytes[TRACE_MAX_FIELD_BYTES];
    if (read(file, &header, sizeof header) != sizeof header ||
        memcmp(header.magic, TRACE_FILE_MAGIC, sizeof header.magic))
        return "has no header";
    if (header.version > TRACE_VERSION)
        return "was written by a newer sect";
    if (header.field_bytes > sizeof bytes ||
        read(file, bytes, header.field_bytes) != header.field_bytes ||
        checksum_add(CHECKSUM_START, bytes, header.field_bytes) != header.checksum)
        return "has a damaged header";

    decoder fields = {bytes, bytes + header.field_bytes, false};
    trace_process *process = &found->process;
    process->was_forked = decode_number(&fields) & TRACE_FILE_FORKED;
    process->pid = (int32_t)decode_number(&fields);
    process->parent_pid = (int32_t)decode_number(&fields);
    process->start_wall_ns = decode_number(&fields);
    found->call_pushes_bytes = decode_number(&fields) == EM_X86_64 ? 8 : 0;
    process->host = bytes_copy_string(&fields, &whole->memory);
    process->program = bytes_copy_string(&fields, &whole->memory);
    process->command = bytes_copy_string(&fields, &whole->memory);
    found->chunks_start = found->chunks_end = sizeof header + header.field_bytes;
    return NULL;
}

static void find_last_chunk(trace_file *found, int file)
{
    trace_chunk_header header;
    for (uint64_t next; found->process.ending == TRACE_CUT &&
                        (next = trace_file_read_chunk_header(file, found->chunks_end, &header)) &&
                        next <= found->process.file_bytes;) {
        found->chunks_end = next;
        found->process.ending = header.ending;
        if (!trace_file_totals_can_follow(&found->process.totals, &header.totals))
            return; /* A reader will report the damage when it gets here. */
        found->process.totals = header.totals;
    }
}

static void add_file(trace *whole, const char *directory, const char *name)
{
    const char *path = arena_format(&whole->memory, "%s/%s", directory, name);
    struct stat status;
    int file = input_file_open(path, 0, &status);
    trace_file found = {.path = path};
    const char *fault = file < 0
                            ? arena_format(&whole->memory, "cannot be read (%s)", strerror(errno))
                            : read_header(whole, &found, file);
    if (fault) {
        array_push(&whole->warnings,
                   arena_format(&whole->memory, "%s %s, so its process is left out", path, fault));
    } else {
        found.process.file_bytes = (uint64_t)status.st_size;
        find_last_chunk(&found, file);
        array_push(&whole->files, found);
        if (found.process.ending == TRACE_CUT)
            array_push(&whole->warnings,
                       arena_format(&whole->memory,
                                    "the trace of %s (pid %d) is cut short, and is read up to the "
                                    "cut: it was killed or still runs, or its file is incomplete",
                                    found.process.program, found.process.pid));
    }
    if (file >= 0)
        close(file);
}

static int compare_starts(const void *left, const void *right)
{
    const trace_file *a = left, *b = right;
    return COMPARE(a->process.start_wall_ns, b->process.start_wall_ns) ?: strcmp(a->path, b->path);
}

trace *trace_open(const char *directory, failure *why)
{
    int descriptor = run_directory_open(&run_trace, directory, why);
    if (descriptor < 0)
        return NULL;
    trace *whole = memory_allocate(1, sizeof *whole);
    DIR *listing = fdopendir(descriptor);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch("*" TRACE_FILE_SUFFIX, entry->d_name, 0) == 0)
            add_file(whole, directory, entry->d_name);
    listing ? closedir(listing) : close(descriptor);
    array_sort(&whole->files, compare_starts);
    if (whole->files.count)
        return whole;

    fail(why, "the trace %s holds no process%s%s: trace the program again", directory,
         whole->warnings.count ? ", since " : "",
         whole->warnings.count ? whole->warnings.items[0] : "");
    trace_close(whole);
    return NULL;
}

void trace_close(trace *whole)
{
    if (!whole)
        return;
    array_free(&whole->files);
    array_free(&whole->warnings);
    arena_free(&whole->memory);
    free(whole);
}

size_t trace_process_count(const trace *whole)
{
    return whole->files.count;
}

const trace_process *trace_process_at(const trace *whole, size_t index)
{
    return index < whole->files.count ? &whole->files.items[index].process : NULL;
}

const char *trace_warning_at(const trace *whole, size_t index)
{
    return index < whole->warnings.count ? whole->warnings.items[index] : NULL;
}
