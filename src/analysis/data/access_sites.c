#include "analysis/data/access_sites.h"

#include "base/hash.h"
#include "base/macros.h"

/* In instructions: how far to look back for a pointer's origin, and ahead for its next use. */
enum { LOOK_BACK = 16, LOOK_AHEAD = 64 };
/* Machine-made code can have larger functions, which would take seconds to decode. */
enum { LARGEST_FUNCTION = 1 << 20 };

typedef struct {
    uint64_t target, source;
} branch;

typedef struct function_code {
    ARRAY(uint64_t) starts; /* Of its instructions, and then its end. */
    ARRAY(branch) branches; /* By target. */
} function_code;

typedef struct {
    const function_code *function;
    pointer_context context;
    size_t earliest; /* The first instruction to look back to. */
} reading;

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static const function_code *function_around(access_sites *all, module_data *module,
                                            uint64_t address)
{
    const symbols_location *symbol = symbols_find(module->names, address);
    uint32_t number = map_intern(&all->function_numbers, 0,
                                 hash_mix((uintptr_t)module) + symbol->start, all->functions.count);
    if (number < all->functions.count)
        return all->functions.items[number];
    function_code *function = arena_allocate(&all->memory, 1, sizeof *function);
    for (uint64_t at = symbol->start; at;) {
        array_push(&function->starts, at);
        if (at - symbol->start >= MIN(symbol->size, LARGEST_FUNCTION))
            break;
        instruction each = machine_code_decode(&module->code, at);
        if (each.flow == FLOW_BRANCH || each.flow == FLOW_JUMP)
            array_push(&function->branches, (branch){each.target, at});
        at = each.next;
    }
    array_sort(&function->branches, compare_addresses);
    return *array_push(&all->functions, function);
}

