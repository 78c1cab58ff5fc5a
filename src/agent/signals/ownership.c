#include "agent/signals/ownership.h"

#include "agent/process.h"

static signal_mask borrowed;
static _Atomic signal_mask handled, given_up, leaving;
static void (*tell_of_change)(void);

void ownership_start(signal_mask signals, void (*on_change)(void))
{
    tell_of_change = on_change;
    borrowed = signals;
}

signal_mask ownership_borrowed(void)
{
    return borrowed;
}

signal_mask ownership_free(void)
{
    return borrowed & ~BUS_BIT & ~handled & ~given_up;
}

signal_mask ownership_in_use(void)
{
    signal_mask free = ownership_free(); /* First, since a signal is leaving before it is taken. */
    return free | leaving;
}

static void change(_Atomic signal_mask *set, signal_mask signals, bool adds)
{
    signals &= borrowed & ~BUS_BIT;
    if ((*set & signals) == (adds ? signals : 0) || process.retired || !process_is_current())
        return;
    signal_mask mask = system_block_signals();
    signal_mask left = adds ? signals & ownership_free() : 0;
    leaving |= left;
    if (adds)
        *set |= signals;
    else
        *set &= ~signals;
    tell_of_change();
    leaving &= ~left;
    system_restore_signals(mask);
}

void ownership_note_action(int number, bool is_default)
{
    change(&handled, SIGNAL_BIT(number), !is_default);
}

void ownership_give_up(signal_mask signals)
{
    change(&given_up, signals, true);
}
