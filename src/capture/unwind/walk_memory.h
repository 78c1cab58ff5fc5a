/* What one walk has seen of its address space, which saves asking again. Async-signal-safe. */
#pragma once

#include "base/macros.h"
#include "capture/unwind/code_reader.h"
#include "capture/unwind/unwinder.h"

/* Most stacks go back and forth between a few modules, and asking for one may be slow. */
enum { RECENT_MODULES = 6 };

/* A thread's first walks fill the cache, which takes some milliseconds in code without tables. */
enum { TOLERATED_DEBT_NS = 20000000 };

typedef struct {
    const unwinder *with;
    memory_reader memory;
    code_reader code;
    bool is_hurried; /* Then code is not followed, and only cached rules serve for it. */
    unsigned module_count;
    module modules[RECENT_MODULES], with_file_tables;
} walk_memory;

/* Sets only what must be: zeroing it all would take as long as a short walk. */
static inline void walk_memory_start(walk_memory *seen, const unwinder *with)
{
    seen->with = with;
    seen->memory = (memory_reader){.space = &with->space};
    seen->code.memory = &seen->memory;
    seen->code.start = seen->code.cost = 0;
    seen->is_hurried = with->debt && *with->debt > TOLERATED_DEBT_NS;
    seen->module_count = 0;
}

/* Returns NULL if the walk must be abandoned. The result is valid until the next call. */
static inline const module *walk_module_at(walk_memory *seen, uint64_t address)
{
    for (unsigned i = 0; i < MIN(seen->module_count, RECENT_MODULES); i++)
        if (module_holds(&seen->modules[i], address))
            return &seen->modules[i];
    const address_space *space = &seen->with->space;
    module *found = &seen->modules[seen->module_count++ % RECENT_MODULES];
    if (space->module_at(space->context, address, found))
        return found;
    *found = (module){0};
    return NULL;
}

/* The rule that a module's tables give for a frame. `*in` becomes the module with those tables.
 * A leaf is most often assembly, whose file is not worth reading. Go's tables know nothing of its
 * switches of stack. */
static inline step_rule walk_rule_at(walk_memory *seen, const module **in, const stack_cursor *at)
{
    const address_space *space = &seen->with->space;
    step_rule rule = rule_cache_find(seen->with->cache, *in, cursor_address(at));
    if (rule.kind != STEP_UNKNOWN || !space->file_tables_of || !(*in)->id || (*in)->is_go ||
        (*in)->is_loader)
        return rule;
    const file_tables *more = space->file_tables_of(space->context, *in, !at->is_interrupted);
    if (!more)
        return rule;
    seen->with_file_tables = module_with_file_tables(**in, more);
    *in = &seen->with_file_tables;
    return rule_cache_find(seen->with->cache, *in, cursor_address(at));
}
