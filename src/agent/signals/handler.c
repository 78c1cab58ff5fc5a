#include "agent/signals/handler.h"

#include "agent/guest/libc.h"
#include "agent/process.h"
#include "agent/signals/context.h"
#include "agent/signals/masks.h"
#include "agent/signals/ownership.h"
#include "agent/signals/resend.h"
#include "agent/signals/signal_stack.h"

enum { OUR_FLAGS = SA_SIGINFO | SA_ONSTACK | SA_RESTART };

_Atomic signal_mask handler_hidden_masks[NSIG];
_Atomic bool handler_ignores_bus;

static signal_users users;
static _Atomic signal_mask blocked_in_handler = ~BUS_BIT;
static _Atomic bool has_reserved;
static kernel_action glibc_action;
static void *restorer; /* The C library's code that returns from a handler. */

static _Atomic uint64_t trampoline;

/* Where our handler last returned to. */
static _Thread_local uint64_t last_pc, last_sp;
static _Thread_local volatile bool is_sampling;

static void on_signal(int number, siginfo_t *signal, void *context);

static bool is_fault(const siginfo_t *signal)
{
    return SIGNAL_BIT(signal->si_signo) & FAULT_SIGNALS && signal->si_code > 0;
}

static bool is_fault_in_recording(const siginfo_t *signal)
{
    return signal->si_signo == SIGBUS && is_fault(signal) && users.absorb_fault(signal->si_addr);
}

/* No program's mask has glibc's two signals without SIGBUS. Ours does from its first instruction,
 * unless the thread has SIGBUS blocked; the kernel can stack more frames before that has run. */
static bool interrupts_us(ucontext_t *context)
{
    signal_mask mask = *context_mask(context);
    signal_handler *code = (signal_handler *)CONTEXT_PC(context);
    return (mask & GLIBC_SIGNALS) == GLIBC_SIGNALS &&
           (!(mask & BUS_BIT) || is_sampling || code == on_signal || stubs_handler(code));
}

/* With SA_RESETHAND, the kernel has already put the default action back. */
static void keep_action(int number, signal_handler *stub)
{
    kernel_action action = system_read_action(number);
    if (stub && action.flags & SA_RESETHAND && !action.handler) {
        action.handler = stub;
        system_set_action(number, &action);
    }
}

/* Sends a signal of the program's again if it would not have come here, or not yet, without us. */
static bool is_sent_again(const siginfo_t *signal, ucontext_t *context, signal_handler *stub)
{
    if (is_fault(signal) || process.retired)
        return false;
    signal_mask bit = SIGNAL_BIT(signal->si_signo), *mask = context_mask(context);
    bool is_inside = interrupts_us(context);
    /* A thread that handles any signal also takes those that wait for another thread to wake. */
    bool follows_us =
        (uint64_t)CONTEXT_PC(context) == last_pc && (uint64_t)CONTEXT_SP(context) == last_sp;
    bool is_for_main = (is_inside || follows_us) && resend_is_for_main_thread(signal);
    bool is_hidden = !is_inside && masks_believed(*mask) & ~*mask & bit;
    if (!is_for_main && !is_inside && !is_hidden)
        return false;
    keep_action(signal->si_signo, stub);
    if (is_for_main && resend_to_main_thread(signal))
        return true;
    if (!is_inside && !is_hidden)
        return false;

    signal_mask blocked = system_change_mask(SIG_BLOCK, bit); /* The action may have SA_NODEFER. */
    if (is_hidden)
        ownership_give_up(bit);
    if (!(is_hidden || bit == BUS_BIT ? resend_to_first_target(signal) : resend_to_self(signal))) {
        system_restore_signals(blocked);
        return false; /* Early is better than never. */
    }
    *mask |= bit;
    if (is_inside)
        *mask |= blocked & ~BUS_BIT; /* What its handler would have kept waiting. */
    else
        interruption_settle(context, RAISED_ANYWHERE);
    return true;
}

static bool may_run_handler(siginfo_t *signal, ucontext_t *context, signal_handler *stub)
{
    resend_restore(signal);
    int number = signal->si_signo;
    /* One of ours may have been on its way when the program set its handler. */
    bool is_late_sample = users.is_sample(signal);
    if (is_late_sample)
        interruption_settle(context, RAISED_ANYWHERE);
    if (is_late_sample || is_fault_in_recording(signal)) {
        keep_action(number, stub);
        return false;
    }
    if (is_sent_again(signal, context, stub))
        return false;
    interruption_hide_held(context);
    if (signal_stack_may_become_coroutine()) {
        users.hold_off();
        /* Take those that are waiting now, below this frame. */
        system_restore_signals(system_change_mask(SIG_UNBLOCK, ownership_free() | RESERVED_BIT));
    }
    if (handler_hidden_masks[number] && !(*context_mask(context) & ALL_BLOCKED_BIT))
        masks_hidden = handler_hidden_masks[number];
    return true;
}

