#include "perf/event.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/command.h"

static event parsed(const char *name)
{
    event result;
    failure why;
    cr_assert(event_parse(name, &result, &why), "%s", why.text);
    return result;
}

static void assert_refuses(const char *name, const char *cause)
{
    event result;
    failure why;
    cr_assert_not(event_parse(name, &result, &why), "'%s' was accepted", name);
    assert_contains(why.text, cause);
}

/* Each test has a process of its own, so libpfm4 has not chosen a model yet. */
static void pretend_x86(const char *model)
{
#ifndef __x86_64__
    cr_skip_test("libpfm4 has %s only on x86", model);
#endif
    setenv("LIBPFM_FORCE_PMU", model, true);
}

/* Both vendors put the event select in bits 0-7, and the unit mask in bits 8-15. */
static void assert_code(const char *name, uint64_t select, uint64_t unit_mask)
{
    event result = parsed(name);
    cr_assert_eq(result.kind, EVENT_HARDWARE);
    cr_assert_eq(result.type, PERF_TYPE_RAW);
    cr_assert_eq(result.config & 0xffff, unit_mask << 8 | select, "%s is %#" PRIx64, name,
                 result.config);
}

/* The numbers are those of perf_event_open(2). */
Test(event, portable_names_have_the_kernels_numbers)
{
    cr_assert(parsed("cpu-time").type == 1 && parsed("cpu-time").config == 1);
    cr_assert(parsed("Page-Faults").type == 1 && parsed("page-faults").config == 2);
    cr_assert(parsed("cycles").type == 0 && parsed("cycles").config == 0);
    cr_assert(parsed("branch-misses").type == 0 && parsed("branch-misses").config == 5);
    cr_assert_eq(parsed("timer").kind, EVENT_TIMER);
}

Test(event, skylake_names_have_intels_codes)
{
    pretend_x86("skl");
    assert_code("INST_RETIRED:ANY_P", 0xc0, 0x00);
    assert_code("LONGEST_LAT_CACHE:MISS", 0x2e, 0x41);
    assert_code("mem_load_retired.l1_miss", 0xd1, 0x08);
    assert_code("BR_MISP_RETIRED:ALL_BRANCHES", 0xc5, 0x00);
    cr_assert_eq(parsed("UOPS_ISSUED:ANY:c=2").config >> 24 & 0xff, 2, "the counter mask");
}

Test(event, zen_2_names_have_amds_codes)
{
    pretend_x86("amd64_fam17h_zen2");
    assert_code("CYCLES_NOT_IN_HALT", 0x76, 0x00);
    assert_code("RETIRED_INSTRUCTIONS", 0xc0, 0x00);
    assert_code("RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc3, 0x00);
    assert_code("LS_DISPATCH:STORE_DISPATCH", 0x29, 0x02);
    assert_refuses("MEM_LOAD_RETIRED:L1_MISS", "unknown event");
}

/* The numbers are the common events of the Arm Architecture Reference Manual, PMUv3. */
Test(event, neoverse_names_have_arms_codes)
{
#ifndef __aarch64__
    cr_skip_test("libpfm4 has arm_n1 only on Arm: scripts/test-aarch64 runs this");
#endif
    setenv("LIBPFM_FORCE_PMU", "arm_n1", true);
    assert_code("L1D_CACHE_REFILL", 0x03, 0x00);
    assert_code("INST_RETIRED", 0x08, 0x00);
    assert_code("br_mis_pred", 0x10, 0x00);
    assert_code("CPU_CYCLES", 0x11, 0x00);
    assert_refuses("MEM_LOAD_RETIRED:L1_MISS", "unknown event");
}

Test(event, what_would_measure_something_else_is_refused)
{
    assert_refuses("no-such-event", "unknown event 'no-such-event'");
    assert_refuses("cycles,instructions", "is a list");
    assert_refuses("cycles:k", "outside user mode");
    assert_refuses("context-switches", "outside user mode");
}

Test(event, attributes_ask_only_for_what_any_user_may_have)
{
    event which = parsed("instructions");
    struct perf_event_attr attributes = event_attributes(&which);
    cr_assert(attributes.exclude_kernel && attributes.exclude_hv && !attributes.exclude_user);
    cr_assert_eq(attributes.config, PERF_COUNT_HW_INSTRUCTIONS);
}
