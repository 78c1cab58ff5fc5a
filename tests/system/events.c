#include "config.h"
#include "perf/event.h"
#include "support/command.h"
#include "support/report.h"

#define DENIED "$PROGRAMS/hazards/denies_events EPERM "

Test(events, every_portable_event_records_exactly_if_it_is_listed_as_working)
{
    json_t *listing = run_json("sect events --json");
    for (size_t i = 0; i < event_definition_count; i++) {
        const char *name = event_definitions[i].name;
        json_t *row = row_named(listing, name);
        outcome result = run("sect record -q -e %s true", name);
        if (json_is_true(json_object_get(row, "available")))
            cr_assert_eq(result.status, 0, "%s", result.err);
        else
            assert_refused(result, 1, string_of(row, "reason"));
    }
}

Test(events, denial_is_listed_and_a_named_event_is_never_swapped)
{
    json_t *listing = run_json(DENIED "sect events --json");
    cr_assert(json_is_true(json_object_get(row_named(listing, "cpu-time"), "available")));
    assert_contains(string_of(row_named(listing, "page-faults"), "reason"), "seccomp");
    assert_refused(run(DENIED "sect record -e page-faults true"), 1, "cannot sample 'page-faults'");
    assert_refused(run(DENIED "sect record --counters cycles true"), 1, "cannot count 'cycles'");
    cr_assert_str_empty(run_ok("ls").out);
}

Test(events, pattern_and_limit_narrow_the_list)
{
    json_t *listing = run_json("sect events 'L1?-MISS' --json");
    cr_assert(find_row(listing, "l1d-misses") && find_row(listing, "l1i-misses"));
    cr_assert_null(find_row(listing, "cycles"));
    cr_assert_eq(row_count(run_json("sect events --limit 3 --json")), 3);
    cr_assert_eq(row_count(run_json("sect events xyzzy --json")), 0);
    assert_contains(run_ok("sect events xyzzy").err, "no event matches 'xyzzy'");
}

Test(events, forced_model_lists_its_events_with_their_unit_masks)
{
#ifndef __x86_64__
    cr_skip_test("libpfm4 has Skylake only on x86");
#endif
    json_t *listing = run_json("LIBPFM_FORCE_PMU=skl sect events --json mem_load");
    cr_assert_str_eq(string_of(row_named(listing, "MEM_LOAD_RETIRED:L1_MISS"), "pmu"), "skl");
}

Test(events, portable_names_do_not_need_libpfm)
{
    outcome result = run_ok("touch " LIBPFM_SONAME "; LD_LIBRARY_PATH=$PWD sect events");
    assert_contains(result.out, "branch-misses");
    assert_contains(result.err, "install libpfm4");
    assert_refused(run("LD_LIBRARY_PATH=$PWD sect record -e UOPS_ISSUED true"), 1, "libpfm4");
}

Test(events, those_that_work_are_not_buried_by_a_processors_that_do_not)
{
#ifndef __x86_64__
    cr_skip_test("libpfm4 has Skylake only on x86");
#endif
    const char *brief = run_ok("LIBPFM_FORCE_PMU=skl " DENIED "sect events").out;
    assert_contains(brief, "sect events '*' lists them");
    cr_assert_null(strstr(brief, "MEM_LOAD_RETIRED"), "%s", brief);
    assert_contains(run_ok("LIBPFM_FORCE_PMU=skl " DENIED "sect events '*'").out,
                    "MEM_LOAD_RETIRED");
}
