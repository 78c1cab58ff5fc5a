#include "agent/signals/signal_stack.h"

#include <sys/auxv.h>

#include "agent/guest/libc.h"
#include "agent/process.h"

enum {
    HANDLER_ENTRY_BYTES = 512, /* What our handler uses before it has moved to our stack. */
    FEWEST_FRAMES = 2,         /* siglongjmp lets a sample in before it leaves a handler's stack. */
};

static size_t frame_size;
static _Atomic unsigned fewest_frames;
static void (*tell_of_change)(void);
static _Thread_local stack_t ours, programs;

/* A few system calls take less than this. */
#define AT_ONCE_NS (200 * NS_PER_US)
static _Thread_local uint64_t set_cpu_ns;

void signal_stack_start(void (*on_change)(void))
{
    frame_size = (getauxval(AT_MINSIGSTKSZ) ?: 4096) + HANDLER_ENTRY_BYTES;
    tell_of_change = on_change;
}

static bool holds(const stack_t *stack, const void *address)
{
    return (uintptr_t)address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

static void note_frames(unsigned frames)
{
    for (unsigned known = fewest_frames; !known || frames < known;)
        if (atomic_compare_exchange_strong(&fewest_frames, &known, frames)) {
            tell_of_change();
            return;
        }
}

/* Puts our stack in place unless the program has one that is large enough. */
static void settle(void)
{
    programs = (stack_t){.ss_flags = SS_DISABLE};
    sys(sigaltstack, NULL, &programs);
    if (programs.ss_size < FEWEST_FRAMES * frame_size)
        sys(sigaltstack, &ours, NULL);
    else
        note_frames((unsigned)(programs.ss_size / frame_size));
}

void signal_stack_attach(stack_t stack)
{
    ours = stack;
    settle();
}

void signal_stack_detach(void)
{
    stack_t now = {0};
    sys(sigaltstack, NULL, &now);
    if (now.ss_sp == ours.ss_sp)
        sys(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    ours = (stack_t){0};
}

int signal_stack_change(const stack_t *stack, stack_t *before)
{
    if (!ours.ss_sp || process.retired)
        return NEXT(sigaltstack)(stack, before);
    signal_mask mask = system_block_signals();
    stack_t old = {0};
    int result = NEXT(sigaltstack)(stack, &old);
    if (old.ss_sp == ours.ss_sp) {
        bool is_on_it = old.ss_flags & SS_ONSTACK && programs.ss_size;
        old = programs;
        old.ss_flags |= is_on_it ? SS_ONSTACK : 0;
    }
    if (result == 0 && stack && process_is_current()) {
        settle();
        set_cpu_ns = system_clock(CLOCK_THREAD_CPUTIME_ID);
    }
    if (result == 0 && before)
        *before = old;
    system_restore_signals(mask);
    return result;
}

unsigned signal_stack_frames(void)
{
    return fewest_frames;
}

bool signal_stack_is_on_programs(void)
{
    return holds(&programs, __builtin_frame_address(0));
}

bool signal_stack_may_become_coroutine(void)
{
    if (!set_cpu_ns || process.retired || !signal_stack_is_on_programs())
        return false;
    uint64_t age_ns = system_clock(CLOCK_THREAD_CPUTIME_ID) - set_cpu_ns;
    set_cpu_ns = 0;
    return age_ns < AT_ONCE_NS;
}

typedef struct {
    void (*function)(void *);
    void *argument;
    const stack_t *left;
} moved_call;

/* The kernel now takes the stack that we left to be unused, and would put the frame of a fault in
 * the recording's file on top of our handler's. Returning from the handler sets that stack again.
 */
static void call_after_moving(void *argument)
{
    const moved_call *call = argument;
    sys(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    if (call->left->ss_size >= FEWEST_FRAMES * frame_size) /* It may have been set unseen. */
        note_frames((unsigned)(call->left->ss_size / frame_size));
    call->function(call->argument);
}

void signal_stack_call_on_ours(void (*function)(void *), void *argument, const ucontext_t *context)
{
    if (holds(&ours, __builtin_frame_address(0))) {
        function(argument);
        return;
    }
    system_block_signals();
    arch_call_on_stack(call_after_moving, &(moved_call){function, argument, &context->uc_stack},
                       (char *)ours.ss_sp + ours.ss_size);
}

void signal_stack_borrow(void (*function)(void *), void *argument)
{
    if (holds(&ours, __builtin_frame_address(0))) {
        function(argument);
        return;
    }
    /* Once we have left the program's signal stack, a signal would start at its top again. */
    if (signal_stack_is_on_programs())
        system_block_signals();
    arch_call_on_stack(function, argument, (char *)ours.ss_sp + ours.ss_size);
}
