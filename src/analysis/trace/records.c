/* Applies the records of a trace to a reader: one function for each kind. */
#include <string.h>

#include "analysis/trace/reader.h"
#include "base/macros.h"
#include "symbols/bytes.h"

/* The item that the next field numbers, or NULL and a failed decoder. */
#define DECODE_ITEM(fields, array)                                                                 \
    ({                                                                                             \
        uint64_t index_ = decode_number(fields);                                                   \
        (fields)->failed |= index_ >= (array)->count;                                              \
        (fields)->failed ? NULL : (array)->items[index_];                                          \
    })

static record_result give(trace_reader *reader, trace_event event)
{
    reader->event = event;
    return RECORD_GAVE_EVENT;
}

/* These two count what they give against the limit on descriptions. */
static void *allocate(trace_reader *reader, size_t size)
{
    reader->description_bytes += size;
    return arena_allocate(&reader->memory, 1, size);
}

static void *keep(trace_reader *reader, const void *items, size_t count, size_t size)
{
    reader->description_bytes += count * size;
    return arena_clone(&reader->memory, items, count, size);
}

static trace_place decode_place(trace_reader *reader, decoder *fields)
{
    uint64_t number = decode_number(fields), address = decode_number(fields);
    fields->failed |= number > reader->modules.count;
    const trace_module *module =
        number && !fields->failed ? reader->modules.items[number - 1] : NULL;
    return (trace_place){module, address + (module ? module->bias : 0)};
}

static const char *decode_name(trace_reader *reader, decoder *fields)
{
    char name[TRACE_MAX_NAME_BYTES + 1] = "";
    decoder bytes = decode_string(fields);
    if (bytes_left(bytes))
        memcpy(name, bytes.at, MIN(bytes_left(bytes), TRACE_MAX_NAME_BYTES));
    return string_pool_intern(&reader->names, name);
}

/* Code */

static const trace_block *describe_block(trace_reader *reader, trace_block block,
                                         const code_exit *way)
{
    uint32_t group = trace_module_number(block.module) << 8 | way->instruction_count;
    block.index = (uint32_t)reader->blocks.count;
    block.code_index =
        map_intern(&reader->code_indices, group, block.start, (uint32_t)reader->code_indices.count);
    block.instruction_count = way->instruction_count;
    block.access_count = way->access_count;
    block.jump = way->jump;
    block.end = way->end;
    block.target = way->target;
    for (uint32_t i = 0; i < block.access_count; i++)
        block.has_masked_access |= block.accesses[i].is_masked;
    return keep(reader, &block, 1, sizeof block);
}

static uint64_t *lay_out_bases(trace_reader *reader, const code_piece *piece)
{
    size_t rule_count = roundup(piece->access_count, RULE_GROUP);
    size_t bytes = rule_count * sizeof(decoded_access) +
                   (BASE_FIRST_VALUE + piece->value_count) * sizeof(uint64_t);
    decoded_access *rules = arena_allocate(&reader->hot_memory, 1, bytes);
    reader->description_bytes += bytes;
    for (size_t i = 0; i < piece->access_count; i++)
        rules[rule_count - 1 - i] = (decoded_access){piece->rules[i], piece->accesses[i]};
    uint64_t *bases = (void *)(rules + rule_count);
    bases[BASE_CODE] = piece->instructions[0].address;
    return bases;
}

static record_result apply_code(trace_reader *reader, decoder *fields)
{
    trace_place start = decode_place(reader, fields);
    code_piece *piece = &reader->piece;
    if (!trace_code_parse(piece, start.address, fields))
        return RECORD_DAMAGED;
    for (uint32_t i = 0; i < piece->access_count; i++)
        piece->accesses[i].index = reader->access_count++;
    trace_block whole = {.start = start.address, .module = start.module};
    whole.instructions =
        keep(reader, piece->instructions, piece->instruction_count, sizeof *piece->instructions);
    whole.accesses = keep(reader, piece->accesses, piece->access_count, sizeof *piece->accesses);

    uint64_t *bases = lay_out_bases(reader, piece);
    for (const code_exit *way = piece->exits; way < piece->exits + piece->exit_count; way++) {
        array_push(&reader->blocks, describe_block(reader, whole, way));
        decoded_block made = {
            .successors = {NO_BLOCK, NO_BLOCK},
            .bases = bases,
            .counts = way->access_count | (uint64_t)way->value_count << COUNT_BITS |
                      (uint64_t)way->instruction_count << 2 * COUNT_BITS,
            .stack_offset = way->stack_pointer.offset,
            .stack_base = (uint16_t)way->stack_pointer.base,
            .moves_frames = way->jump >= TRACE_JUMP_CALL && way->jump <= TRACE_JUMP_RETURN,
        };
        array_push(&reader->decoded, made);
    }
    return RECORD_APPLIED;
}

