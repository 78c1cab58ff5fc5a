#include "symbols/unit_functions.h"

#include "base/macros.h"
#include "symbols/debug_ranges.h"

enum { MAX_DEPTH = 500 }; /* Damaged entries may nest without end. */

struct function_body {
    uint64_t offset, start;
    entry_place origin;
    ARRAY(const function_copy *) copies; /* Each comes before those inlined into it. */
    span_list by_address;
};

typedef struct walk {
    unit_functions *all;
    void (*visit)(struct walk walk, Dwarf_Die die, Dwarf_Half tag);
    unsigned depth;
    /* While a body is read: */
    struct function_body *body;
    const function_copy *caller;
    arena *memory;
} walk;

static void visit_child(void *context, debug_unit *unit, Dwarf_Die die, Dwarf_Half tag)
{
    (void)unit;
    const walk *state = context;
    state->visit(*state, die, tag);
}

static void visit_children(walk state, Dwarf_Die parent)
{
    if (++state.depth > MAX_DEPTH)
        state.all->unit->list->file->is_damaged = true;
    else
        debug_unit_each_child(state.all->unit, parent, visit_child, &state);
}

static entry_place origin_of(debug_unit *unit, const debug_entry *entry)
{
    entry_value origin = entry->fields[ENTRY_ORIGIN];
    return origin.kind ? debug_unit_follow(unit, origin) : (entry_place){unit, entry->offset};
}

static bool has_attribute(Dwarf_Die die, Dwarf_Half attribute)
{
    Dwarf_Bool has = false;
    dwarf_hasattr(die, attribute, &has, LIBDWARF_QUIET);
    return has;
}

static void add_function(unit_functions *all, Dwarf_Die die)
{
    if (!has_attribute(die, DW_AT_low_pc) && !has_attribute(die, DW_AT_ranges))
        return;
    debug_entry entry;
    debug_entry_read(all->unit->session, die, &entry);
    size_t first = all->by_address.count;
    debug_ranges_add(&all->by_address, all->unit, &entry, all->bodies.count);
    if (all->by_address.count == first)
        return;
    struct function_body body = {.offset = entry.offset,
                                 .start = all->by_address.items[first].start,
                                 .origin = origin_of(all->unit, &entry)};
    map_intern(&all->by_origin, 0, entry_place_key(body.origin), all->bodies.count);
    array_push(&all->bodies, body);
}

static bool is_namespace(Dwarf_Half tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

/* Most functions lie outside any type or function, and skipping those skips most of a unit. */
static void visit_outer(walk state, Dwarf_Die die, Dwarf_Half tag)
{
    if (tag == DW_TAG_subprogram)
        add_function(state.all, die);
    else if (is_namespace(tag))
        visit_children(state, die);
}

static void visit_nested(walk state, Dwarf_Die die, Dwarf_Half tag)
{
    if (tag == DW_TAG_subprogram)
        add_function(state.all, die);
    if (tag != DW_TAG_inlined_subroutine)
        visit_children(state, die);
}

/* What visit_outer() leaves out: lambdas, methods of local classes, nested functions. */
static void visit_rest(walk state, Dwarf_Die die, Dwarf_Half tag)
{
    if (!is_namespace(tag))
        state.visit = visit_nested;
    visit_children(state, die);
}

static void visit_body(walk state, Dwarf_Die die, Dwarf_Half tag)
{
    debug_unit *unit = state.all->unit;
    if (tag == DW_TAG_inlined_subroutine) {
        debug_entry entry;
        debug_entry_read(unit->session, die, &entry);
        function_copy *copy = arena_allocate(state.memory, 1, sizeof *copy);
        *copy = (function_copy){.origin = origin_of(unit, &entry),
                                .caller = state.caller,
                                .call_file = entry.fields[ENTRY_CALL_FILE],
                                .call_line = entry.fields[ENTRY_CALL_LINE].number};
        debug_ranges_add(&state.body->by_address, unit, &entry, state.body->copies.count);
        state.caller = *array_push(&state.body->copies, copy);
    }
    if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
        tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
        visit_children(state, die);
}

static void read_body(unit_functions *all, struct function_body *body, arena *memory)
{
    function_copy *whole = arena_allocate(memory, 1, sizeof *whole);
    whole->origin = body->origin;
    array_push(&body->copies, whole);
    Dwarf_Die die = debug_unit_die((entry_place){all->unit, body->offset});
    if (!die)
        return;
    visit_children((walk){all, visit_body, .body = body, .caller = whole, .memory = memory}, die);
    dwarf_dealloc_die(die);
    spans_sort(&body->by_address);
}

unit_functions *unit_functions_read(debug_unit *unit)
{
    unit_functions *all = memory_allocate(1, sizeof *all);
    all->unit = unit;
    visit_children((walk){.all = all, .visit = visit_outer}, unit->root);
    spans_sort(&all->by_address);
    return all;
}

static struct function_body *body_at(unit_functions *all, uint64_t address)
{
    if (!all->is_complete && !spans_find(&all->by_address, address)) {
        visit_children((walk){.all = all, .visit = visit_rest}, all->unit->root);
        spans_sort(&all->by_address);
        all->is_complete = true;
    }
    const span *function = spans_find(&all->by_address, address);
    return function ? &all->bodies.items[function->value] : NULL;
}

entry_place unit_functions_body(unit_functions *all, uint64_t address, uint64_t *start)
{
    const struct function_body *body = body_at(all, address);
    *start = body ? body->start : 0;
    return body ? (entry_place){all->unit, body->offset} : (entry_place){0};
}

const function_copy *unit_functions_find(unit_functions *all, uint64_t address, arena *memory)
{
    struct function_body *body = body_at(all, address);
    if (!body)
        return NULL;
    if (!body->copies.count)
        read_body(all, body, memory);

    uint64_t innermost = 0;
    for (const span *each = spans_find(&body->by_address, address); each;
         each = spans_find_next(&body->by_address, each, address))
        innermost = MAX(innermost, each->value);
    return body->copies.items[innermost];
}

uint64_t unit_functions_start_of(const unit_functions *all, entry_place origin)
{
    uint32_t index = map_get(&all->by_origin, 0, entry_place_key(origin));
    return index == MAP_ABSENT ? 0 : all->bodies.items[index].start;
}

void unit_functions_free(unit_functions *all)
{
    if (!all)
        return;
    array_each(body, &all->bodies) {
        array_free(&body->copies);
        array_free(&body->by_address);
    }
    array_free(&all->bodies);
    array_free(&all->by_address);
    map_free(&all->by_origin);
    free(all);
}
