#include "analysis/variables/receiver.h"

#include "analysis/variables/pointer_value.h"
#include "base/macros.h"

/* Limits of the search. The receiving store is usually a few instructions after the call, and these
 * keep a site cheap when there is none. */
enum { MAX_SLOTS = 16, MAX_PATHS = 24, MAX_INSTRUCTIONS = 400, MAX_HEADER_SIZE = 64 };

/* One execution path through the code after the call. */
typedef struct {
    uint64_t address; /* 0 when it has ended. */
    pointer_value registers[REGISTER_COUNT + 1];
    struct {
        pointer_value address, value;
    } slots[MAX_SLOTS]; /* The latest stores of the block, and spills of other pointers. */
    unsigned slot_count;
    uint64_t header_size;
} path;

typedef struct {
    pointer_context context;
    const architecture *machine;
    receiver_question question;
    receiver_answer answer;
    unsigned name_rank;
    uint64_t type_found_at;
    const data_type *header; /* The first type that was found, once a longer one has replaced it. */
    uint64_t pinned;         /* Registers that stay as the prologue left them. */
} search;

/* How informative a pointer's type is: void * least, and char * often hardly more. */
enum { RANK_NONE, RANK_VOID, RANK_BYTES, RANK_TYPED };

static unsigned rank_of(const data_type *type)
{
    return !type ? RANK_NONE : type->size > 1 ? RANK_TYPED : type->size ? RANK_BYTES : RANK_VOID;
}

/* Of the objects that a header is cast to, takes the longest that fits the block. */
static void offer_object(search *state, pointer_holder holder)
{
    receiver_answer *answer = &state->answer;
    const data_type *header = state->header ?: answer->type;
    if (!header || !data_type_extends(holder.target, header, state->question.size) ||
        (state->header && holder.target->size <= answer->type->size))
        return;
    state->header = header;
    state->name_rank = RANK_NONE;
    answer->type = holder.target;
    answer->extends_header = true;
}

/* A pointer to a struct's first member, or to a class's base, has the block's address too. */
static void offer(search *state, const path *way, pointer_holder holder, uint64_t offset)
{
    if (!holder.target || (offset && offset != way->header_size))
        return;
    receiver_answer *answer = &state->answer;
    if (state->question.allocator != TRACE_BY_NEW && !way->header_size)
        offer_object(state, holder);
    if (state->header && holder.target->size != answer->type->size)
        return;
    unsigned rank = rank_of(holder.target);
    bool may_grow =
        state->type_found_at == way->address ||
        (state->question.allocator == TRACE_BY_NEW && holder.target->size == state->question.size);
    if (rank > rank_of(answer->type) ||
        (may_grow && answer->type && holder.target->size > answer->type->size)) {
        answer->type = holder.target;
        answer->header_size = offset;
        answer->is_fortran = holder.is_fortran;
        state->name_rank -= state->name_rank == RANK_TYPED && state->type_found_at == way->address;
        state->type_found_at = way->address;
    }
    if (holder.name && strcmp(holder.name, "this") && rank > state->name_rank) {
        answer->name = holder.name;
        state->name_rank = rank;
    }
}

static bool is_settled(const search *state)
{
    const data_type *type = state->answer.type;
    return state->name_rank == RANK_TYPED &&
           (state->question.allocator == TRACE_BY_NEW
                ? type->size == state->question.size
                : !receiver_may_be_header(type, state->question.size));
}

static pointer_value read_register(const search *state, const path *way, unsigned number)
{
    if (number == REGISTER_NONE)
        return (pointer_value){.kind = POINTS_TO_STATIC};
    pointer_value value = way->registers[number];
    return value.kind ? value : pointer_value_of_register(&state->context, number);
}

/* The address that a step uses. Names leave out indices, so of the base and index registers it
 * follows whichever is better known to be a pointer. */
static pointer_value address_of(const search *state, const path *way, const instruction_step *step)
{
    pointer_value address = read_register(state, way, step->base);
    if (step->index != REGISTER_NONE) {
        pointer_value index = read_register(state, way, step->index);
        if (address.kind == POINTS_TO_BLOCK || index.kind == POINTS_TO_BLOCK)
            return (pointer_value){0};
        bool is_number = address.kind == POINTS_TO_STATIC && index.kind != POINTS_TO_STATIC;
        if (index.kind && (!address.kind || is_number))
            address = index;
    }
    address.offset += step->offset;
    return address;
}

static pointer_value *slot_at(path *way, pointer_value address)
{
    if (address.kind == POINTS_TO_FRAME || address.kind == POINTS_TO_STATIC)
        for (unsigned i = 0; i < MIN(way->slot_count, MAX_SLOTS); i++)
            if (way->slots[i].address.kind == address.kind &&
                way->slots[i].address.offset == address.offset)
                return &way->slots[i].value;
    return NULL;
}

