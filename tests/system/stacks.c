/* Call stacks in code without frame pointers. */
#include <stdio.h>

#include "support/truth.h"

/* The functions of `module` on the way to a row of a top-down tree, outermost first. */
static void write_route(FILE *out, const json_t *tree, size_t index, const char *module)
{
    const json_t *row = row_at(tree, index);
    size_t caller = index;
    while (caller && number_of(row_at(tree, caller), "depth") >= number_of(row, "depth"))
        caller--;
    if (number_of(row, "depth") > 0)
        write_route(out, tree, caller, module);
    const char *own = json_string_value(json_object_get(row, "module"));
    if (own && strcmp(own, module) == 0)
        fprintf(out, "%s%s", ftell(out) ? " > " : "", string_of(row, "name"));
}

static void assert_whole(double share)
{
    double whole = number_of(truth_report(""), "whole_stacks");
    cr_assert_geq(whole, share, "only %.4f of the stacks are whole", whole);
}

/* Every sample in `leaf` must have come by this route. The C library's frames vary, so they are
 * left out, and must only lead to the entry point. */
static void assert_route(const char *module, const char *leaf, const char *expected)
{
    json_t *tree = truth_report("--tree top-down");
    size_t routes = 0;
    for (size_t i = 0; i < row_count(tree); i++) {
        if (strcmp(string_of(row_at(tree, i), "name"), leaf) != 0)
            continue;
        char route[1024] = "";
        FILE *out = fmemopen(route, sizeof route, "w");
        write_route(out, tree, i, module);
        fclose(out);
        cr_assert(strcmp(route, expected) == 0, "the stack is %s, not %s", route, expected);
        routes++;
    }
    cr_assert_eq(routes, 1);
    assert_seconds(tree, leaf, "total", 0.15);
    assert_whole(0.98);
}

#define ROUTE(name, route, expected)                                                               \
    Test(stacks, name)                                                                             \
    {                                                                                              \
        truth_record("", "stacks " route);                                                         \
        assert_route("stacks", "leaf", expected " > leaf");                                        \
    }

ROUTE(pass_through_qsort, "sorts", "_start > main > sorts > compare")
ROUTE(pass_through_a_signal_handler, "signals", "_start > main > signals > handler")
ROUTE(pass_through_alloca, "allocates", "_start > main > allocates")
ROUTE(pass_through_over_aligned_frames, "aligns",
      "_start > main > aligns > aligns_and_allocates > allocates")
ROUTE(keep_every_level_of_a_recursion, "recurses",
      "_start > main > recurses > descend > descend > descend > descend > descend")
ROUTE(pass_through_a_call_that_never_returns, "leaves", "_start > main > leaves > never_returns")
ROUTE(of_a_thread_begin_at_its_own_function, "spawns", "thread_start > allocates")

ROUTE(pass_through_generated_code, "generates", "_start > main > generates > allocates")

#define ROUTE_IN(build, name, route, expected)                                                     \
    Test(stacks, name)                                                                             \
    {                                                                                              \
        truth_record("", build " " route);                                                         \
        assert_route(build, "leaf", "_start > main > " expected " > leaf");                        \
    }

ROUTE_IN("stacks-bare", need_no_tables, "sorts", "sorts > compare")
ROUTE_IN("stacks-bare", need_no_tables_for_alloca, "allocates", "allocates")
ROUTE_IN("stacks-bare", need_no_tables_in_a_handler, "signals", "signals > handler")
ROUTE_IN("stacks-bare", need_no_tables_where_nothing_returns, "leaves", "leaves > never_returns")
ROUTE_IN("stacks-debug-frame", take_rules_from_debug_frame, "runs_far", "runs_far")
ROUTE_IN("stacks-no-index", take_rules_from_tables_with_no_index, "runs_far", "runs_far")
ROUTE_IN("stacks-guarded", pass_through_guarded_returns, "sorts", "sorts > compare")

Test(stacks, pass_through_the_vdso)
{
    truth_record("", "stacks-guarded reads_clock");
    cr_assert_gt(share_of(truth_report(""), "reads_clock", "total"), 0.95);
    assert_whole(0.99);
}

Test(stacks, are_followed_by_the_tracer_too)
{
    require_tracer();
    run_ok("sect trace -o trace $PROGRAMS/truth/stacks sorts; sect export trace --format folded -o "
           "out;"
           "grep -q 'compare;leaf' out");
}

