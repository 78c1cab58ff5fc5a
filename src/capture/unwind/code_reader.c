#include "capture/unwind/code_reader.h"

#include "base/macros.h"

/* A copy can take a system call. An instruction's cost includes what its reader does with it. */
enum { COPY_COST = 512, INSTRUCTION_COST = 64 };

const uint8_t *code_at(code_reader *code, uint64_t address)
{
    uint64_t first = address - CODE_MARGIN;
    if (code->start && first - code->start <= sizeof code->bytes - 2UL * CODE_MARGIN)
        return code->bytes + (address - code->start);
    code->start = first;
    code->cost += COPY_COST;
    for (size_t done = 0, size; done < sizeof code->bytes; done += size) {
        enum { SMALLEST_PAGE = 4096 };
        const uint8_t *bytes = memory_find(code->memory, first + done, 1);
        memory_range range = code->memory->last;
        size = bytes ? range.start + range.size - (first + done)
                     : SMALLEST_PAGE - (first + done) % SMALLEST_PAGE;
        size = MIN(size, sizeof code->bytes - done);
        if (bytes)
            __builtin_memcpy(code->bytes + done, bytes, size);
        else
            __builtin_memset(code->bytes + done, 0, size);
    }
    return code->bytes + CODE_MARGIN;
}

void code_decode(code_reader *code, uint64_t *address, instruction *next)
{
    instruction_decode(code_at(code, *address), *address, next);
    *address += next->size;
    code->cost += INSTRUCTION_COST;
}

uint64_t code_call_target(code_reader *code, const instruction *call)
{
    enum { LONGEST_STUB = 3 }; /* Instructions: mold's has two before its jump. */
    uint64_t slot = call->target_slot, address = call->target, target = call->target;
    for (unsigned i = 0; i < LONGEST_STUB && address && !slot; i++) {
        instruction next;
        code_decode(code, &address, &next);
        if (next.flow == FLOW_RETURN)
            slot = next.target_slot;
        if (next.flow != FLOW_NEXT || next.move_count)
            break;
    }
    return !slot || memory_read_word(code->memory, slot, &target) ? target : 0;
}
