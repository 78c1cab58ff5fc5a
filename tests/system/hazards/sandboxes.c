/* Programs under seccomp filters that kill. */
#include <stdio.h>

#include "support/truth.h"
#include "system/hazards/harness.h"

static void report_blames_the_sandbox(const trial *profiled)
{
    const json_t *warnings = json_object_get(profiled->report, "warnings");
    cr_assert_eq(json_array_size(warnings), 1, "%s", profiled->source);
    assert_contains(json_string_value(json_array_get(warnings, 0)), "sandbox");
}

HAZARD(hazard_sandboxes, a_program_is_not_killed_by_its_own_sandbox, "host sandboxes_itself",
       .warning = "sandbox", .incomplete = true, .check = report_blames_the_sandbox)
HAZARD(hazard_sandboxes, a_program_may_forbid_itself_the_clock, "host forbids_counter",
       .warning = "sandbox", .incomplete = true)
HAZARD(hazard_sandboxes, threads_may_enter_sandboxes_at_once, "host sandboxes_threads")

static void used_the_timer(const trial *profiled)
{
    cr_assert_str_eq(string_of(profiled->report, "source"), "timer", "%s", profiled->source);
    cr_assert(profiled->asks_for_timer || has_note(NOTE_FILTER_MAY_KILL), "%s", profiled->source);
}

HAZARD(hazard_sandboxes, an_inherited_filter_that_kills_leaves_the_timer,
       "LAUNCHER=as_service host thread_and_child", .may_warn = "a seccomp filter might kill",
       .check = used_the_timer)

static const char *source_under(const char *launcher)
{
    json_t *report = run_json("$PROGRAMS/hazards/%s sect record -q -o rec --"
                              " $PROGRAMS/hazards/thread_and_child && sect report rec --json",
                              launcher);
    cr_assert_gt(number_of(row_named(report, "work"), "samples"), 0);
    return string_of(report, "source");
}

Test(hazard_sandboxes, sect_record_survives_an_inherited_filter_that_kills)
{
    cr_assert_str_eq(source_under("as_service"), "timer");
}

Test(hazard_sandboxes, sect_record_finds_that_an_inherited_filter_allows_events)
{
    require_perf_events();
    cr_assert_str_eq(source_under("forbids_calls kill 9999 9999 run"), "task-clock");
}

/* Every system call is forbidden in turn, whether or not the agent is thought to make it. To save
 * time, a whole range is tried first. If the program and the agent both do just as they do under a
 * harmless filter, then neither makes a call in that range, and it need not be split. */

enum { CALL_LIMIT = 512 }; /* Above the highest number on any architecture that sect runs on. */

typedef struct {
    const char *action, *sequel; /* As forbids_calls takes them. */
    const hazard_source *source;
    const char *usual;
    int noticed; /* How many single calls made the agent do less. */
} filter_sweep;

/* Gives all that shows how much the agent did. */
static const char *profile_under(const char *command, const hazard_source *source)
{
    outcome result = run("rm -rf rec; %s SECT_FREQUENCY=10000 SECT_INTERVAL=1ms SECT_QUIET=1"
                         " SECT_OUTPUT=rec LD_PRELOAD=$AGENT %s 2>said || exit\n"
                         "{ cat said; ls rec; } | tr -d '0-9a-f'",
                         source->settings, command);
    cr_assert_eq(result.status, 0, "%s: status %d, and 0 without the agent, from: %s", source->name,
                 result.status, command);
    return result.out;
}

static bool range_matters(filter_sweep *sweep, int first, int last)
{
    char command[128];
    snprintf(command, sizeof command, "$PROGRAMS/hazards/forbids_calls %s %d %d %s", sweep->action,
             first, last, sweep->sequel);
    if (run("WORK_SECONDS=0 exec %s", command).status)
        return true;
    const char *seen = profile_under(command, sweep->source);
    sweep->usual = sweep->usual ?: seen;
    bool is_noticed = strcmp(seen, sweep->usual) != 0;
    sweep->noticed += is_noticed && first == last;
    return is_noticed;
}

static void try_range(filter_sweep *sweep, int first, int last)
{
    enum { PARTS = 4 };
    int part = (last - first + PARTS) / PARTS;
    if (range_matters(sweep, first, last) && first < last)
        for (int start = first; start <= last; start += part)
            try_range(sweep, start, start + part - 1);
}

/* A sweep takes seconds, so each has one of the sources. */
static void sweep_calls(const char *action, const char *sequel, unsigned source)
{
    filter_sweep sweep = {action, sequel, &hazard_sources[source], NULL, 0};
    cr_assert_not(range_matters(&sweep, CALL_LIMIT, CALL_LIMIT));
    for (int first = 0; first < CALL_LIMIT; first += 16)
        try_range(&sweep, first, first + 15);
    cr_assert_gt(sweep.noticed, 0, "no filter made any difference");
}

Test(hazard_sandboxes, a_program_may_trap_any_call_and_exit)
{
    sweep_calls("trap", "exit", SOURCE_TIMER);
}

Test(hazard_sandboxes, a_program_may_forbid_any_call_and_start_a_thread_and_a_child)
{
    sweep_calls("kill", "fork", SOURCE_URGENT);
}

Test(hazard_sandboxes, a_program_may_forbid_any_call_and_exec)
{
    sweep_calls("kill", "exec", SOURCE_TRAP);
}
