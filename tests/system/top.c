#include "support/command.h"
#include "support/report.h"
#include "support/synthetic.h"

static json_t *row_in(const json_t *frame, const char *list, const char *name)
{
    return row_named(json_pack("{sO}", "rows", json_object_get(frame, list)), name);
}

Test(top, tells_recent_from_cumulative)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 100);
    unsigned load = synthetic_phase(app, "load", 0), parse = synthetic_phase(app, "parse", load);
    synthetic_thread(app, 100, "\033[2J");
    synthetic_run(app, (synthetic_samples){"main;load;load;parse", 300, .phase = parse});
    synthetic_run(app, (synthetic_samples){"main;solve", .count = 100});
    synthetic_end(app, ENDING_EXIT);
    json_t *frame = run_json("sect top run.sect --json --recent 150ms");
    cr_assert(json_is_false(json_object_get(frame, "running")));
    cr_assert_float_eq(number_of(row_in(frame, "functions", "parse"), "recent"), 0.05, 1e-9);
    cr_assert_float_eq(number_of(row_in(frame, "functions", "parse"), "self"), 0.3, 1e-9);
    cr_assert_float_eq(number_of(row_in(frame, "functions", "load"), "total"), 0.3, 1e-9);
    cr_assert_float_eq(number_of(row_in(frame, "phases", "load"), "total"), 0.3, 1e-9);
    cr_assert_float_eq(number_of(row_in(frame, "threads", "\033[2J"), "recent"), 0.15, 1e-9);
    cr_assert_null(strchr(run_ok("sect top run.sect").out, '\033'));
}

/* The last frame is made of many small reads, and the report of one. */
Test(top, follows_a_tree_of_processes_to_its_end_and_misses_nothing)
{
    run_ok("sect record -q -F 5000 -o run.sect sh -c '$PROGRAMS/stages C.3 & "
           "$PROGRAMS/hazards/forking_threads; wait; exec $PROGRAMS/stages G.4' >/dev/null & "
           "until [ -e run.sect/run ]; do sleep 0.01; done; "
           "sect top run.sect --json --refresh 20ms >frames; wait $!");
    cr_assert(json_is_true(json_object_get(run_json("head -n 1 frames"), "running")));
    json_t *last = run_json("tail -n 1 frames"), *report = run_json("sect report run.sect --json");
    cr_assert(json_is_false(json_object_get(last, "running")));
    cr_assert_eq(number_of(last, "samples"), number_of(report, "samples"));
    json_t *at_once = run_json("sect top run.sect --json");
    cr_assert_float_eq(number_of(row_in(last, "functions", "grind"), "total"),
                       number_of(row_in(at_once, "functions", "grind"), "total"), 1e-6);
    cr_assert_float_eq(number_of(last, "total"), number_of(report, "total"), 1e-6);
    double phase = number_of(row_in(last, "phases", "grind"), "self");
    cr_assert_float_eq(phase, number_of(row_named(report, "grind"), "total"), 0.3 * phase);
}

/* The program goes on until a frame has shown its wait. */
Test(top, follows_waits_and_ends_with_the_costs_of_the_report)
{
    run_ok("mkfifo go; sect record -q -o run.sect cat go & "
           "until [ -e run.sect/run ]; do sleep 0.01; done; "
           ": >frames; sect top run.sect --cost wait --json --refresh 20ms >frames & "
           "until grep -q 'open' frames; do sleep 0.05; done; echo >go; wait");
    cr_assert(json_is_true(json_object_get(run_json("head -n 1 frames"), "running")));
    cr_assert_float_eq(number_of(run_json("tail -n 1 frames"), "total"),
                       number_of(run_json("sect report run.sect --cost wait --json"), "total"),
                       1e-8);

    static const char *const costs[] = {"wait", "blocked", "wall", "elapsed"};
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++) {
        json_t *frame = run_json("sect top run.sect --cost %s --recent 1h --json", costs[i]);
        json_t *report = run_json("sect report run.sect --cost %s --json", costs[i]);
        json_t *first = row_at(report, 0);
        cr_assert_str_eq(string_of(frame, "cost"), costs[i]);
        cr_assert_float_eq(number_of(frame, "total"), number_of(report, "total"), 1e-8);
        cr_assert_float_eq(number_of(row_in(frame, "functions", string_of(first, "name")), "self"),
                           number_of(first, "self"), 1e-8);
    }
}

