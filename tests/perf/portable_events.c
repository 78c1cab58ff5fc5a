/* The event that each family of processors gets for each portable name. libpfm4's tables, which
 * were made from the vendors' manuals apart from ours, are the oracle for the raw numbers. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/macros.h"
#include "perf/event.h"
#include "support/command.h"

static event on(processor_family family, const char *name)
{
    return event_encode(event_find_definition(name), family);
}

static void assert_is(processor_family family, const char *name, uint32_t type, uint64_t config)
{
    event chosen = on(family, name);
    cr_assert(chosen.type == type && chosen.config == config, "%s is %u:%#" PRIx64 " on %#x", name,
              chosen.type, chosen.config, family);
}

static void assert_absent(processor_family family, const char *name)
{
    assert_is(family, name, EVENT_TYPE_ABSENT, 0);
}

/* Each test has a process of its own, so libpfm4 has not chosen a model yet. */
static void assert_as_libpfm(processor_family family, const char *model, const char *name,
                             const char *theirs)
{
#ifndef __x86_64__
    cr_skip_test("libpfm4 has %s only on x86", model);
#endif
    const uint64_t select_and_mask = 0xf0000ffff;
    setenv("LIBPFM_FORCE_PMU", model, true);
    event expected;
    failure why;
    cr_assert(event_parse(theirs, &expected, &why), "%s", why.text);
    assert_is(family, name, PERF_TYPE_RAW, expected.config & select_and_mask);
}

