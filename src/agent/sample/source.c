#include "agent/sample/source.h"

#include <sys/resource.h>

#include "agent/guest/console.h"
#include "agent/guest/status.h"
#include "agent/process.h"
#include "agent/sandbox.h"
#include "agent/signals/handler.h"
#include "agent/signals/ownership.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/header.h"

/* Long enough to tell a rate of switches, and for the look itself to cost nothing. */
#define REVIEW_NS (16 * NS_PER_MS)

/* Programs set their signals up as they start, and those that end sooner have little to gain. */
#define TRAP_AFTER_NS (50 * NS_PER_MS)

/* No debugger attaches in less. */
#define SHORTEST_ATTACH_NS (30 * NS_PER_MS)

/* The event costs about half a sample at each switch. At two switches a period its cost has
 * doubled, and it comes back after a few reviews at a quarter of that. */
#define BUSY_SWITCH_NS (500 * NS_PER_US)
#define CALM_SWITCH_NS (4 * BUSY_SWITCH_NS)
enum { CALM_REVIEWS = 3 };

enum { NO_EVENT = 0 };

/* If SIGTRAP is no longer harmless, no thread uses it again. */
static bool keeps_traps(void)
{
    task_status status = status_of_this_thread();
    if (!status.is_alive || status.is_traced ||
        !handler_is_ours(system_read_action(SIGTRAP).handler))
        ownership_give_up(TRAP_BIT);
    return ownership_free() & TRAP_BIT;
}

static bool may_use_timer_alone(const sample_source *source)
{
    return event_is_time(&process.event) && ticks_are_on(&source->ticks) && !process.rate_is_given;
}

/* The signal for the event to raise, ONLY_COUNTS or NO_EVENT. */
static int choose_signal(const sample_source *source, signal_mask blocked)
{
    if (source->calm_reviews_needed && may_use_timer_alone(source)) {
        process_note(NOTE_SWITCHED_OFTEN);
        return NO_EVENT;
    }
    signal_mask usable = ownership_free() & ~blocked;
    bool is_hardware = process.event.kind == EVENT_HARDWARE;
    bool is_trapping = source->event.is_on && source->event.trigger.signal == SIGTRAP;
    bool wants_traps =
        is_hardware || (event_is_time(&process.event) && source->cpu_ns >= TRAP_AFTER_NS);
    /* Only the timer can tell that traps have gone missing. */
    if (wants_traps && usable & TRAP_BIT && ticks_are_on(&source->ticks) &&
        (is_trapping || keeps_traps()))
        return SIGTRAP;
    if (is_hardware && process.settings.traps) { /* Its interrupt can come inside a system call. */
        if (process_note(NOTE_EVENT_UNSAFE))
            console_say(process.event_name,
                        " is counted but not sampled, since its signal "
                        "could interrupt a system call: SECT_TRAPS=0 samples it all the same");
        return ONLY_COUNTS;
    }
    if (ownership_free() & URGENT_BIT)
        return SIGURG;
    if (!may_use_timer_alone(source) && trigger_can_queue())
        return RESERVED_SIGNAL;
    process_note(NOTE_NO_FREE_SIGNAL);
    return event_is_time(&process.event) ? NO_EVENT : ONLY_COUNTS;
}

static const char *explain_refusal(int error)
{
    return error ? event_explain_error(error)
                 : "a seccomp filter might kill for perf_event_open, unless 'sect record' tries it";
}

/* `error` is 0 if a filter kept us from asking. */
static void go_without_event(sample_source *source, int error)
{
    source->permission = EVENT_REFUSED;
    if (error)
        checked_set(&process.header->event_error, error);
    else
        process_note(NOTE_FILTER_MAY_KILL);
    if (!event_is_time(&process.event) || !ticks_are_on(&source->ticks)) {
        if (process_note(NOTE_NO_SOURCE))
            console_say("cannot sample ", process.event_name, ": ", explain_refusal(error),
                        "; see 'sect doctor'");
    } else if (process_note(NOTE_USED_TIMER)) {
        console_say("the POSIX timer samples in place of the task clock (", explain_refusal(error),
                    "); see 'sect doctor'");
    }
}

static void note_event(const trigger *opened)
{
    if (opened->signal != ONLY_COUNTS)
        process_note(NOTE_USED_EVENT);
    if (opened->signal == SIGTRAP)
        process_note(NOTE_USED_TRAP);
    if (process.event.kind == EVENT_HARDWARE && opened->count < process.kinds.count &&
        process_note(NOTE_SOME_CORES))
        console_say("only some kinds of core have ", process.event_name,
                    ": keep the program on those, with taskset");
}

