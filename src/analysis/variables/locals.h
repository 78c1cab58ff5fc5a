/* Reads from DWARF the locals of a function and of all that was inlined into it, and where each
 * lives at a given instruction. */
#pragma once

#include "analysis/variables/locations.h"
#include "analysis/variables/module_data.h"

typedef struct {
    uint32_t parent, depth;
    entry_place function; /* The entry of the function, inlined or not, that it is part of. */
    size_t first_range, range_count; /* With none, it is as wide as its parent. */
} local_scope;

typedef struct {
    entry_place entry;
    uint32_t scope;
    bool is_described; /* Whether the fields below have been filled in. */
    const char *name;  /* Or NULL. */
    const data_type *type;
    variables_variable *variable;
} local;

typedef struct {
    uint32_t local;
    data_location location;
    frame_address address; /* Known if the location is in the frame. */
} local_placement;

typedef struct function_frame {
    module_data *module;
    uint64_t start;
    frame_registers prologue;
    bool is_realigned;         /* Its locals are not at fixed distances from the frame's address. */
    ARRAY(local_scope) scopes; /* The first is the function's own. */
    span_list ranges;
    ARRAY(local) locals;
    ARRAY(local_placement) in_frame, in_registers;
    ARRAY(local_placement) elsewhere; /* A register or a slot has the variable's address. */
    ARRAY(uint32_t) unplaced;         /* Locals of which the optimiser left no location. */
    ARRAY(uint32_t) variable_arrays;  /* Locals whose length only the run knows. */
} function_frame;

/* The function around an ELF address, or NULL if DWARF does not describe it. */
function_frame *locals_function_at(module_data *module, uint64_t address);

/* A point in a function's execution. `cfa` is its canonical frame address. */
typedef struct {
    uint64_t cfa;
    uint64_t code; /* The ELF address of the instruction, or of any byte of it. */
    uint64_t next; /* For a store, the address of the next instruction; otherwise as `code`. */
} local_moment;

/* The local at a run-time address, or NULL. Either way `extent` is narrowed to the addresses that
 * give the same answer; its other fields are set if a local is found. */
local *locals_find(function_frame *function, local_moment moment, uint64_t address,
                   data_extent *extent);

/* Sets the name and the type. */
local *locals_describe(function_frame *function, uint32_t index);

bool locals_holds(const function_frame *function, const local_placement *placement, uint64_t code);

/* The innermost scope at an ELF address. */
const local_scope *locals_scope_at(const function_frame *function, uint64_t code);

void locals_free(function_frame *function);
