/* The pieces of code that the tool describes, each with a block for every way out of it. */
#include <string.h>

#include "tracer/packer/process.h"

static bool is_chosen_function(packed_process *process, code_place start)
{
    const packer_settings *settings = process->settings;
    const symbols_location *location =
        settings->function_count ? modules_locate(process, start) : NULL;
    for (size_t i = 0; location && i < settings->function_count; i++)
        if (symbols_is_named(location->frames[0].function, settings->functions[i]))
            return true;
    return false;
}

static packed_block block_for(const code_piece *piece, const code_exit *way, packed_block block)
{
    uint64_t counts[TRACE_MODIFY + 1] = {0};
    for (uint32_t i = 0; i < way->access_count; i++) {
        counts[piece->accesses[i].kind]++;
        block.has_masked_access |= piece->accesses[i].is_masked;
    }
    block.instructions_and_modifies = way->instruction_count | counts[TRACE_MODIFY] << 32;
    block.reads_and_writes = (counts[TRACE_READ] + counts[TRACE_MODIFY]) | counts[TRACE_WRITE]
                                                                               << 32;
    block.value_count = way->value_count;
    block.stack_base = (uint16_t)way->stack_pointer.base;
    block.stack_offset = (uint64_t)way->stack_pointer.offset;
    if (block.stack_base == BASE_CODE)
        block.stack_offset += piece->instructions[0].address;
    block.jump = way->jump;
    block.end.address = way->end;
    return block;
}

bool codes_define(packed_process *process, decoder *fields)
{
    const code_piece *piece = process->piece;
    packed_code code = {.start = modules_place(process, decode_number(fields))};
    size_t size = bytes_left(*fields);
    const uint8_t *copy = arena_clone(&process->memory, fields->at, size, 1);
    if (!trace_code_parse(process->piece, code.start.address, fields))
        return false;
    code.description = (decoder){copy, copy + size, false};
    code.first_block = (uint32_t)process->blocks.count;
    code.block_count = piece->exit_count;
    code.value_count = piece->value_count;

    ARRAY(masked_lane) lanes = {0};
    for (uint32_t i = 0; i < piece->access_count; i++)
        if (piece->accesses[i].is_masked)
            array_push(&lanes, (masked_lane){piece->rules[i].base - BASE_FIRST_VALUE,
                                             piece->accesses[i].kind == TRACE_WRITE});
    code.lane_count = (uint32_t)lanes.count;
    code.lanes = arena_clone(&process->memory, lanes.items, lanes.count, sizeof *lanes.items);
    array_free(&lanes);

    packed_block shared = {
        .index = UNWRITTEN,
        .predictions =
            arena_allocate(&process->memory, piece->value_count, sizeof *shared.predictions),
        .is_chosen = is_chosen_function(process, code.start),
        .code = (uint32_t)process->codes.count,
        .end = code.start,
    };
    for (uint32_t i = 0; i < piece->exit_count; i++)
        array_push(&process->blocks, block_for(piece, &piece->exits[i], shared));
    array_push(&process->codes, code);
    return true;
}

void codes_forget(packed_process *process)
{
    array_each(block, &process->blocks)
        block->index = UNWRITTEN;
    process->written_blocks = 0;
    process->previous_block = UNWRITTEN;
}

void codes_write(packed_process *process, const packed_code *code)
{
    packed_block *blocks = &process->blocks.items[code->first_block];
    memset(blocks->predictions, 0, code->value_count * sizeof *blocks->predictions);
    for (uint32_t i = 0; i < code->block_count; i++) {
        blocks[i].index = process->written_blocks++;
        blocks[i].successors[0] = blocks[i].successors[1] = UNWRITTEN;
    }
    modules_write_place(process, code->start);
    writer_add_encoded(&process->writer, code->description.at, bytes_left(code->description));
    writer_end_record(&process->writer, TRACE_RECORD_CODE);
}
