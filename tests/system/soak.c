/* A short scripts/soak, on each source of samples. */
#include "support/command.h"

#define SOAK "TMPDIR=$PWD $SOURCE/scripts/soak --built $BUILD --seed 1 "

Test(soak, random_blocking_calls_end_restart_or_go_on_as_they_would_alone)
{
    assert_contains(run_ok(SOAK "--calls 4000 --samples 0 --kills 0").out, "the same outcomes");
}

Test(soak, a_run_of_everything_at_once_neither_fails_nor_grows)
{
    assert_contains(run_ok(SOAK "--calls 0 --samples 20000 --kills 0").out, "no growth");
}

Test(soak, a_recording_can_be_read_after_a_kill_at_any_moment)
{
    assert_contains(run_ok(SOAK "--calls 0 --samples 0 --kills 15").out, "recordings read");
}
