#include "agent/turns.h"

#include <errno.h>

#include "agent/process.h"
#include "agent/thread.h"
#include "base/macros.h"
#include "base/units.h"

enum {
    /* A thread that polls only a few times has no loop, and logs nothing. */
    UNLOGGED_TURNS = 8,
    /* A turn is logged if a multiple of the spacing falls in it. That starts at 2 ms, which makes
     * fewer records than there are samples. As a power of 2, it keeps out of step with timers. */
    FIRST_SPACING_BITS = 21,
    LAST_SPACING_BITS = 26,
    /* From about a minute on, the spacing doubles whenever the run's length has. */
    SPACING_LAG_BITS = 14,
};

/* A poll that found nothing in less than this did not wait: the thread spins, or looks aside. */
#define SHORTEST_TIMEOUT_NS (50 * NS_PER_US)

static _Thread_local struct {
    uint64_t start_ns; /* Of the current turn, by system_now(); or 0. */
    uint64_t count, logged_count;
} turns;

uint64_t turns_enter_poll(void)
{
    bool is_wanted = current_thread && process_is_recording() && !process.settings.sections_only;
    if (is_wanted && !process.paused)
        return system_now();
    turns.start_ns = 0;
    return 0;
}

static unsigned spacing_bits_at(uint64_t time_ns)
{
    int bits = 63 - __builtin_clzll(time_ns | 1) - SPACING_LAG_BITS;
    return (unsigned)MIN(MAX(bits, FIRST_SPACING_BITS), LAST_SPACING_BITS);
}

/* Times count from the start of the process. */
static void log_turn(uint64_t start_ns, uint64_t poll_ns, uint64_t end_ns)
{
    unsigned bits = spacing_bits_at(end_ns);
    bool is_chosen = start_ns >> bits != end_ns >> bits;
    bool has_sample = current_thread->log.time_ns > start_ns;
    if ((!is_chosen && !has_sample) || end_ns >= process.stop_ns)
        return;
    int error = errno;
    signal_mask mask = system_block_signals();
    if (process_is_recording() && !process.reporting && process_is_current() &&
        log_numbers(&current_thread->log, RECORD_TURN, end_ns, turns.count - turns.logged_count,
                    poll_ns - start_ns, end_ns - poll_ns, is_chosen ? bits : 0))
        turns.logged_count = turns.count;
    system_restore_signals(mask);
    errno = error;
}

int turns_leave_poll(uint64_t entered_ns, int ready)
{
    if (!entered_ns || !current_thread || !process_is_recording())
        return ready;
    uint64_t start_ns = turns.start_ns, now_ns = system_now();
    if (ready <= 0 && now_ns - entered_ns < SHORTEST_TIMEOUT_NS)
        return ready;
    turns.start_ns = now_ns;
    /* The turn may have begun before a fork, or a signal handler may have polled meanwhile. */
    if (start_ns >= process.start_ns && start_ns <= entered_ns && ++turns.count > UNLOGGED_TURNS)
        log_turn(start_ns - process.start_ns, entered_ns - process.start_ns,
                 now_ns - process.start_ns);
    return ready;
}
