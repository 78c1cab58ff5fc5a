#include "support/command.h"

#define SOAK "TMPDIR=$PWD $SOURCE/scripts/soak --built $BUILD --seed 1 "

Test(soak, a_run_of_everything_at_once_neither_fails_nor_grows)
{
    /* The timer alone would take minutes over as many samples as the event takes in seconds. */
    const json_t *report = run_json("sect record -q -o rec -- true && sect report rec --json");
    bool by_event = !strcmp(json_string_value(json_object_get(report, "source")), "task-clock");
    assert_contains(run_ok(SOAK "--samples %d --kills 0", by_event ? 20000 : 300).out, "no growth");
}

Test(soak, a_recording_can_be_read_after_a_kill_at_any_moment)
{
    assert_contains(run_ok(SOAK "--samples 0 --kills 30").out, "recordings read");
}
