#include "perf/processor.h"

#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

#include "base/macros.h"

/* The models of Intel's family 6. Each list ends with 0. */
static const struct {
    processor_family family;
    uint8_t models[40];
} intel_models[] = {
    {PROCESSOR_NEHALEM, {0x1a, 0x1e, 0x2e, 0x25, 0x2c, 0x2f, 0x2a, 0x2d}},
    {PROCESSOR_IVY_BRIDGE, {0x3a, 0x3e}},
    {PROCESSOR_HASWELL,
     {0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56, /* Haswell and Broadwell */
      0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6,       /* Skylake to Comet Lake */
      0x7d, 0x7e, 0x8c, 0x8d, 0xa7,                   /* Ice Lake to Rocket Lake */
      0x8f, 0xcf, 0xad, 0xae,                         /* The Rapids */
      0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5 /* Alder Lake to Meteor Lake */}},
    {PROCESSOR_ICE_LAKE_SERVER, {0x6a, 0x6c}},
};

static processor_family intel_family(unsigned family, unsigned model)
{
    for (size_t i = 0; family == 6 && i < COUNT_OF(intel_models); i++)
        for (const uint8_t *known = intel_models[i].models; *known; known++)
            if (*known == model)
                return intel_models[i].family;
    return PROCESSOR_INTEL_OTHER;
}

/* Family 0x18 is Hygon's, which is a Zen 1. */
static processor_family amd_family(unsigned family, unsigned model)
{
    unsigned series = model >> 4;
    if (family < 0x17)
        return PROCESSOR_BEFORE_ZEN;
    if (family < 0x19)
        return family == 0x17 && series > 2 ? PROCESSOR_ZEN_2 : PROCESSOR_ZEN_1;
    bool is_zen_3 = family == 0x19 && (series == 0 || series == 2 || series == 4 || series == 5);
    return is_zen_3 ? PROCESSOR_ZEN_3 : PROCESSOR_ZEN_4;
}

processor_family processor_family_of_x86(const char *vendor, uint32_t signature)
{
    unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    unsigned model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
    if (strcmp(vendor, "GenuineIntel") == 0)
        return intel_family(family, model);
    if (strcmp(vendor, "AuthenticAMD") == 0 || strcmp(vendor, "HygonGenuine") == 0)
        return amd_family(family, model);
    return PROCESSOR_OTHER;
}

processor_family processor_family_of_arm(uint64_t identity)
{
    enum { APPLE = 0x61 };
    return (identity >> 24 & 0xff) == APPLE ? PROCESSOR_OTHER : PROCESSOR_ARM;
}

static processor_family ask_processor(void)
{
#ifdef __x86_64__
    uint32_t vendor[4] = {0}, signature, unused[3];
    __cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
    __cpuid(1, signature, unused[0], unused[1], unused[2]);
    return processor_family_of_x86((const char *)vendor, signature);
#else
    uint64_t identity = 0;
    if (getauxval(AT_HWCAP) & HWCAP_CPUID) /* The kernel answers for the register. */
        __asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
    return processor_family_of_arm(identity);
#endif
}

processor_family processor_family_here(void)
{
    /* In a virtual machine each question is an exit to the hypervisor. */
    static _Atomic processor_family known;
    if (!known)
        known = ask_processor();
    return known;
}