static void choose_event(sample_source *source, signal_mask blocked)
{
    sampled_event *sampled = &source->event;
    if (source->permission != EVENT_ALLOWED)
        return;
    if (atomic_exchange(&source->must_reopen, false))
        overflows_pause(sampled);
    int signal = choose_signal(source, blocked), current = sampled->trigger.signal;
    if (signal == NO_EVENT) {
        overflows_pause(sampled);
        return;
    }
    bool is_open = current && trigger_is_intact(&sampled->trigger);
    if ((!is_open || signal != current) && !sandbox_allows_events()) {
        if (!is_open || current != SIGURG || !(ownership_free() & URGENT_BIT)) {
            overflows_close(sampled);
            go_without_event(source, 0);
            return;
        }
        signal = current; /* The event that we have will do. */
    }
    if (is_open && signal == current && sampled->is_on)
        return;

    int error = -overflows_start(sampled, signal);
    if (error) {
        go_without_event(source, error);
        return;
    }
    note_event(&sampled->trigger);
    source_leave_taken_signals(source); /* Another thread may have taken it meanwhile. */
}

/* Brings the thread's CPU time, its rate, and whether it switches often, up to date. */
static void read_usage(sample_source *source)
{
    struct rusage usage = {0};
    if (sys(getrusage, RUSAGE_THREAD, &usage))
        return;
    uint64_t cpu_ns =
        timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime) + process.head_start_ns;
    uint64_t switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    uint64_t elapsed_ns = cpu_ns - source->cpu_ns, new_switches = switches - source->switches;
    if (source->is_started && elapsed_ns < REVIEW_NS / 2)
        return; /* Too little to judge by. */
    if (source->is_started && new_switches * BUSY_SWITCH_NS > elapsed_ns)
        source->calm_reviews_needed = CALM_REVIEWS;
    else if (source->calm_reviews_needed && new_switches * CALM_SWITCH_NS < elapsed_ns)
        source->calm_reviews_needed--;
    source->cpu_ns = cpu_ns;
    source->switches = switches;
    source->rate = schedule_rate(cpu_ns);
    source->event.mean_ns = source->rate.period_ns;
}

static void start_ticks(sample_source *source)
{
    bool is_asked_for = process.event.kind == EVENT_TIMER;
    if (!process.kernel.timer_is_safe && !is_asked_for) {
        if (process_note(NOTE_TIMER_UNSAFE) && event_is_time(&process.event))
            console_say("kernel time gets no stacks, since this kernel's CPU timers can interrupt "
                        "system calls; see 'sect doctor'");
    } else if (ticks_start(&source->ticks, source->rate)) {
        if (is_asked_for)
            process_note(NOTE_USED_TIMER);
    } else if (is_asked_for) {
        if (process_note(NOTE_NO_SOURCE))
            console_say("cannot sample timer: no timer can be made; see 'sect doctor'");
    } else if (event_is_time(&process.event) && process_note(NOTE_NO_KERNEL_TIME)) {
        console_say("no timer can be made, so kernel time gets no stacks: raise 'ulimit -i'");
    }
}

void source_start(sample_source *source, signal_mask blocked)
{
    *source = (sample_source){.rate = schedule_rate(process.head_start_ns),
                              .permission = process.event.kind == EVENT_TIMER ? EVENT_REFUSED
                                                                              : EVENT_ALLOWED};
    source->event.mean_ns = source->rate.period_ns;
    schedule_seed();
    read_usage(source);
    source->is_started = true;
    start_ticks(source);
    choose_event(source, blocked);
    ticks_skip_so_far(&source->ticks, source->rate);
}

/* At the highest rates the event's signals can crowd out the timer's, which is no loss. */
static void note_late_ticks(const sample_source *source)
{
    enum { MOST_PENDING_OVERFLOWS = 4 };
    if (source->overflows_since_tick <= MOST_PENDING_OVERFLOWS)
        process_note(NOTE_SIGNAL_TAKEN);
}

void source_stop(sample_source *source)
{
    source->is_started = false;
    if (!process.has_stopped && ticks_are_overdue(&source->ticks))
        note_late_ticks(source);
    ticks_stop(&source->ticks);
    overflows_close(&source->event);
}

void source_give_up_timer(sample_source *source, signal_mask blocked)
{
    if (!source->is_started || !ticks_are_on(&source->ticks) || process.event.kind == EVENT_TIMER)
        return;
    ticks_stop(&source->ticks);
    process_note(NOTE_USES_RING | NOTE_NO_KERNEL_TIME);
    if (source->permission == EVENT_REFUSED)
        process_note(NOTE_NO_SOURCE);
    choose_event(source, blocked);
}

