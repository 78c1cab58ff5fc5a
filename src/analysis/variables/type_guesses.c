#include "analysis/variables/type_guesses.h"

#include "base/macros.h"

/* Objects that share a header are seldom this many times its size, and data that trails a header
 * for so long is walked by a loop, which shows whether it fits. */
enum { ELEMENTS_OF_AN_ARRAY = 8 };

/* What one instruction has done to one variable. */
struct instruction_use {
    uint32_t variable, field;
    uint64_t element;   /* The first that it touched. */
    bool has_moved;     /* To another element. */
    bool touches_first; /* Element 0. */
    bool has_mixed_fields, misses_fields, reads_padding, defies_type;
};

const data_type *type_guesses_block(type_guesses *all, const heap_site *site, const data_type *type,
                                    uint64_t size)
{
    if (!site->is_guess || !type)
        return type;
    type_guess *guess = array_slot(&all->by_variable, site->variable->index);
    if (all->are_checked)
        return guess->verdict == GUESS_DROPPED      ? NULL
               : guess->verdict == GUESS_ONE_STRUCT ? site->one
                                                    : type;
    guess->variable = site->variable;
    guess->one = site->one;
    guess->verdict = MAX(guess->verdict, type == site->one ? GUESS_ONE_STRUCT : GUESS_ARRAY);
    guess->had_array |= type == site->many && size > type->element->size;
    return type;
}

/* Whether no use of the type explains an access. A copy reads padding too, but in the few large
 * pieces that reach its ends. */
static bool defies_type(const type_evidence *seen, const data_leaf *leaf)
{
    uint64_t before = seen->offset - leaf->start;
    if (before + seen->size > leaf->size || leaf->size > sizeof(uint64_t))
        return false;
    if (!leaf->is_gap)
        return before && leaf->type && leaf->type->kind == TYPE_POINTER;
    return seen->is_read && before + seen->size < leaf->size &&
           (before || 2 * seen->size < leaf->size);
}

void type_guesses_weigh(type_guesses *all, const type_evidence *seen, data_leaf *leaf)
{
    uint64_t stride = seen->type->element->size;
    uint64_t element = seen->type->count ? 0 : seen->offset / stride;
    uint32_t index =
        map_intern(&all->use_by_instruction, seen->variable, seen->instruction, all->uses.count);
    if (index == all->uses.count)
        array_push(&all->uses,
                   (struct instruction_use){seen->variable, seen->field, element,
                                            .reads_padding = true, .defies_type = true});
    struct instruction_use *use = &all->uses.items[index];
    use->has_moved |= element != use->element;
    use->touches_first |= !element;
    use->has_mixed_fields |= seen->field != use->field;
    use->misses_fields |= leaf->is_gap || seen->offset != leaf->start || seen->size != leaf->size;
    use->reads_padding &= leaf->is_gap && seen->is_read && seen->offset < stride;
    use->defies_type &= defies_type(seen, leaf);

    /* Only the pattern of the block's own elements reaches into other elements. */
    if (seen->type->count || leaf->period != stride)
        return;
    if (!use->has_moved) {
        leaf->low = MAX(leaf->low, element * stride);
        leaf->high = MIN(leaf->high, leaf->low + stride);
    } else if (!use->touches_first) {
        leaf->low = MAX(leaf->low, stride);
    }
}

static void add_evidence(type_guess *guess, const struct instruction_use *use)
{
    bool walks = use->has_moved && !use->has_mixed_fields;
    guess->walks |= walks;
    guess->walks_from_first |= walks && use->touches_first;
    guess->has_misfit |= !use->touches_first && (use->has_mixed_fields || use->misses_fields);
    guess->reads_padding |= use->reads_padding;
    guess->is_defied |= use->defies_type;
    guess->is_first_defied |= use->defies_type && use->touches_first;
}

/* Compilers also read padding, to copy a struct, so that counts only where the blocks are too long
 * for the struct and are no arrays of it. */
static guess_verdict verdict_on(const type_guess *guess)
{
    const data_type *record = guess->one->element;
    uint64_t size = guess->variable->size;
    if (guess->is_first_defied)
        return GUESS_DROPPED;
    if (size <= record->size)
        return guess->verdict;
    bool looks_like_array = guess->walks || size >= ELEMENTS_OF_AN_ARRAY * record->size;
    if (guess->verdict == GUESS_ARRAY && !guess->is_defied &&
        (guess->walks_from_first ||
         (looks_like_array && !guess->has_misfit && !guess->reads_padding)))
        return GUESS_ARRAY;
    return guess->reads_padding && !data_type_is_open_ended(record) ? GUESS_DROPPED
                                                                    : GUESS_ONE_STRUCT;
}

bool type_guesses_judge(type_guesses *all)
{
    array_each(use, &all->uses)
        add_evidence(&all->by_variable.items[use->variable], use);
    bool has_changed = false;
    array_each(guess, &all->by_variable) {
        if (guess->verdict == GUESS_NONE)
            continue;
        guess->verdict = verdict_on(guess);
        if (guess->verdict == GUESS_ARRAY)
            continue;
        guess->variable->type = guess->verdict == GUESS_DROPPED ? NULL : guess->one;
        has_changed |= guess->verdict == GUESS_DROPPED || guess->had_array;
    }
    all->are_checked = true;
    return has_changed;
}

void type_guesses_free(type_guesses *all)
{
    array_free(&all->by_variable);
    array_free(&all->uses);
    map_free(&all->use_by_instruction);
}
