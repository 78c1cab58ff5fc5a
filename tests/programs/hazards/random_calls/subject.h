/* The process under test. It follows the plans on a board of shared memory, and writes there what
 * it saw. */
#pragma once

#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include "plan.h"

typedef enum { CALLER, BYSTANDER, SENDER, ROLE_COUNT } role;

/* One run of a handler. */
typedef struct {
    int number;
    role thread;
    const char *stack;
    int stack_flags; /* As sigaltstack() gives them. */
    bool after_call;
    signal_bits mask, interrupted_mask;
    siginfo_t details; /* Zero, as `interrupted_mask` is, without SA_SIGINFO. */
} delivery;

enum { MAX_DELIVERIES = 16, SIGNAL_STACK_BYTES = 256 << 10 };

typedef struct {
    _Atomic enum { PREPARING, CALLING, RETURNED, FINISHED } stage;
    int64_t timer_due_ns;
    long result;
    int error;
    bool ended_early, remaining_is_wrong;
    siginfo_t taken;
    signal_bits mask, pending, still_handled;
    atomic_int bystander_wakes, delivery_count;
    delivery deliveries[MAX_DELIVERIES];
} step_outcome;

static struct {
    process_plan process;
    step_plan step; /* With no call, the process is to end. */
    int64_t start_ns, timer_delay_ns;
    step_outcome seen;
    pid_t pid;
    _Atomic pid_t tids[ROLE_COUNT];
    sem_t caller_may_go, sender_may_go;
    const planned_signal *_Atomic to_send; /* The sender clears it. */
} * board;

static pthread_t caller_thread;
static __thread role own_role;
static __thread char *stack_start, *signal_stack_start;
static __thread size_t stack_bytes;

static int64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * (int64_t)BILLION + now.tv_nsec;
}

static struct timespec as_timespec(int64_t ns)
{
    return (struct timespec){ns / BILLION, ns % BILLION};
}

static void sleep_until(int64_t ns)
{
    struct timespec until = as_timespec(ns);
    while (now_ns(CLOCK_MONOTONIC) < ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static sigset_t as_set(signal_bits bits)
{
    sigset_t set;
    sigemptyset(&set);
    for (int number = 1; number <= 64; number++)
        if (bits & BIT(number))
            sigaddset(&set, number);
    return set;
}

static signal_bits as_bits(const sigset_t *set)
{
    signal_bits bits = 0;
    for (int number = 1; number <= 64; number++)
        bits |= sigismember(set, number) == 1 ? BIT(number) : 0;
    return bits & (blockable | BIT(WAKE_SIGNAL) | BIT(SIGCONT));
}

static void set_mask(signal_bits bits)
{
    sigset_t set = as_set(bits);
    CHECK(pthread_sigmask(SIG_SETMASK, &set, NULL) == 0);
}

static signal_bits current_mask(void)
{
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    return as_bits(&set);
}

/* A handler that asks for a signal stack, in a thread that has none, may be lent one. */
static const char *stack_in_use(int number)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here - (uintptr_t)signal_stack_start < SIGNAL_STACK_BYTES)
        return "signal";
    for (int i = 0; i < board->step.signal_count; i++)
        if (!signal_stack_start && number != WAKE_SIGNAL &&
            board->step.signals[i].flags & SA_ONSTACK)
            return "any";
    return here - (uintptr_t)stack_start < stack_bytes ? "thread" : "foreign";
}

static void on_signal_with_details(int number, siginfo_t *details, void *context)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    delivery seen = {.number = number,
                     .thread = own_role,
                     .stack = stack_in_use(number),
                     .stack_flags = stack.ss_flags,
                     .after_call = board->seen.stage >= RETURNED,
                     .mask = current_mask()};
    if (details) {
        seen.details = *details;
        seen.interrupted_mask = as_bits(&((ucontext_t *)context)->uc_sigmask);
        /* The manual lists this difference: the context has the agent's signals as they really are.
         */
        if (stack.ss_flags & SS_ONSTACK || seen.interrupted_mask & BIT(SIGSTKFLT))
            seen.interrupted_mask &= ~(BIT(SIGURG) | BIT(SIGTRAP));
    }
    board->seen.deliveries[board->seen.delivery_count++ % MAX_DELIVERIES] = seen;
}

