/* How to find a frame's caller, in a form that takes a few instructions to follow. */
#pragma once

#include <stdint.h>

typedef enum {
    TERM_LOST,     /* The tables do not say, or say it in a way that we do not follow. */
    TERM_REGISTER, /* base + offset */
    TERM_LOAD,     /* *(base + offset) */
    TERM_LOAD_CFA, /* *(CFA + offset) */
} term_kind;

/* A value in terms of this frame's registers. */
typedef struct {
    unsigned kind : 2;
    unsigned base : 5;
    signed offset : 25;
} term;

typedef enum {
    RULE_NONE, /* The code has no tables that we can use. */
    RULE_STEP,
    RULE_OUTERMOST, /* The thread's entry point. */
} rule_kind;

typedef struct {
    rule_kind kind;
    term cfa; /* With `cfa_offset`, the canonical frame address: the caller's stack pointer. */
    int32_t cfa_offset;
    term return_address, frame_pointer, spare; /* The caller's values. */
} unwind_rule;