static void store(search *state, path *way, pointer_value address, pointer_value value)
{
    pointer_value *slot = slot_at(way, address);
    if (slot)
        *slot = value;
    if (address.kind == POINTS_TO_BLOCK && state->question.allocator == TRACE_BY_NEW_ARRAY &&
        !way->header_size && address.offset < MAX_HEADER_SIZE)
        way->header_size = address.offset + sizeof(uint64_t); /* It may be the count. */
    if (!value.kind)
        return;
    pointer_holder holder = pointer_value_holder(&state->context, address);
    if (value.kind == POINTS_TO_BLOCK)
        offer(state, way, holder, value.offset);
    else if (slot && holder.target)
        *slot = (pointer_value){0};
    if (!slot &&
        (value.kind == POINTS_TO_BLOCK || (address.kind == POINTS_TO_FRAME && !holder.target))) {
        way->slots[way->slot_count % MAX_SLOTS].address = address;
        way->slots[way->slot_count++ % MAX_SLOTS].value = value;
    }
}

static void take_step(search *state, path *way, const instruction_step *step, uint64_t next)
{
    pointer_value address = address_of(state, way, step), result = {0};
    if (step->kind == STEP_STORE) {
        state->context.moment.next = next;
        store(state, way, address, way->registers[step->value]);
        state->context.moment.next = way->address;
        return;
    }
    const pointer_value *slot = slot_at(way, address);
    if (step->kind == STEP_LOAD)
        result = slot && slot->kind ? *slot : pointer_value_load(&state->context, address);
    else if (step->kind == STEP_ADDRESS)
        result = address;
    if (step->value != REGISTER_NONE && !(state->pinned & REGISTER_BIT(step->value)))
        way->registers[step->value] = result;
}

static void run(search *state, path *way, const instruction *each)
{
    for (unsigned i = 0; i < each->step_count; i++)
        take_step(state, way, &each->steps[i], each->next);
    uint64_t lost =
        each->overwritten | (each->flow == FLOW_CALL ? state->machine->call_overwrites : 0);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (lost & ~state->pinned & REGISTER_BIT(number))
            way->registers[number] = (pointer_value){0};
}

static void move_to(search *state, path *way, uint64_t address)
{
    way->address = address;
    state->context.moment = (local_moment){MADE_UP_CFA, address, address};
}

/* Runs the straight code that leads up to the call, for the addresses that it puts in registers. */
static void approach(search *state, path *way, uint64_t return_address)
{
    const machine_code *code = &state->context.module->code;
    uint64_t from = symbols_find(state->context.module->names, return_address - 1)->start;
    instruction each = {.next = from};
    while (each.next && (each = machine_code_decode(code, each.next)).next < return_address)
        if (each.flow > FLOW_CALL)
            from = each.next;
    if (each.next != return_address)
        return;
    for (move_to(state, way, from);
         (each = machine_code_decode(code, way->address)).next < return_address;
         move_to(state, way, each.next))
        run(state, way, &each);
}

static void pin(search *state, path *way, unsigned number, const frame_address *address)
{
    state->pinned |= REGISTER_BIT(number);
    way->registers[number] =
        (pointer_value){POINTS_TO_FRAME, .offset = frame_address_at(address, MADE_UP_CFA)};
}

static path first_path(search *state, uint64_t return_address)
{
    const architecture *machine = state->machine;
    const function_frame *function = state->context.function;
    path way = {0};
    pin(state, &way, machine->stack_pointer,
        function ? &function->prologue.registers[machine->stack_pointer] : &(frame_address){0});
    if (function && function->prologue.has_frame_pointer)
        pin(state, &way, machine->frame_pointer,
            &function->prologue.registers[machine->frame_pointer]);
    if (function)
        approach(state, &way, return_address);

    pointer_value block = {.kind = POINTS_TO_BLOCK},
                  argument = read_register(state, &way, machine->first_argument);
    pointer_holder holder = pointer_value_holder(&state->context, argument);
    run(state, &way, &(instruction){.flow = FLOW_CALL});
    if (!state->question.is_innermost && holder.is_in_container)
        state->answer.name = holder.name;
    if (state->question.is_innermost && state->question.allocator == TRACE_BY_POSIX_MEMALIGN)
        store(state, &way, argument, block);
    else if (state->question.is_result)
        way.registers[machine->result] = block;
    way.address = return_address;
    return way;
}

static void look_at_variables(search *state, path *way)
{
    function_frame *function = state->context.function;
    if (!function)
        return;
    array_each(each, &function->in_registers) {
        const pointer_value *value =
            &way->registers[MIN(each->location.dwarf_register, REGISTER_NONE)];
        if (value->kind == POINTS_TO_BLOCK && locals_holds(function, each, way->address))
            offer(state, way, pointer_value_in_register(&state->context, each),
                  value->offset + each->location.offset);
    }
    /* A list may give a slot to a variable only some time after the store. */
    for (unsigned i = 0; i < MIN(way->slot_count, MAX_SLOTS); i++)
        if (way->slots[i].value.kind == POINTS_TO_BLOCK &&
            way->slots[i].address.kind == POINTS_TO_FRAME)
            offer(state, way, pointer_value_holder(&state->context, way->slots[i].address),
                  way->slots[i].value.offset);
}

