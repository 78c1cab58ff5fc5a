#include "observer/remote_stack.h"

#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"

/* Twice the usual limit on a stack. Nothing further from the stack pointer is read, since a wrong
 * guess could lead into a device's memory. */
enum { MAX_STACK_BYTES = 16 << 20, PAGE_BYTES = 4096 };

typedef struct {
    remote_program *in;
    record_log *log;
    const thread_snapshot *thread;
    bool has_met_go, reads_any_stack;
    uint8_t page[PAGE_BYTES];
} remote_walk;

static memory_range read_memory(void *context, uint64_t address)
{
    remote_walk *walk = context;
    const thread_snapshot *thread = walk->thread;
    const remote_modules *modules = &walk->in->modules;
    if (memory_range_holds(thread->copy, address, 1))
        return thread->copy;
    const remote_module *in = remote_modules_known(modules, address);
    memory_range constants = in ? remote_module_constants(in, address) : (memory_range){0};
    bool is_stack = walk->reads_any_stack ||
                    (thread->is_blocked && address - thread->copy.start <= MAX_STACK_BYTES);
    if (constants.size || !(is_stack || remote_modules_is_generated(modules, address)))
        return constants;
    uint64_t start = address & -(uint64_t)PAGE_BYTES;
    ssize_t length = pread(modules->source.memory, walk->page, PAGE_BYTES, (off_t)start);
    return (memory_range){start, (uint64_t)MAX(length, 0), walk->page};
}

static bool module_at(void *context, uint64_t address, module *found)
{
    remote_walk *walk = context;
    module_table *numbers = walk->in->modules.numbers;
    const remote_module *in = remote_modules_find(&walk->in->modules, address);
    *found = in ? in->loaded : (module){0};
    walk->has_met_go |= found->is_go;
    return !in || module_table_is_logged(numbers, found->id) ||
           remote_module_log(in, walk->in->run, numbers, walk->log);
}

static const file_tables *file_tables_of(void *context, const module *loaded, bool are_needed)
{
    (void)are_needed; /* The program does not wait while we read them. */
    remote_module *in = remote_modules_known(&((remote_walk *)context)->in->modules, loaded->start);
    return in ? remote_module_file_tables(in) : NULL;
}

/* Adds a gap, and the callers that the kernel found beyond the stack's last frame. */
static bool go_on_by_chain(remote_walk *walk, call_stack *stack)
{
    const thread_snapshot *thread = walk->thread;
    uint32_t depth = stack->depth;
    if (depth + thread->chain_length >= walk->in->depth_limit)
        return false;
    module in = {0};
    bool has_met = false;
    for (size_t i = 0; i < thread->chain_length; i++) {
        uint64_t address = thread->chain[i] - (i > 0);
        if (!module_at(walk, address, &in) || !in.id)
            return false;
        if (has_met && depth == stack->depth)
            stack->frames[depth++] = FRAME_GAP;
        if (has_met)
            stack->frames[depth++] = frame_in(&in, address);
        has_met |= frame_in(&in, address) == stack->frames[stack->depth - 1];
    }
    if (depth == stack->depth || !in.is_go)
        return false;
    stack->depth = depth;
    stack->whole = thread->chain_length < PERF_MAX_STACK_DEPTH;
    return true;
}

/* Go runs C and parts of its runtime on another stack than the goroutine's, which is then not in
 * the copy. Its frame pointers lead there, but may skip the caller of the function that switched.
 * The goroutine's stack as it is now fills that gap, if all the rest of it is still the same. */
static void return_to_goroutine(remote_walk *walk, const unwinder *with, call_stack *stack)
{
    static call_stack now;
    uint32_t inner = stack->depth;
    if (!go_on_by_chain(walk, stack))
        return;
    uint32_t outer = stack->depth - inner - 1;
    walk->reads_any_stack = true;
    if (unwind_stack(with, &walk->thread->registers, &now) && now.whole &&
        stack->depth - now.depth <= 1 &&
        !memcmp(now.frames, stack->frames, inner * sizeof(frame)) &&
        !memcmp(now.frames + now.depth - outer, stack->frames + inner + 1, outer * sizeof(frame))) {
        stack->depth = now.depth;
        memcpy(stack->frames, now.frames, now.depth * sizeof(frame));
    }
}

bool remote_stack_walk(remote_program *in, record_log *log, const thread_snapshot *thread,
                       call_stack *stack)
{
    static remote_walk walk;
    walk.in = in;
    walk.log = log;
    walk.thread = thread;
    walk.has_met_go = walk.reads_any_stack = false;
    in->modules.walk++;
    unwinder with = {.space = {read_memory, module_at, &walk, file_tables_of},
                     .cache = &in->rules,
                     .depth_limit = in->depth_limit};
    if (!unwind_stack(&with, &thread->registers, stack))
        return false;
    if (!stack->whole && walk.has_met_go)
        return_to_goroutine(&walk, &with, stack);
    return true;
}
