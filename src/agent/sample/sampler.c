#include "agent/sample/sampler.h"

#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

#include "agent/ending.h"
#include "agent/process.h"
#include "agent/sample/accesses.h"
#include "agent/sample/sections.h"
#include "agent/signals/ring.h"
#include "agent/signals/signal_stack.h"
#include "agent/store/store.h"
#include "agent/thread.h"
#include "base/macros.h"
#include "base/units.h"
#include "capture/unwind/registers.h"
#include "format/header.h"

/* A signal and its handler take about a tenth of this in a virtual machine. */
#define LONGEST_DELIVERY_NS (100 * NS_PER_US)

/* The kernel keeps it in the thread's restartable-sequence area, where glibc has one. */
uint32_t sampler_current_cpu(void)
{
    uint32_t cpu = UINT32_MAX;
#if __GLIBC_PREREQ(2, 35)
    const volatile struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
    cpu = __rseq_size ? area->cpu_id : cpu;
#endif
    if ((int32_t)cpu < 0 && sys(getcpu, &cpu, NULL, NULL))
        return 0;
    return cpu;
}

static bool log_sample(thread_state *thread, raw_sample sample)
{
    counter_set counters;
    if (process.settings.sample_counters) {
        counters = (counter_set){0};
        sample.counters = &counters;
        /* They count user mode, which a kernel sample does not stand for. */
        if (sample.kind != RECORD_KERNEL_SAMPLE)
            hardware_read(&thread->hardware, READ_FOR_SAMPLE, &counters);
    }
    return writer_add_sample(&process_writer, &thread->log, &sample);
}

/* Readers need these costs to tell how much of the thread's CPU time the kept samples stand for. */
static void count_unkept(thread_state *thread, sample_costs costs)
{
    thread->counters.unkept_event_cost += costs.event;
    thread->counters.unkept_tick_cost += costs.user + costs.kernel;
}

/* A sample with no stack is lost: its modules could not be written. */
static void keep(thread_state *thread, raw_sample *sample, record_kind kind, uint64_t cost)
{
    if (!cost)
        return;
    sample->kind = kind;
    sample->cost = cost;
    if (sample->stack && (process.settings.sections_only || log_sample(thread, *sample))) {
        sections_count(sample);
        return;
    }
    checked_add(&process.header->lost, 1);
    count_unkept(thread, kind == RECORD_EVENT_SAMPLE ? (sample_costs){.event = cost}
                                                     : (sample_costs){.user = cost});
}

static void take_sample(thread_state *thread, uint64_t now_ns, sample_costs costs,
                        walk_request *walk)
{
    bool needs_callers =
        process.settings.sections_only ? process.settings.returns : process.settings.stacks;
    walk->depth_limit = needs_callers ? STACK_DEPTH_LIMIT : 1;
    call_stack stack;
    sample_access access = {0};
    frame_search search = {0};
    if (process.settings.data && costs.event | costs.user) {
        access = accesses_find(walk);
        search.address = access.address;
        walk->search = access.kind >= ACCESS_EXACT ? &search : NULL;
    }
    raw_sample sample = {.time_ns = now_ns,
                         .cpu = sampler_current_cpu(),
                         .phase = markers_current_phase(&thread->markers),
                         .stack = walk_stack(walk, &stack) ? &stack : NULL,
                         .access = process.settings.data ? &access : NULL};
    if (walk->search)
        accesses_locate(&access, walk);
    walk->search = NULL;
    keep(thread, &sample, RECORD_EVENT_SAMPLE, costs.event);
    keep(thread, &sample, RECORD_USER_SAMPLE, costs.user);
    access = (sample_access){0};
    keep(thread, &sample, RECORD_KERNEL_SAMPLE, costs.kernel);
}

static void skip_sample(thread_state *thread, sample_costs costs)
{
    checked_add(&process.header->paused_cost, costs.event + costs.user + costs.kernel);
    count_unkept(thread, costs);
    if (process.settings.sample_counters)
        hardware_read(&thread->hardware, READ_FOR_SAMPLE, &(counter_set){0});
}

