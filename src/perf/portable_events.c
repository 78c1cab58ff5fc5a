/* The events that have one name on every machine, and what counts each on each family of
 * processors. The kernel's generic events serve only where its tables give them the name's meaning:
 * its "cache misses" are of level 1 on Arm, and of level 2 on AMD. docs/internals/counters.md names
 * the event behind each number. */
#include <strings.h>

#include "base/macros.h"
#include "perf/event.h"

enum {
    ANY = -1,
    SINCE_HASWELL = PROCESSOR_HASWELL | PROCESSOR_ICE_LAKE_SERVER,
    SINCE_IVY_BRIDGE = PROCESSOR_IVY_BRIDGE | SINCE_HASWELL,
    SINCE_NEHALEM = PROCESSOR_NEHALEM | SINCE_IVY_BRIDGE,
    INTEL = PROCESSOR_INTEL_OTHER | SINCE_NEHALEM,
    SINCE_ZEN_3 = PROCESSOR_ZEN_3 | PROCESSOR_ZEN_4,
    SINCE_ZEN_2 = PROCESSOR_ZEN_2 | SINCE_ZEN_3,
    ZEN = PROCESSOR_ZEN_1 | SINCE_ZEN_2,
};

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define GENERIC(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define READS(level, result)                                                                       \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##level | PERF_COUNT_HW_CACHE_OP_READ << 8 |           \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16
/* AMD keeps the high bits of an event's number apart from the low ones. */
#define X86(select, mask) PERF_TYPE_RAW, ((select)&0xff) | (mask) << 8 | ((select)&0xf00ULL) << 24
#define ARM(number) PERF_TYPE_RAW, number

/* Zen counts the lines that fill the level 1 data cache, by where they came from. Zen 2 takes the
 * other caches of its node for its own level 3. */
enum { DEMAND_FILLS = 0x43, ALL_FILLS = 0x44 };
enum {
    FROM_L2 = 0x01,
    FROM_L3 = 0x02,
    FROM_NEAR_CACHE = 0x04,
    FROM_NEAR_MEMORY = 0x08,
    FROM_FAR_CACHE = 0x10,
    FROM_FAR_MEMORY = 0x40,
    FROM_EXTENSION = 0x80,
    PAST_ZEN_2 = FROM_NEAR_MEMORY | FROM_FAR_CACHE | FROM_FAR_MEMORY,
    PAST_ZEN_3 = PAST_ZEN_2 | FROM_NEAR_CACHE,
    PAST_ZEN_4 = PAST_ZEN_3 | FROM_EXTENSION,
};

/* clang-format off */
const event_definition event_definitions[] = {
    {"cpu-time", "CPU time, user and kernel", EVENT_CPU_TIME, {{ANY, SOFTWARE(TASK_CLOCK)}}},
    {"timer", "CPU time, at the kernel's tick rate", EVENT_TIMER, {{ANY, SOFTWARE(TASK_CLOCK)}}},
    {"page-faults", "page faults in user code", EVENT_SOFTWARE, {{ANY, SOFTWARE(PAGE_FAULTS)}}},
    {"major-faults", "page faults that read the disk", EVENT_SOFTWARE,
     {{ANY, SOFTWARE(PAGE_FAULTS_MAJ)}}},
    {"cycles", "processor cycles", EVENT_HARDWARE, {{ANY, GENERIC(CPU_CYCLES)}}},
    {"instructions", "instructions completed", EVENT_HARDWARE, {{ANY, GENERIC(INSTRUCTIONS)}}},
    {"branches", "branches completed", EVENT_HARDWARE, {{ANY, GENERIC(BRANCH_INSTRUCTIONS)}}},
    {"branch-misses", "branches predicted wrongly", EVENT_HARDWARE,
     {{ANY, GENERIC(BRANCH_MISSES)}}},

    {"l1d-accesses", "accesses to the level 1 data cache; on Intel, loads", EVENT_HARDWARE,
     {{SINCE_ZEN_3, X86(0x29, 0x07)},
      {ANY, READS(L1D, ACCESS)}}},
    /* On Intel and Zen the kernel's event includes prefetches, and so can outnumber the accesses. */
    {"l1d-misses", "those that missed the level 1 data cache", EVENT_HARDWARE,
     {{SINCE_IVY_BRIDGE, X86(0xd1, 0x08)},
      {PROCESSOR_ZEN_2, X86(DEMAND_FILLS, FROM_L2 | FROM_L3 | PAST_ZEN_2)},
      {PROCESSOR_ZEN_3, X86(DEMAND_FILLS, FROM_L2 | FROM_L3 | PAST_ZEN_3)},
      {PROCESSOR_ZEN_4, X86(DEMAND_FILLS, FROM_L2 | FROM_L3 | PAST_ZEN_4)},
      {~INTEL, READS(L1D, MISS)}}},
    {"l1i-accesses", "reads of the level 1 instruction cache", EVENT_HARDWARE,
     {{PROCESSOR_ZEN_4, X86(0x18e, 0x1f)},
      {ANY, READS(L1I, ACCESS)}}},
    {"l1i-misses", "misses of the level 1 instruction cache", EVENT_HARDWARE,
     {{PROCESSOR_ZEN_4, X86(0x18e, 0x18)},
      {ANY, READS(L1I, MISS)}}},

    {"l2-accesses", "accesses to the level 2 cache", EVENT_HARDWARE,
     {{PROCESSOR_HASWELL, X86(0x24, 0xff)},
      {ZEN, X86(0x64, 0xff)},
      {PROCESSOR_BEFORE_ZEN, GENERIC(CACHE_REFERENCES)},
      {PROCESSOR_ARM, ARM(0x16)}}},
    {"l2-misses", "misses of the level 2 cache", EVENT_HARDWARE,
     {{PROCESSOR_HASWELL, X86(0x24, 0x3f)},
      {ZEN, X86(0x64, 0x09)},
      {PROCESSOR_BEFORE_ZEN, GENERIC(CACHE_MISSES)},
      {PROCESSOR_ARM, ARM(0x17)}}},
    {"l2i-accesses", "instruction fetches from the level 2 cache", EVENT_HARDWARE,
     {{SINCE_HASWELL, X86(0x24, 0xe4)},
      {ZEN, X86(0x64, 0x07)}}},
    {"l2i-misses", "instruction fetches that missed the level 2 cache", EVENT_HARDWARE,
     {{SINCE_HASWELL, X86(0x24, 0x24)},
      {ZEN, X86(0x64, 0x01)}}},

    {"ll-accesses", "accesses to the last-level cache", EVENT_HARDWARE,
     {{INTEL, GENERIC(CACHE_REFERENCES)},
      {PROCESSOR_ZEN_2, X86(DEMAND_FILLS, FROM_L3 | PAST_ZEN_2)},
      {PROCESSOR_ZEN_3, X86(ALL_FILLS, FROM_L3 | PAST_ZEN_3)},
      {PROCESSOR_ZEN_4, X86(ALL_FILLS, FROM_L3 | PAST_ZEN_4)},
      {PROCESSOR_ARM | PROCESSOR_OTHER, READS(LL, ACCESS)}}},
    {"ll-misses", "misses of the last-level cache", EVENT_HARDWARE,
     {{INTEL, GENERIC(CACHE_MISSES)},
      {PROCESSOR_ZEN_2, X86(DEMAND_FILLS, PAST_ZEN_2)},
      {PROCESSOR_ZEN_3, X86(ALL_FILLS, PAST_ZEN_3)},
      {PROCESSOR_ZEN_4, X86(ALL_FILLS, PAST_ZEN_4)},
      {PROCESSOR_ARM | PROCESSOR_OTHER, READS(LL, MISS)}}},

    /* The kernel's accesses to the node include remote ones before Haswell, and on Arm are all that
     * use the bus. */
    {"local-accesses", "reads from the memory of the thread's own NUMA node", EVENT_HARDWARE,
     {{SINCE_HASWELL, READS(NODE, ACCESS)},
      {SINCE_ZEN_2, X86(DEMAND_FILLS, FROM_NEAR_MEMORY)}}},
    {"remote-accesses", "reads from the memory of another NUMA node", EVENT_HARDWARE,
     {{INTEL, READS(NODE, MISS)},
      {SINCE_ZEN_2, X86(DEMAND_FILLS, FROM_FAR_MEMORY)},
      {PROCESSOR_ARM, ARM(0x31)}}},
};
/* clang-format on */
const size_t event_definition_count = COUNT_OF(event_definitions);

const event_definition *event_find_definition(const char *name)
{
    for (size_t i = 0; i < event_definition_count; i++)
        if (strcasecmp(event_definitions[i].name, name) == 0)
            return &event_definitions[i];
    return NULL;
}

event event_encode(const event_definition *which, processor_family family)
{
    for (size_t i = 0; i < COUNT_OF(which->encodings); i++)
        if (which->encodings[i].families & (int)family)
            return (event){which->kind, which->encodings[i].type, which->encodings[i].config,
                           .suits_every_core = family == PROCESSOR_ARM};
    return (event){which->kind, .type = EVENT_TYPE_ABSENT};
}
