/* With every allocation taken, each figure must be what the program asked for, to the byte. */
#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"

#define RECORD_ALL "sect record -q -o rec --heap-interval 1 "

enum { KIB = 1 << 10, MIB = 1 << 20 };

static json_t *report_of(const char *cost, const char *flags)
{
    return run_json("sect report rec --json --cost %s %s", cost, flags);
}

static void assert_self(const json_t *report, const char *name, double expected)
{
    const json_t *row = find_row(report, name);
    double found = row ? number_of(row, "self") : 0;
    cr_assert_eq(found, expected, "%s: %s has %.0f, not %.0f", string_of(report, "cost"), name,
                 found, expected);
}

static void check_known(void)
{
    static const char *const costs[] = {"allocated", "allocations", "peak", "leaked"};
    static const struct {
        const char *function;
        double of[COUNT_OF(costs)];
    } truths[] = {
        {"churns", {200000, 2000, 0, 0}},       {"leaks", {300000, 100, 300000, 300000}},
        {"aligns", {70240, 40, 0, 0}},          {"grows", {100 * KIB, 100, 0, 0}},
        {"holds", {5000000, 1000, 5000000, 0}}, {"mmap", {5 * MIB, 2, 2 * MIB, 2 * MIB}},
    };
    for (size_t cost = 0; cost < COUNT_OF(costs); cost++) {
        json_t *report = report_of(costs[cost], "");
        cr_assert_str_eq(string_of(report, "unit"), cost == 1 ? "count" : "bytes");
        cr_assert_eq(number_of(report, "whole_stacks"), 1);
        for (size_t i = 0; i < COUNT_OF(truths); i++)
            assert_self(report, truths[i].function, truths[i].of[cost]);
    }
}

static void require_library(const char *library)
{
    if (*run("LD_PRELOAD=%s /bin/true", library).err)
        cr_skip_test("%s is not installed", library);
}

Test(heap, glibc_has_exact_costs_by_function_line_thread_and_phase)
{
    run_ok(RECORD_ALL "$PROGRAMS/heap/known");
    check_known();
    assert_self(report_of("peak", "--by phase"), "hold", 5000000);
    cr_assert_eq(number_of(row_at(report_of("leaked", "--by thread"), 1), "self"), 300000);
    json_t *line = row_at(report_of("leaked", "--own --by line"), 0);
    cr_assert_str_eq(string_of(line, "name"), "maps");
    assert_contains(
        run_ok("sed -n %.0fp '%s'", number_of(line, "line"), string_of(line, "file")).out,
        "mremap(");
}

/* Their own mappings serve blocks, and must not count again. */
Test(heap, jemalloc_has_the_same_costs)
{
    require_library("libjemalloc.so.2");
    run_ok("LD_PRELOAD=libjemalloc.so.2 " RECORD_ALL "$PROGRAMS/heap/known");
    check_known();
}

Test(heap, tcmalloc_has_the_same_costs_under_the_bare_preload)
{
    require_library("libtcmalloc_minimal.so.4");
    run_ok("SECT_OUTPUT=rec SECT_HEAP_INTERVAL=1 LD_PRELOAD=\"$AGENT $BUILD/lib/libsect-heap.so "
           "libtcmalloc_minimal.so.4\" $PROGRAMS/heap/known");
    check_known();
}

Test(heap, operator_new_counts_once_for_its_caller_under_each_allocator)
{
    static const char *const libraries[] = {"", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        require_library(libraries[i]);
        outcome result = run_ok("rm -rf rec; LD_PRELOAD=%s " RECORD_ALL "$PROGRAMS/heap/operators",
                                libraries[i]);
        cr_assert_str_eq(result.out, "caught\n");
        json_t *allocated = report_of("allocated", ""), *leaked = report_of("leaked", "");
        assert_self(allocated, "frees", 100 * (40 + 400 + 40 + 512 + 1024));
        assert_self(allocated, "fails", 0);
        assert_self(leaked, "frees", 0);
        assert_self(leaked, "leaks", 100000);
    }
}

