/* The hot loops of a reader. */
#include <string.h>

#include "analysis/symbols/bytes.h"
#include "analysis/trace/reader.h"
#include "base/macros.h"

typedef struct {
    uint64_t high, tail_mask, tail_bytes;
} lead_meaning;

static lead_meaning lead_meanings[256];

__attribute__((constructor)) static void tabulate_leads(void)
{
    for (size_t i = 0; i < COUNT_OF(trace_lead_classes); i++) {
        trace_lead_class class = trace_lead_classes[i];
        unsigned bits = 8 * class.tail_bytes;
        for (uint64_t lead = class.first_lead; lead < COUNT_OF(lead_meanings); lead++)
            lead_meanings[lead] = bits == 64 ? (lead_meaning){0, UINT64_MAX, 8}
                                             : (lead_meaning){(lead - class.first_lead) << bits,
                                                              (1ULL << bits) - 1, class.tail_bytes};
    }
}

void executions_find_miss(trace_reader *reader, uint64_t after)
{
    decoder *misses = &reader->streams[STREAM_MISSES].rest;
    reader->next_miss = bytes_left(*misses) ? after + decode_number(misses) : UINT64_MAX;
}

static decoded_block *take_miss(trace_reader *reader, const decoded_block *previous)
{
    decoder *misses = &reader->streams[STREAM_MISSES].rest;
    uint64_t index = previous->block.index + (uint64_t)unzigzag(decode_number(misses));
    executions_find_miss(reader, reader->next_miss + 1);
    return index < reader->blocks.count && !misses->failed ? reader->blocks.items[index] : NULL;
}

bool executions_decode(trace_reader *reader, size_t limit)
{
    if (!reader->running)
        return false;
    decoder *lead_stream = &reader->streams[STREAM_LEADS].rest;
    decoder *tail_stream = &reader->streams[STREAM_TAILS].rest;
    const uint8_t *picks = reader->streams[STREAM_PICKS].bytes;
    const uint8_t *leads = lead_stream->at, *tails = tail_stream->at;
    uint64_t *bases = reader->bases, *address = reader->addresses;
    uint64_t position = reader->position, end = position + MIN(limit, BATCH_EXECUTIONS);
    uint64_t stack_pointer = reader->running->stack_pointer, instructions = 0;
    trace_execution *execution = reader->executions;
    decoded_block *block = reader->previous;

    for (; position < end && address <= reader->addresses + BATCH_ADDRESSES; position++) {
        decoded_block **successor = &block->successors[picks[position / 8] >> position % 8 & 1];
        if (__builtin_expect(position == reader->next_miss, false))
            *successor = take_miss(reader, block);
        block = *successor;
        if (!block)
            return false;
        *execution++ = (trace_execution){&block->block, stack_pointer};
        instructions += block->block.instruction_count;

        bases[BASE_STACK_POINTER] = stack_pointer;
        for (uint32_t i = 0, count = block->value_count; i < count; i++) {
            const lead_meaning *lead = &lead_meanings[*leads++];
            uint64_t tail;
            memcpy(&tail, tails, sizeof tail);
            tails += lead->tail_bytes;
            block->predictions[i] += (uint64_t)unzigzag(lead->high | (tail & lead->tail_mask));
            bases[BASE_FIRST_VALUE + i] = block->predictions[i];
        }
        if (leads > lead_stream->end || tails > tail_stream->end)
            return false;

        const address_rule *rules = block->rules;
        uint32_t done = 0, count = block->block.access_count;
        do {
#pragma GCC unroll 4
            for (uint32_t i = 0; i < RULE_GROUP; i++)
                address[done + i] = bases[rules[done + i].base] + rules[done + i].offset;
            done += RULE_GROUP;
        } while (done < count);
        address += count;
        stack_pointer = bases[block->stack_pointer.base] + block->stack_pointer.offset;
    }

    execution->stack_pointer = reader->running->stack_pointer = stack_pointer;
    lead_stream->at = leads;
    tail_stream->at = tails;
    reader->position = position;
    reader->previous = block;
    reader->followed = 0;
    reader->event.batch =
        (trace_batch){reader->executions, (size_t)(execution - reader->executions),
                      reader->addresses, (size_t)(address - reader->addresses), instructions};
    return true;
}

void executions_push_frame(trace_reader *reader, trace_stack *stack, trace_frame frame)
{
    if (stack->depth == stack->capacity) {
        stack->capacity = 2 * stack->capacity + 64;
        stack->frames = memory_resize(stack->frames, stack->capacity, sizeof frame);
    }
    frame.serial = ++reader->calls;
    stack->frames[stack->depth++] = frame;
}

const trace_stack *trace_stack_at(trace_reader *reader, size_t execution)
{
    trace_stack *stack = &reader->running->thread.stack;
    for (size_t i = reader->followed; i < execution; i++) {
        const trace_block *block = reader->executions[i].block;
        if (block->jump < TRACE_JUMP_CALL)
            continue;
        if (block->jump == TRACE_JUMP_RETURN)
            stack->depth -= stack->depth > 0;
        else if (block->jump != TRACE_JUMP_SYSTEM_CALL)
            executions_push_frame(reader, stack,
                                  (trace_frame){.cfa = reader->executions[i + 1].stack_pointer +
                                                       reader->file->call_pushes_bytes,
                                                .caller = {block->module, block->end}});
    }
    reader->followed = MAX(reader->followed, execution);
    return stack;
}
