#include "agent/signals/stubs.h"

#include <stdatomic.h>
#include <stddef.h>

#include "capture/unwind/registers.h"

/* Programs have a handful of distinct handlers. Any past this many are installed as they are. */
enum { STUB_COUNT = 64 };

static signal_handler *_Atomic handlers[STUB_COUNT];
static signal_handler *const stubs[STUB_COUNT];
static stub_gate *may_run;
_Thread_local volatile uint32_t stubs_entered;

void stubs_start(stub_gate *gate)
{
    may_run = gate;
}

/* A handler that chains to a stub may pass anything for the last two arguments. The kernel's
 * context is known by its place: just above the stub's frame. */
__attribute__((noinline)) static void enter(int number, siginfo_t *signal, void *context,
                                            unsigned index, const char *frame)
{
    if (context == frame + SIGNAL_CONTEXT_OFFSET && !may_run(signal, context, stubs[index]))
        return;
    stubs_entered++;
    handlers[index](number, signal, context);
}

/* clang-format off */
#define EIGHT(X, high) X(high, 0) X(high, 1) X(high, 2) X(high, 3) X(high, 4) X(high, 5) X(high, 6) X(high, 7)
#define EACH_STUB(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) EIGHT(X, 7)
/* clang-format on */

#define DEFINE_STUB(high, low)                                                                     \
    static void stub_##high##low(int number, siginfo_t *signal, void *context)                     \
    {                                                                                              \
        enter(number, signal, context, 0##high##low, __builtin_dwarf_cfa());                       \
    }
#define LIST_STUB(high, low) stub_##high##low,

EACH_STUB(DEFINE_STUB)
static signal_handler *const stubs[STUB_COUNT] = {EACH_STUB(LIST_STUB)};

signal_handler *stubs_for(signal_handler *handler)
{
    for (size_t i = 0; i < STUB_COUNT; i++) {
        signal_handler *found = NULL;
        if (stubs[i] == handler || atomic_compare_exchange_strong(&handlers[i], &found, handler) ||
            found == handler)
            return stubs[i];
    }
    return NULL;
}

signal_handler *stubs_handler(signal_handler *code)
{
    for (size_t i = 0; i < STUB_COUNT && handlers[i]; i++)
        if (stubs[i] == code)
            return handlers[i];
    return NULL;
}
