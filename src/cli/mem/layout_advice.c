#include "cli/mem/layout_advice.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/text.h"
#include "cli/common/shell.h"

enum { USUAL_LINE = 64 };

static const char *join(arena *memory, const char *list, const char *between, const char *item)
{
    return list ? arena_format(memory, "%s%s%s", list, between, item) : item;
}

/* A name may stand for several variables, and the largest is the one that was meant. */
static const layout *layout_of(const scenario *plan, const layout_change *change)
{
    const layout *largest = plan->layouts.items;
    array_each(each, &plan->layouts)
        if (each->changes[change->kind] == change &&
            (largest->changes[change->kind] != change ||
             each->variable->size > largest->variable->size))
            largest = each;
    return largest;
}

static size_t count_moves(const scenario *plan)
{
    size_t count = 0;
    array_each(change, &plan->changes)
        count += change->kind == CHANGE_MOVE;
    return count;
}

const char *layout_advice_summary(arena *memory, const scenario *plan)
{
    static const char *const verbs[CHANGE_KINDS] = {
        [CHANGE_MOVE] = "move",
        [CHANGE_STAGGER] = "stagger the blocks of",
        [CHANGE_PAD] = "pad the elements of",
        [CHANGE_PAD_ROWS] = "pad the rows of",
        [CHANGE_REORDER] = "reorder the fields of",
        [CHANGE_SPLIT] = "split",
    };
    size_t moves = count_moves(plan);
    const char *list = moves > 2 ? arena_format(memory, "move %zu variables apart", moves) : NULL;
    array_each(change, &plan->changes)
        if (change->kind != CHANGE_MOVE || moves <= 2)
            list = join(memory, list, "; ",
                        arena_format(
                            memory, "%s %s%s", verbs[change->kind], change->variable,
                            change->kind == CHANGE_SPLIT && !change->fields ? " into arrays" : ""));
    return list;
}

const char *layout_advice_flags(arena *memory, const scenario *plan)
{
    const char *list = NULL;
    array_each(change, &plan->changes)
        list = join(memory, list, " ",
                    arena_format(memory, "--%s %s", change_flag(change->kind),
                                 shell_word(memory, change->typed)));
    return list;
}

/* A heap variable's name has its place already. */
static const char *locate(arena *memory, const variables_variable *variable)
{
    if (variable->scope == SCOPE_HEAP || !variable->file || !variable->line)
        return variable->name;
    return arena_format(memory, "%s (%s:%u)", variable->name, text_base_name(variable->file),
                        variable->line);
}

/* The fields of a part, in their new order. */
static const char *list_fields(arena *memory, const layout *shape, uint32_t part)
{
    const char *list = NULL;
    for (uint64_t from = 0;;) {
        const layout_piece *next = NULL;
        array_each(piece, &shape->pieces)
            if (piece->part == part && piece->new_start >= from &&
                (!next || piece->new_start < next->new_start))
                next = piece;
        if (!next)
            return list;
        for (uint32_t i = 0; i < next->member_count; i++)
            list = join(memory, list, ", ", next->members[i].name);
        from = next->new_start + 1;
    }
}

static const char *advise_split(arena *memory, const layout *shape, const char *name)
{
    if (shape->parts.count == shape->pieces.count)
        return arena_format(memory, "Replace %s by an array for each field.", name);
    const char *list = NULL;
    for (uint32_t part = 0; part < shape->parts.count; part++)
        list = join(memory, list, ", ",
                    arena_format(memory, "one of {%s}", list_fields(memory, shape, part)));
    return arena_format(memory, "Replace %s by arrays with the same index:\n%s.", name, list);
}

static const char *advise_move(arena *memory, const variables_variable *variable, const char *name,
                               uint64_t bytes)
{
    uint64_t start = variable->address + bytes, alignment = MIN(start & -start, USUAL_LINE);
    bool is_on_heap = variable->scope == SCOPE_HEAP;
    if (bytes && bytes < alignment)
        return arena_format(memory, "Align %s to %" PRIu64 " bytes, with %s.", name, alignment,
                            is_on_heap ? "aligned_alloc" : "alignas");
    return arena_format(memory, "Start %s %" PRIu64 " bytes later: %s.", name, bytes,
                        is_on_heap ? "allocate that much more, and skip it"
                                   : "make one struct of it and its rivals, with padding");
}

static const char *advise(arena *memory, const layout *shape, const layout_change *change)
{
    const variables_variable *variable = shape->variable;
    const char *name = locate(memory, variable);
    switch (change->kind) {
    case CHANGE_MOVE:
        return advise_move(memory, variable, name, change->bytes);
    case CHANGE_STAGGER:
        return arena_format(memory,
                            "Start each block of %s %" PRIu64
                            " bytes further into its allocation than the one before.",
                            name, change->bytes);
    case CHANGE_PAD:
        return arena_format(memory, "Add %" PRIu64 " unused bytes to each element of %s.",
                            change->bytes, name);
    case CHANGE_PAD_ROWS:
        return arena_format(
            memory, "Make the %s of %s %" PRIu64 " %s long, and go on using the first %" PRIu64 ".",
            variable->type && variable->type->is_fortran ? "columns" : "rows", name,
            shape->row_length + shape->row_extra, variable->type ? "elements" : "bytes",
            shape->row_length);
    case CHANGE_REORDER:
        return arena_format(memory, "In %s, the type of %s, declare the fields in this order:\n%s.",
                            data_type_innermost(variable->type)->name ?: "the struct", name,
                            list_fields(memory, shape, 0));
    default:
        return advise_split(memory, shape, name);
    }
}

const char *layout_advice_words(arena *memory, const scenario *plan)
{
    bool gathers_moves = count_moves(plan) > 2;
    const char *words = NULL, *moves = NULL;
    array_each(change, &plan->changes)
        if (change->kind == CHANGE_MOVE && gathers_moves)
            moves = join(memory, moves, ", ",
                         arena_format(memory, "%s by %" PRIu64, change->variable, change->bytes));
        else
            words = join(memory, words, "\n", advise(memory, layout_of(plan, change), change));
    if (!moves)
        return words;
    return join(memory, words, "\n",
                arena_format(memory,
                             "Start these later, by so many bytes: %s.\nPut variables in one "
                             "struct with padding between them; allocate more for a heap block.",
                             moves));
}
