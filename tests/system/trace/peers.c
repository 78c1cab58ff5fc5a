/* What is in a trace, against what Valgrind's own tools see. */
#include <inttypes.h>
#include <math.h>

#include "system/trace/walk.h"

TestSuite(trace_peers, .init = require_tracer);

/* The library that Valgrind preloads has a little code of its own, and ours has none. */
enum { START_UP_DIFFERENCE = 30 };

static double branches, indirect_jumps;

static void count_jumps(const step *now)
{
    for (size_t i = 0; now->event->kind == TRACE_BATCH && i < now->event->batch.count; i++) {
        trace_jump jump = now->event->batch.executions[i].block->jump;
        branches += jump == TRACE_JUMP_TAKEN || jump == TRACE_JUMP_NOT_TAKEN;
        indirect_jumps += jump == TRACE_JUMP_INDIRECT || jump == TRACE_JUMP_INDIRECT_CALL;
    }
}

static void assert_near_cachegrind(const char *event, double ours)
{
    double theirs = strtod(run_ok("awk '/^events:/ { for (i = 2; i <= NF; i++) column[$i] = i }"
                                  "/^summary:/ { print $column[\"%s\"] }' counts",
                                  event)
                               .out,
                           NULL);
    cr_assert(fabs(ours - theirs) < 0.005 * theirs + START_UP_DIFFERENCE, "%s: %.0f, against %.0f",
              event, ours, theirs);
}

static void compare_with_cachegrind(const char *command)
{
    run_ok("sect trace -o t %s > traced && " VALGRIND "--tool=cachegrind --cache-sim=yes "
           "--branch-sim=yes --cachegrind-out-file=counts %s | cmp - traced",
           command, command);
    walk((visitor){.on_event = count_jumps});
    trace_totals totals = trace_process_at(open_trace(), 0)->totals;
    assert_near_cachegrind("Ir", (double)totals.instructions);
    assert_near_cachegrind("Dr", (double)totals.reads);
    assert_near_cachegrind("Dw", (double)totals.writes);
    assert_near_cachegrind("Bc", branches);
    assert_near_cachegrind("Bi", indirect_jumps);
}

Test(trace_peers, bzip2_counts_as_in_cachegrind)
{
    require_program("bzip2");
    run_ok("seq 12000 > numbers");
    compare_with_cachegrind("bzip2 --stdout numbers");
}

Test(trace_peers, sqlite3_counts_as_in_cachegrind)
{
    require_program("sqlite3");
    compare_with_cachegrind("sqlite3 :memory: 'SELECT count(DISTINCT printf(\"%d\", value * 7919 % "
                            "1009)) FROM generate_series(1, 8000)'");
}

static void spell_as_lackey(const step *now)
{
    const uint64_t *address = now->event->batch.addresses;
    for (size_t i = 0; now->event->kind == TRACE_BATCH && i < now->event->batch.count; i++) {
        const trace_block *block = now->event->batch.executions[i].block;
        const trace_access *access = block->accesses, *end = access + block->access_count;
        for (uint32_t j = 0; j < block->instruction_count; j++) {
            fprintf(now->story, "I  %08" PRIx64 ",%u\n", block->instructions[j].address,
                    block->instructions[j].size);
            for (; access < end && access->instruction == j; access++)
                fprintf(now->story, " %c %08" PRIx64 ",%u\n", "LSM"[access->kind], *address++,
                        access->size);
        }
    }
}

Test(trace_peers, every_instruction_and_address_is_lackeys)
{
    uint64_t mark = strtoull(run_ok("sect trace -o t $PROGRAMS/trace/varied_work").out, NULL, 16);
    FILE *ours = fopen("ours", "w");
    fputs(walk((visitor){.on_event = spell_as_lackey}), ours);
    fclose(ours);
    run_ok(VALGRIND "--tool=lackey --trace-mem=yes --log-file=theirs $PROGRAMS/trace/varied_work;"
                    "between() { sed -n '/^ S %08" PRIx64 "/,//p' $1; };"
                    "between ours > part; test $(wc -l < part) -gt 100000;"
                    "between theirs | diff - part | head >&2",
           mark);
}
