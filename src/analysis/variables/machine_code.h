/* A binary's instructions, and what a function's prologue makes of the stack. */
#pragma once

#include "analysis/variables/instruction.h"
#include "symbols/elf_file.h"

typedef struct {
    elf_file *file;
    const architecture *architecture; /* NULL if there is no code that can be read. */
} machine_code;

/* Accepts NULL. */
machine_code machine_code_of(elf_file *file);

/* At an ELF address. */
instruction machine_code_decode(const machine_code *code, uint64_t address);

/* An address in a frame, from its canonical frame address. A frame that is realigned has a mask. */
typedef struct {
    bool is_known;
    uint64_t before, cleared, after;
} frame_address;

static inline uint64_t frame_address_at(const frame_address *address, uint64_t cfa)
{
    return ((cfa + address->before) & ~address->cleared) + address->after;
}

typedef struct {
    frame_address registers[REGISTER_COUNT + 1];
    bool has_frame_pointer;
} frame_registers;

/* The registers once the function at `start` has made its frame. */
frame_registers machine_code_prologue(const machine_code *code, uint64_t start, uint64_t end);