void source_hold_off(sample_source *source)
{
    if (!source->is_started || !ticks_are_on(&source->ticks))
        return; /* Nothing would start it again. */
    overflows_pause(&source->event);
    ticks_postpone(&source->ticks);
    if (source->permission == EVENT_ALLOWED)
        source->permission = EVENT_HELD_OFF;
}

void source_go_on(sample_source *source, signal_mask blocked)
{
    if (source->permission == EVENT_HELD_OFF)
        source->permission = EVENT_ALLOWED;
    choose_event(source, blocked);
}

void source_silence(sample_source *source)
{
    ticks_stop(&source->ticks);
    trigger_disable(&source->event.trigger);
}

void source_leave_taken_signals(sample_source *source)
{
    ticks_leave_taken_signal(&source->ticks);
    if (trigger_leave_taken_signal(&source->event.trigger, !ticks_are_on(&source->ticks)))
        source->must_reopen = true;
}

void source_forget(sample_source *source)
{
    source->is_started = source->event.is_on = false;
    ticks_forget(&source->ticks);
    trigger_close(&source->event.trigger);
}

bool source_raised(const siginfo_t *signal)
{
    return ticks_raised(signal) || trigger_raised(signal);
}

/* A debugger swallows traps, and stops at each. So the first tick that could follow an attach looks
 * for one: after the thread has not run for a while, or has run in user mode with no trap. That
 * can also mean that the program has closed the event. */
static void watch_event(sample_source *source, bool is_in_user_mode, uint64_t now_ns)
{
    bool was_away = now_ns - source->last_tick_ns > SHORTEST_ATTACH_NS + 4 * source->rate.period_ns;
    bool is_missing =
        is_in_user_mode && source->untrapped_ns > process.tick_ns + 2 * source->rate.period_ns;
    if (!source->event.is_on || !(was_away || is_missing))
        return;
    if (source->event.trigger.signal == SIGTRAP)
        keeps_traps();
    if (is_missing && !trigger_is_intact(&source->event.trigger))
        source->must_reopen = true;
    source->untrapped_ns = 0;
}

static sample_costs weigh_tick(sample_source *source, uint64_t now_ns)
{
    tick_sample tick = ticks_weigh(&source->ticks, source->rate);
    if (tick.is_late)
        note_late_ticks(source);
    source->overflows_since_tick = 0;
    if (source->permission == EVENT_HELD_OFF && tick.elapsed_ns) {
        source->permission = EVENT_ALLOWED;
        source->unreviewed_ns = REVIEW_NS;
    }
    bool has_event =
        source->event.is_on && !source->must_reopen && source->event.trigger.signal != ONLY_COUNTS;
    if (has_event && process.event.kind == EVENT_HARDWARE)
        overflows_note_quiet(&source->event, tick.elapsed_ns);
    source->untrapped_ns += tick.elapsed_ns;
    watch_event(source, tick.is_in_user_mode, now_ns);
    source->last_tick_ns = now_ns;
    source->unreviewed_ns += tick.elapsed_ns;
    return (sample_costs){
        .user = has_event ? 0 : tick.user_ns,
        .kernel = tick.kernel_ns,
        .origin = tick.is_in_user_mode           ? RAISED_IN_USER_MODE
                  : process.kernel.timer_is_safe ? RAISED_IN_KERNEL
                                                 : RAISED_ANYWHERE,
    };
}

sample_costs source_weigh(sample_source *source, const siginfo_t *signal, uint64_t now_ns)
{
    if (!source->is_started)
        return (sample_costs){.origin = RAISED_IN_KERNEL};
    if (ticks_raised(signal))
        return weigh_tick(source, now_ns);
    source->untrapped_ns = 0;
    source->unreviewed_overflows++;
    source->overflows_since_tick++;
    sample_costs costs = {.event = overflows_weigh(&source->event, signal)};
    if (process.event.kind == EVENT_HARDWARE) /* Its interrupt comes a little late. */
        costs.origin = signal->si_signo == SIGTRAP ? RAISED_IN_KERNEL : RAISED_ANYWHERE;
    return costs;
}

void source_review(sample_source *source, signal_mask blocked)
{
    /* Either count can stand still: the event may be closed, and the ticks may miss the thread. */
    uint64_t overflows_ns = source->unreviewed_overflows * source->rate.period_ns;
    if (!source->is_started ||
        (MAX(source->unreviewed_ns, overflows_ns) < REVIEW_NS && !source->must_reopen))
        return;
    source->unreviewed_ns = source->unreviewed_overflows = 0;
    read_usage(source);
    choose_event(source, blocked);
}
