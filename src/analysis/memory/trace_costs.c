#include "analysis/memory/trace_costs.h"

#include "analysis/memory/trace_stacks.h"
#include "base/hash.h"
#include "base/macros.h"

/* Bounds memory: a trace with more distinct stacks is refused, with advice to narrow it. */
enum { MAX_ENTRIES = 4000000 };

/* What is the same for every execution of a block. */
typedef struct {
    uint32_t *places;
    ARRAY(uint32_t) functions; /* The indexes of all that are there, inlined or not. */
    const symbols_function *outermost;
    bool shows_outermost;
    uint64_t writes;
} known_code;

/* A block, under one node. */
typedef struct {
    const trace_block *block;
    uint32_t *entries;
    uint64_t times; /* Executions that are not in the entries yet. */
} placed_code;

typedef struct {
    uint64_t serial;
    uint32_t site, node;              /* Where it was called, and what its code runs under. */
    const symbols_function *function; /* That runs in it, until a tail call. */
    uint32_t entry;                   /* Of the call. */
    uint32_t hidden_entry;            /* For the hidden code that runs in it; or MAP_ABSENT. */
    cost_values before;               /* The thread's total, then. */
} open_call;

typedef struct {
    ARRAY(open_call) calls;
    open_functions functions;
    cost_values total;
    bool has_just_called;
} thread_costs;

typedef struct {
    trace_stacks stacks;
    stack_costs *costs;
    replay_source *source;
    bool has_calls;

    /* Of the current process. */
    const replay_process *process;
    simulator *caches;
    ARRAY(thread_costs) threads;
    ARRAY(known_code) known; /* By the block's index. */
    ARRAY(placed_code) placed;
    map placed_numbers, sites;
    arena memory;
} gatherer;

static void begin_process(void *context, const replay_process *process)
{
    gatherer *all = context;
    all->process = process;
    all->caches = simulator_new(&all->stacks.query->simulation);
}

static void add_functions(known_code *code, const symbols_location *location)
{
    for (uint32_t i = 0; i < location->frame_count; i++) {
        bool is_new = true;
        array_each(function, &code->functions)
            is_new &= *function != location->frames[i].function->index;
        if (is_new)
            array_push(&code->functions, location->frames[i].function->index);
    }
}

static const known_code *know_code(gatherer *all, const trace_block *block)
{
    known_code *code = array_slot(&all->known, block->index);
    if (code->places)
        return code;
    code->places = arena_allocate(&all->memory, block->instruction_count, sizeof *code->places);
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        trace_place place = {block->module, block->instructions[i].address};
        code->places[i] = trace_stacks_place(&all->stacks, all->process->about, place);
        if (all->has_calls)
            add_functions(code, trace_stacks_code(&all->stacks, code->places[i]));
    }
    trace_place first = {block->module, block->instructions[0].address};
    code->outermost =
        code_names_outermost(trace_locate(all->stacks.names, all->process->about, first));
    code->shows_outermost =
        code->outermost == code_names_outermost(trace_stacks_code(&all->stacks, code->places[0]));
    for (uint32_t i = 0; i < block->access_count; i++)
        code->writes += block->accesses[i].kind == TRACE_WRITE;
    if (trace_block_is_call(block))
        map_intern(&all->sites, trace_module_number(block->module), block->end,
                   code->places[block->instruction_count - 1]);
    return code;
}

/* The call instruction, or a byte of it if the trace never shows it. */
static uint32_t site_of(gatherer *all, const trace_frame *frame)
{
    trace_place at = frame->caller;
    uint32_t site = frame->is_signal
                        ? MAP_ABSENT
                        : map_get(&all->sites, trace_module_number(at.module), at.address);
    return site != MAP_ABSENT
               ? site
               : trace_stacks_place(&all->stacks, all->process->about, trace_frame_call(frame));
}

static uint32_t current_node(const thread_costs *thread)
{
    return thread->calls.count ? thread->calls.items[thread->calls.count - 1].node : 0;
}

static uint32_t current_hidden_entry(const thread_costs *thread)
{
    return thread->calls.count ? thread->calls.items[thread->calls.count - 1].hidden_entry
                               : MAP_ABSENT;
}

static void count_open(gatherer *all, thread_costs *thread, uint32_t site, int change)
{
    const symbols_location *code = trace_stacks_code(&all->stacks, site);
    for (uint32_t i = 0; i < code->frame_count; i++) {
        size_t function = code->frames[i].function->index;
        *array_slot(&thread->functions, function) += change;
    }
}

