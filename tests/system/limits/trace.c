/* Traces whose checksums are good, and that declare or unpack to more than any memory holds. */
#include <elf.h>

#include "base/macros.h"
#include "system/limits/capped.h"
#include "tracer/packer/writer.h"

static void add_record(trace_writer *writer, trace_record_kind kind, const char *fields,
                       size_t size)
{
    writer_add_encoded(writer, fields, size);
    writer_end_record(writer, kind);
}

#define ADD_RECORD(writer, kind, fields) add_record(writer, kind, fields, sizeof(fields) - 1)

static trace_writer begin(void)
{
    run_ok("rm -rf run.trace && mkdir run.trace && echo sect-trace 1 >run.trace/run");
    trace_writer writer = {0};
    const uint64_t fields[] = {0, 7, 1, 0, EM_X86_64, 0, 0, 0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        writer_add(&writer, fields[i]);
    writer_create_file(&writer, "run.trace", 7);
    ADD_RECORD(&writer, TRACE_RECORD_THREAD, "\7\0\0");
    return writer;
}

static void end(trace_writer *writer)
{
    writer_write_chunk(writer, TRACE_EXITED);
    writer_close(writer);
}

/* Past the writer's own limit on a chunk. */
static void repeat(byte_buffer *stream, const char *bytes, size_t size, size_t count)
{
    buffer_reserve(stream, size * count);
    while (count--)
        stream->at = mempcpy(stream->at, bytes, size);
}

static void assert_all_refuse(const char *cause)
{
    static const char *const commands[] = {"mem report", "mem dump", "paths hot",
                                           "view -o page.html", "export -o x.pb.gz"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_refused_capped(cause, "sect %s run.trace", commands[i]);
}

Test(limits_trace, stream_that_unpacks_past_its_limit)
{
    static const char zeros[1 << 16];
    trace_writer writer = begin();
    repeat(&writer.streams[STREAM_TAILS], zeros, sizeof zeros, 1025);
    end(&writer);
    assert_all_refuse("is damaged before its first instruction");
}

Test(limits_trace, descriptions_that_would_fill_the_memory)
{
    trace_writer writer = begin();
    repeat(&writer.streams[STREAM_RECORDS], (char[]){0, TRACE_RECORD_SITE, 1, 0}, 4, 2 << 20);
    end(&writer);
    assert_all_refuse("more code, threads, sites and phases");
}

Test(limits_trace, declared_counts_are_never_allocated)
{
    trace_writer writer = begin();
    writer.totals.blocks = 1ULL << 31;
    end(&writer);
    assert_all_refuse("is damaged");

    writer = begin();
    writer.totals.instructions = UINT64_MAX;
    end(&writer);
    assert_refused_capped("is damaged", "sect mem report run.trace --by time");

    writer = begin();
    ADD_RECORD(&writer, TRACE_RECORD_FRAMES, "\0\xff\xff\xff\xff\xff\xff\xff\x7f");
    end(&writer);
    assert_all_refuse("is damaged");
}

Test(limits_trace, record_past_the_end_of_its_chunk)
{
    trace_writer writer = begin();
    writer.position = 5;
    ADD_RECORD(&writer, TRACE_RECORD_SIGNAL, "\1");
    end(&writer);
    assert_refused_capped("is damaged", "sect mem report run.trace");
}

static void write_phases(unsigned depth)
{
    trace_writer writer = begin();
    while (depth--)
        ADD_RECORD(&writer, TRACE_RECORD_PHASE_BEGIN, "\1p");
    end(&writer);
}

Test(limits_trace, phases_too_deep)
{
    write_phases(64);
    cr_assert_str_empty(run_ok(CAP "sect mem dump run.trace").err);
    write_phases(65);
    assert_all_refuse("is damaged");
}

Test(limits_trace, calls_too_deep)
{
    trace_writer writer = begin();
    /* One instruction that calls itself, and lowers the stack pointer by 8. */
    ADD_RECORD(&writer, TRACE_RECORD_CODE, "\0\1\1\5\0\0\1\5\0\0\0\0\1\17");
    writer.totals.blocks = writer.totals.instructions = 1 << 26;
    repeat(&writer.streams[STREAM_PICKS], (char[8]){0}, 8, 1 << 20);
    repeat(&writer.streams[STREAM_MISSES], "", 1, 4);
    end(&writer);
    assert_refused_capped("out of memory", "sect mem dump run.trace");
    assert_contains(run_ok("ulimit -v 1048576; sect mem report run.trace --by thread").err,
                    "more than 16 million deep");
}

Test(limits_trace, devices_pipes_and_directories)
{
    static const char *const makers[] = {"mkfifo", "mkdir", "ln -s /dev/zero", "truncate -s 1T"};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        run_ok("rm -rf run.trace && %s run.trace", makers[i]);
        assert_refused_capped("is not a trace", "sect mem report run.trace");
        run_ok("rm -r run.trace && mkdir run.trace && echo sect-trace 1 >run.trace/run"
               " && %s run.trace/7-0.blocks",
               makers[i]);
        assert_all_refuse("holds no process");
    }
}
