/* The layout of a type, and the names of the bytes in it. Typedefs and qualifiers are gone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

typedef struct data_type data_type;

typedef enum {
    TYPE_SCALAR,  /* Also a type whose inside is not described. */
    TYPE_POINTER, /* Also a reference, and the descriptor of a Fortran allocatable. */
    TYPE_RECORD,  /* A struct, class, union or derived type. */
    TYPE_ARRAY,   /* Of one dimension. The outermost of several has the longest stride. */
} type_kind;

/* The members of base classes and of anonymous structs and unions are listed as the record's. */
typedef struct {
    const char *name;
    const data_type *type;
    uint64_t offset, size; /* Of a bit-field, the bytes that hold it. A flexible array's is 0. */
    uint32_t alignment;
    uint32_t bit_count; /* 0 unless it is a bit-field. */
} data_member;

/* Bytes of a record that have one name: a member's; "{a|b}" where members overlap, as those of a
 * union and bit-fields do; "(padding)"; or "(beyond)", past the record's end. */
typedef struct {
    uint64_t start, end;
    const char *name;
    const data_member *member; /* NULL unless exactly one is there. */
    uint64_t name_hash;
    bool is_gap;  /* No member is there. */
    bool is_rest; /* Of members that all start earlier, as the longer ones of a union do. */
} data_part;

struct data_type {
    type_kind kind;
    const char *name; /* Or NULL. */
    uint64_t size;    /* 0 if it is not fixed, or not known. */
    uint32_t alignment;
    bool is_fortran;

    const data_type *element; /* Of an array. Its size is the stride. */
    uint64_t count;           /* 0 if it is known only at run time. */
    int64_t lower_bound;
    bool is_inner_dimension; /* In Fortran, it shares its parentheses with the array around it. */

    const data_member *members; /* Of a record, by offset. */
    uint32_t member_count;
    const data_part *parts; /* They cover every offset, in order. */
    uint32_t part_count;
    bool has_virtual_base; /* Its members are not listed, since their place varies. */
};

/* The innermost thing at an offset, and which other offsets have the same field: those in
 * [low, high) for which (offset - low) % period - phase < width, in unsigned arithmetic. */
typedef struct {
    const data_type *type;     /* NULL in a part that is not one member. */
    uint64_t start, size;      /* Of the leaf. */
    uint64_t first_start;      /* The same, in the first element of each array. */
    const data_member *member; /* The outermost member on the way to it, or NULL. */
    uint64_t path_hash;        /* Of the members' names on the way. */
    uint64_t low, high, period, phase, width;
    bool is_gap, is_rest; /* As its part is. */
} data_leaf;

data_leaf data_type_leaf(const data_type *type, uint64_t offset);

/* How many bytes from the leaf's `offset` on have the same field. */
static inline uint64_t data_leaf_run(const data_leaf *leaf, uint64_t offset)
{
    return leaf->phase + leaf->width - (offset - leaf->low) % leaf->period;
}

typedef enum {
    SPELL_ELEMENT, /* "[3].cells[7].mass", "(2,5)%mass" */
    SPELL_FIELD,   /* "[].cells[].mass", "(:,:)%mass" */
    SPELL_OWNER,   /* As a field, but only down to the first member with a reserved name. */
} data_spelling;

/* Adds what follows a variable's name. False if SPELL_OWNER stopped short of the leaf. */
bool data_type_spell(const data_type *type, uint64_t offset, data_spelling how, text *out);

/* What is left when all array dimensions are taken off. */
const data_type *data_type_innermost(const data_type *type);

/* Whether a record ends in an array that may run on past it: a flexible one, or one of one element,
 * as older code writes it. */
bool data_type_is_open_ended(const data_type *record);

/* Whether a record starts with all of `header` and adds to it, and fits a block of `size` bytes. */
bool data_type_extends(const data_type *record, const data_type *header, uint64_t size);
