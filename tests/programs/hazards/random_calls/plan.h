/* Chooses what each process and each of its steps will do. Plans follow from the seed alone, and
 * leave out whatever the kernel would settle by a race. */
#pragma once

#include "calls.h"

/* A set of signals: bit N - 1 is signal N. */
typedef uint64_t signal_bits;
#define BIT(number) (1ull << ((number)-1))

/* Ends the calls that nothing else has ended. The caller never blocks it, and its handler does not
 * restart calls. */
enum { WAKE_SIGNAL = SIGUSR2 };

/* All that a plan may block. The C library keeps signals 32 and 33 for itself. */
static const signal_bits blockable =
    ~(BIT(SIGKILL) | BIT(SIGSTOP) | BIT(SIGCONT) | BIT(WAKE_SIGNAL) | BIT(32) | BIT(33));
static const signal_bits ignored_by_default = BIT(SIGURG) | BIT(SIGWINCH) | BIT(SIGCHLD);

/* Besides the caller, a process may have a bystander, which sleeps with some signals unblocked, and
 * a sender, which blocks them all. */
typedef enum { ONE_THREAD, CALLER_IS_MAIN, BYSTANDER_IS_MAIN } thread_layout;

typedef struct {
    thread_layout layout;
    bool has_signal_stack, uses_full_masks;
    int warm_up_ms;
    signal_bits signals; /* Those in use so far. */
    /* A profiler changes its ways once a program uses its signals, so they join in later. */
    signal_bits late_signals;
    int late_step;
    signal_bits bystander_takes;
    int fatal_signal; /* The process ends by its default action. With 0, it exits. */
} process_plan;

typedef enum { BY_CALLER, BY_PROCESS, BY_THREAD, BY_INTERVAL_TIMER, BY_POSIX_TIMER } sender;
typedef enum { HANDLE, IGNORE, DEFAULT } disposition;

typedef struct {
    int number;
    sender from;
    bool to_thread;  /* To the caller, and not to its process. */
    bool with_value; /* By sigqueue() or its like. */
    disposition action;
    int flags;
    signal_bits handler_mask;
} planned_signal;

enum { MAX_SIGNALS = 4 };

typedef struct {
    const blocking_call *call;
    signal_bits mask, call_mask, wanted;
    bool times_out; /* The call is left alone until its short timeout. */
    bool stops;     /* The process is stopped, sent all the signals, and continued. */
    bool aims_at_tick;
    int lead_ns; /* How long before the tick the call starts, or else how long the caller works. */
    int signal_count;
    planned_signal signals[MAX_SIGNALS]; /* The caller sends its own before the call. */
} step_plan;

static uint64_t random_state;

/* The generator is SplitMix64. */
static uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static int below(int limit)
{
    return (int)(random_bits() % (unsigned)limit);
}

static bool one_in(int count)
{
    return below(count) == 0;
}

static int one_of(signal_bits signals)
{
    for (int skipped = below(__builtin_popcountll(signals)); skipped > 0; skipped--)
        signals &= signals - 1;
    return __builtin_ctzll(signals) + 1;
}

static signal_bits plan_mask(const process_plan *process)
{
    if (process->uses_full_masks && one_in(6))
        return blockable;
    signal_bits half = process->signals & random_bits();
    return one_in(3) ? 0 : one_in(2) ? half : half & random_bits();
}

/* `may_use` has those of SIGURG, SIGTRAP and SIGBUS that plans may send, handle and block. */
static process_plan plan_process(int steps, signal_bits may_use)
{
    process_plan process = {.signals = BIT(SIGALRM) | BIT(SIGUSR1) | BIT(SIGWINCH) | BIT(SIGCHLD) |
                                       BIT(SIGRTMIN) | BIT(SIGRTMAX)};
    process.layout = below(3);
    process.has_signal_stack = one_in(2);
    process.uses_full_masks = may_use && one_in(2);
    process.warm_up_ms = one_in(4) ? 0 : 70; /* The agent may change its source after 50 ms. */
    process.late_signals = may_use & random_bits();
    process.late_step = below(steps / 2 + 1);
    signal_bits all = process.signals | process.late_signals;
    if (process.layout != ONE_THREAD)
        process.bystander_takes = one_in(2) ? blockable : all & random_bits();
    process.fatal_signal = one_in(2) ? one_of(all & ~ignored_by_default) : 0;
    return process;
}

