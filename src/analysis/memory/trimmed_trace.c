#include "analysis/memory/trimmed_trace.h"

typedef struct {
    const char *path;
    const shown_code *stand_in; /* Or NULL so far. */
} known_module;

typedef struct {
    uint64_t serial;          /* The frame's, plus 1. */
    const shown_code *caller; /* This call, or the nearest further out that is shown. */
} followed_frame;

struct trimmed_trace {
    const trace *whole;
    symbols *names;
    own_code judge;
    ARRAY(known_module) modules; /* Numbered as the judge's are. */
    ARRAY(const shown_code *) codes;
    map module_numbers, code_numbers;
    arena memory;

    /* Of the process that is followed. */
    const trace_process *process;
    trace_reader *reader;
    ARRAY(followed_frame) frames;
    ARRAY(const shown_code *) callers;
};

static uint32_t module_of(trimmed_trace *trimmed, const trace_process *process,
                          const trace_module *module)
{
    symbols_module *names = trace_module_names(trimmed->names, process, module);
    uint32_t index =
        map_intern(&trimmed->module_numbers, 0, (uintptr_t)names, trimmed->modules.count);
    if (index == trimmed->modules.count) {
        const char *path = module ? arena_string(&trimmed->memory, module->binary.path) : NULL;
        array_push(&trimmed->modules, (known_module){path, NULL});
        own_code_add_module(&trimmed->judge, path, names);
    }
    return index;
}

/* Where some block of the process starts. */
typedef struct {
    uint32_t module;
    uint64_t address;
} block_start;

static void survey(trimmed_trace *trimmed)
{
    ARRAY(block_start) starts = {0};
    for (size_t i = 0; i < trace_process_count(trimmed->whole); i++) {
        trace_reader *reader = trace_reader_open(trimmed->whole, i);
        while (trace_next(reader))
            continue;
        const trace_block *block;
        for (size_t j = 0; (block = trace_block_at(reader, j)); j++) {
            trace_place first = {block->module, block->instructions[0].address};
            uint32_t module = module_of(trimmed, trace_process_at(trimmed->whole, i), first.module);
            array_push(&starts, (block_start){module, trace_elf_address(first)});
        }
        trace_reader_close(reader);
    }
    own_code *judge = &trimmed->judge;
    array_each(start, &starts)
        if (own_code_seeks_sources(judge, start->module))
            own_code_add_location(
                judge, start->module,
                symbols_find(judge->modules.items[start->module].names, start->address));
    array_free(&starts);
}

trimmed_trace *trimmed_trace_new(const trace *whole, symbols *names, const frame_rules *rules)
{
    trimmed_trace *trimmed = memory_allocate(1, sizeof *trimmed);
    *trimmed = (trimmed_trace){.whole = whole, .names = names, .judge = {.rules = *rules}};
    survey(trimmed);
    return trimmed;
}

void trimmed_trace_free(trimmed_trace *trimmed)
{
    if (!trimmed)
        return;
    if (trimmed->reader)
        trace_reader_close(trimmed->reader);
    own_code_free(&trimmed->judge);
    array_free(&trimmed->modules);
    array_free(&trimmed->codes);
    array_free(&trimmed->frames);
    array_free(&trimmed->callers);
    map_free(&trimmed->module_numbers);
    map_free(&trimmed->code_numbers);
    arena_free(&trimmed->memory);
    free(trimmed);
}

static const shown_code *trim(trimmed_trace *trimmed, uint32_t module, uint64_t address)
{
    own_code *judge = &trimmed->judge;
    known_module *known = &trimmed->modules.items[module];
    symbols_module *names = judge->modules.items[module].names;
    const symbols_function *called;
    const symbols_location *shown =
        own_code_trim(judge, module, symbols_find(names, address), &trimmed->memory, &called);
    if (!shown && known->stand_in)
        return known->stand_in;
    shown_code *code = arena_allocate(&trimmed->memory, 1, sizeof *code);
    *code =
        (shown_code){shown ?: own_code_stand_in(judge, names), known->path, shown ? address : 0};
    if (!shown)
        known->stand_in = code;
    return code;
}

const shown_code *trimmed_trace_code(trimmed_trace *trimmed, const trace_process *process,
                                     trace_place place)
{
    uint32_t module = module_of(trimmed, process, place.module);
    uint64_t address = trace_elf_address(place);
    uint32_t index = map_intern(&trimmed->code_numbers, module, address, trimmed->codes.count);
    if (index == trimmed->codes.count)
        array_push(&trimmed->codes, trim(trimmed, module, address));
    return trimmed->codes.items[index];
}

void trimmed_trace_follow(trimmed_trace *trimmed, size_t process)
{
    if (trimmed->reader)
        trace_reader_close(trimmed->reader);
    trimmed->reader = trace_reader_open(trimmed->whole, process);
    trimmed->process = trace_process_at(trimmed->whole, process);
    array_free(&trimmed->frames);
}

static const shown_code *innermost_caller(trimmed_trace *trimmed, const trace_stack *stack)
{
    array_extend(&trimmed->frames, stack->depth);
    followed_frame *followed = trimmed->frames.items;
    size_t depth = stack->depth;
    while (depth && followed[depth - 1].serial != stack->frames[depth - 1].serial + 1)
        depth--;
    const shown_code *caller = depth ? followed[depth - 1].caller : NULL;
    for (; depth < stack->depth; depth++) {
        const trace_frame *frame = &stack->frames[depth];
        const shown_code *call =
            trimmed_trace_code(trimmed, trimmed->process, trace_frame_call(frame));
        caller = shown_code_is_hidden(call) ? caller : call;
        followed[depth] = (followed_frame){frame->serial + 1, caller};
    }
    return caller;
}

const shown_code *const *trimmed_trace_next_callers(trimmed_trace *trimmed)
{
    const trace_event *event;
    do
        event = trace_next(trimmed->reader);
    while (event && event->kind != TRACE_BATCH);
    if (!event)
        return NULL;

    array_extend(&trimmed->callers, event->batch.count);
    const shown_code *caller = NULL;
    bool may_have_changed = true;
    for (size_t i = 0; i < event->batch.count; i++) {
        if (may_have_changed)
            caller = innermost_caller(trimmed, trace_stack_at(trimmed->reader, i));
        trimmed->callers.items[i] = caller;
        may_have_changed = event->batch.executions[i].block->jump >= TRACE_JUMP_INDIRECT;
    }
    return trimmed->callers.items;
}

const char *trimmed_trace_describe(const trimmed_trace *trimmed, arena *memory)
{
    return trimmed && frame_rules_want_own(&trimmed->judge.rules)
               ? own_code_describe(&trimmed->judge, memory)
               : NULL;
}

const char *trimmed_trace_idle_pattern(const trimmed_trace *trimmed)
{
    return trimmed ? own_code_idle_pattern(&trimmed->judge) : NULL;
}
