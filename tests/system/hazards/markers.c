/* Programs that misuse the markers cost a bounded amount of disk, and get one warning. */
#include <stdlib.h>

#include "system/hazards/harness.h"

static void recording_is_small(const trial *profiled)
{
    long kib = strtol(run_ok("du -sk rec").out, NULL, 10);
    cr_assert_lt(kib, 8192, "%s: the recording takes %ld KiB", profiled->source, kib);
}

#define MISUSE(name, way, ...)                                                                     \
    HAZARD(hazard_markers, name, "host misuses_markers " way, .check = recording_is_small,         \
           __VA_ARGS__)

MISUSE(ending_what_never_began_warns_once, "unopened", .warning = "no phase open")
MISUSE(never_ending_warns_once, "unclosed", .warning = "nest 64 deep")
MISUSE(null_names_warn_once, "null", .warning = "name is NULL")
MISUSE(very_long_names_are_cut, "long")
MISUSE(a_million_names_warn_once, "many", .warning = "1024")

static void every_instance_is_counted(const trial *profiled)
{
    recording_is_small(profiled);
    cr_assert_eq(number_of(row_named(report_by("phase"), "tiny"), "count"), 2000000);
}

HAZARD(hazard_markers, millions_a_second_are_counted_in_little_space, "host misuses_markers fast",
       .check = every_instance_is_counted)