Test(top, names_code_that_enters_the_map_after_its_first_look)
{
    run_ok(
        "WORK_SECONDS=100 SECT_OUTPUT=run.sect LD_PRELOAD=$AGENT $PROGRAMS/hazards/jit & jit=$!\n"
        "trap 'kill $jit; rm -f /tmp/perf-$jit.map' EXIT\n"
        "until ls run.sect/*.process &>/dev/null; do sleep 0.01; done\n"
        "sect top run.sect --json --refresh 50ms >frames &\n"
        "until grep -qs 'JIT code' frames; do sleep 0.05; done\n"
        "echo '1000 ffffffffffff late' >/tmp/perf-$jit.map\n"
        "until grep -q '\"late\"' frames; do sleep 0.05; done");
}

Test(top, ends_when_the_program_is_killed_or_its_reader_leaves)
{
    run_ok("SECT_OUTPUT=run.sect LD_PRELOAD=$AGENT sleep 100 & program=$!; "
           "until ls run.sect/*.process >/dev/null 2>&1; do sleep 0.01; done; "
           "sect top run.sect --refresh 10ms | head -n 1 || test $? = 141; "
           "sect top run.sect --refresh 1h >frames & top=$!; "
           "until [ -s frames ]; do sleep 0.01; done; kill -KILL $program; wait $top");
    assert_contains(run_ok("cat frames").out, "ended after");
}

Test(top, refuses_what_it_cannot_follow)
{
    assert_refused(run("sect top /usr"), 1, "not a recording");
    assert_refused(run("sect top --refresh 0"), 2, "at least 10ms");
    run_ok("sect record -q --sections-only -o tree.sect true");
    assert_refused(run("sect top tree.sect"), 1, "--live");
}

#define TMUX "tmux -u -f /dev/null -S tmux.socket"

static void await_screen(const char *pattern)
{
    run_ok("for try in $(seq 600); do " TMUX " capture-pane -p >screen; "
           "grep -q '%s' screen && exit; sleep 0.05; done; cat screen >&2; false",
           pattern);
}

static void assert_second_screen(bool expected)
{
    cr_assert_str_eq(run_ok(TMUX " display -p '#{alternate_on}#{cursor_flag}'").out,
                     expected ? "10\n" : "01\n");
}

static void stop_tmux(void)
{
    run(TMUX " kill-server; kill $(cat program)");
}

Test(top, takes_keys_and_gives_the_terminal_back, .fini = stop_tmux)
{
    require_program("tmux");
    run_ok(TMUX " new-session -d -x 90 -y 24 -e PS1=ready 'env PATH=$BUILD/bin:$PATH sh -i' "
                ">/dev/null 2>&1");
    run_ok(TMUX " send-keys 'ulimit -c 0; stty -g >before; "
                "sect record -q -o run.sect $PROGRAMS/stages C.1 d100 >/dev/null &' Enter 'echo $! "
                ">program' Enter "
                "'until [ -e run.sect/run ]; do sleep 0.1; done; sect top run.sect' Enter");
    await_screen("spin");
    assert_second_screen(true);
    run_ok(TMUX " send-keys p s");
    await_screen("Self▾.*Phase");
    cr_assert_null(strstr(run_ok("cat screen").out, "spin"));

    run_ok(TMUX " send-keys C-z");
    await_screen("Stopped");
    assert_second_screen(false);
    run_ok(TMUX " send-keys fg Enter");
    await_screen("q quit");
    run_ok(TMUX " send-keys q");
    await_screen("Next: sect report");

    const char *signals[] = {"INT", "TERM", "HUP", "QUIT", "SEGV", "USR1"};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        run_ok("echo 'echo $$ >pid; exec sect top run.sect' >start; " TMUX
               " send-keys 'clear; sh start' Enter");
        await_screen("q quit");
        run_ok(
            "kill -%s $(cat pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done; " TMUX
            " send-keys 'stty -g | cmp - before && echo same $((%zu + 10))' Enter",
            signals[i], i);
        await_screen((char[]){'s', 'a', 'm', 'e', ' ', '1', (char)('0' + i), 0});
        assert_second_screen(false);
    }
}
