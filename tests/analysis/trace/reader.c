/* A small trace spelled out from docs/internals/trace-format.md, read whole and then damaged in
 * every way. */
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/trace/trace.h"
#include "base/macros.h"
#include "support/command.h"
#include "support/random.h"
#include "tracer/packer/writer.h"

#define FILE_NAME "t/7-0.blocks"

/* clang-format off */
static const uint8_t records[] = {
    0, 4, 3,  7, 0, 127,                              /* Thread 7. */
    0, 2, 11, 1, 'm', 1, 0xab, 0, 0, 0x80, 1, 0, 0, 0, /* A module with a bias of 128. */
    0, 7, 1,  100,                                    /* The stack pointer. */
    0, 99, 2, 1, 2,                                   /* A kind from the future. */
    /* Two instructions at 128 + 16: a read of value 0 + 4 and a branch back, or else a call of the
     * code's end, which writes below the stack pointer. */
    0, 1, 30, 1, 16, 2, 3, 5, 1,
              2, 0, 4 * 8, 2, 8, 1, 8 * 8 + 1, 1, 15,
              2, 2, 1, 1, 0, 16, 1, 0, 5, 0, 0, 0, 1, 1, 15,
    3, 10, 3, 1, 1, 24,                               /* After three executions, a site. */
    0, 11, 6, 64, 9, 1, 0, 0, 42,                     /* calloc, and a field from the future. */
    0, 15, 2, 1, 'p',
};
static const uint8_t picks[] = {0x04}, misses[] = {0, 0, 0, 0, 0, 2, 0, 0};
static const uint8_t leads[] = {0x80 + 1, 16, 1, 250}, tails[] = {0x90, 2, 0, 0, 0, 0, 0, 0, 2};
/* clang-format on */

static const char whole_story[] = "144 to 144 at depth 0: cc; 144 to 144 at depth 0: d4; "
                                  "144 to 152 at depth 0: d3 5c; 9 bytes at 64 from 152; phase p; "
                                  "144 to 152 at depth 1: 1000000000000d4 54; ";

/* With a seed, some bytes are changed before the checksums are made. */
static void write_trace(uint64_t seed)
{
    static const decoder streams[STREAM_COUNT] = {
#define STREAM(bytes) {bytes, (bytes) + sizeof(bytes), false}
        STREAM(records), STREAM(picks), STREAM(misses), STREAM(leads), STREAM(tails)};
    unlink(FILE_NAME);
    trace_writer writer = {.totals.blocks = 4};
    const uint64_t fields[] = {0, 7, 1, 0, EM_X86_64, 0, 0, 0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        writer_add(&writer, fields[i]);
    writer_create_file(&writer, "t", 7);
    for (int i = 0; i < STREAM_COUNT; i++) {
        byte_buffer *out = &writer.streams[i];
        size_t size = (size_t)(streams[i].end - streams[i].at);
        buffer_reserve(out, size);
        out->at = mempcpy(out->bytes, streams[i].at, size);
        while (seed && random_below(&seed, i ? 8 : 3) < 2 - !!i)
            out->bytes[random_below(&seed, size)] =
                (uint8_t)(random_next(&seed) >> random_below(&seed, 8) * 9);
    }
    writer_write_chunk(&writer, TRACE_EXITED);
    writer_close(&writer);
}

static void tell_batch(FILE *story, trace_reader *reader, const trace_batch *batch)
{
    const uint64_t *address = batch->addresses;
    for (size_t i = 0; i < batch->count; i++) {
        const trace_block *block = batch->executions[i].block;
        fprintf(story, "%" PRIu64 " to %" PRIu64 " at depth %zu:", block->start, block->target,
                trace_stack_at(reader, i)->depth);
        for (uint32_t j = 0; j < block->access_count; j++)
            fprintf(story, " %" PRIx64, *address++);
        fputs("; ", story);
    }
}

/* What the trace says, and then "!" if the reader complained. */
static const char *read_trace(void)
{
    static char buffer[1 << 16];
    failure why;
    trace *whole = trace_open("t", &why);
    if (!whole)
        return "!";
    FILE *story = fmemopen(memset(buffer, 0, sizeof buffer), sizeof buffer, "w");
    trace_reader *reader = trace_reader_open(whole, 0);
    for (const trace_event *event; (event = trace_next(reader));) {
        if (event->kind == TRACE_BATCH)
            tell_batch(story, reader, &event->batch);
        if (event->kind == TRACE_ALLOCATE)
            fprintf(story, "%" PRIu64 " bytes at %" PRIu64 " from %" PRIu64 "; ",
                    event->allocation.size, event->allocation.address,
                    event->allocation.site->callers[0].address);
        if (event->kind == TRACE_PHASE_BEGIN)
            fprintf(story, "phase %s; ", event->phase->path);
    }
    fputs(trace_reader_damage(reader) || trace_warning_at(whole, 0) ? "!" : "", story);
    fclose(story);
    trace_reader_close(reader);
    trace_close(whole);
    return buffer;
}

static void make_directory(void)
{
    run_ok("mkdir t; echo sect-trace 1 > t/run");
    write_trace(0);
}

TestSuite(trace_reader, .init = make_directory);

Test(trace_reader, reads_the_documented_format)
{
    cr_assert_str_eq(read_trace(), whole_story);
}

Test(trace_reader, cut_or_changed_file_is_never_read_as_whole_but_different)
{
    struct stat status;
    cr_assert_eq(stat(FILE_NAME, &status), 0);
    for (long at = 0; at < status.st_size; at++) {
        write_trace(0);
        FILE *file = fopen(FILE_NAME, "r+");
        fseek(file, at, SEEK_SET);
        int byte = fgetc(file);
        fseek(file, at, SEEK_SET);
        fputc(byte ^ 0x10, file);
        fclose(file);
        const char *story = read_trace();
        cr_assert(!strcmp(story, "!") || !strcmp(story, whole_story), "byte %ld: %s", at, story);
        cr_assert_eq(truncate(FILE_NAME, at), 0);
        cr_assert_str_eq(read_trace(), "!");
    }
}

Test(trace_reader, survives_streams_that_are_wrong_under_good_checksums)
{
    unsigned complaints = 0;
    for (uint64_t seed = 1; seed <= 1500; seed++) {
        write_trace(seed);
        complaints += strchr(read_trace(), '!') != NULL;
    }
    cr_assert(complaints > 300 && complaints < 1400, "%u", complaints);
}

Test(trace_reader, newer_format_asks_for_an_upgrade)
{
    run_ok("echo sect-trace 2 > t/run");
    failure why;
    cr_assert_null(trace_open("t", &why));
    assert_contains(why.text, "(format 2; this one reads 1): upgrade sect");
}
