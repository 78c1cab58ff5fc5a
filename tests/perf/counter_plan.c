/* The planner against models of processors, which keep the kernel's rules for groups. */
#include "perf/counter_plan.h"

#include <errno.h>
#include <stdio.h>

#include "base/macros.h"
#include "support/command.h"

typedef struct {
    uint32_t type;
    unsigned general;  /* Counters for any event. */
    bool has_fixed;    /* One more for cycles, and one for instructions. */
    const char *lacks; /* An event, or NULL. */
} core;

static struct {
    core cores[2];
    bool has_watchdog; /* It pins a counter of cycles. */
    unsigned pinned;   /* General counters that others have pinned. */
    bool ignores_kinds;
} machine;

static struct {
    event which;
    int leader;
    bool is_open;
} files[1024];
static int file_count;

static event named(const char *name)
{
    return event_encode(event_find_definition(name), PROCESSOR_HASWELL);
}

static bool is_named(const event *which, const char *name)
{
    return name && which->type == named(name).type && (uint32_t)which->config == named(name).config;
}

static const core *core_of(const event *which)
{
    uint32_t type = which->config >> 32 ?: which->type;
    return &machine.cores[machine.cores[1].type && type == machine.cores[1].type];
}

static bool fits(int leader, bool with_others)
{
    const core *on = core_of(&files[leader].which);
    unsigned cycles = with_others && machine.has_watchdog, instructions = 0;
    unsigned needed = cycles + (with_others ? machine.pinned : 0);
    for (int i = 0; i < file_count; i++) {
        if (!files[i].is_open || files[i].leader != leader)
            continue;
        needed += files[i].which.kind == EVENT_HARDWARE;
        cycles += is_named(&files[i].which, "cycles");
        instructions += is_named(&files[i].which, "instructions");
    }
    return needed - (on->has_fixed ? MIN(cycles, 1) + MIN(instructions, 1) : 0) <= on->general;
}

static int model_open(const event *which, int leader)
{
    const core *on = core_of(which);
    if (which->kind == EVENT_HARDWARE && (!on->general || is_named(which, on->lacks) ||
                                          (machine.ignores_kinds && which->config >> 32)))
        return -ENOENT;
    if (leader >= 0 && on != core_of(&files[leader].which))
        return -EINVAL;
    int file = file_count++;
    files[file] = (typeof(files[0])){*which, leader < 0 ? file : leader, true};
    files[file].is_open = fits(files[file].leader, false);
    return files[file].is_open ? file : -EINVAL;
}

static int model_close(int file)
{
    cr_assert(files[file].is_open);
    files[file].is_open = false;
    return 0;
}

static bool model_is_running(int leader)
{
    return core_of(&files[leader].which) == machine.cores && fits(leader, true);
}

static const counter_kernel model = {model_open, model_close, model_is_running};
static counter_plan plan;

/* Gives the groups, as in "4: cycles instructions | 10: cycles", with each one's kind of core. */
static const char *planned(const char *list, bool may_take_turns, const char *sampled_name)
{
    static char names[512], result[1024];
    event sampled = named(sampled_name);
    counter_request request = {.may_take_turns = may_take_turns, .sampled = &sampled};
    request.kinds = machine.cores[1].type
                        ? (core_kinds){2, {machine.cores[0].type, machine.cores[1].type}}
                        : ONE_CORE_KIND;
    const char *wanted[MAX_PLAN_COUNTERS];
    snprintf(names, sizeof names, "%s", list);
    for (char *rest = names, *name; (name = strsep(&rest, ","));) {
        wanted[request.count] = name;
        request.wanted[request.count++] = named(name);
    }
    counter_plan_make(&request, &model, &plan);
    for (int i = 0; i < file_count; i++)
        cr_assert_not(files[i].is_open, "a trial event was left open");

    FILE *out = fmemopen(result, sizeof result, "w");
    for (const planned_event *at = plan.events; at < plan.events + plan.count; at++) {
        if (at->group_size)
            fprintf(out, "%s%d:", at > plan.events ? " | " : "", (int)(at->encoding.config >> 32));
        fprintf(out, " %s", wanted[at->counter]);
    }
    fclose(out);
    return result;
}

static void assert_plan(const char *actual, const char *expected)
{
    cr_assert(strcmp(actual, expected) == 0, "the plan is\n%s\nnot\n%s", actual, expected);
}

#define FIRST_FIVE "cycles instructions ll-misses branch-misses l1d-misses"

Test(counter_plan, the_default_fills_the_counters_and_never_takes_turns)
{
    machine.cores[0] = (core){.general = 4, .has_fixed = true};
    assert_plan(planned(DEFAULT_COUNTERS, false, "cpu-time"), "0: " FIRST_FIVE " l1i-misses");
    cr_assert_eq(plan.events[0].group_size, 6);
    cr_assert_eq(plan.counters, 0x3f);
}