static record_result apply_module(trace_reader *reader, decoder *fields)
{
    trace_module *module = allocate(reader, sizeof *module);
    module->index = (uint32_t)reader->modules.count;
    module->binary.path = bytes_copy_string(fields, &reader->memory);
    reader->description_bytes += strlen(module->binary.path);
    decoder build_id = decode_string(fields);
    module->binary.build_id_size = bytes_left(build_id);
    if (module->binary.build_id_size)
        module->binary.build_id = keep(reader, build_id.at, bytes_left(build_id), 1);
    module->binary.size = decode_number(fields);
    module->binary.modified_ns = decode_number(fields);
    module->bias = decode_number(fields);
    module->start = decode_number(fields);
    module->end = decode_number(fields);
    module->tls_size = decode_number(fields);
    array_push(&reader->modules, module);
    return give(reader, (trace_event){TRACE_MODULE_LOAD, .module = module});
}

static record_result apply_unload(trace_reader *reader, decoder *fields)
{
    return give(reader, (trace_event){TRACE_MODULE_UNLOAD,
                                      .module = DECODE_ITEM(fields, &reader->modules)});
}

/* Threads */

static record_result apply_thread(trace_reader *reader, decoder *fields)
{
    reader->running = allocate(reader, sizeof *reader->running);
    trace_thread *thread = &reader->running->thread;
    thread->index = (uint32_t)reader->threads.count;
    thread->name = reader->file->process.program;
    thread->tid = (int32_t)decode_number(fields);
    thread->stack_start = decode_number(fields);
    thread->stack_end = decode_number(fields);
    array_push(&reader->threads, reader->running);
    return give(reader, (trace_event){.kind = TRACE_THREAD_START});
}

static record_result apply_switch(trace_reader *reader, decoder *fields)
{
    reader->running = DECODE_ITEM(fields, &reader->threads) ?: reader->running;
    return RECORD_APPLIED;
}

static record_result apply_thread_end(trace_reader *reader, decoder *fields)
{
    trace_thread *thread = &reader->running->thread;
    const char *name = decode_name(reader, fields);
    thread->name = *name ? name : thread->name;
    thread->has_ended = true;
    free(thread->stack.frames);
    thread->stack = (trace_stack){0};
    return give(reader, (trace_event){.kind = TRACE_THREAD_END});
}

static record_result apply_stack_pointer(trace_reader *reader, decoder *fields)
{
    reader->running->stack_pointer = decode_number(fields);
    return RECORD_APPLIED;
}

static record_result apply_frames(trace_reader *reader, decoder *fields)
{
    trace_stack *stack = &reader->running->thread.stack;
    uint64_t kept = decode_number(fields);
    stack->depth = MIN(stack->depth, kept);
    uint64_t cfa = 0;
    for (uint64_t count = decode_number(fields); count && !fields->failed; count--) {
        cfa += (uint64_t)unzigzag(decode_number(fields));
        trace_place caller = decode_place(reader, fields);
        reader_push_frame(reader, stack, cfa, caller, decode_number(fields));
    }
    return RECORD_APPLIED;
}

static record_result apply_locals(trace_reader *reader, decoder *fields)
{
    const trace_module *module = DECODE_ITEM(fields, &reader->modules);
    return give(reader,
                (trace_event){TRACE_THREAD_LOCALS, .locals = {module, decode_number(fields)}});
}

static record_result apply_signal(trace_reader *reader, decoder *fields)
{
    return give(reader, (trace_event){TRACE_SIGNAL, .signal = (int)decode_number(fields)});
}

static record_result apply_gap(trace_reader *reader, decoder *fields)
{
    return give(reader, (trace_event){TRACE_GAP, .skipped = decode_number(fields)});
}

/* Memory */

static record_result apply_site(trace_reader *reader, decoder *fields)
{
    trace_site *site = allocate(reader, sizeof *site);
    site->index = (uint32_t)reader->sites.count;
    for (uint64_t depth = decode_number(fields); site->depth < MIN(depth, TRACE_SITE_DEPTH);)
        site->callers[site->depth++] = decode_place(reader, fields);
    array_push(&reader->sites, site);
    return RECORD_APPLIED;
}

