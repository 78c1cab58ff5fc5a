/* One change to the layout of a variable, as a flag of 'sect-mem what-if' gives it. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/failure.h"

typedef enum {
    CHANGE_MOVE,     /* NAME=BYTES */
    CHANGE_STAGGER,  /* NAME=BYTES */
    CHANGE_PAD,      /* NAME=BYTES */
    CHANGE_PAD_ROWS, /* NAME=BYTES[:ROW] */
    CHANGE_REORDER,  /* NAME=a,b */
    CHANGE_SPLIT,    /* NAME[=a,b/c] */
    CHANGE_KINDS
} change_kind;

enum { CHANGE_MAX_BYTES = 1 << 20 };

typedef struct {
    change_kind kind;
    const char *typed;    /* The flag's value. */
    const char *variable; /* A name, matched by variables_is_called(). */
    uint64_t bytes;
    uint64_t row_bytes; /* Or 0, for the rows that the type declares. */
    const char *fields; /* Or NULL. */
} layout_change;

typedef ARRAY(layout_change) change_list;

/* The name of the flag for this kind of change, without its dashes. */
const char *change_flag(change_kind kind);

/* The result points into `typed` and `memory`. */
bool change_parse(change_kind kind, const char *typed, arena *memory, layout_change *change,
                  failure *why);

/* Fails with "--FLAG 'VALUE': " and the rest. */
bool change_refuse(const layout_change *change, failure *why, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