const data_type *receiver_result_target(module_data *module, entry_place function)
{
    const data_type *result =
        type_reader_read(&module->types, data_entry_declaration(function).type);
    return result->kind == TYPE_POINTER ? type_reader_target(&module->types, result) : NULL;
}

/* A constructor's "this" tells the type, and so does the result of the function that returns it. */
static void look_at_transfer(search *state, const path *way, const instruction *each)
{
    module_data *module = state->context.module;
    const pointer_value *argument = &way->registers[state->machine->first_argument];
    const pointer_value *result = &way->registers[state->machine->result];
    if (each->flow == FLOW_CALL && each->target && argument->kind == POINTS_TO_BLOCK) {
        function_frame *callee = locals_function_at(module, each->target);
        const local *first = callee && callee->locals.count ? locals_describe(callee, 0) : NULL;
        if (first && first->name && !strcmp(first->name, "this") &&
            first->type->kind == TYPE_POINTER)
            offer(state, way,
                  (pointer_holder){.target = type_reader_target(&module->types, first->type)},
                  argument->offset);
    } else if (each->flow == FLOW_RETURN && result->kind == POINTS_TO_BLOCK) {
        const function_frame *function = state->context.function;
        const data_type *target =
            function ? receiver_result_target(module, function->scopes.items[0].function) : NULL;
        /* Where types are described, a function that returns no pointer only left it there. */
        state->answer.is_returned |= !result->offset && (target || state->name_rank < RANK_TYPED);
        offer(state, way, (pointer_holder){.target = target}, result->offset);
    }
}

static bool has_block(const path *way)
{
    bool found = false;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        found |= way->registers[number].kind == POINTS_TO_BLOCK;
    for (unsigned i = 0; i < MIN(way->slot_count, MAX_SLOTS); i++)
        found |= way->slots[i].value.kind == POINTS_TO_BLOCK;
    return found;
}

/* Runs one instruction, and gives the other address at which a branch may go on, or 0. */
static uint64_t advance(search *state, path *way)
{
    move_to(state, way, way->address);
    look_at_variables(state, way);
    instruction each = machine_code_decode(&state->context.module->code, way->address);
    look_at_transfer(state, way, &each);
    run(state, way, &each);
    way->address = !has_block(way) || each.flow >= FLOW_RETURN ? 0
                   : each.flow == FLOW_JUMP                    ? each.target
                                                               : each.next;
    return way->address && each.flow == FLOW_BRANCH ? each.target : 0;
}

/* gcc often gives no location for the pointer in "T *p = new T". It still gives its line. */
static void look_at_declarations(search *state, uint64_t call)
{
    function_frame *function = state->context.function;
    const symbols_frame *frame = symbols_find(function->module->names, call)->frames;
    const local_scope *scope = locals_scope_at(function, call);
    const local *found = NULL;
    array_each(index, &function->unplaced) {
        const local *each = &function->locals.items[*index];
        if (function->scopes.items[each->scope].function.offset != scope->function.offset ||
            data_entry_declaration(each->entry).line != frame->line ||
            locals_describe(function, *index)->type->kind != TYPE_POINTER)
            continue;
        if (found)
            return;
        found = each;
    }
    const data_type *type =
        found ? type_reader_target(&function->module->types, found->type) : NULL;
    if (!type || !type->size || type->size > state->question.size)
        return;
    uint64_t rest = state->question.size % type->size;
    if (rest && (state->question.allocator != TRACE_BY_NEW_ARRAY || rest > MAX_HEADER_SIZE))
        return;
    pointer_holder holder = {type, found->name, .is_fortran = found->type->is_fortran};
    offer(state, &(path){.header_size = rest}, holder, rest);
}

/* The paths take turns, so that the nearest evidence wins. */
receiver_answer receiver_find(module_data *module, uint64_t return_address,
                              receiver_question question, arena *memory)
{
    module_data_open(module);
    search state = {
        .context = {module, locals_function_at(module, return_address - 1), .memory = memory},
        .machine = module->code.architecture,
        .question = question};
    if (!state.machine)
        return state.answer;
    path *paths = memory_allocate(MAX_PATHS, sizeof *paths);
    paths[0] = first_path(&state, return_address);
    map visited = {0};
    for (size_t count = 1, before = SIZE_MAX;
         before != visited.count && visited.count < MAX_INSTRUCTIONS;) {
        before = visited.count;
        for (path *way = paths; way < paths + count && !is_settled(&state); way++) {
            uint32_t fresh = visited.count;
            /* After a call that never returns comes another function's code. */
            if (!way->address ||
                locals_function_at(module, way->address) != state.context.function ||
                map_intern(&visited, 0, way->address, fresh) != fresh) {
                way->address = 0;
                continue;
            }
            uint64_t other = advance(&state, way);
            if (other && count < MAX_PATHS) {
                paths[count] = *way;
                paths[count++].address = other;
            }
        }
    }
    map_free(&visited);
    free(paths);
    if (state.name_rank < RANK_TYPED && question.is_result && state.context.function)
        look_at_declarations(&state, return_address - 1);
    return state.answer;
}