static void on_signal(int number)
{
    on_signal_with_details(number, NULL, NULL);
}

static void set_action(const planned_signal *signal)
{
    struct sigaction action = {.sa_flags = signal->flags, .sa_mask = as_set(signal->handler_mask)};
    if (signal->action != HANDLE)
        action.sa_handler = signal->action == IGNORE ? SIG_IGN : SIG_DFL;
    else if (signal->flags & SA_SIGINFO)
        action.sa_sigaction = on_signal_with_details;
    else
        action.sa_handler = on_signal;
    CHECK(sigaction(signal->number, &action, NULL) == 0);
}

static union sigval value_of(const planned_signal *signal)
{
    return (union sigval){.sival_int = 1 + (int)(signal - board->step.signals)};
}

static void send_from_inside(const planned_signal *signal)
{
    if (signal->to_thread && signal->with_value)
        CHECK(pthread_sigqueue(caller_thread, signal->number, value_of(signal)) == 0);
    else if (signal->to_thread)
        CHECK(pthread_kill(caller_thread, signal->number) == 0);
    else if (signal->with_value)
        CHECK(sigqueue(getpid(), signal->number, value_of(signal)) == 0);
    else
        CHECK(kill(getpid(), signal->number) == 0);
}

static timer_t start_timer(const planned_signal *signal, int64_t delay_ns)
{
    timer_t timer = NULL;
    struct itimerspec once = {.it_value = as_timespec(delay_ns)};
    board->seen.timer_due_ns = now_ns(CLOCK_MONOTONIC) + delay_ns - 1000;
    if (signal->from == BY_INTERVAL_TIMER) {
        struct itimerval setting = {.it_value = *IN_MICROSECONDS(once.it_value)};
        CHECK(setitimer(ITIMER_REAL, &setting, NULL) == 0);
        return timer;
    }
    struct sigevent event = {.sigev_notify = signal->to_thread ? SIGEV_THREAD_ID : SIGEV_SIGNAL,
                             .sigev_signo = signal->number,
                             .sigev_value = value_of(signal),
                             ._sigev_un._tid = gettid()};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &once, NULL) == 0);
    return timer;
}

static void stop_timer(const planned_signal *signal, timer_t timer)
{
    if (signal->from == BY_INTERVAL_TIMER)
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    else
        CHECK(timer_delete(timer) == 0);
}

static arguments arguments_for(const step_plan *step, int64_t timeout_ns)
{
    arguments with = {.timeout = as_timespec(timeout_ns),
                      .timeout_ms = (int)(timeout_ns / 1000000),
                      .mask = as_set(step->call_mask),
                      .wanted = as_set(step->wanted),
                      .signal_file = -1};
    FD_SET(objects.pipe[0], &with.readable);
    if (step->call->make == call_read_signalfd)
        CHECK((with.signal_file = signalfd(-1, &with.wanted, 0)) >= 0);
    return with;
}

static void make_call(const step_plan *step, step_outcome *seen, int64_t start_ns)
{
    int64_t timeout_ns = step->times_out ? 1000000 : 600 * (int64_t)BILLION;
    arguments with = arguments_for(step, timeout_ns);
    int64_t began_ns;
    while ((began_ns = now_ns(CLOCK_MONOTONIC)) < start_ns)
        continue;
    with.deadline = as_timespec(now_ns(CLOCK_REALTIME) + timeout_ns);

    errno = 0;
    seen->stage = CALLING;
    seen->result = step->call->make(&with);
    seen->error = errno;
    int64_t least_left_ns = timeout_ns - (now_ns(CLOCK_MONOTONIC) - began_ns);
    seen->stage = RETURNED;

    int64_t left_ns = with.remaining.tv_sec * (int64_t)BILLION + with.remaining.tv_nsec;
    seen->remaining_is_wrong = !step->times_out && left_ns && left_ns < least_left_ns;
    seen->ended_early = step->times_out && least_left_ns > 0;
    seen->taken = with.taken;
    if (with.signal_file >= 0)
        close(with.signal_file);
}

