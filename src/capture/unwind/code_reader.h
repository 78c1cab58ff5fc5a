/* Reads and decodes the machine code of an address space. Async-signal-safe. */
#pragma once

#include "capture/unwind/address_space.h"
#include "capture/unwind/instruction.h"

/* A copy of the code last read, which saves asking for memory at each instruction. */
typedef struct {
    memory_reader *memory;
    uint64_t start; /* 0 while it is empty. */
    uint32_t cost;  /* Grows by about the nanoseconds that reading and decoding take. */
    uint8_t bytes[256];
} code_reader;

/* The bytes at `address`, with CODE_MARGIN either side. Those that cannot be read are zeros. */
const uint8_t *code_at(code_reader *code, uint64_t address);

/* Decodes the instruction at `*address`, and moves past it. */
void code_decode(code_reader *code, uint64_t *address, instruction *next);

/* Where a call leads, through a PLT if there is one; or 0 if that cannot be told. */
uint64_t code_call_target(code_reader *code, const instruction *call);
