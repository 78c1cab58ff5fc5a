#include "analysis/variables/locals.h"

#include "analysis/variables/statics.h"
#include "symbols/debug_ranges.h"

typedef struct {
    function_frame *function;
    location_list *locations;
    data_location base;
    uint32_t scope;
} reading;

/* A register that only points at a local for a while may hold anything later on. */
static frame_address register_address(const reading *state, unsigned number)
{
    const function_frame *function = state->function;
    const architecture *machine = function->module->code.architecture;
    bool is_steady = machine && number < REGISTER_COUNT &&
                     (number == machine->stack_pointer ||
                      (number == machine->frame_pointer && function->prologue.has_frame_pointer) ||
                      (state->base.kind == AT_REGISTER && number == state->base.dwarf_register));
    return is_steady ? function->prologue.registers[number] : (frame_address){0};
}

/* In a realigned frame that also grows, clang keeps the steady stack pointer in a third register.
 */
static bool is_base_pointer(const function_frame *function, const data_location *location)
{
    const architecture *machine = function->module->code.architecture;
    if (!machine || location->end != UINT64_MAX || location->dwarf_register >= REGISTER_COUNT)
        return false;
    const frame_address *registers = function->prologue.registers;
    const frame_address *own = &registers[location->dwarf_register];
    return own->is_known && own->cleared && own->after == registers[machine->stack_pointer].after;
}

static frame_address address_of(const reading *state, const data_location *location)
{
    frame_address address = {.is_known = location->kind == AT_CALL_FRAME};
    if (location->kind == AT_POINTED)
        address = is_base_pointer(state->function, location)
                      ? state->function->prologue.registers[location->dwarf_register]
                      : register_address(state, location->dwarf_register);
    else if (location->kind == AT_FRAME_BASE && state->base.kind == AT_REGISTER)
        address = register_address(state, state->base.dwarf_register);
    else if (location->kind == AT_FRAME_BASE && state->base.kind != AT_FRAME_BASE)
        address = address_of(state, &state->base);
    address.after += location->offset;
    return address;
}

local *locals_describe(function_frame *function, uint32_t index)
{
    local *each = &function->locals.items[index];
    if (!each->is_described) {
        data_declaration declared = data_entry_declaration(each->entry);
        each->name = declared.name;
        each->type = type_reader_read(&function->module->types, declared.type);
        each->is_described = true;
    }
    return each;
}

static void add_local(const reading *state, debug_unit *unit, Dwarf_Die die)
{
    function_frame *function = state->function;
    data_entry entry;
    data_entry_read(unit, die, &entry);
    if (!entry.fields[DATA_LOCATION].kind && entry.tag != DW_TAG_variable)
        return;
    uint32_t index = function->locals.count;
    array_push(&function->locals, (local){.entry = entry.place, .scope = state->scope});
    if (!entry.fields[DATA_LOCATION].kind) {
        array_push(&function->unplaced, index);
        return;
    }
    state->locations->count = 0;
    locations_read(&entry, state->locations);

    bool is_placed = false;
    array_each(location, state->locations) {
        local_placement placement = {index, *location, address_of(state, location)};
        bool is_elsewhere =
            location->is_indirect || (location->kind == AT_POINTED && !placement.address.is_known);
        is_placed |= !is_elsewhere;
        if (is_elsewhere)
            array_push(&function->elsewhere, placement);
        else if (location->kind == AT_REGISTER)
            array_push(&function->in_registers, placement);
        else if (placement.address.is_known && locals_describe(function, index)->name)
            array_push(&function->in_frame, placement);
    }
    if (is_placed || entry.tag != DW_TAG_variable)
        return;
    const local *added = locals_describe(function, index);
    if (added->name && added->type->kind == TYPE_ARRAY && !added->type->size &&
        !added->type->is_fortran)
        array_push(&function->variable_arrays, index);
}

