#include "agent/signals.h"

#include <errno.h>
#include <sys/auxv.h>

#include "agent/guest/console.h"
#include "agent/guest/libc.h"
#include "agent/handler_masks.h"
#include "agent/process.h"
#include "agent/sample/sampler.h"
#include "agent/store/modules.h"
#include "agent/thread.h"
#include "base/units.h"

/* The kernel blocks neither of the first two, and glibc keeps the others for itself. */
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(32) | SIGNAL_BIT(33))

enum { ACTION_SLOTS = 8, HANDLER_ENTRY_BYTES = 512 };

static bool shared;
static size_t smallest_stack;

/* The program's action. Each new one takes the next slot, so a handler never reads half of one. */
static struct sigaction actions[ACTION_SLOTS];
static struct sigaction *_Atomic program_action = actions;
static _Atomic unsigned action_count;
static _Atomic bool action_is_gos;

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool program_blocks(const thread_signals *signals, signal_mask real)
{
    return signals->blocked && (real & signals->blocked_with) == signals->blocked_with;
}

signal_mask signals_program_mask(const thread_signals *signals, signal_mask mask)
{
    return mask | (program_blocks(signals, mask) ? SAMPLING_BIT : 0);
}

/* The program's own signal came while it has it blocked. Block it for real and send it again, so
 * that it waits, or goes to another thread or to sigwait, as it would have. Ours would then wait
 * beside it, so they stop. */
static void yield(thread_state *thread, siginfo_t *signal, ucontext_t *context)
{
    *system_mask_in(&context->uc_sigmask) |= SAMPLING_BIT;
    thread->signals.yielded = true;
    source_stop(&thread->source);
    sys(rt_sigtimedwait, &(signal_mask){SAMPLING_BIT}, NULL, &(struct timespec){0},
        sizeof(signal_mask));
    if (process_is_recording())
        process_note(NOTE_SIGNAL_TAKEN);

    if (signal->si_code == SI_TKILL)
        sys(rt_tgsigqueueinfo, process.pid, thread->tid, SAMPLING_SIGNAL, signal);
    else if (sys(rt_sigqueueinfo, process.pid, SAMPLING_SIGNAL, signal))
        sys(kill, process.pid, SAMPLING_SIGNAL); /* Only the main thread may keep the sender. */
}