/* The first 256K go unseen. The C library's own calls must not start the agent. */
Test(heap, a_librarys_constructor_is_seen_under_each_allocator)
{
    static const char *const libraries[] = {"", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"};
    run_ok("echo '#include <stdio.h>\n#include <stdlib.h>\n"
           "char *text, *table;"
           "__attribute__((constructor)) void sets_up(void) {"
           "  asprintf(&text, \"%%300000d\", 1); table = malloc(30000000); }' >early.c\n"
           "cc -w -D_GNU_SOURCE -shared -fPIC early.c -o early.so\n"
           "echo 'extern char *table; int main(void) { return !table; }' >app.c\n"
           "cc app.c ./early.so -o app");
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        require_library(libraries[i]);
        run_ok("rm -rf rec; LD_PRELOAD=%s " RECORD_ALL "./app", libraries[i]);
        json_t *leaked = report_of("leaked", "");
        assert_self(leaked, "sets_up", 30000000);
        cr_assert_lt(number_of(leaked, "total"), 30300000);
    }
}

Test(heap, a_killed_program_leaves_what_was_live)
{
    cr_assert_eq(run(RECORD_ALL "$PROGRAMS/heap/known 1 kill").status, 128 + 9);
    json_t *leaked = report_of("leaked", "");
    cr_assert(json_is_false(json_object_get(leaked, "complete")));
    assert_self(leaked, "holds", 5000000);
    assert_self(leaked, "churns", 0);
}

/* The child frees its copies of the parent's blocks too. */
Test(heap, a_forked_child_has_only_its_own_blocks)
{
    run_ok(RECORD_ALL "$PROGRAMS/heap/known 1 fork");
    json_t *leaked = report_of("leaked", "");
    assert_self(leaked, "leaks_in_child", 20 * MIB);
    assert_self(leaked, "leaks", 300000);
    assert_self(leaked, "holds", 0);
    assert_self(report_of("allocated", ""), "holds", 5000000);
}

Test(heap, without_stacks_a_block_still_has_its_caller)
{
    run_ok(RECORD_ALL "--no-stacks $PROGRAMS/heap/operators");
    json_t *leaked = report_of("leaked", "");
    assert_self(leaked, "leaks", 100000);
    cr_assert_null(find_row(leaked, "main"));
}

Test(heap, pprof_has_the_usual_sample_types)
{
    require_program("go");
    run_ok(RECORD_ALL "$PROGRAMS/heap/known; sect export rec --cost leaked -o rec.pprof");
    outcome leaks = run_ok("for type in alloc_objects alloc_space inuse_objects inuse_space; do"
                           "  go tool pprof -top -unit B -nodefraction 0 -sample_index $type "
                           "rec.pprof | awk '$6 ~ /^(churns|leaks)$/ { print $6, $1 + 0 }' | sort;"
                           "done | xargs");
    cr_assert_str_eq(leaks.out,
                     "churns 2000 leaks 100 churns 200000 leaks 300000 leaks 100 leaks 300000\n");
}

Test(heap, threads_signals_and_forks_lose_no_allocation_and_no_free)
{
    run_ok(RECORD_ALL "$PROGRAMS/heap/crowd");
    assert_self(report_of("allocations", ""), "trades", 4 * 5001);
    json_t *leaked = report_of("leaked", "");
    assert_self(leaked, "trades", 0);
    assert_self(leaked, "strdup", 10 * sizeof "child");
}

Test(heap, a_process_has_a_peak_of_its_own)
{
    run_ok(RECORD_ALL "sh -c '$PROGRAMS/heap/known; $PROGRAMS/heap/operators'");
    assert_self(report_of("peak", ""), "holds", 5000000);
    assert_self(report_of("peak", "--process operators"), "leaks", 100000);
}
