/* Checks the structs that heap blocks were guessed to hold against what the program does with them.
 * A pointer to a struct may point to an array of them, to one with other data after it, or to the
 * header that objects of many types share. */
#pragma once

#include "analysis/variables/heap_sites.h"

typedef enum { GUESS_NONE, GUESS_ARRAY, GUESS_ONE_STRUCT, GUESS_DROPPED } guess_verdict;

typedef struct {
    guess_verdict verdict;
    variables_variable *variable;
    const data_type *one;
    bool had_array; /* A block of several elements was taken for an array. */

    /* What instructions have shown. */
    bool walks_from_first; /* One takes the same field of the first element and of others. */
    bool walks;            /* One takes the same field of several elements. */
    bool has_misfit;       /* One keeps clear of the first element, and to no one field. */
    bool reads_padding;    /* One reads the first element's padding, and nothing else. */
    bool is_defied;        /* One only takes a scrap of padding, or the middle of a pointer. */
    bool is_first_defied;  /* It does so in the first element. */
} type_guess;

/* A zeroed one is empty and ready. */
typedef struct {
    ARRAY(type_guess) by_variable;
    ARRAY(struct instruction_use) uses;
    map use_by_instruction;
    bool are_checked;
} type_guesses;

/* Gives a new block its type, or NULL. `type` is what its site suggests. */
const data_type *type_guesses_block(type_guesses *all, const heap_site *site, const data_type *type,
                                    uint64_t size);

static inline bool type_guesses_is_open(const type_guesses *all, uint32_t variable)
{
    return !all->are_checked && variable < all->by_variable.count &&
           all->by_variable.items[variable].verdict != GUESS_NONE;
}

typedef struct {
    uint32_t variable, field;
    const data_type *type; /* Of the block. */
    uint64_t instruction;  /* Its address. */
    uint64_t offset, size;
    bool is_read;
} type_evidence;

/* Takes an access to a variable that is open, and narrows its leaf to the offsets at which the
 * same instruction would show nothing new. */
void type_guesses_weigh(type_guesses *all, const type_evidence *seen, data_leaf *leaf);

/* Fixes the verdicts. Returns true if blocks had a type that they no longer have. */
bool type_guesses_judge(type_guesses *all);

void type_guesses_free(type_guesses *all);