static void wait_for(sem_t *permission)
{
    while (sem_wait(permission))
        continue;
}

static void look_at_signals(const step_plan *step, step_outcome *seen)
{
    sigset_t pending;
    CHECK(sigpending(&pending) == 0);
    seen->pending = as_bits(&pending);
    seen->mask = current_mask();
    for (int i = 0; i < step->signal_count; i++) {
        struct sigaction action;
        CHECK(sigaction(step->signals[i].number, NULL, &action) == 0);
        if (action.sa_handler == on_signal || action.sa_sigaction == on_signal_with_details)
            seen->still_handled |= BIT(step->signals[i].number);
    }
}

static void take_step(const step_plan *step, step_outcome *seen)
{
    /* Waking takes a while, so the last stretch before the start is spent spinning. */
    enum { SPIN_NS = 200000 };
    for (int i = 0; i < step->signal_count; i++)
        set_action(&step->signals[i]);
    set_mask(step->mask);
    for (int i = 0; i < step->signal_count; i++)
        if (step->signals[i].from == BY_CALLER)
            send_from_inside(&step->signals[i]);

    if (step->aims_at_tick)
        sleep_until(board->start_ns - SPIN_NS);
    timer_t timer = uses_timer(step) ? start_timer(step->signals, board->timer_delay_ns) : NULL;
    make_call(step, seen, board->start_ns);
    if (uses_timer(step))
        stop_timer(step->signals, timer);

    wait_for(&board->caller_may_go);
    look_at_signals(step, seen);
    set_mask(0); /* Whatever is still pending arrives now. */
    seen->stage = FINISHED;
}

static void begin_thread(role given, signal_bits mask)
{
    pthread_attr_t attributes;
    own_role = given;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, (void **)&stack_start, &stack_bytes) == 0);
    if (board->process.has_signal_stack) {
        CHECK(signal_stack_start = malloc(SIGNAL_STACK_BYTES));
        stack_t stack = {.ss_sp = signal_stack_start, .ss_size = SIGNAL_STACK_BYTES};
        CHECK(sigaltstack(&stack, NULL) == 0);
    }
    set_mask(mask);
    board->tids[given] = gettid();
}

static void *be_caller(void *unused)
{
    caller_thread = pthread_self();
    BURN(board->process.warm_up_ms / 1000.0);
    begin_thread(CALLER, 0);
    for (wait_for(&board->caller_may_go); board->step.call; wait_for(&board->caller_may_go))
        take_step(&board->step, &board->seen);
    if (board->process.fatal_signal) {
        signal(board->process.fatal_signal, SIG_DFL);
        raise(board->process.fatal_signal);
    }
    exit(0);
    return unused;
}

static void *be_bystander(void *unused)
{
    signal_bits all = board->process.signals | board->process.late_signals;
    begin_thread(BYSTANDER, all & ~board->process.bystander_takes);
    while (pause())
        board->seen.bystander_wakes++;
    return unused;
}

static void *be_sender(void *unused)
{
    begin_thread(SENDER, board->process.signals | board->process.late_signals);
    for (;; board->to_send = NULL) {
        wait_for(&board->sender_may_go);
        send_from_inside(board->to_send);
    }
    return unused;
}

static pid_t fork_dependant(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

/* Does not return. */
static void be_subject(void)
{
    /* A child for wait() to wait for. */
    if (fork_dependant() == 0)
        for (;;)
            pause();
    handle_signal(WAKE_SIGNAL, on_signal, 0);
    thread_layout layout = board->process.layout;
    if (layout != ONE_THREAD) {
        start_thread(be_sender, NULL);
        start_thread(layout == CALLER_IS_MAIN ? be_bystander : be_caller, NULL);
    }
    (layout == BYSTANDER_IS_MAIN ? be_bystander : be_caller)(NULL);
}
