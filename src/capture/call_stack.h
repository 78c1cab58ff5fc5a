/* A call stack, in terms that do not depend on where its modules were loaded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "format/recording.h"

enum {
    /* The rule cache has 11 bits for a module's id. Large programs load a few hundred modules. */
    MODULE_LIMIT = 2048,
    /* Only a recursion goes deeper. Such a stack keeps both ends, with FRAME_GAP between them. */
    STACK_DEPTH_LIMIT = 1024,
    FRAME_ADDRESS_BITS = 48, /* Linux maps nothing higher unless a program asks it to. */
};

/* A module's id and an ELF address in it; or 0 and an address in memory that belongs to no file. */
typedef uint64_t frame;

/* Stands where frames are, or may be, missing from the middle of a stack. */
#define FRAME_GAP ((frame)ADDRESS_OF_GAP)

static inline uint32_t frame_module(frame which)
{
    return (uint32_t)(which >> FRAME_ADDRESS_BITS);
}

static inline uint64_t frame_address(frame which)
{
    return which & ((1ULL << FRAME_ADDRESS_BITS) - 1);
}

static inline frame frame_make(uint32_t module_id, uint64_t address)
{
    return (uint64_t)module_id << FRAME_ADDRESS_BITS | frame_address(address);
}

typedef struct {
    uint32_t depth;                  /* At least 1. */
    bool whole;                      /* It reaches the thread's entry point. */
    frame frames[STACK_DEPTH_LIMIT]; /* The leaf first. */
} call_stack;