static void visit(void *context, debug_unit *unit, Dwarf_Die die, Dwarf_Half tag)
{
    reading state = *(reading *)context;
    function_frame *function = state.function;
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
        add_local(&state, unit, die);
    local_scope scope = function->scopes.items[state.scope];
    if ((tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine) ||
        ++scope.depth > MAX_ENTRY_DEPTH)
        return;

    debug_entry entry;
    debug_entry_read(unit->session, die, &entry);
    scope.parent = state.scope;
    if (tag == DW_TAG_inlined_subroutine)
        scope.function = (entry_place){unit, entry.offset};
    scope.first_range = function->ranges.count;
    debug_ranges_add(&function->ranges, unit, &entry, 0);
    scope.range_count = function->ranges.count - scope.first_range;
    state.scope = function->scopes.count;
    array_push(&function->scopes, scope);
    debug_unit_each_child(unit, die, visit, &state);
}

static function_frame *read_function(module_data *module, entry_place place, uint64_t start)
{
    statics_read(module); /* For the types that this unit only declares. */
    function_frame *function = memory_allocate(1, sizeof *function);
    const symbols_location *symbol = symbols_find(module->names, start);
    *function = (function_frame){
        module, start,
        .prologue = machine_code_prologue(&module->code, start, symbol->start + symbol->size)};
    array_push(&function->scopes, (local_scope){.function = place});
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        function->is_realigned |= function->prologue.registers[number].cleared != 0;

    data_entry entry;
    data_entry_read_at(place, &entry);
    location_list locations = {0};
    locations_read(&entry, &locations);
    reading state = {function, &locations,
                     .base = locations.count == 1 ? locations.items[0] : (data_location){0}};
    debug_unit_each_child_at(place, visit, &state);
    array_free(&locations);
    binary_note_damage(module->files.files);
    return function;
}

function_frame *locals_function_at(module_data *module, uint64_t address)
{
    enum { NO_FUNCTION = MAP_ABSENT - 1 };
    if (module->is_runtime)
        return NULL;
    uint32_t index = map_get(&module->function_by_address, 0, address);
    if (index == MAP_ABSENT) {
        module_data_open(module);
        uint64_t start = 0;
        entry_place place = module->files.debug
                                ? debug_info_body(module->files.debug, address, &start)
                                : (entry_place){0};
        index = place.unit ? map_intern(&module->function_by_entry, 0, entry_place_key(place),
                                        module->functions.count)
                           : NO_FUNCTION;
        if (index == module->functions.count)
            array_push(&module->functions, read_function(module, place, start));
        map_intern(&module->function_by_address, 0, address, index);
    }
    return index == NO_FUNCTION ? NULL : module->functions.items[index];
}

static bool scope_holds(const function_frame *function, const local_scope *scope, uint64_t code)
{
    while (scope->depth && !scope->range_count)
        scope = &function->scopes.items[scope->parent];
    for (size_t i = 0; i < scope->range_count; i++) {
        const span *range = &function->ranges.items[scope->first_range + i];
        if (code >= range->start && code < range->end)
            return true;
    }
    return !scope->depth;
}

static const local_scope *scope_of(const function_frame *function, uint32_t index)
{
    return &function->scopes.items[function->locals.items[index].scope];
}

const local_scope *locals_scope_at(const function_frame *function, uint64_t code)
{
    const local_scope *innermost = function->scopes.items;
    array_each(scope, &function->scopes)
        if (scope->depth > innermost->depth && scope->range_count &&
            scope_holds(function, scope, code))
            innermost = scope;
    return innermost;
}

bool locals_holds(const function_frame *function, const local_placement *placement, uint64_t code)
{
    if (placement->location.end == UINT64_MAX)
        return scope_holds(function, scope_of(function, placement->local), code);
    return code >= placement->location.start && code < placement->location.end;
}

