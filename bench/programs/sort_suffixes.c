/* sort_suffixes FILE|TRACE LIMIT: sorts the suffixes of a file's bytes, or of the blocks that a
 * trace ran, with sect and with libdivsufsort, and prints the CPU seconds of each. That library
 * takes only bytes, so all but the 255 commonest blocks become one symbol for both. */
#include <dlfcn.h>
#include <string.h>

#include "analysis/paths/suffix_array.h"
#include "analysis/run_directory.h"
#include "analysis/trace/trace.h"
#include "base/macros.h"
#include "base/memory.h"
#include "workload.h"

static size_t read_blocks(const char *directory, uint32_t *input, size_t limit)
{
    failure why;
    trace *whole = trace_open(directory, &why);
    CHECK(whole);
    trace_reader *reader = trace_reader_open(whole, 0);
    size_t length = 0;
    for (const trace_event *event; length < limit && (event = trace_next(reader));)
        for (size_t i = 0; event->kind == TRACE_BATCH && i < event->batch.count && length < limit;
             i++)
            input[length++] = event->batch.executions[i].block->code_index;
    trace_reader_close(reader);
    trace_close(whole);
    return length;
}

static void keep_commonest(uint32_t *input, size_t length)
{
    uint32_t alphabet = 1;
    for (size_t i = 0; i < length; i++)
        alphabet = MAX(alphabet, input[i] + 1);
    uint32_t *counts = memory_allocate(alphabet, sizeof *counts);
    uint8_t *bytes = memory_allocate(alphabet, 1);
    for (size_t i = 0; i < length; i++)
        counts[input[i]]++;
    for (unsigned byte = 1; byte <= UINT8_MAX && byte < alphabet; byte++) {
        uint32_t commonest = 0;
        for (uint32_t symbol = 0; symbol < alphabet; symbol++)
            commonest = counts[symbol] > counts[commonest] ? symbol : commonest;
        bytes[commonest] = (uint8_t)byte;
        counts[commonest] = 0;
    }
    for (size_t i = 0; i < length; i++)
        input[i] = bytes[input[i]];
    free(bytes);
    free(counts);
}

static size_t read_input(const char *path, uint32_t *input, size_t limit)
{
    size_t length = 0;
    if (run_directory_kind(path)) {
        length = read_blocks(path, input, limit);
        keep_commonest(input, length);
        return length;
    }
    FILE *file = fopen(path, "r");
    CHECK(file);
    for (int byte; length < limit && (byte = getc_unlocked(file)) != EOF;)
        input[length++] = (uint32_t)byte;
    fclose(file);
    return length;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    void *library = dlopen("libdivsufsort.so.3", RTLD_NOW);
    CHECK(library);
    int32_t (*divsufsort)(const uint8_t *, int32_t *, int32_t) = dlsym(library, "divsufsort");
    size_t limit = strtoul(argv[2], NULL, 10);
    uint32_t *input = memory_allocate(limit, sizeof *input);
    size_t length = read_input(argv[1], input, limit);
    uint8_t *bytes = memory_allocate(length, 1);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (uint8_t)input[i];

    uint32_t *ours = memory_allocate(length, sizeof *ours);
    int32_t *theirs = memory_allocate(length, sizeof *theirs);
    /* Neither pays for the first touch of its result. */
    memset(ours, 1, length * sizeof *ours);
    memset(theirs, 1, length * sizeof *theirs);
    double start = thread_seconds();
    suffix_array_sort(input, (uint32_t)length, UINT8_MAX + 1, ours, (stage_progress){0});
    double middle = thread_seconds();
    CHECK(divsufsort(bytes, theirs, (int32_t)length) == 0);
    printf("ours %f\npeer %f\nsymbols %zu\n", middle - start, thread_seconds() - middle, length);
    CHECK(memcmp(ours, theirs, length * sizeof *ours) == 0);
    free(theirs);
    free(ours);
    free(bytes);
    free(input);
    return 0;
}