Test(counter_plan, counters_that_others_have_pinned_are_left_to_them)
{
    machine = (typeof(machine)){{{.general = 6}}, .has_watchdog = true};
    assert_plan(planned(DEFAULT_COUNTERS, false, "cpu-time"), "0: " FIRST_FIVE);
    machine.pinned = 3;
    assert_plan(planned(DEFAULT_COUNTERS, false, "cpu-time"), "0: cycles instructions");
}

Test(counter_plan, the_sampled_event_keeps_a_counter)
{
    machine.cores[0] = (core){.general = 6};
    assert_plan(planned(DEFAULT_COUNTERS, false, "cycles"), "0: " FIRST_FIVE);
}

Test(counter_plan, an_event_that_the_processor_lacks_gives_its_place_to_the_next)
{
    machine.cores[0] = (core){.general = 4, .lacks = "ll-misses"};
    assert_plan(planned(DEFAULT_COUNTERS, false, "cpu-time"),
                "0: cycles instructions branch-misses l1d-misses");
    cr_assert_eq(plan.errors[2], ENOENT);
}

Test(counter_plan, a_long_list_takes_turns_and_software_events_never_do)
{
    machine.cores[0] = (core){.general = 3, .lacks = "l1i-accesses"};
    assert_plan(planned("cycles,l1i-accesses,page-faults,instructions,ll-misses,ll-accesses,"
                        "branches,major-faults",
                        true, "cycles"),
                "0: page-faults major-faults | 0: cycles instructions | "
                "0: ll-misses ll-accesses | 0: branches");
    cr_assert_eq(plan.counters, 0xfd);
}

Test(counter_plan, each_kind_of_core_gets_a_group_with_room_for_the_watchdog)
{
    machine = (typeof(machine)){{{4, 8, true, "l1i-accesses"}, {10, 6, true, "l1d-accesses"}},
                                .has_watchdog = true};
    assert_plan(planned(DEFAULT_COUNTERS, false, "cpu-time"),
                "4: " FIRST_FIVE " l1i-misses l2-misses ll-accesses l1d-accesses | "
                "10: cycles instructions ll-misses branch-misses l1i-misses ll-accesses "
                "l1i-accesses");
}

Test(counter_plan, a_kernel_that_cannot_tell_kinds_apart_has_one)
{
    machine = (typeof(machine)){{{8, 6, false, NULL}, {9, 6, false, NULL}}, .ignores_kinds = false};
    core_kinds both = {2, {8, 9}};
    cr_assert_eq(counter_plan_usable_kinds(both, &model).count, 2);
    machine.ignores_kinds = true;
    cr_assert_eq(counter_plan_usable_kinds(both, &model).count, 1);
    cr_assert_eq(counter_plan_usable_kinds(both, &model).types[0], 0);
}

Test(counter_plan, without_a_pmu_only_software_events_have_a_place)
{
    cr_assert_not(counter_plan_has_pmu(&model));
    assert_plan(planned("cycles,page-faults", true, "cpu-time"), "0: page-faults");
    cr_assert_eq(plan.errors[0], ENOENT);
}

/* The files are as an Alder Lake has them. */
Test(counter_plan, kinds_of_core_are_the_pmus_that_list_their_cpus)
{
    run_ok("mkdir cpu_core software uncore_imc && echo 4 >cpu_core/type && "
           "echo 0-15 >cpu_core/cpus && echo 1 >software/type && echo 12 >uncore_imc/type && "
           "echo 0 >uncore_imc/cpumask");
    cr_assert(core_kinds_find(".").count == 1 && core_kinds_find(".").types[0] == 0);
    cr_assert_eq(core_kinds_find("missing").count, 1);

    run_ok("mkdir cpu_atom && echo 10 >cpu_atom/type && echo 16-23 >cpu_atom/cpus");
    core_kinds kinds = core_kinds_find(".");
    cr_assert(kinds.count == 2 && kinds.types[0] == 4 && kinds.types[1] == 10);
}

Test(counter_plan, a_processors_own_event_belongs_to_one_kind_of_core)
{
    core_kinds kinds = {2, {4, 10}};
    event result, small = {EVENT_HARDWARE, .type = 10, .config = 0xc0},
                  misses = named("l1i-misses");
    cr_assert_not(core_kinds_encode(&kinds, 0, &small, &result));
    cr_assert(core_kinds_encode(&kinds, 1, &small, &result) && result.config == 0xc0);
    cr_assert(core_kinds_encode(&kinds, 1, &misses, &result) && result.config == 0xa00010001);
}

Test(counter_plan, an_event_of_arms_architecture_is_counted_on_each_kind_of_core)
{
    event result, misses = event_encode(event_find_definition("l2-misses"), PROCESSOR_ARM);
    for (unsigned kind = 0; kind < 2; kind++) {
        cr_assert(core_kinds_encode(&(core_kinds){2, {8, 9}}, kind, &misses, &result));
        cr_assert(result.type == 8 + kind && result.config == 0x17);
    }
    cr_assert(core_kinds_encode(&ONE_CORE_KIND, 0, &misses, &result));
    cr_assert_eq(result.type, PERF_TYPE_RAW);
}