static local *fill_in(function_frame *function, uint32_t index, data_extent *extent)
{
    local *found = &function->locals.items[index];
    module_data *module = function->module;
    if (!found->variable) {
        data_declaration declared = data_entry_declaration(found->entry);
        data_declaration owner = data_entry_declaration(scope_of(function, index)->function);
        found->variable =
            catalog_variable(module->catalog,
                             (variables_variable){.scope = SCOPE_STACK,
                                                  .name = found->name,
                                                  .is_named = true,
                                                  .function = data_declaration_function(
                                                      &owner, &module->catalog->memory),
                                                  .module = module->name,
                                                  .file = declared.file,
                                                  .line = declared.line,
                                                  .type = found->type,
                                                  .size = found->type->size},
                             found->type->size);
    }
    extent->variable = found->variable;
    extent->type = found->type;
    return found;
}

/* An array of variable length lies below the rest of the frame, somewhere. So it can be told only
 * when it is the one in scope, and not from what a push or a call stores there. */
static local *find_variable_array(function_frame *function, local_moment moment, uint64_t address,
                                  data_extent *extent)
{
    const machine_code *code = &function->module->code;
    uint32_t found = 0, count = 0;
    array_each(index, &function->variable_arrays)
        if (scope_holds(function, scope_of(function, *index), moment.code) && !count++)
            found = *index;
    if (count != 1 || !code->architecture)
        return NULL;
    uint64_t bottom = frame_address_at(
        &function->prologue.registers[code->architecture->stack_pointer], moment.cfa);
    data_extent_cut(extent, address, bottom);
    instruction storing =
        moment.next == moment.code ? (instruction){0} : machine_code_decode(code, moment.code);
    if (address >= bottom || storing.is_push || storing.flow == FLOW_CALL)
        return NULL;
    local *array = fill_in(function, found, extent);
    extent->type = NULL;
    return array;
}

/* Ranks how strongly a local claims a stack slot. Optimised code also touches a variable outside
 * its scope's ranges, so a slot that only one variable ever uses counts as its own there too. A
 * location list names a slot only after the store to it. */
static unsigned claim_of(const function_frame *function, const local_placement *placement,
                         local_moment moment)
{
    enum { SOLE_USER = 1, HOLDS = 2, STORED = 2 * MAX_ENTRY_DEPTH };
    bool is_listed = placement->location.end != UINT64_MAX;
    unsigned depth = scope_of(function, placement->local)->depth;
    /* Of a variable and its copy in an inlined call, the outer one is what was declared there. */
    if (is_listed && moment.next != moment.code && locals_holds(function, placement, moment.next))
        return STORED - depth;
    if (is_listed && moment.next != moment.code)
        return 0;
    if (locals_holds(function, placement, moment.code))
        return is_listed ? STORED - depth : STORED + HOLDS + depth;
    return is_listed ? 0 : SOLE_USER;
}

local *locals_find(function_frame *function, local_moment moment, uint64_t address,
                   data_extent *extent)
{
    const local_placement *best = NULL;
    unsigned best_claim = 0;
    bool is_contested = false;
    array_each(placement, &function->in_frame) {
        const local *each = &function->locals.items[placement->local];
        uint64_t start = frame_address_at(&placement->address, moment.cfa);
        uint64_t size = placement->location.piece_size ?: each->type->size;
        data_extent_cut(extent, address, start);
        data_extent_cut(extent, address, start + size);
        unsigned claim = address - start < size ? claim_of(function, placement, moment) : 0;
        if (claim == 1 && best_claim == 1)
            is_contested |= each->name != function->locals.items[best->local].name;
        if (claim > best_claim) {
            best = placement;
            best_claim = claim;
            is_contested = false;
        }
    }
    if (!best || is_contested)
        return find_variable_array(function, moment, address, extent);
    extent->has_origin = true;
    extent->origin = frame_address_at(&best->address, moment.cfa) - best->location.piece_start;
    return fill_in(function, best->local, extent);
}

void locals_free(function_frame *function)
{
    array_free(&function->scopes);
    array_free(&function->ranges);
    array_free(&function->locals);
    array_free(&function->in_frame);
    array_free(&function->in_registers);
    array_free(&function->elsewhere);
    array_free(&function->unplaced);
    array_free(&function->variable_arrays);
    free(function);
}