static uint64_t hash_registers(const ucontext_t *context)
{
    register_set registers;
    registers_from_context(&registers, context);
    uint64_t hash = registers.pc;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        hash = hash * 0x100000001b3 + registers.values[i];
    return hash;
}

/* The event's period covers the kernel time that its own signal takes, so a tick in that time must
 * not count again. Its signal follows the event's before the program has run one instruction. */
static void discount_own_delivery(sample_costs *costs, const ucontext_t *context, uint64_t now_ns)
{
    static _Thread_local uint64_t event_registers, event_ns;
    if (costs->event) {
        event_registers = hash_registers(context);
        event_ns = now_ns;
    } else if (costs->origin == RAISED_IN_KERNEL && now_ns - event_ns < LONGEST_DELIVERY_NS &&
               hash_registers(context) == event_registers) {
        uint64_t one_sample_ns = MAX(process.tick_ns, current_thread->source.rate.period_ns);
        costs->kernel -= MIN(costs->kernel, one_sample_ns);
        costs->origin = RAISED_IN_USER_MODE;
    }
}

typedef struct {
    const siginfo_t *signal;
    const ucontext_t *context;
    uint64_t trampoline;
    signal_origin origin;
} delivery;

static void handle(void *argument)
{
    delivery *what = argument;
    thread_state *thread = current_thread;
    uint64_t now_ns = process_now();
    sample_costs costs = source_weigh(&thread->source, what->signal, now_ns);
    discount_own_delivery(&costs, what->context, now_ns);
    what->origin = costs.origin;
    if (process_is_over(now_ns)) {
        ending_stop_recording();
        return;
    }
    /* Samples stay in one part with the reading that covers them. */
    if (!thread->counters.has_samples)
        thread_keep_up(thread, now_ns);
    if (costs.event | costs.user | costs.kernel) {
        thread->counters.has_samples = true;
        walk_request walk = {what->context,
                             what->trampoline,
                             &thread->bounds,
                             &thread->log,
                             thread->source.rate.period_ns,
                             0,
                             NULL};
        if (process.paused)
            skip_sample(thread, costs);
        else
            take_sample(thread, now_ns, costs, &walk);
    }
    signal_mask blocked = *system_mask_in(&what->context->uc_sigmask);
    if (costs.origin != RAISED_IN_USER_MODE && ring_was_waited_on(what->context))
        source_give_up_timer(&thread->source, blocked);
    source_review(&thread->source, blocked);
    if (counters_are_due(&thread->counters, now_ns))
        counters_log(&thread->counters, now_ns, false);
    sections_print_if_due(now_ns);
}

signal_origin sampler_on_signal(const siginfo_t *signal, const ucontext_t *context,
                                uint64_t trampoline)
{
    delivery what = {signal, context, trampoline, RAISED_IN_KERNEL};
    if (process.reporting) {
        while (process.reporting)
            sys(nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    } else if (current_thread && process_is_recording()) {
        signal_stack_call_on_ours(handle, &what, context);
    }
    /* Asked last, since this thread may have set its source again as another silenced them all. */
    if (process.has_stopped && current_thread && !process.retired && process_is_current())
        source_stop(&current_thread->source);
    return what.origin;
}

void sampler_hold_off(void)
{
    if (!current_thread || !process_is_recording())
        return;
    signal_mask mask = system_block_signals();
    source_hold_off(&current_thread->source);
    system_restore_signals(mask);
}

void sampler_give_up_timer(void)
{
    if (!current_thread || !process_is_recording() || !ticks_are_on(&current_thread->source.ticks))
        return;
    signal_mask mask = system_block_signals();
    source_give_up_timer(&current_thread->source, mask);
    system_restore_signals(mask);
}

void sampler_go_on(void)
{
    if (!current_thread || !process_is_recording() ||
        current_thread->source.permission != EVENT_HELD_OFF)
        return;
    signal_mask mask = system_block_signals();
    source_go_on(&current_thread->source, mask);
    system_restore_signals(mask);
}