/* The signatures are those of CPUID's leaf 1. */
Test(portable_events, processors_fall_into_their_families)
{
    const struct {
        const char *vendor;
        uint32_t signature;
        processor_family family;
    } known[] = {
        {"GenuineIntel", 0x206d7, PROCESSOR_NEHALEM},         /* Sandy Bridge EP */
        {"GenuineIntel", 0x306e4, PROCESSOR_IVY_BRIDGE},      /* Ivy Bridge EP */
        {"GenuineIntel", 0x50657, PROCESSOR_HASWELL},         /* Cascade Lake */
        {"GenuineIntel", 0x606a6, PROCESSOR_ICE_LAKE_SERVER}, /* Ice Lake SP */
        {"GenuineIntel", 0x806f8, PROCESSOR_HASWELL},         /* Sapphire Rapids */
        {"GenuineIntel", 0xa06f3, PROCESSOR_INTEL_OTHER},     /* Sierra Forest */
        {"GenuineIntel", 0x450f50, PROCESSOR_INTEL_OTHER},    /* Skylake's model in family 19 */
        {"AuthenticAMD", 0x600f20, PROCESSOR_BEFORE_ZEN},     /* Piledriver */
        {"AuthenticAMD", 0x800f12, PROCESSOR_ZEN_1},          /* Naples */
        {"HygonGenuine", 0x900f01, PROCESSOR_ZEN_1},          /* Dhyana */
        {"AuthenticAMD", 0x830f10, PROCESSOR_ZEN_2},          /* Rome */
        {"AuthenticAMD", 0xa00f11, PROCESSOR_ZEN_3},          /* Milan */
        {"AuthenticAMD", 0xa10f11, PROCESSOR_ZEN_4},          /* Genoa */
        {"AuthenticAMD", 0xb00f21, PROCESSOR_ZEN_4},          /* Turin */
        {"CentaurHauls", 0x50657, PROCESSOR_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        cr_assert_eq(processor_family_of_x86(known[i].vendor, known[i].signature), known[i].family,
                     "%#x", known[i].signature);
    cr_assert_eq(processor_family_of_arm(0x413fd0c1), PROCESSOR_ARM);   /* Neoverse N1 */
    cr_assert_eq(processor_family_of_arm(0x611f0221), PROCESSOR_OTHER); /* Apple M1 */
}

Test(portable_events, this_processor_is_the_one_that_the_kernel_names)
{
#ifndef __x86_64__
    cr_skip_test("only x86 has a vendor's name in /proc/cpuinfo");
#endif
    const char *fields =
        run_ok("awk -F '\\t*: ' '/^(vendor_id|cpu family|model)\\t/ { print $2 } !NF "
               "{ exit }' /proc/cpuinfo")
            .out;
    char *rest = strdupa(fields);
    const char *vendor = strsep(&rest, "\n");
    uint32_t family = strtoul(rest, &rest, 10), model = strtoul(rest, NULL, 10);
    uint32_t signature = MIN(family, 15) << 8 | (family - MIN(family, 15)) << 20 |
                         (model & 0xf) << 4 | (model >> 4) << 16;
    cr_assert_eq(processor_family_here(), processor_family_of_x86(vendor, signature));
}

Test(portable_events, the_generic_cache_events_are_the_last_level_only_on_intel)
{
    assert_is(PROCESSOR_HASWELL, "ll-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
    assert_is(PROCESSOR_INTEL_OTHER, "ll-accesses", PERF_TYPE_HARDWARE,
              PERF_COUNT_HW_CACHE_REFERENCES);
    for (processor_family family = PROCESSOR_BEFORE_ZEN; family <= PROCESSOR_ARM; family <<= 1)
        cr_assert(on(family, "ll-misses").type != PERF_TYPE_HARDWARE &&
                  on(family, "ll-accesses").type != PERF_TYPE_HARDWARE);
    assert_absent(PROCESSOR_ZEN_1, "ll-misses");
    assert_absent(PROCESSOR_BEFORE_ZEN, "ll-accesses");
    assert_is(PROCESSOR_BEFORE_ZEN, "l2-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
}

Test(portable_events, intel_counts_loads_that_miss_and_never_replacements)
{
    assert_absent(PROCESSOR_NEHALEM, "l1d-misses");
    assert_absent(PROCESSOR_INTEL_OTHER, "l1d-misses");
    assert_is(PROCESSOR_HASWELL, "l1d-accesses", PERF_TYPE_HW_CACHE, 0);
    assert_as_libpfm(PROCESSOR_HASWELL, "skl", "l1d-misses", "MEM_LOAD_RETIRED:L1_MISS");
    assert_as_libpfm(PROCESSOR_HASWELL, "skl", "l2-accesses", "L2_RQSTS:REFERENCES");
    assert_as_libpfm(PROCESSOR_HASWELL, "skl", "l2-misses", "L2_RQSTS:MISS");
    assert_as_libpfm(PROCESSOR_HASWELL, "skl", "l2i-accesses", "L2_RQSTS:ALL_CODE_RD");
    assert_as_libpfm(PROCESSOR_HASWELL, "skl", "l2i-misses", "L2_RQSTS:CODE_RD_MISS");
}

/* The numbers of the generic events are those of perf_event_open(2). */
Test(portable_events, local_accesses_are_absent_where_the_kernel_includes_others)
{
    assert_is(PROCESSOR_HASWELL, "local-accesses", PERF_TYPE_HW_CACHE, 6);
    assert_is(PROCESSOR_IVY_BRIDGE, "remote-accesses", PERF_TYPE_HW_CACHE, 0x10006);
    assert_absent(PROCESSOR_IVY_BRIDGE, "local-accesses");
    assert_absent(PROCESSOR_ARM, "local-accesses");
}

#define ZEN_3(name, theirs) assert_as_libpfm(PROCESSOR_ZEN_3, "amd64_fam19h_zen3", name, theirs)
#define PAST_L3 ":EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT"

Test(portable_events, zen_tells_the_levels_by_where_lines_came_from)
{
    ZEN_3("l1d-accesses", "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH");
    ZEN_3("l1d-misses", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LCL_L2:INT_CACHE" PAST_L3);
    ZEN_3("l2-misses", "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS");
    ZEN_3("l2i-misses", "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:IC_FILL_MISS");
    ZEN_3("ll-accesses", "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:INT_CACHE" PAST_L3);
    ZEN_3("ll-misses", "ANY_DATA_CACHE_FILLS_FROM_SYSTEM" PAST_L3);
    ZEN_3("local-accesses", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL");
    ZEN_3("remote-accesses", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_RMT");
    assert_as_libpfm(PROCESSOR_ZEN_4, "amd64_fam19h_zen3", "l1i-misses", "IC_TAG_HIT_MISS:IC_MISS");
}

/* The raw numbers are common events of the Arm Architecture Reference Manual. */
Test(portable_events, arm_asks_the_kernel_for_the_last_level)
{
    assert_is(PROCESSOR_ARM, "ll-accesses", PERF_TYPE_HW_CACHE, 2);
    assert_is(PROCESSOR_ARM, "ll-misses", PERF_TYPE_HW_CACHE, 0x10002);
    assert_is(PROCESSOR_ARM, "l1i-misses", PERF_TYPE_HW_CACHE, 0x10001);
    assert_is(PROCESSOR_ARM, "l2-accesses", PERF_TYPE_RAW, 0x16);
    assert_is(PROCESSOR_ARM, "l2-misses", PERF_TYPE_RAW, 0x17);
    assert_is(PROCESSOR_ARM, "remote-accesses", PERF_TYPE_RAW, 0x31);
}

Test(portable_events, an_unknown_processor_gets_no_raw_number)
{
    for (size_t i = 0; i < event_definition_count; i++)
        cr_assert_neq(event_encode(&event_definitions[i], PROCESSOR_OTHER).type, PERF_TYPE_RAW);
}

/* Where one event of x86 counts both, each bit of its mask adds a kind of request. */
Test(portable_events, misses_are_among_the_accesses)
{
    const char *pairs[][2] = {{"l2-misses", "l2-accesses"},
                              {"l2i-misses", "l2i-accesses"},
                              {"l2i-accesses", "l2-accesses"},
                              {"ll-misses", "ll-accesses"},
                              {"l1i-misses", "l1i-accesses"}};
    for (processor_family family = 1; family < PROCESSOR_ARM; family <<= 1) {
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            event part = on(family, pairs[i][0]), whole = on(family, pairs[i][1]);
            if (part.type == PERF_TYPE_RAW && whole.type == PERF_TYPE_RAW)
                cr_assert((part.config & 0xff) == (whole.config & 0xff) &&
                              !(part.config & ~whole.config),
                          "%s on %#x", pairs[i][0], family);
        }
    }
}