static record_result give_extent(trace_reader *reader, decoder *fields, trace_event_kind kind)
{
    trace_event event = {.kind = kind};
    event.allocation.address = decode_number(fields);
    event.allocation.size = decode_number(fields);
    event.allocation.allocator = TRACE_BY_MMAP;
    fields->failed |= event.allocation.size > UINT64_MAX - event.allocation.address;
    if (kind == TRACE_ALLOCATE || kind == TRACE_FREE) {
        uint64_t allocator = decode_number(fields);
        event.allocation.allocator =
            allocator < TRACE_ALLOCATOR_COUNT ? allocator : TRACE_BY_MALLOC;
    }
    if (kind == TRACE_ALLOCATE) {
        event.allocation.site = DECODE_ITEM(fields, &reader->sites);
        event.allocation.previous = decode_number(fields);
    }
    return give(reader, event);
}

static record_result apply_allocate(trace_reader *reader, decoder *fields)
{
    return give_extent(reader, fields, TRACE_ALLOCATE);
}

static record_result apply_free(trace_reader *reader, decoder *fields)
{
    return give_extent(reader, fields, TRACE_FREE);
}

static record_result apply_heap_grow(trace_reader *reader, decoder *fields)
{
    return give_extent(reader, fields, TRACE_HEAP_GROW);
}

static record_result apply_heap_shrink(trace_reader *reader, decoder *fields)
{
    return give_extent(reader, fields, TRACE_HEAP_SHRINK);
}

/* Markers */

static unsigned depth_of(const trace_phase *phase)
{
    return phase ? 1 + depth_of(phase->parent) : 0;
}

static record_result apply_phase_begin(trace_reader *reader, decoder *fields)
{
    const trace_phase *parent = reader->running->thread.phase;
    const char *name = decode_name(reader, fields);
    uint32_t fresh = (uint32_t)reader->phases.count;
    uint32_t index =
        map_intern(&reader->phase_indices, parent ? parent->index + 1 : 0, (uintptr_t)name, fresh);
    if (index == fresh) {
        if (depth_of(parent) == TRACE_MAX_PHASE_DEPTH)
            return RECORD_DAMAGED;
        const char *path =
            parent ? arena_format(&reader->memory, "%s/%s", parent->path, name) : name;
        reader->description_bytes += strlen(path);
        trace_phase phase = {index, path, parent};
        array_push(&reader->phases, keep(reader, &phase, 1, sizeof phase));
    }
    reader->running->thread.phase = reader->phases.items[index];
    return give(reader, (trace_event){TRACE_PHASE_BEGIN, .marked = reader->phases.items[index]});
}

static record_result apply_phase_end(trace_reader *reader, decoder *fields)
{
    (void)fields;
    const trace_phase *phase = reader->running->thread.phase;
    if (!phase)
        return RECORD_DAMAGED;
    reader->running->thread.phase = phase->parent;
    return give(reader, (trace_event){TRACE_PHASE_END, .marked = phase});
}

static record_result apply_counter(trace_reader *reader, decoder *fields)
{
    trace_event event = {TRACE_COUNTER, .counter.name = decode_name(reader, fields)};
    uint64_t bits = decode_number(fields);
    memcpy(&event.counter.value, &bits, sizeof bits);
    return give(reader, event);
}

static record_result (*const appliers[TRACE_RECORD_KINDS])(trace_reader *, decoder *) = {
    [TRACE_RECORD_CODE] = apply_code,
    [TRACE_RECORD_MODULE] = apply_module,
    [TRACE_RECORD_UNLOAD] = apply_unload,
    [TRACE_RECORD_THREAD] = apply_thread,
    [TRACE_RECORD_SWITCH] = apply_switch,
    [TRACE_RECORD_THREAD_END] = apply_thread_end,
    [TRACE_RECORD_STACK_POINTER] = apply_stack_pointer,
    [TRACE_RECORD_FRAMES] = apply_frames,
    [TRACE_RECORD_LOCALS] = apply_locals,
    [TRACE_RECORD_SITE] = apply_site,
    [TRACE_RECORD_ALLOCATE] = apply_allocate,
    [TRACE_RECORD_FREE] = apply_free,
    [TRACE_RECORD_HEAP_GROW] = apply_heap_grow,
    [TRACE_RECORD_HEAP_SHRINK] = apply_heap_shrink,
    [TRACE_RECORD_PHASE_BEGIN] = apply_phase_begin,
    [TRACE_RECORD_PHASE_END] = apply_phase_end,
    [TRACE_RECORD_COUNTER] = apply_counter,
    [TRACE_RECORD_SIGNAL] = apply_signal,
    [TRACE_RECORD_GAP] = apply_gap,
};

record_result records_apply(trace_reader *reader, uint64_t kind, decoder fields)
{
    if (kind >= TRACE_RECORD_KINDS || !appliers[kind])
        return RECORD_APPLIED;
    if (!reader->running && kind != TRACE_RECORD_THREAD)
        return RECORD_DAMAGED;
    record_result result = appliers[kind](reader, &fields);
    return fields.failed ? RECORD_DAMAGED : result;
}