static void plan_action(const process_plan *process, planned_signal *signal)
{
    static const int flags[] = {SA_RESTART, SA_SIGINFO, SA_ONSTACK, SA_NODEFER, SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        signal->flags |= one_in(i < 2 ? 2 : 4) ? flags[i] : 0;
    signal->handler_mask = plan_mask(process);
    /* The manual lists these differences: a SIGBUS that is ignored still wakes a thread, and so
     * does a SIGURG that is left to its default action. */
    bool may_be_default = BIT(signal->number) & ignored_by_default && signal->number != SIGURG;
    if (one_in(5) && signal->number != SIGBUS)
        signal->action = may_be_default && one_in(2) ? DEFAULT : IGNORE;
}

/* Two threads that are both awake race for a signal to their process. Any signal wakes the reader
 * of a signalfd. A SIGBUS for the process can go to any thread that takes it, under the agent. */
static bool would_race(const process_plan *process, const step_plan *step,
                       const planned_signal *signal)
{
    return process->bystander_takes & BIT(signal->number) &&
           (signal->from == BY_CALLER || step->stops || signal->number == SIGBUS ||
            step->call->make == call_read_signalfd);
}

/* A timer's signal comes alone, and always has an effect, since nothing else shows that it came. */
static void plan_timer(const process_plan *process, step_plan *step)
{
    planned_signal *signal = &step->signals[step->signal_count++];
    signal->from = one_in(2) ? BY_INTERVAL_TIMER : BY_POSIX_TIMER;
    signal->number = signal->from == BY_INTERVAL_TIMER ? SIGALRM : one_of(process->signals);
    signal->to_thread = signal->from == BY_POSIX_TIMER && one_in(2);
    if (would_race(process, step, signal))
        *signal =
            (planned_signal){.number = signal->number, .from = BY_POSIX_TIMER, .to_thread = true};
    plan_action(process, signal);
    signal->action = HANDLE;
    if (step->call->traits & SETS_MASK)
        step->call_mask &= ~BIT(signal->number);
    else if (!(step->wanted & BIT(signal->number)))
        step->mask &= ~BIT(signal->number);
}

static void plan_signal(const process_plan *process, step_plan *step)
{
    planned_signal *signal = &step->signals[step->signal_count];
    signal_bits late = process->signals & process->late_signals;
    signal->number = one_of(late && one_in(4) ? late : process->signals);
    plan_action(process, signal);

    /* A signal that comes twice has one action, which must outlast the first. */
    for (planned_signal *earlier = step->signals; earlier < signal; earlier++)
        if (earlier->number == signal->number) {
            earlier->flags &= ~SA_RESETHAND;
            *signal = *earlier;
        }
    bool has_sender = process->layout != ONE_THREAD && !step->stops;
    signal->from = one_in(4) ? BY_CALLER : has_sender && one_in(2) ? BY_THREAD : BY_PROCESS;
    signal->with_value = one_in(3);
    signal->to_thread = one_in(2) || would_race(process, step, signal);
    step->signal_count++;
}

/* Signals that come together, some for the thread and some for the process, have no set order. */
static void aim_alike(step_plan *step)
{
    bool any_to_thread = false;
    for (int i = 0; i < step->signal_count; i++)
        any_to_thread |= step->signals[i].to_thread;
    for (int i = 0; i < step->signal_count; i++)
        step->signals[i].to_thread = any_to_thread;
}

static int count_blocked(const step_plan *step)
{
    int count = 0;
    for (int i = 0; i < step->signal_count; i++)
        count += (BIT(step->signals[i].number) & (step->mask | step->call_mask)) != 0;
    return count;
}

static step_plan plan_step(const process_plan *process)
{
    step_plan step = {.call = &calls[below(COUNT_OF(calls))]};
    step.mask = plan_mask(process);
    step.call_mask = step.call->traits & SETS_MASK ? plan_mask(process) : 0;
    step.wanted = step.call->traits & TAKES_SIGNAL ? plan_mask(process) : 0;
    if (step.call->make == call_read_signalfd)
        step.wanted &= ~process->bystander_takes;
    step.mask |= step.wanted;
    step.aims_at_tick = one_in(2);
    step.lead_ns = below(!step.aims_at_tick ? 300000 : one_in(4) ? 20000 : 3000);

    if (step.call->traits & TIMES_OUT && one_in(8)) {
        step.times_out = true;
    } else if (one_in(4)) {
        plan_timer(process, &step);
    } else {
        step.stops = one_in(6);
        for (int count = below(MAX_SIGNALS) + !step.stops; count > 0; count--)
            plan_signal(process, &step);
        if (step.stops || count_blocked(&step) > 1)
            aim_alike(&step);
    }
    return step;
}

static bool uses_timer(const step_plan *step)
{
    return step->signal_count && step->signals[0].from >= BY_INTERVAL_TIMER;
}