static void pass_on(siginfo_t *signal, ucontext_t *context)
{
    /* With the bit set in the interrupted mask, a call such as ppoll has let it through. */
    signal_mask mask = *system_mask_in(&context->uc_sigmask);
    thread_state *thread = current_thread;
    if (thread && !(mask & SAMPLING_BIT) && !thread->signals.suspended &&
        program_blocks(&thread->signals, mask) && process_is_current()) {
        yield(thread, signal, context);
        return;
    }

    const struct sigaction *action = program_action;
    if (!is_handler(action))
        return;
    if (action->sa_flags & SA_RESETHAND)
        signals_change_action(&(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    system_restore_signals(mask | *system_mask_in(&action->sa_mask) |
                           (action->sa_flags & SA_NODEFER ? 0 : SAMPLING_BIT));
    action->sa_sigaction(SAMPLING_SIGNAL, signal, context); /* A plain handler ignores the rest. */
}

typedef struct {
    const siginfo_t *signal;
    const ucontext_t *context;
    uint64_t trampoline;
} delivery;

static void deliver(void *argument)
{
    const delivery *what = argument;
    int error = errno; /* libunwind calls the C library. */
    sampler_on_signal(current_thread, what->signal, what->context, what->trampoline);
    errno = error;
}

/* Go preempts a thread with this signal, and sends no other until that one has come. Had it merged
 * with one of ours, a loop could hold up the whole program for ever. Go's handler is made to take
 * spurious signals, so it gets one at each tick. */
static bool stands_in_for_go(const thread_state *thread, const siginfo_t *signal,
                             ucontext_t *context)
{
    return action_is_gos && thread && (signal->si_code == SI_TIMER || !thread->source.has_timer) &&
           !program_blocks(&thread->signals, *system_mask_in(&context->uc_sigmask));
}

/* May run on a small stack of the program's, so it does little before it moves to ours. */
static void on_signal(int number, siginfo_t *signal, void *context)
{
    (void)number;
    thread_state *thread = current_thread;
    if (!source_raised(signal)) {
        pass_on(signal, context);
        return;
    }
    if (process.reporting) {
        while (process.reporting)
            sys(nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    } else if (thread && process_is_recording()) {
        delivery what = {signal, context,
                         (uint64_t)__builtin_return_address(0) & ((1ULL << 48) - 1)};
        if ((uintptr_t)&what - (uintptr_t)thread_stack_bottom(thread) < thread_stack_size)
            deliver(&what);
        else
            arch_call_on_stack(deliver, &what, thread);
    }
    if (stands_in_for_go(thread, signal, context))
        pass_on(signal, context);
}

/* Our signals never interrupt a system call, so the program's action can choose SA_RESTART. */
static int install(const struct sigaction *for_program)
{
    int restart = is_handler(for_program) ? for_program->sa_flags & SA_RESTART : SA_RESTART;
    if (is_handler(for_program))
        handler_masks_expect_own_handler();
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | restart};
    *system_mask_in(&ours.sa_mask) = ~(signal_mask)0;
    return libc.own_sigaction(SAMPLING_SIGNAL, &ours, NULL);
}

bool signals_start(void)
{
    /* Two signals must fit: siglongjmp unblocks ours before it leaves a handler's stack. */
    smallest_stack = 2 * ((getauxval(AT_MINSIGSTKSZ) ?: 4096) + HANDLER_ENTRY_BYTES);
    shared = libc.own_sigaction(SAMPLING_SIGNAL, NULL, actions) == 0 && install(actions) == 0;
    return shared;
}

bool signals_are_shared(void)
{
    return shared;
}

void signals_change_action(const struct sigaction *action, struct sigaction *before)
{
    const struct sigaction *old = program_action;
    /* A child of vfork has actions of its own but our memory, and is about to exec. */
    if (action && !process_is_current()) {
        libc.own_sigaction(SAMPLING_SIGNAL, action, NULL);
    } else if (action) {
        struct sigaction *slot = &actions[++action_count % ACTION_SLOTS];
        *slot = *action;
        action_is_gos = false;
        old = atomic_exchange(&program_action, slot);
        action_is_gos = is_handler(slot) && modules_is_go((void *)slot->sa_handler);
        install(slot);
        if (is_handler(slot) && !action_is_gos && process_is_recording())
            process_note(NOTE_SIGNAL_SHARED);
    }
    if (before)
        *before = *old;
}

void signals_before_exec(void)
{
    struct sigaction now;
    if (shared && program_action->sa_handler == SIG_IGN &&
        libc.own_sigaction(SAMPLING_SIGNAL, NULL, &now) == 0 && now.sa_sigaction == on_signal)
        libc.own_sigaction(SAMPLING_SIGNAL, program_action, NULL);
}

void signals_after_exec(void)
{
    if (shared && process_is_current())
        install(program_action);
}

static bool is_pending(void)
{
    signal_mask pending = 0;
    sys(rt_sigpending, &pending, sizeof pending);
    return pending & SAMPLING_BIT;
}

static void stop_yielding(thread_state *thread)
{
    signal_mask mask = system_block_signals();
    thread->signals.yielded = false;
    if (process_is_recording())
        source_start(&thread->source);
    system_restore_signals(mask);
}

void signals_resume(thread_state *thread)
{
    if (thread && thread->signals.yielded && !is_pending()) {
        system_change_mask(SIG_UNBLOCK, SAMPLING_BIT);
        stop_yielding(thread);
    }
}

bool signals_change_mask(thread_state *thread, signal_mask real, signal_mask wanted)
{
    thread_signals *signals = &thread->signals;
    bool blocks = wanted & SAMPLING_BIT;
    signal_mask others = blocks ? wanted & ~SAMPLING_BIT & ~UNBLOCKABLE : 0;
    /* Inside a handler that blocks it, it stays blocked: that handler's stack may be small. */
    if (blocks && real & SAMPLING_BIT && (!signals->yielded || is_pending()))
        return true;
    if (!signals->yielded && blocks == signals->blocked && others == signals->blocked_with)
        return false;
    if (!process_is_current())
        return blocks;

    signals->blocked = blocks;
    signals->blocked_with = others;
    if (signals->yielded)
        stop_yielding(thread);
    return false;
}

static void use_our_stack(const thread_state *thread)
{
    sys(sigaltstack,
        &((stack_t){.ss_sp = thread_stack_bottom(thread), .ss_size = thread_stack_size}), NULL);
}

/* Puts our stack in place unless the program has one that is big enough. */
static void settle_stack(thread_state *thread)
{
    stack_t now = {.ss_flags = SS_DISABLE};
    sys(sigaltstack, NULL, &now);
    thread->signals.small_stack = now;
    if (now.ss_flags & SS_DISABLE || now.ss_size < smallest_stack)
        use_our_stack(thread);
    else
        handler_masks_expect_own_stack();
}

int signals_change_stack(thread_state *thread, const stack_t *stack, stack_t *before)
{
    signal_mask mask = system_block_signals();
    stack_t old = {0};
    int result = NEXT(sigaltstack)(stack, &old);
    if (old.ss_sp == thread_stack_bottom(thread)) {
        bool is_on_it = old.ss_flags & SS_ONSTACK && thread->signals.small_stack.ss_size;
        old = thread->signals.small_stack;
        old.ss_flags |= is_on_it ? SS_ONSTACK : 0;
    }
    if (result == 0 && stack && process_is_current())
        settle_stack(thread);
    if (result == 0 && before)
        *before = old;
    system_restore_signals(mask);
    return result;
}

signal_mask signals_attach(thread_state *thread, signal_mask mask)
{
    mask = signals_program_mask(&thread->signals, mask);
    thread->signals = (thread_signals){.blocked = mask & SAMPLING_BIT};
    if (thread->signals.blocked)
        thread->signals.blocked_with = mask & ~SAMPLING_BIT & ~UNBLOCKABLE;
    settle_stack(thread);
    return mask & ~SAMPLING_BIT;
}

signal_mask signals_detach(thread_state *thread, signal_mask mask)
{
    stack_t now = {0};
    sys(sigaltstack, NULL, &now);
    if (now.ss_sp == thread_stack_bottom(thread))
        sys(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return signals_program_mask(&thread->signals, mask);
}