/* Each linker writes a PLT of its own, and only bfd gives it tables. */
Test(stacks, pass_through_the_plt_of_any_linker)
{
    require_program("cc");
    require_program("ld.lld");
    require_program("mold");
    run_ok(
        "echo 'int tiny(int x) { return x; }' | cc -O2 -shared -fPIC -x c - -o libtiny.so;"
        "echo 'int tiny(int); __attribute__((noinline)) void calls(int n) { while (n--) tiny(n); }"
        "int main(int n, char **a) { calls(n * 20000000); return 0; }' | cc -O2 -c -x c - -o a.o");
    const char *linkers[] = {"mold", "lld",
#ifdef __x86_64__
                             "lld -Wl,-z,retpolineplt", "lld -Wl,-z,retpolineplt,-z,now"
#endif
    };
    for (size_t i = 0; i < sizeof linkers / sizeof *linkers; i++) {
        run_ok("rm -rf rec; cc a.o ./libtiny.so -fuse-ld=%s; sect record -q -F 4000 -o rec ./a.out",
               linkers[i]);
        assert_whole(0.97);
        cr_assert_geq(share_of(truth_report("--module a.out"), "calls", "total"), 0.97, "%s",
                      linkers[i]);
    }
}

/* C runs on the thread's own stack, and its Go callers on a goroutine's. */
Test(stacks, lead_from_c_into_go)
{
    require_program("go");
    run_ok("cp $SOURCE/bench/corpus/cgo.go .; GOCACHE=$PWD/cache go build cgo.go;"
           "sect record -q -o rec ./cgo 0.3; sect export rec --format folded -o stacks");
    run_ok(
        "grep _Cfunc_spin stacks | grep ';spin ' >in_c;"
        "! grep -v "
        "'^runtime.goexit.*;main.main;main.in_library;.*runtime.cgocall;runtime.asmcgocall' in_c");
    assert_whole(0.95);
}

/* The agent's wrapper of pthread_create starts the thread. */
Test(stacks, have_no_frame_of_the_agent_among_their_callers)
{
    truth_record("", "stacks spawns");
    json_t *modules = truth_report("--by module");
    const json_t *agent = find_row(modules, "libsect.so");
    cr_assert_gt(share_of(modules, "libc.so.6", "total"), 0.9);
    cr_assert(!agent || number_of(agent, "total") == number_of(agent, "self"));
}

Test(stacks, of_cxx_have_its_names)
{
    truth_record("", "methods");
    assert_route("methods", "leaf()",
                 "_start > main > shapes::circle::draw() const > void shapes::fail<int>(int) > "
                 "shapes::guard::~guard() > leaf()");
}

Test(stacks, pass_through_lazy_binding)
{
    run_ok("sect record -q -o rec -F 5000 -- env LD_BIND_NOT=1 $PROGRAMS/truth/stacks binds");
    json_t *modules = truth_report("--by module --function binds");
    assert_contains(string_of(row_at(modules, 0), "name"), "ld-linux");
    cr_assert_gt(share_of(truth_report(""), "binds", "total"), 0.95);
    assert_whole(0.99);
}

Test(stacks, can_be_left_out)
{
    truth_record("--no-stacks", "stacks sorts");
    json_t *report = truth_report("");
    assert_seconds(report, "leaf", "self", 0.15);
    cr_assert_null(find_row(report, "sorts"));
    cr_assert_null(json_object_get(report, "whole_stacks"));
}

static void assert_whole_in(const char *workload)
{
    run_ok(". $SOURCE/bench/workloads.sh && prepare_%s && run_%s sect record -q -o rec -- >out",
           workload, workload);
    json_t *report = truth_report("--by module");
    cr_assert_gt(number_of(report, "samples"), 50);
    assert_whole(0.99);
    /* The agent's own verdict is not enough: the C library calls main. */
    cr_assert_gt(share_of(report, "libc.so.6", "total"), 0.97);
}

Test(stacks, are_whole_in_bzip2)
{
    require_program("bzip2");
    assert_whole_in("bzip2");
}

Test(stacks, are_whole_in_sqlite3)
{
    require_program("sqlite3");
    assert_whole_in("sqlite3");
}

Test(stacks, are_whole_in_cc1plus)
{
    require_program("g++");
    assert_whole_in("cc1plus");
}
