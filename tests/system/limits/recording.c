/* Recordings that declare more than they hold, nest without end, or hold what is no file. */
#include <stdio.h>

#include "base/macros.h"
#include "base/memory.h"
#include "format/codec.h"
#include "support/report.h"
#include "support/synthetic.h"
#include "system/limits/capped.h"

static synthetic_process *begin(void)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 1);
    synthetic_thread(app, 1, "app");
    synthetic_run(app, (synthetic_samples){.stack = "sum", .count = 50});
    return app;
}

static void assert_all_refuse(const char *cause)
{
    static const char *const commands[] = {
        "report",    "timeline",     "view -o page.html", "export -o x.pb.gz",
        "paths hot", "diff run.sect"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_refused_capped(cause, "sect %s run.sect", commands[i]);
}

/* Adds `count` frames below the node before `first`, in a record that claims `declared`. */
static void add_frames(synthetic_process *app, uint64_t first, uint64_t declared, size_t count)
{
    uint8_t fields[3 * MAX_NUMBER_BYTES + 1024] = {0};
    uint8_t *end = encode_number(encode_number(encode_number(fields, first), first - 1), declared);
    synthetic_record(app, RECORD_FRAMES, fields, (size_t)(end - fields) + count);
}

static void write_stack(unsigned depth)
{
    synthetic_process *app = begin();
    for (unsigned done = 0; done < depth; done += 1024)
        add_frames(app, NODE_FIRST + done, 1024, 1024);
    synthetic_end(app, ENDING_EXIT);
}

Test(limits_recording, stack_too_deep)
{
    write_stack(4096);
    cr_assert_str_empty(run_ok(CAP "sect report run.sect").err);
    write_stack(1 << 20);
    assert_all_refuse("a stack more than 4096 deep");
    assert_contains(run_ok(CAP "sect top run.sect").err, "damaged");
}

static void write_phases(unsigned depth)
{
    synthetic_end(begin(), ENDING_EXIT);
    FILE *file = fopen("run.sect/1.0.process", "ae");
    chunk_header *chunk = memory_allocate(1, CHUNK_ALIGNMENT);
    marker_block *block = (marker_block *)chunk->payload;
    *chunk = (chunk_header){.magic = CHUNK_MAGIC, .kind = CHUNK_MARKER, .size = 1};
    block->kind = MARKER_PHASE;
    memset(block->name, 'p', sizeof block->name - 1);
    for (size_t fixed = offsetof(marker_block, total_ns); block->id < depth;) {
        block->parent = block->id++;
        chunk->committed = (uint64_t)checksum_add(CHECKSUM_START, block, fixed) << 32 | fixed;
        fwrite(chunk, CHUNK_ALIGNMENT, 1, file);
    }
    free(chunk);
    cr_assert_eq(fclose(file), 0);
}

Test(limits_recording, phases_too_deep)
{
    write_phases(256);
    cr_assert_str_empty(run_ok(CAP "sect report run.sect").err);
    write_phases(3000);
    assert_all_refuse("phases more than 256 deep");
}

static void assert_samples_are_kept(const char *warning)
{
    assert_contains(run_ok(CAP "sect report run.sect").err, warning);
    cr_assert_eq(number_of(run_json(CAP "sect report run.sect --json"), "samples"), 50);
    run_ok(CAP "sect top run.sect");
}

Test(limits_recording, declared_count_is_never_allocated)
{
    synthetic_process *app = begin();
    add_frames(app, NODE_FIRST, UINT64_MAX, 3);
    synthetic_end(app, ENDING_EXIT);
    assert_samples_are_kept("damaged");
}

Test(limits_recording, sparse_files_are_not_read_through)
{
    synthetic_end(begin(), ENDING_EXIT);
    run_ok("truncate -s 1T run.sect/1.0.process run.sect/names");
    assert_samples_are_kept("names is larger than 1 GiB");
    run_ok("truncate -s 1G run.sect/names");
    assert_samples_are_kept("names is damaged");
}

Test(limits_recording, devices_pipes_and_directories)
{
    static const char *const makers[] = {"mkfifo", "mkdir", "ln -s /dev/zero"};
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        run_ok("rm -rf run.sect && %s run.sect", makers[i]);
        assert_refused_capped("is not a recording", "sect report run.sect");
        run_ok("rm -r run.sect && mkdir run.sect && %s run.sect/run", makers[i]);
        assert_refused_capped("should say", "sect report run.sect");
        run_ok("rm -r run.sect/run && echo sect-recording 1 >run.sect/run && %s run.sect/1.process",
               makers[i]);
        assert_all_refuse("run.sect");
        synthetic_end(begin(), ENDING_EXIT);
        run_ok("rm -r run.sect/1.process && %s run.sect/names", makers[i]);
        assert_samples_are_kept("cannot read run.sect/names");
    }
}
