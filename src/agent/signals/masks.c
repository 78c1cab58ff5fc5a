#include "agent/signals/masks.h"

#include "agent/process.h"
#include "agent/signals/ownership.h"
#include "agent/signals/signal_stack.h"

_Thread_local signal_mask masks_hidden;
static _Thread_local signal_mask bus_if_needed;

/* The signals that must stay unblocked. */
static signal_mask needed(void)
{
    return ownership_borrowed() ? ownership_in_use() | RESERVED_BIT | bus_if_needed : 0;
}

signal_mask masks_hidden_part(signal_mask wanted)
{
    return wanted & ALL_BLOCKED_BIT ? wanted & needed() : 0;
}

signal_mask masks_accept(signal_mask wanted)
{
    if (!(wanted & ALL_BLOCKED_BIT)) {
        ownership_give_up(wanted & ownership_free());
        return wanted;
    }
    signal_mask hidden = masks_hidden_part(wanted);
    if (hidden != masks_hidden && !process_is_current())
        return wanted; /* A child of vfork has its parent's thread-locals, and is not sampled. */
    masks_hidden = hidden;
    return wanted & ~hidden;
}

signal_mask masks_believed(signal_mask real)
{
    /* On the program's signal stack it is we who block ours; see actions.c. */
    if (signal_stack_is_on_programs())
        real &= ~(needed() & ~BUS_BIT);
    return real & ALL_BLOCKED_BIT ? real | masks_hidden : real;
}

signal_mask masks_refresh(signal_mask real)
{
    signal_mask returned = real & ALL_BLOCKED_BIT ? masks_hidden & ~needed() & ~real : 0;
    /* A last sample that is on its way must still arrive, or the program would find it pending. */
    return returned ? real | (returned & ~system_pending_signals()) : real;
}

static signal_mask mask_after(int how, signal_mask before, signal_mask change)
{
    return how == SIG_BLOCK ? before | change : how == SIG_UNBLOCK ? before & ~change : change;
}

int masks_change(masks_changer *change_real, int how, const signal_mask *change,
                 signal_mask *before)
{
    signal_mask real = 0, believed;
    int result;
    bool is_valid = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
    bool concerns_us = change && (*change & (ownership_borrowed() | ALL_BLOCKED_BIT) ||
                                  (how == SIG_SETMASK && signal_stack_is_on_programs()));
    if (!is_valid || !concerns_us || !ownership_borrowed()) {
        result = change_real(how, change, &real);
        believed = masks_believed(real);
    } else {
        change_real(SIG_BLOCK, NULL, &real);
        believed = masks_believed(real);
        signal_mask ours_to_block = real & ~believed;
        signal_mask accepted = masks_accept(mask_after(how, believed, *change)) | ours_to_block;
        result = change_real(SIG_SETMASK, &accepted, &real);
    }
    if (result == 0 && before)
        *before = believed;
    return result;
}

void masks_give_up(signal_mask signals)
{
    if (!(signals & ownership_free()) || process.retired)
        return;
    ownership_give_up(signals);
    system_change_mask(SIG_BLOCK, masks_refresh(system_change_mask(SIG_BLOCK, 0)));
}

void masks_keep_bus_open(void)
{
    if (bus_if_needed)
        return;
    signal_mask believed = masks_believed(system_change_mask(SIG_BLOCK, 0));
    bus_if_needed = BUS_BIT;
    if (believed & ALL_BLOCKED_BIT && believed & BUS_BIT) {
        masks_hidden |= BUS_BIT;
        system_change_mask(SIG_UNBLOCK, BUS_BIT);
    }
}

signal_mask masks_show_hidden(void)
{
    signal_mask real = masks_hidden && !process.retired ? system_change_mask(SIG_BLOCK, 0) : 0;
    signal_mask hidden = masks_believed(real) & ~real;
    if (hidden)
        system_change_mask(SIG_BLOCK, hidden);
    return hidden;
}

void masks_hide_again(signal_mask hidden)
{
    if (hidden & needed())
        system_change_mask(SIG_UNBLOCK, hidden & needed());
}