static void push_call(gatherer *all, thread_costs *thread, const trace_frame *frame)
{
    uint32_t caller = current_node(thread), site = site_of(all, frame);
    open_call call = {frame->serial, site, caller, .hidden_entry = current_hidden_entry(thread),
                      .before = thread->total};
    if (trace_stacks_hides(&all->stacks, site)) {
        array_push(&thread->calls, call);
        return;
    }
    call.node = trace_stacks_call(&all->stacks, caller, site);
    if (all->stacks.trimmed)
        call.hidden_entry = trace_stacks_hidden_entry(&all->stacks, caller, site);
    if (all->has_calls) {
        call.entry = trace_stacks_entry(&all->stacks, caller, site, &thread->functions);
        count_open(all, thread, site, 1);
    }
    array_push(&thread->calls, call);
}

static void pop_calls(gatherer *all, thread_costs *thread, size_t depth)
{
    for (size_t i = depth; all->has_calls && i < thread->calls.count; i++) {
        const open_call *call = &thread->calls.items[i];
        if (trace_stacks_hides(&all->stacks, call->site))
            continue;
        cost_values *callees = &all->costs->calls.items[call->entry].callees;
        for (size_t j = 0; j < MEASURE_COUNT; j++)
            callees->of[j] += thread->total.of[j] - call->before.of[j];
        count_open(all, thread, call->site, -1);
    }
    thread->calls.count = depth;
}

static void follow_stack(gatherer *all, thread_costs *thread, const trace_stack *stack)
{
    size_t depth = MIN(stack->depth, thread->calls.count);
    while (depth && thread->calls.items[depth - 1].serial != stack->frames[depth - 1].serial)
        depth--;
    pop_calls(all, thread, depth);
    for (; depth < stack->depth; depth++)
        push_call(all, thread, &stack->frames[depth]);
}

static placed_code *place_code(gatherer *all, const thread_costs *thread, const trace_block *block,
                               const known_code *code)
{
    uint32_t node = current_node(thread), hidden_entry = current_hidden_entry(thread);
    uint64_t key = hidden_entry == MAP_ABSENT
                       ? block->index
                       : hash_mix(block->index + ((uint64_t)(hidden_entry + 1) << 32));
    array_each(function, &code->functions)
        if (open_functions_has(&thread->functions, *function))
            key = hash_mix(key + ((uint64_t)(*function + 1) << 32));
    uint32_t index = map_intern(&all->placed_numbers, node, key, all->placed.count);
    if (index < all->placed.count)
        return &all->placed.items[index];
    uint32_t *entries = arena_allocate(&all->memory, block->instruction_count, sizeof *entries);
    for (uint32_t i = 0; i < block->instruction_count; i++)
        entries[i] =
            hidden_entry != MAP_ABSENT && trace_stacks_hides(&all->stacks, code->places[i])
                ? hidden_entry
                : trace_stacks_entry(&all->stacks, node, code->places[i], &thread->functions);
    return array_push(&all->placed, (placed_code){block, entries, 0});
}

static uint64_t *costs_at(const gatherer *all, const placed_code *placed, size_t instruction)
{
    return all->costs->entries.items[placed->entries[instruction]].self.of;
}

static measure measure_of_access(const trace_access *access)
{
    return access->kind == TRACE_WRITE ? MEASURE_WRITES : MEASURE_READS;
}

/* One execution of the current step. */
typedef struct {
    const replay_step *step;
    thread_costs *thread;
    size_t index, position; /* Of it, and of its first address. */
    placed_code *placed;
} execution;

static void add_one(gatherer *all, const execution *now, size_t instruction, measure which)
{
    bool is_taken = replay_takes_instruction(now->step, now->index, instruction);
    costs_at(all, now->placed, instruction)[which] += is_taken;
    now->thread->total.of[which] += is_taken;
}

static void count_execution(gatherer *all, const execution *now, const known_code *code)
{
    const trace_block *block = now->placed->block;
    if (!now->step->chosen_instructions && !block->has_masked_access) {
        now->placed->times++;
        now->thread->total.of[MEASURE_INSTRUCTIONS] += block->instruction_count;
        now->thread->total.of[MEASURE_READS] += block->access_count - code->writes;
        now->thread->total.of[MEASURE_WRITES] += code->writes;
        return;
    }
    for (uint32_t i = 0; i < block->instruction_count; i++)
        add_one(all, now, i, MEASURE_INSTRUCTIONS);
    for (uint32_t i = 0; i < block->access_count; i++)
        if (now->step->batch.addresses[now->position + i])
            add_one(all, now, block->accesses[i].instruction,
                    measure_of_access(&block->accesses[i]));
}

static void count_miss(gatherer *all, const execution *now, const simulated_miss *miss)
{
    if (miss->kind == MISS_BRANCH)
        add_one(all, now, miss->instruction, MEASURE_BRANCH_MISSES);
    else if (miss->first_level != CAUSE_NONE)
        add_one(all, now, miss->instruction,
                miss->kind == MISS_FETCH ? MEASURE_I1_MISSES : MEASURE_D1_MISSES);
    if (miss->last_level != CAUSE_NONE)
        add_one(all, now, miss->instruction, MEASURE_LL_MISSES);
}