/* The first branch that leads to `address` or beyond, or the end of the list. */
static const branch *branches_from(const function_code *function, uint64_t address)
{
    size_t low = 0, high = function->branches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (function->branches.items[middle].target < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < function->branches.count ? &function->branches.items[low] : NULL;
}

static bool has_target_in(const function_code *function, uint64_t first, uint64_t last)
{
    const branch *found = branches_from(function, first);
    return found && found->target <= last;
}

/* Whether a branch that the agent could not see leads to the sampled address. */
static bool has_far_branch_to(const function_code *function, uint64_t sampled)
{
    for (const branch *each = branches_from(function, sampled);
         each && each < function->branches.items + function->branches.count &&
         each->target == sampled;
         each++)
        if (each->source + ACCESS_SEEN_BEHIND < sampled ||
            each->source >= sampled + ACCESS_SEEN_AHEAD)
            return true;
    return false;
}

/* The step that sets a register, or NULL. */
static const instruction_step *step_setting(const instruction *each, unsigned number)
{
    for (unsigned i = each->step_count; i--;)
        if (each->steps[i].kind != STEP_STORE && each->steps[i].value == number)
            return &each->steps[i];
    return NULL;
}

static bool changes(const machine_code *code, const instruction *each, unsigned number)
{
    uint64_t by_call = each->flow == FLOW_CALL ? code->architecture->call_overwrites : 0;
    return (each->overwritten | by_call) & REGISTER_BIT(number);
}

/* Whether every branch to an instruction closes a short loop that at most adds to a register. It
 * then points to the same kind of thing as on the way in. */
static bool keeps_pointing(const reading *state, size_t index, unsigned number)
{
    const function_code *function = state->function;
    const machine_code *code = &state->context.module->code;
    uint64_t head = function->starts.items[index], end = 0;
    for (const branch *each = branches_from(function, head);
         each && each < function->branches.items + function->branches.count && each->target == head;
         each++) {
        if (each->source < head)
            return false;
        end = MAX(end, each->source);
    }
    for (size_t i = index; function->starts.items[i] < end; i++) {
        instruction each = machine_code_decode(code, function->starts.items[i]);
        const instruction_step *step = step_setting(&each, number);
        if (i - index == LOOK_AHEAD || changes(code, &each, number) ||
            (step && (step->kind != STEP_ADDRESS || step->base != number)))
            return false;
    }
    return true;
}

static const pointer_context *context_at(reading *state, size_t index)
{
    uint64_t code = state->function->starts.items[index];
    state->context.moment = (local_moment){MADE_UP_CFA, code, code};
    return &state->context;
}

static pointer_value address_before(reading *state, size_t index, const instruction_step *step);

/* By DWARF if it has the register there, and otherwise by the straight code that set it. */
static pointer_value register_before(reading *state, size_t index, unsigned number)
{
    const function_frame *frame = state->context.function;
    const machine_code *code = &frame->module->code;
    if (number == REGISTER_NONE)
        return (pointer_value){.kind = POINTS_TO_STATIC};
    if (number == code->architecture->stack_pointer ||
        (number == code->architecture->frame_pointer && frame->prologue.has_frame_pointer))
        return (pointer_value){
            POINTS_TO_FRAME,
            .offset = frame_address_at(&frame->prologue.registers[number], MADE_UP_CFA)};
    const uint64_t *starts = state->function->starts.items;
    for (;; index--) {
        pointer_value declared = pointer_value_of_register(context_at(state, index), number);
        if (declared.kind || index == state->earliest || !keeps_pointing(state, index, number))
            return declared;
        instruction each = machine_code_decode(code, starts[index - 1]);
        if (each.flow > FLOW_BRANCH || changes(code, &each, number))
            return declared;
        const instruction_step *step = step_setting(&each, number);
        if (!step)
            continue;
        pointer_value address = address_before(state, index - 1, step);
        return step->kind == STEP_LOAD ? pointer_value_load(context_at(state, index - 1), address)
               : step->kind == STEP_ADDRESS ? address
                                            : declared;
    }
}

/* Names leave out indices, so of two registers this follows the one that is a pointer. */
static pointer_value address_before(reading *state, size_t index, const instruction_step *step)
{
    pointer_value address = register_before(state, index, step->base);
    if (step->index != REGISTER_NONE && !address.kind)
        address = register_before(state, index, step->index);
    address.offset += step->offset;
    return address;
}

static void find_type(reading *state, size_t index, const instruction *access, access_site *site)
{
    pointer_value place = address_before(state, index, &access->access);
    const data_type *type = place.kind >= POINTS_TO_TYPED ? place.type : NULL;
    if (!type || !type->size)
        return;
    /* An offset outside a struct is more often a cast than a neighbour in an array. */
    bool is_record = type->kind == TYPE_RECORD;
    data_leaf leaf = data_type_leaf(type, place.offset);
    if (is_record && ((int64_t)place.offset < 0 || leaf.is_gap))
        return;
    site->type = type;
    site->offset = is_record ? place.offset : 0;
    site->pointer = place.name;
    if (is_record && leaf.type && leaf.type->kind == TYPE_POINTER) {
        const data_type *target = type_reader_target(&state->context.module->types, leaf.type);
        site->is_chase |= target == type;
    }
}

/* Whether the next thing to change a load's register, in its loop, is just such a load. */
static bool feeds_itself(const machine_code *code, const instruction *load)
{
    unsigned base = load->access.base;
    uint64_t at = load->next;
    for (unsigned i = 0; i < LOOK_AHEAD && at && base != REGISTER_NONE; i++) {
        instruction each = machine_code_decode(code, at);
        const instruction_step *step = step_setting(&each, base);
        if (step)
            return step->kind == STEP_LOAD && step->base == base &&
                   step->offset == load->access.offset;
        if (changes(code, &each, base) || each.flow >= FLOW_RETURN)
            break;
        bool goes_back = each.flow == FLOW_BRANCH && each.target < load->next;
        at = goes_back || each.flow == FLOW_JUMP ? each.target : each.next;
    }
    return false;
}

static void read_site(access_sites *all, module_data *module, uint64_t sampled,
                      const sample_access *access, access_site *site)
{
    const function_code *function = function_around(all, module, sampled);
    const uint64_t *starts = function->starts.items;
    size_t count = function->starts.count;
    if (!count || sampled >= starts[count - 1])
        return;
    const uint64_t *start =
        bsearch(&site->address, starts, count, sizeof *starts, compare_addresses);
    instruction each = machine_code_decode(&module->code, site->address);
    site->is_doubtful =
        !start || !each.access_size || (access->distance && has_far_branch_to(function, sampled));
    if (site->is_doubtful)
        return;
    site->size = each.access_size;
    site->displacement = each.has_scaled_offset ? each.access.offset : 0;
    site->has_doubtful_address =
        has_target_in(function, site->address - access->reach + 1, site->address);
    site->is_chase = feeds_itself(&module->code, &each);

    size_t index = (size_t)(start - starts);
    reading state = {function,
                     {module, locals_function_at(module, site->address), .memory = &all->memory},
                     index - MIN(index, LOOK_BACK)};
    if (state.context.function)
        find_type(&state, index, &each, site);
}

uint32_t access_sites_find(access_sites *all, uint32_t location, module_data *module,
                           uint64_t sampled, const sample_access *access)
{
    uint64_t key = (uint64_t)access->reach << 32 | (uint32_t)access->distance;
    uint32_t number = map_intern(&all->site_numbers, location, key, all->sites.count);
    if (number < all->sites.count)
        return number;
    access_site site = {.address = sampled + (uint64_t)access->distance, .size = 1};
    if (module && module->code.architecture == &instruction_x86_64)
        read_site(all, module, sampled, access, &site);
    array_push(&all->sites, site);
    return number;
}

void access_sites_free(access_sites *all)
{
    array_each(function, &all->functions) {
        array_free(&(*function)->starts);
        array_free(&(*function)->branches);
    }
    array_free(&all->functions);
    array_free(&all->sites);
    map_free(&all->site_numbers);
    map_free(&all->function_numbers);
    arena_free(&all->memory);
}
