/* Sorts processors into families, within which an event has one number and one meaning.
 * Allocation-free. */
#pragma once

#include <stdint.h>

/* Each is a bit, so that a table can name several. */
typedef enum {
    PROCESSOR_OTHER = 1 << 0,       /* Nothing is known of its events. */
    PROCESSOR_INTEL_OTHER = 1 << 1, /* Atoms, and what is older or newer than the next four. */
    PROCESSOR_NEHALEM = 1 << 2,     /* To Sandy Bridge. */
    PROCESSOR_IVY_BRIDGE = 1 << 3,
    PROCESSOR_HASWELL = 1 << 4, /* To Granite Rapids and Meteor Lake, but for the next. */
    PROCESSOR_ICE_LAKE_SERVER = 1 << 5,
    PROCESSOR_BEFORE_ZEN = 1 << 6,
    PROCESSOR_ZEN_1 = 1 << 7,
    PROCESSOR_ZEN_2 = 1 << 8,
    PROCESSOR_ZEN_3 = 1 << 9,
    PROCESSOR_ZEN_4 = 1 << 10, /* And later. */
    PROCESSOR_ARM = 1 << 11,   /* With the architecture's own PMU, which Apple's cores lack. */
} processor_family;

processor_family processor_family_here(void);

/* From what CPUID gives: the vendor of leaf 0, and EAX of leaf 1. */
processor_family processor_family_of_x86(const char *vendor, uint32_t signature);

/* From the register MIDR_EL1. */
processor_family processor_family_of_arm(uint64_t identity);
