#include "agent/signals/actions.h"

#include "agent/guest/libc.h"
#include "agent/process.h"
#include "agent/signals/handler.h"
#include "agent/signals/masks.h"
#include "agent/signals/ownership.h"
#include "agent/signals/signal_stack.h"
#include "base/units.h"

#define IGNORED_BY_DEFAULT                                                                         \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

/* What the program asked for, where the kernel has something else. */
static struct {
    signal_mask mask;
    int flags;
} asked[NSIG];

/* Signals that have no handler without a stub, and those that have ever had a stub. */
static _Atomic signal_mask known = IGNORED_BY_DEFAULT, stubbed;

/* Held with signals blocked, for a few system calls. */
static _Atomic bool locked;
static _Atomic bool started;
static _Atomic signal_mask set_early; /* By libraries whose constructors run before ours. */

static void lock(void)
{
    while (atomic_exchange(&locked, true))
        sys(nanosleep, &(struct timespec){.tv_nsec = 20 * NS_PER_US}, NULL);
}

void actions_unlock(void)
{
    locked = false;
}

static signal_mask real_mask(int number)
{
    signal_mask hidden = masks_hidden_part(asked[number].mask);
    handler_hidden_masks[number] = hidden;
    signal_mask mask = asked[number].mask & ~hidden & ~GLIBC_SIGNALS;
    bool may_lack_room = asked[number].flags & SA_ONSTACK && signal_stack_frames();
    return may_lack_room ? mask | ownership_free() | RESERVED_BIT : mask;
}

/* Each signal that arrives inside our handler puts a frame on the stack that it runs on, and all
 * may come at once. Those that a stack of the program's has no room for stay blocked. */
static void choose_unblocked(void)
{
    signal_mask too_many = signal_stack_frames() ? stubbed & ~FAULT_SIGNALS : 0;
    for (unsigned frames = 1; too_many && frames < signal_stack_frames(); frames++)
        too_many &= too_many - 1;
    handler_leave_unblocked(known & ~too_many);
}

static void show_as_asked(int number, struct sigaction *action)
{
    signal_handler *handler = stubs_handler(action->sa_sigaction);
    bool was_reset = action->sa_handler == SIG_DFL && action->sa_flags & SA_RESETHAND &&
                     asked[number].flags & SA_RESETHAND;
    if (handler_is_ours(action->sa_sigaction)) {
        action->sa_handler = number == SIGBUS && handler_ignores_bus ? SIG_IGN : SIG_DFL;
        action->sa_flags = asked[number].flags;
    } else if (handler || was_reset) {
        action->sa_sigaction = handler;
        action->sa_flags &= asked[number].flags | ~SA_SIGINFO;
    } else {
        return;
    }
    *system_mask_in(&action->sa_mask) = asked[number].mask;
}

/* With the lock held, and after the kernel has been shown to accept the signal's number. */
static void install(typeof(sigaction) *set, int number, struct sigaction action)
{
    signal_mask bit = SIGNAL_BIT(number);
    bool is_handler = system_is_handler(action.sa_sigaction);
    signal_handler *stub = is_handler ? stubs_for(action.sa_sigaction) : NULL;
    asked[number].flags = action.sa_flags;
    asked[number].mask = *system_mask_in(&action.sa_mask) & ~UNBLOCKABLE_SIGNALS;
    known = is_handler && !stub ? known & ~bit : known | bit;
    stubbed |= stub ? bit : 0;
    choose_unblocked();

    if (stub) {
        action.sa_sigaction = stub;
        action.sa_flags |= SA_SIGINFO;
        *system_mask_in(&action.sa_mask) = real_mask(number);
    }
    bool stands_in = action.sa_handler == SIG_DFL && bit & ownership_borrowed();
    if (number == SIGBUS) { /* A fault kills a program that ignores it. */
        handler_ignores_bus = action.sa_handler == SIG_IGN;
        stands_in = !is_handler;
    }
    /* Setting the default action for SIGURG also discards one that is pending. */
    if (!stands_in || (number == SIGURG && !(ownership_free() & bit)))
        set(number, &action, NULL);
    if (stands_in)
        handler_install(number);
}

int actions_change(int number, const struct sigaction *action, struct sigaction *before)
{
    struct sigaction old;
    bool is_settable = number != SIGKILL && number != SIGSTOP;
    /* A child of vfork has actions of its own but our memory, and is not sampled. */
    bool is_ours = action && is_settable && started && !process.retired && process_is_current();
    if (NEXT(sigaction)(number, is_ours ? NULL : action, &old))
        return -1;
    if (!started && action)
        set_early |= SIGNAL_BIT(number);
    show_as_asked(number, &old);

    if (is_ours) {
        struct sigaction wanted = *action;
        wanted.sa_flags |= KERNEL_HAS_RESTORER; /* As the C library would. */
        if (wanted.sa_handler != SIG_DFL)
            ownership_note_action(number, false);
        signal_mask blocks = *system_mask_in(&wanted.sa_mask);
        if (system_is_handler(wanted.sa_handler) && !(blocks & ALL_BLOCKED_BIT))
            ownership_give_up(blocks);
        signal_mask mask = system_block_signals();
        lock();
        install(NEXT(sigaction), number, wanted);
        actions_unlock();
        system_restore_signals(mask);
        if (wanted.sa_handler == SIG_DFL)
            ownership_note_action(number, true);
    }
    if (before)
        *before = old;
    return 0;
}

void actions_start(void)
{
    started = true;
    for (signal_mask left = set_early | ownership_borrowed(); left; left &= left - 1) {
        int number = __builtin_ctzll(left) + 1;
        struct sigaction found;
        if (libc.own_sigaction(number, NULL, &found))
            continue;
        if (found.sa_handler != SIG_DFL)
            ownership_note_action(number, false);
        if (found.sa_handler == SIG_IGN && number != SIGBUS)
            continue;
        lock();
        install(libc.own_sigaction, number, found);
        actions_unlock();
    }
}

void actions_hand_down(bool is_starting)
{
    if (!handler_ignores_bus || process.retired)
        return;
    if (is_starting)
        system_set_action(SIGBUS, &(kernel_action){.handler = SIG_IGN});
    else
        handler_install(SIGBUS);
}

void actions_expect_raw(int number)
{
    if (!started || process.retired || !(known & SIGNAL_BIT(number)) || !process_is_current())
        return;
    signal_mask mask = system_block_signals();
    lock();
    known &= ~SIGNAL_BIT(number);
    choose_unblocked();
    actions_unlock();
    system_restore_signals(mask);
}

void actions_refresh(void)
{
    lock();
    choose_unblocked();
    for (signal_mask left = stubbed; left; left &= left - 1) {
        int number = __builtin_ctzll(left) + 1;
        kernel_action action = system_read_action(number);
        signal_mask wanted = real_mask(number);
        if (action.mask != wanted && stubs_handler(action.handler)) {
            action.mask = wanted;
            system_set_action(number, &action);
        }
    }
    actions_unlock();
}
