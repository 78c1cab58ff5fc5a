/* Symbolic values: what static analysis of the code tells about the pointer in a register or a
 * stack slot. */
#pragma once

#include "analysis/variables/locals.h"

typedef enum {
    POINTS_NOWHERE,   /* Nothing is known. */
    POINTS_TO_BLOCK,  /* The block that was just allocated, plus `offset`. */
    POINTS_TO_FRAME,  /* `offset`, in a frame that is at MADE_UP_CFA. */
    POINTS_TO_STATIC, /* `offset` is an ELF address, or any constant. */
    POINTS_TO_TYPED,  /* `offset` bytes into an array of `type`, through the pointer `name`. */
    POINTS_TO_OBJECT, /* `offset` bytes into the variable `name` of `type`. */
} pointer_kind;

#define MADE_UP_CFA (1ULL << 40)

typedef struct {
    pointer_kind kind;
    uint64_t offset;
    const data_type *type;
    const char *name; /* NULL if it is not one of the user's. */
} pointer_value;

typedef struct {
    module_data *module;
    function_frame *function; /* Or NULL. */
    local_moment moment;
    arena *memory; /* For names. */
} pointer_context;

/* What an address holds. */
typedef struct {
    const data_type *target; /* What it points to, or NULL if it is not a pointer. */
    const char *name;        /* "grid->rows[]"; or NULL. */
    bool is_in_container;    /* It is a private part of `name`, such as a std::vector. */
    bool is_fortran;
} pointer_holder;

pointer_holder pointer_value_holder(const pointer_context *context, pointer_value address);

/* The variable, or the piece of one, that a placement puts in a register. */
pointer_holder pointer_value_in_register(const pointer_context *context,
                                         const local_placement *placement);

/* What DWARF says of the value in a register. */
pointer_value pointer_value_of_register(const pointer_context *context, unsigned number);

/* What DWARF says of the value at an address. */
pointer_value pointer_value_load(const pointer_context *context, pointer_value address);