/* A jump into another function is a call of it too, by the frame's caller. */
static void count_call(gatherer *all, const execution *now, const known_code *code)
{
    thread_costs *thread = now->thread;
    if (!thread->calls.count)
        return;
    open_call *call = &thread->calls.items[thread->calls.count - 1];
    bool is_entry = call->function ? call->function != code->outermost : thread->has_just_called;
    call->function = code->outermost;
    if (is_entry && code->shows_outermost && replay_takes_instruction(now->step, now->index, 0))
        all->costs->calls.items[now->placed->entries[0]].count++;
}

static void count_step(void *context, const replay_step *step)
{
    gatherer *all = context;
    simulated_misses misses = simulator_run(all->caches, &step->batch);
    execution now = {.step = step, .thread = array_slot(&all->threads, step->thread->index)};
    size_t first = step->batch.executions - step->event->batch.executions, next_miss = 0;
    bool may_have_moved = true;
    for (; step->is_chosen && now.index < step->batch.count; now.index++) {
        const trace_block *block = step->batch.executions[now.index].block;
        if (may_have_moved)
            follow_stack(all, now.thread, trace_stack_at(all->process->reader, first + now.index));
        const known_code *code = know_code(all, block);
        now.placed = place_code(all, now.thread, block, code);
        count_execution(all, &now, code);
        for (; next_miss < misses.count && misses.items[next_miss].execution == now.index;)
            count_miss(all, &now, &misses.items[next_miss++]);
        if (all->has_calls)
            count_call(all, &now, code);
        now.thread->has_just_called = trace_block_is_call(block);
        now.position += block->access_count;
        may_have_moved = block->jump >= TRACE_JUMP_INDIRECT;
    }
    now.thread->has_just_called =
        trace_block_is_call(step->batch.executions[step->batch.count - 1].block);
    all->source->is_stopped = all->costs->entries.count > MAX_ENTRIES;
}

static void end_thread(gatherer *all, thread_costs *thread)
{
    pop_calls(all, thread, 0);
    array_free(&thread->calls);
    array_free(&thread->functions);
}

static void follow_event(void *context, const trace_event *event, const variables_block *block)
{
    (void)block;
    gatherer *all = context;
    thread_costs *thread = array_slot(&all->threads, event->thread->index);
    if (event->kind == TRACE_THREAD_END)
        end_thread(all, thread);
    else if (event->kind == TRACE_SIGNAL || event->kind == TRACE_GAP)
        thread->has_just_called = event->kind == TRACE_SIGNAL;
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    gatherer *all = context;
    array_each(placed, &all->placed) {
        const trace_block *block = placed->block;
        for (uint32_t i = 0; i < block->instruction_count; i++)
            costs_at(all, placed, i)[MEASURE_INSTRUCTIONS] += placed->times;
        for (const trace_access *access = block->accesses;
             access && access < block->accesses + block->access_count; access++)
            costs_at(all, placed, access->instruction)[measure_of_access(access)] += placed->times;
    }
    array_each(thread, &all->threads)
        end_thread(all, thread);
    array_each(code, &all->known)
        array_free(&code->functions);
    array_free(&all->threads);
    array_free(&all->known);
    array_free(&all->placed);
    map_free(&all->placed_numbers);
    map_free(&all->sites);
    arena_free(&all->memory);
    simulator_free(all->caches);
}

bool stack_costs_of_trace(stack_costs *costs, replay_source *source, const trace_costs_query *query,
                          failure *why)
{
    const trace_process *first = trace_process_at(source->whole, 0);
    *costs = (stack_costs){.command = first->command, .start_wall_ns = first->start_wall_ns};
    gatherer all = {.stacks = {.costs = costs,
                               .query = query,
                               .names = source->names,
                               .trimmed = replay_trim(source)},
                    .costs = costs,
                    .source = source,
                    .has_calls = query->detail == KEEP_CALLS};
    trace_stacks_begin(&all.stacks);
    replay_visitor visitor = {
        .begin = begin_process, .step = count_step, .event = follow_event, .end = end_process};
    bool done = replay_run(source, &visitor, &all, why);
    trace_stacks_finish(&all.stacks);
    if (done && source->is_stopped)
        return fail(why,
                    "this trace has more than %d different stacks: choose a part with --phase or "
                    "--window",
                    MAX_ENTRIES);
    return done && (query->detail != KEEP_ONE_FUNCTION || all.stacks.has_function ||
                    choices_refuse(choices_nearest(&all.stacks.known), "function", query->function,
                                   "trace", why));
}
