/* Other languages, and programs whose allocator is out of reach or needs care. */
#include "support/command.h"
#include "support/report.h"

static void assert_leaks(const char *function, double bytes)
{
    json_t *row = row_at(run_json("sect report rec --json --cost leaked --own"), 0);
    assert_contains(string_of(row, "name"), function);
    cr_assert_eq(number_of(row, "self"), bytes);
}

Test(heap, rust_is_seen)
{
    require_program("rustc");
    run_ok("echo '#[inline(never)] fn forgets(n: usize) { std::mem::forget(vec![7u64; n]) }"
           "      fn main() { forgets(100000 * std::env::args().count()) }' >app.rs\n"
           "rustc -g app.rs; sect record -q -o rec --heap ./app");
    assert_leaks("forgets", 800000);
}

Test(heap, fortran_is_seen)
{
    require_program("gfortran");
    run_ok("printf '%%s\\n' 'subroutine forgets' 'real(8), pointer :: grid(:,:)'"
           "  'allocate(grid(100, 1000))' end 'call forgets' end >app.f90\n"
           "gfortran -g app.f90 -o app; sect record -q -o rec --heap ./app");
    assert_leaks("forgets", 800000);
}

Test(heap, a_plugin_of_a_c_program_keeps_its_own_operator_new)
{
    outcome result =
        run_ok("echo '#include <cstdlib>\n"
               "static int calls;\n"
               "void *operator new(size_t size) { calls++; return malloc(size); }\n"
               "extern \"C\" int count_own_allocations() { new int, new int[3]; return calls; }'"
               ">plugin.cc; g++ -shared -fPIC plugin.cc -o plugin.so\n"
               "$PROGRAMS/heap/loads_plugin ./plugin.so\n"
               "sect record -q -o rec --heap $PROGRAMS/heap/loads_plugin ./plugin.so");
    cr_assert_str_eq(result.out, "2\n2\n");
}

static void assert_unseen(outcome result, const char *reason)
{
    assert_contains(result.err, reason);
    assert_refused(run("sect report rec --cost allocated"), 1, reason);
    assert_contains(run_ok("sect report rec --json | jq .warnings").out, reason);
}

Test(heap, a_program_with_its_own_malloc_runs_and_is_told_why_there_is_no_profile)
{
    assert_unseen(
        run_ok("WORK_SECONDS=0.01 sect record -o rec --heap $PROGRAMS/hazards/own_malloc"),
        "has a malloc of its own");
}

Test(heap, a_sanitizer_still_finds_its_errors)
{
    run_ok("echo 'int main(void) { char *block = __builtin_malloc(8); return block[8]; }' >app.c;"
           "cc -w -fsanitize=address app.c -o app");
    outcome alone = run("./app"), result = run("sect record -o rec --heap ./app");
    if (!strstr(alone.err, "heap-buffer-overflow"))
        cr_skip_test("AddressSanitizer does not run here: %s", alone.err);
    cr_assert_eq(result.status, alone.status);
    assert_contains(result.err, "heap-buffer-overflow");
    assert_unseen(result, "has a sanitizer's allocator");
}

/* It allocates while it is still looking up the functions that it wraps. */
Test(heap, a_program_with_thread_sanitizer_starts)
{
    run_ok("echo 'int main(void) { return 7; }' >app.c");
    outcome alone = run("cc -fsanitize=thread app.c -o app && ./app");
    if (alone.status != 7)
        cr_skip_test("ThreadSanitizer does not run here: %s", alone.err);
    outcome result = run("sect record -o rec --heap ./app");
    cr_assert_eq(result.status, 7, "%s", result.err);
    assert_unseen(result, "has a sanitizer's allocator");
}

Test(heap, what_is_missing_or_wrong_is_named)
{
    assert_refused(run("sect record --heap-interval 0 true"), 2, "from 1 to 1G");
    assert_refused(run("sect record --heap --sections-only true"), 2, "holds no allocations");
    run_ok("sect record -q -o rec true");
    assert_refused(run("sect report rec --cost leaked"), 1, "sect record --heap");
    assert_contains(run_ok("LD_PRELOAD=$BUILD/lib/libsect-heap.so $PROGRAMS/heap/known").err,
                    "add libsect.so to LD_PRELOAD");
    assert_contains(run_ok("SECT_HEAP=1 SECT_QUIET=1 LD_PRELOAD=$AGENT /bin/true").err,
                    "add libsect-heap.so to LD_PRELOAD");
}

/* The agent's hazards that allocate, or that a wrapper of malloc could upset. */
Test(heap, the_agents_hazards_run_as_they_do_alone)
{
    run_ok("export WORK_SECONDS=0.01 PATH=$PROGRAMS/hazards:$PATH\n"
           "for hazard in first_impressions 'busy_runtime dlopen' 'busy_runtime malloc' throws"
           "    half_loaded own_locks coroutines small_stack cancels raw_children exec_chain"
           "    sandboxes_itself 'thread_kinds SIGEV_THREAD'; do\n"
           "  echo $hazard; rm -rf rec; $hazard >alone\n"
           "  SECT_OUTPUT=rec SECT_QUIET=1 SECT_HEAP_INTERVAL=4K"
           "    LD_PRELOAD=\"$BUILD/lib/libsect-heap.so $AGENT\" $hazard >profiled\n"
           "  diff alone profiled\n"
           "done");
}

Test(heap, an_operator_new_in_the_program_is_passed_over_too)
{
    run_ok("g++ -O2 -static-libstdc++ -rdynamic $SOURCE/tests/programs/heap/operators.cc -o app;"
           "sect record -q -o rec --heap-interval 1 ./app");
    json_t *leaked = run_json("sect report rec --json --cost leaked");
    cr_assert_eq(number_of(row_named(leaked, "leaks"), "self"), 100000);
}
