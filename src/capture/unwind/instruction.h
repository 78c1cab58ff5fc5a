/* Decodes machine code as far as unwinding needs: where an instruction leads, and what it does to
 * the general registers and the stack. Each processor has its own file. Async-signal-safe. */
#pragma once

#include "capture/unwind/registers.h"

/* The decoder may look this far either side of an instruction's start. No instruction is longer,
 * and the stubs that it knows by their earlier instructions are no longer either. */
enum { CODE_MARGIN = 16 };

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH,    /* To `target`, or to the next instruction. */
    FLOW_JUMP,      /* To `target`. */
    FLOW_CALL,      /* To `target`, which is 0 if it comes from a register or memory. */
    FLOW_RETURN,    /* Or a jump to another function, which then returns in this one's place. */
    FLOW_RETPOLINE, /* The loop after a retpoline's call, which stands for such a jump. */
    FLOW_SWITCH,    /* Through a table, to somewhere in the same function. */
    FLOW_INDIRECT,  /* To a computed address, which is most often another function. */
    FLOW_STOP,      /* A trap, or bytes that are no known instruction. */
} instruction_flow;

enum { NO_REGISTER = 63 };

/* Something that happens to a whole register. */
typedef struct {
    enum {
        MOVE_SET,   /* which = base + offset */
        MOVE_LOAD,  /* which = *(base + offset) */
        MOVE_STORE, /* *(base + offset) = which, or something unknown for NO_REGISTER */
    } kind;
    uint8_t which, base;
    int32_t offset;
} register_move;

typedef struct {
    uint8_t size, move_count;
    bool is_padding;      /* A no-op, as is put before functions and loops. */
    bool is_plain_return; /* And not a jump that stands for one. */
    instruction_flow flow;
    uint64_t target;
    uint64_t target_slot;   /* Where a call or a jump loads its target from, if that is fixed. */
    uint32_t clobbered;     /* A bit for each register that changes in some other way. */
    register_move moves[3]; /* In order, and before the registers are clobbered. */
} instruction;

/* `code` has the bytes at `address`, and CODE_MARGIN more on either side. */
void instruction_decode(const uint8_t *code, uint64_t address, instruction *out);

/* On x86-64, what an instruction does with base + index * scale + displacement. */
typedef enum {
    USE_NONE,
    USE_SUM,        /* It puts that in a register. */
    USE_ACCESS,     /* It reads or writes there. So do the rest. */
    USE_LOAD,       /* Of a whole general register. */
    USE_ARITHMETIC, /* It sets the flags. */
    USE_REPEATED,   /* A string instruction, which an interrupt can come in the middle of. */
} operand_use;

enum { VECTOR_INDEX = NO_REGISTER - 1 };

typedef struct {
    operand_use use;
    uint8_t base, index, scale;
    bool is_thread_local; /* It counts from the thread pointer. */
    bool is_unusual;      /* It counts from another segment, or has 32 bits. */
    /* Relative to no instruction. EVEX's one-byte displacement is left out, since its scale takes
     * a table of every opcode. */
    uint64_t displacement;
} instruction_operand;

instruction_operand instruction_decode_operand(const uint8_t *code, uint64_t address);

/* Whether a call ends just before `address`. If so, it is decoded. */
bool instruction_decode_call_before(const uint8_t *code, uint64_t address, instruction *out);

/* Whether the bytes look like the end of one function and the start of another. */
bool instruction_may_start_function(const uint8_t *code, uint64_t address);

static inline void instruction_add_move(instruction *to, unsigned kind, unsigned which,
                                        unsigned base, int64_t offset)
{
    to->moves[to->move_count++] =
        (register_move){kind, (uint8_t)which, (uint8_t)base, (int32_t)offset};
}
