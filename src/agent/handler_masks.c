#include "agent/handler_masks.h"

#include "agent/guest/libc.h"
#include "agent/process.h"
#include "agent/sample/source.h"
#include "agent/signals.h"

static _Atomic bool has_own_handler, has_own_stack;

/* Signals to whose mask we have added the sampling signal, and from whose we have taken it. */
static _Atomic signal_mask widened, narrowed;

static bool must_block(bool asked, uint64_t flags)
{
    return (asked && has_own_handler) || (flags & SA_ONSTACK && has_own_stack);
}

static void remember(int number, bool asked, bool blocks)
{
    signal_mask bit = SIGNAL_BIT(number);
    if ((asked == blocks && !((widened | narrowed) & bit)) || !process_is_current())
        return;
    widened &= ~bit;
    narrowed &= ~bit;
    if (asked != blocks)
        atomic_fetch_or(blocks ? &widened : &narrowed, bit);
}

static void set_blocking(struct sigaction *action, bool blocks)
{
    signal_mask *mask = system_mask_in(&action->sa_mask);
    *mask = blocks ? *mask | SAMPLING_BIT : *mask & ~SAMPLING_BIT;
}

/* As the kernel has it, on both architectures. */
typedef struct {
    uint64_t handler, flags, restorer;
    signal_mask mask;
} kernel_action;

static void block_if_needed(int number)
{
    kernel_action action = {0};
    if (sys(rt_sigaction, number, NULL, &action, sizeof action.mask) ||
        action.handler <= (uint64_t)SIG_IGN || action.mask & SAMPLING_BIT)
        return;
    bool asked = narrowed & SIGNAL_BIT(number);
    if (!must_block(asked, action.flags))
        return;
    action.mask |= SAMPLING_BIT;
    if (sys(rt_sigaction, number, &action, NULL, sizeof action.mask) == 0)
        remember(number, asked, true);
}

int handler_masks_change_action(int number, const struct sigaction *action,
                                struct sigaction *before)
{
    if (!signals_are_shared())
        return NEXT(sigaction)(number, action, before);
    struct sigaction adjusted;
    bool asked = false, blocks = false;
    if (action) {
        adjusted = *action;
        asked = *system_mask_in(&action->sa_mask) & SAMPLING_BIT;
        blocks = must_block(asked, (unsigned)action->sa_flags);
        set_blocking(&adjusted, blocks);
    }
    if (NEXT(sigaction)(number, action ? &adjusted : NULL, before))
        return -1;

    if (before && (widened | narrowed) & SIGNAL_BIT(number))
        set_blocking(before, narrowed & SIGNAL_BIT(number));
    if (action)
        remember(number, asked, blocks);
    if (action && blocks != must_block(asked, (unsigned)adjusted.sa_flags))
        block_if_needed(number); /* Another thread changed the rule meanwhile. */
    return 0;
}

void handler_masks_forget(int number)
{
    remember(number, false, false);
}

static void expect(_Atomic bool *what)
{
    if (*what || process.retired || !process_is_current())
        return;
    *what = true;
    for (int number = 1; number < NSIG; number++)
        block_if_needed(number);
}

void handler_masks_expect_own_handler(void)
{
    expect(&has_own_handler);
}

void handler_masks_expect_own_stack(void)
{
    expect(&has_own_stack);
}