static void act_by_default(const siginfo_t *signal)
{
    if (signal->si_signo == SIGURG ||
        (signal->si_signo == SIGBUS && handler_ignores_bus && !is_fault(signal)))
        return;
    system_set_action(signal->si_signo, &(kernel_action){0});
    resend_to_self(signal);
}

static void pass_to_glibc(siginfo_t *signal, ucontext_t *context)
{
    if (system_is_handler(glibc_action.handler)) {
        stubs_entered++;
        ((signal_handler *)glibc_action.handler)(RESERVED_SIGNAL, signal, context);
    } else if (!glibc_action.handler) {
        act_by_default(signal);
    }
}

/* May run on a small stack of the program's, so it does little before it moves to ours. */
static void on_signal(int number, siginfo_t *signal, void *saved)
{
    ucontext_t *context = saved;
    signal_origin origin = RAISED_ANYWHERE;
    bool is_sample = users.is_sample(signal);
    if (is_sample && number == SIGTRAP && interrupts_us(context)) {
        /* With any fault, the kernel delivers a SIGTRAP that is waiting, even a blocked one. A
         * record may be half written, so this sample is left to the calibration. */
    } else if (is_sample) {
        is_sampling = true;
        system_let_faults_in(*context_mask(context));
        uint64_t return_address = (uint64_t)__builtin_return_address(0) & ((1ULL << 48) - 1);
        if (!trampoline)
            trampoline = return_address;
        origin = users.take_sample(signal, context, return_address);
        *context_mask(context) = masks_refresh(*context_mask(context));
        is_sampling = false;
    } else if (number == RESERVED_SIGNAL) {
        pass_to_glibc(signal, context);
    } else {
        resend_restore(signal);
        if (is_fault_in_recording(signal) || is_sent_again(signal, context, NULL))
            return;
        act_by_default(signal);
    }
    if (process.retired)
        return;
    interruption_settle(context, origin);
    last_pc = (uint64_t)CONTEXT_PC(context);
    last_sp = (uint64_t)CONTEXT_SP(context);
}

void handler_start(const signal_users *given)
{
    users = *given;
    stubs_start(may_run_handler);
    /* The C library adds it to any action that it sets, and refuses to set RESERVED_SIGNAL's. */
    kernel_action original = system_read_action(SIGBUS);
    handler_install(SIGBUS);
    restorer = system_read_action(SIGBUS).restorer;
    system_set_action(SIGBUS, &original);
}

void handler_install(int number)
{
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = OUR_FLAGS};
    *system_mask_in(&ours.sa_mask) = blocked_in_handler;
    libc.own_sigaction(number, &ours, NULL);
}

bool handler_is_ours(signal_handler *code)
{
    return code == on_signal;
}

void handler_leave_unblocked(signal_mask signals)
{
    signal_mask blocked = (~signals | GLIBC_SIGNALS | ownership_free()) & ~BUS_BIT;
    if (atomic_exchange(&blocked_in_handler, blocked) == blocked)
        return;
    for (signal_mask left = ownership_borrowed() | RESERVED_BIT; left; left &= left - 1) {
        int number = __builtin_ctzll(left) + 1;
        kernel_action action = system_read_action(number);
        action.mask = blocked;
        if (action.handler == on_signal)
            system_set_action(number, &action);
    }
}

signal_mask handler_put_off_signals(void)
{
    signal_mask before = system_change_mask(SIG_BLOCK, blocked_in_handler);
    if (before & BUS_BIT)
        system_block_signals(); /* Or interrupts_us() would not know our mask. */
    return before;
}

void handler_drop_waiting_samples(signal_mask signals)
{
    for (signals &= signals ? system_pending_signals() : 0; signals; signals &= signals - 1) {
        signal_mask one = signals & -signals;
        siginfo_t signal = {0}, programs = {0};
        /* The timer's waits beside the event's, and beside any that is the program's. */
        while (sys(rt_sigtimedwait, &one, &signal, &(struct timespec){0}, sizeof one) > 0)
            if (!users.is_sample(&signal))
                programs = signal;
        if (programs.si_signo)
            resend_to_first_target(&programs);
    }
}

uint64_t handler_trampoline(void)
{
    return trampoline;
}

void handler_take_reserved(void)
{
    kernel_action found = system_read_action(RESERVED_SIGNAL);
    if (found.handler == on_signal)
        return;
    glibc_action = found;
    system_set_action(RESERVED_SIGNAL, &(kernel_action){on_signal, OUR_FLAGS | KERNEL_HAS_RESTORER,
                                                        restorer, blocked_in_handler});
    has_reserved = true;
}

void handler_retake_reserved(void)
{
    if (has_reserved)
        handler_take_reserved();
}

bool handler_change_reserved(const kernel_action *action, kernel_action *before)
{
    if (!has_reserved || !process_is_current())
        return false;
    kernel_action old = glibc_action;
    if (action)
        glibc_action = *action;
    if (before)
        *before = old;
    return true;
}
