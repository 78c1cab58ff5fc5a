#include "agent/unwind/walk.h"

#include "agent/guest/system.h"
#include "agent/signals/stubs.h"
#include "capture/unwind/unwind.h"

enum {
    PAGE = 4096, /* The smallest there is. On larger pages we only probe more than we need to. */
    /* A probe is a system call, so this bounds what a jump in the stack's size adds to a sample. */
    PROBES_PER_SAMPLE = 64,
    /* Twice the usual limit on a stack. A stack pointer further down is on some other stack. */
    MAX_KNOWN_STACK = 16 << 20,
};

static rule_cache *rules;

bool walk_start(void)
{
    return (rules = system_allocate(sizeof *rules));
}

stack_bounds walk_bounds_from(const void *top)
{
    uint64_t page = (uint64_t)top & -(uint64_t)PAGE;
    return (stack_bounds){.low = page, .high = page + PAGE};
}

static void grow_bounds(stack_bounds *bounds, uint64_t stack_pointer)
{
    if (bounds->high - stack_pointer > MAX_KNOWN_STACK)
        return;
    for (unsigned i = 0; i < PROBES_PER_SAMPLE && stack_pointer < bounds->low && !bounds->at_guard;
         i++) {
        bounds->at_guard = !system_can_read(bounds->low - PAGE);
        bounds->low -= bounds->at_guard ? 0 : PAGE;
    }
}

static memory_range read_own_memory(void *request, uint64_t address)
{
    const stack_bounds *bounds = ((const walk_request *)request)->bounds;
    if (address - bounds->low < bounds->high - bounds->low)
        return memory_range_in_place(bounds->low, bounds->high - bounds->low);
    uint64_t page = address & -(uint64_t)PAGE;
    return memory_range_in_place(page, page && system_can_read(page) ? PAGE : 0);
}

static bool find_own_module(void *request, uint64_t address, module *found)
{
    return modules_find(address, ((const walk_request *)request)->log, found);
}

static const file_tables *find_file_tables(void *request, const module *in, bool are_needed)
{
    (void)request;
    return modules_file_tables(in, are_needed);
}

address_space walk_space(const walk_request *request)
{
    return (address_space){read_own_memory, find_own_module, (void *)request, find_file_tables};
}

bool walk_stack(const walk_request *request, call_stack *stack)
{
    register_set registers;
    registers_from_context(&registers, request->context);
    /* The kernel's work to deliver a signal is the handler's, for which a stub stands. */
    registers.pc = (uint64_t)stubs_handler((signal_handler *)registers.pc) ?: registers.pc;
    return walk_stack_from(request, &registers, stack);
}

bool walk_stack_from(const walk_request *request, const register_set *registers, call_stack *stack)
{
    grow_bounds(request->bounds, registers->values[REGISTER_SP]);
    unwinder own = {.space = walk_space(request),
                    .cache = rules,
                    .signal_return = request->trampoline,
                    .debt = &request->bounds->debt,
                    .period_ns = request->period_ns,
                    .depth_limit = request->depth_limit,
                    .search = request->search};
    return unwind_stack(&own, registers, stack);
}
