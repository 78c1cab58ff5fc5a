#include "observer/remote_stack.h"

#include <unistd.h>

#include "base/macros.h"

/* Twice the usual limit on a stack. Nothing further from the stack pointer is read, since a wrong
 * guess could lead into a device's memory. */
enum { MAX_STACK_BYTES = 16 << 20 };

static memory_range read_range(const remote_stack *from, uint64_t start, uint8_t *bytes,
                               size_t size)
{
    ssize_t length = pread(from->modules->memory, bytes, size, (off_t)start);
    return (memory_range){start, (uint64_t)MAX(length, 0), bytes};
}

void remote_stack_copy(remote_stack *from)
{
    uint64_t start = from->call->stack_pointer & -(uint64_t)sizeof start;
    from->copy = read_range(from, start, from->copied, STACK_COPY_BYTES - start % STACK_PAGE_BYTES);
}

static memory_range read_memory(void *context, uint64_t address)
{
    remote_stack *from = context;
    if (memory_range_holds(from->copy, address, 1))
        return from->copy;
    memory_range constants = remote_modules_constants(from->modules, address);
    if (constants.size || address - from->copy.start > MAX_STACK_BYTES)
        return constants;
    return read_range(from, address & -(uint64_t)STACK_PAGE_BYTES, from->page, STACK_PAGE_BYTES);
}

static bool module_at(void *context, uint64_t address, module *found)
{
    remote_stack *from = context;
    module_table *numbers = from->modules->numbers;
    const remote_module *in = remote_modules_find(from->modules, address);
    *found = in ? in->loaded : (module){0};
    return !in || module_table_is_logged(numbers, found->id) ||
           module_table_log(numbers, from->log, &in->described);
}

bool remote_stack_walk(remote_stack *from, rule_cache *rules, uint32_t depth_limit,
                       call_stack *stack)
{
    register_set registers = {.pc = from->call->pc, .known = 1U << REGISTER_SP};
    registers.values[REGISTER_SP] = from->call->stack_pointer;
    from->modules->walk++;
    unwinder with = {.space = {.read_memory = read_memory, .module_at = module_at, .context = from},
                     .cache = rules,
                     .depth_limit = depth_limit};
    if (!unwind_stack(&with, &registers, stack))
        return false;
    /* The pc is after the instruction that entered the kernel, which may be its line's last. */
    stack->frames[0] -= from->call->number >= 0;
    return true;
}
