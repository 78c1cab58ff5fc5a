/* Uses the markers as nobody should, and then works in a phase that it opened first. */
#include <math.h>
#include <sect.h>

#include "hazard.h"

static void end_too_often(void)
{
    for (int i = 0; i < 1000; i++)
        sect_phase_end();
}

static void never_end(void)
{
    for (int i = 0; i < 100000; i++)
        sect_phase_begin("deeper");
}

static void pass_null(void)
{
    for (int i = 0; i < 1000; i++) {
        sect_phase_begin(NULL);
        sect_counter(NULL, 1);
        sect_phase_end();
    }
}

static void use_long_names(void)
{
    static char name[1 << 20];
    memset(name, 'n', sizeof name - 1);
    for (int i = 0; i < 1000; i++) {
        SECT_PHASE(name);
        sect_counter(name, i);
    }
}

static void use_a_million_names(void)
{
    for (int i = 0; i < 1000000; i++) {
        char name[8] = "";
        for (int digit = 0, rest = i; digit < 5; digit++, rest /= 16)
            name[digit] = (char)('a' + rest % 16);
        SECT_PHASE(name);
    }
}

static void mark_without_rest(void)
{
    for (int i = 0; i < 2000000; i++) {
        SECT_PHASE("tiny");
        sect_counter("turn", i % 2 ? i : NAN);
    }
}

static const variant variants[] = {{"unopened", end_too_often},   {"unclosed", never_end},
                                   {"null", pass_null},           {"long", use_long_names},
                                   {"many", use_a_million_names}, {"fast", mark_without_rest}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    sect_phase_begin("proper");
    sect_phase_end();
    long resident_kib = status_field("VmRSS:");
    ROW_NAMED(variants, argv[1])->run();
    CHECK(status_field("VmRSS:") < resident_kib + 8192);
    SECT_PHASE("proper");
    work(1);
}
