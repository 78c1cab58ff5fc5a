/* Where a recording is cut, the timeline has a gap and not a CPU of 0. */
#include "support/synthetic.h"
#include "support/truth.h"

typedef struct {
    size_t busy, idle, gaps;
} slice_counts;

/* Of the series with this name, or of the first. A thread that waits its turn is busy too. */
static slice_counts count_slices(const char *flags, const char *name)
{
    json_t *result =
        run_json("sect timeline rec --json -m '(cpu+preempted)/wall' --interval 100ms %s", flags);
    json_object_set(result, "rows", json_object_get(result, "series"));
    json_t *point, *series = name ? row_named(result, name) : row_at(result, 0);
    slice_counts counts = {0};
    size_t index;
    json_array_foreach(json_object_get(series, "points"), index, point) {
        json_t *value = json_array_get(point, 2);
        ++*(json_is_null(value)            ? &counts.gaps
            : json_number_value(value) > 0 ? &counts.busy
                                           : &counts.idle);
    }
    return counts;
}

static void assert_cut_in_every_split(void)
{
    const char *splits[] = {"--by thread", "--by process", "--by all"};
    for (size_t i = 0; i < sizeof splits / sizeof *splits; i++) {
        slice_counts counts = count_slices(splits[i], NULL);
        cr_assert(counts.busy && counts.gaps && !counts.idle, "%s: %zu busy, %zu idle, %zu gaps",
                  splits[i], counts.busy, counts.idle, counts.gaps);
    }
}

#define RECORD_BUSY "sect record -q -o rec -F 5000 $PROGRAMS/stages C1.5 >/dev/null"

Test(cuts, a_file_that_lacks_its_end)
{
    require_perf_events();
    run_ok(RECORD_BUSY "; file=$(echo rec/*.process); "
                       "truncate -s $(($(stat -c %%s $file) / 8192 * 4096)) $file");
    assert_cut_in_every_split();
}

Test(cuts, a_file_with_a_damaged_chunk_in_its_middle)
{
    require_perf_events();
    run_ok(RECORD_BUSY "; file=$(echo rec/*.process); "
                       "printf damage | dd of=$file bs=1 conv=notrunc status=none "
                       "seek=$(($(stat -c %%s $file) / 8192 * 4096 + 100))");
    assert_cut_in_every_split();
}

Test(cuts, a_recording_that_could_not_grow)
{
    synthetic_process *app = synthetic_begin("rec", "app", 100);
    synthetic_thread(app, 100, "app");
    synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 200});
    checked_or(&synthetic_header(app)->notes, NOTE_NO_SPACE);
    checked_set(&synthetic_header(app)->updated_ns, 500000000);
    synthetic_end(app, ENDING_EXIT);
    assert_cut_in_every_split();
}

Test(cuts, a_child_that_went_into_a_sandbox)
{
    run_ok("sect record -q -o rec sh -c '$PROGRAMS/hazards/sandboxes_itself; sleep 0.3; true'");
    const char *name = string_of(row_at(truth_report("--by thread"), 0), "name");
    slice_counts child = count_slices("--by thread", name);
    cr_assert(child.gaps >= 3 && !child.idle);
    cr_assert_geq(count_slices("--by all", NULL).gaps, 3);
    cr_assert_eq(count_slices("--by thread", "sh").gaps, 0);
}

/* Its last chunk has room, so it wrote nothing more. */
Test(cuts, a_thread_that_slept_on_is_not_cut_with_the_others)
{
    synthetic_process *app = synthetic_begin("rec", "app", 100);
    synthetic_thread(app, 100, "app");
    synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 50});
    checked_or(&synthetic_header(app)->notes, NOTE_NO_SPACE);
    checked_set(&synthetic_header(app)->updated_ns, 500000000);
    synthetic_end(app, ENDING_EXIT);
    cr_assert_eq(count_slices("", NULL).idle, 4);
}
