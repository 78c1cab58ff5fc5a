#include "format/trace_code.h"

static uint32_t decode_at_most(decoder *fields, uint64_t limit)
{
    uint64_t number = decode_number(fields);
    fields->failed |= number > limit;
    return number > limit ? 0 : (uint32_t)number;
}

static address_rule decode_rule(decoder *fields, uint32_t value_count)
{
    uint32_t base = decode_at_most(fields, BASE_FIRST_VALUE + value_count - 1);
    return (address_rule){(int32_t)unzigzag(decode_at_most(fields, UINT32_MAX)), base};
}

static void parse_accesses(code_piece *piece, decoder *fields)
{
    uint32_t instruction = 0;
    piece->access_count = decode_at_most(fields, TRACE_MAX_ACCESSES);
    for (uint32_t i = 0; i < piece->access_count; i++) {
        instruction += decode_at_most(fields, piece->instruction_count - 1 - instruction);
        uint32_t shape = decode_at_most(fields, UINT16_MAX << 3 | 7), kind = shape & 3;
        fields->failed |= kind > TRACE_MODIFY || shape >> 3 == 0;
        piece->accesses[i] = (trace_access){.instruction = instruction,
                                            .size = shape >> 3,
                                            .kind = kind,
                                            .is_masked = shape & TRACE_ACCESS_MASKED};
        piece->rules[i] = decode_rule(fields, piece->value_count);
    }
}

static code_exit parse_exit(const code_piece *piece, decoder *fields, uint64_t code_end)
{
    code_exit way = {.jump = decode_at_most(fields, TRACE_JUMP_SYSTEM_CALL)};
    way.instruction_count =
        piece->instruction_count - decode_at_most(fields, piece->instruction_count - 1);
    way.access_count = piece->access_count - decode_at_most(fields, piece->access_count);
    way.value_count = piece->value_count - decode_at_most(fields, piece->value_count);
    uint64_t target = decode_number(fields);
    way.target = target ? code_end + (uint64_t)unzigzag(target - 1) : 0;
    way.stack_pointer = decode_rule(fields, way.value_count);
    const trace_instruction *last = &piece->instructions[way.instruction_count - 1];
    way.end = last->address + last->size;
    for (uint32_t i = 0; i < way.access_count; i++)
        fields->failed |= piece->accesses[i].instruction >= way.instruction_count ||
                          piece->rules[i].base >= BASE_FIRST_VALUE + (uint32_t)way.value_count;
    return way;
}

bool trace_code_parse(code_piece *piece, uint64_t start, decoder *fields)
{
    piece->instruction_count = decode_at_most(fields, TRACE_MAX_INSTRUCTIONS);
    if (!piece->instruction_count)
        return false;
    uint64_t address = start;
    for (uint32_t i = 0; i < piece->instruction_count; i++) {
        piece->instructions[i] = (trace_instruction){address, decode_at_most(fields, UINT8_MAX)};
        address += piece->instructions[i].size;
        fields->failed |= !piece->instructions[i].size;
    }
    piece->value_count = decode_at_most(fields, TRACE_MAX_VALUES);
    parse_accesses(piece, fields);
    piece->exit_count = decode_at_most(fields, TRACE_MAX_EXITS);
    for (uint32_t i = 0; i < piece->exit_count && !fields->failed; i++)
        piece->exits[i] = parse_exit(piece, fields, address);
    return !fields->failed && piece->exit_count;
}
