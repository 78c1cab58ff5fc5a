/* Decodes block executions and their addresses: the hot loops of a trace reader. A batch takes
 * three passes, so that the only chain of dependent loads is short, and the last pass finds its
 * data prefetched. */
#include <string.h>

#include "analysis/trace/reader.h"
#include "base/macros.h"
#include "symbols/bytes.h"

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

static uint32_t take_miss(trace_reader *reader, uint32_t previous)
{
    decoder *misses = &reader->streams[STREAM_MISSES].rest;
    uint64_t index =
        (previous == NO_BLOCK ? 0 : previous) + (uint64_t)unzigzag(decode_number(misses));
    executions_find_miss(reader, reader->next_miss + 1);
    return index < reader->blocks.count && !misses->failed ? (uint32_t)index : NO_BLOCK;
}

/* Gives the sum of their counts, or 0 at damage. */
static inline __attribute__((always_inline)) uint64_t
choose_blocks(trace_reader *reader, size_t limit, bool skips_addresses)
{
    /* The bits that are set when either of the first two counts reaches its limit. */
    const uint64_t too_many = (uint64_t)(COUNT_MASK + 1 - BATCH_NUMBERS) * (1 << COUNT_BITS | 1);
    const uint8_t *picks = reader->streams[STREAM_PICKS].bytes;
    uint64_t position = reader->position, next_miss = reader->next_miss, counts = 0;
    trace_frame_move *move = reader->frame_moves;
    uint32_t index = reader->previous;
    decoded_block *blocks = reader->decoded.items,
                  before_first = {.successors = {NO_BLOCK, NO_BLOCK}};
    decoded_block *block = index == NO_BLOCK ? &before_first : &blocks[index];
    size_t count = 0;
    for (; count < limit && !(counts & too_many); count++, position++) {
        uint32_t *successor = &block->successors[picks[position / 8] >> position % 8 & 1];
        if (__builtin_expect(position == next_miss, false)) {
            *successor = take_miss(reader, index);
            next_miss = reader->next_miss;
        }
        reader->sequence[count] = index = *successor;
        if (index == NO_BLOCK)
            return 0;
        block = &blocks[index];
        counts += block->counts;
        if (skips_addresses) {
            reader->executions[count].block = reader->blocks.items[index];
            continue;
        }
        __builtin_prefetch(block->bases);
        *move = (trace_frame_move){(uint16_t)(count + 1), (uint16_t)counts};
        move += block->moves_frames;
    }
    *move = (trace_frame_move){UINT16_MAX, (uint16_t)counts};
    reader->next_frame_move = reader->frame_moves;
    reader->position = position;
    reader->previous = index;
    reader->event.batch.count = count;
    return counts;
}

static bool decode_differences(trace_reader *reader, size_t count)
{
    decoder *tail_stream = &reader->streams[STREAM_TAILS].rest;
    decoder leads = bytes_take(&reader->streams[STREAM_LEADS].rest, count);
    if (leads.failed)
        return false;
    const uint8_t *tails = tail_stream->at;
    for (size_t i = 0; i < count; i++) {
        const lead_meaning *lead = &lead_meanings[leads.at[i]];
        uint64_t tail;
        memcpy(&tail, tails, sizeof tail);
        tails += lead->tail_bytes;
        reader->differences[i] = (uint64_t)unzigzag(lead->high | (tail & lead->tail_mask));
    }
    tail_stream->at = tails;
    return tails <= tail_stream->end;
}

static void work_out_addresses(trace_reader *reader, size_t count)
{
    const uint64_t *difference = reader->differences;
    uint64_t *address = reader->addresses, stack_pointer = reader->running->stack_pointer;
    trace_access *access = reader->accesses;
    const decoded_block *blocks = reader->decoded.items;
    const trace_block **descriptions = reader->blocks.items;
    for (size_t i = 0; i < count; i++) {
        const decoded_block *block = &blocks[reader->sequence[i]];
        uint64_t *bases = block->bases, counts = block->counts;
        reader->executions[i] = (trace_execution){descriptions[reader->sequence[i]], stack_pointer};
        bases[BASE_STACK_POINTER] = stack_pointer;
        uint64_t *value = bases + BASE_FIRST_VALUE;
        for (const uint64_t *end = value + (counts >> COUNT_BITS & COUNT_MASK); value < end;)
            *value++ += *difference++;

        const decoded_access *rules = (const void *)bases;
        size_t access_count = counts & COUNT_MASK;
        for (size_t done = 0; done < access_count; done += RULE_GROUP, rules -= RULE_GROUP)
#pragma GCC unroll 4
            for (int j = 0; j < RULE_GROUP; j++) {
                const decoded_access *each = &rules[-1 - j];
                address[done + j] = bases[each->rule.base] + (uint64_t)each->rule.offset;
                access[done + j] = each->access;
            }
        address += access_count;
        access += access_count;
        if (__builtin_expect(block->stack_base != BASE_STACK_POINTER, false))
            stack_pointer = bases[block->stack_base];
        stack_pointer += (uint64_t)block->stack_offset;
    }
    reader->executions[count].stack_pointer = reader->running->stack_pointer = stack_pointer;
}

static bool decode_blocks_alone(trace_reader *reader, size_t limit)
{
    uint64_t counts = choose_blocks(reader, limit, true);
    reader->event.batch.executions = reader->executions;
    reader->event.batch.addresses = reader->addresses;
    reader->event.batch.accesses = reader->accesses;
    reader->event.batch.address_count = counts & COUNT_MASK;
    reader->event.batch.instruction_count = counts >> 2 * COUNT_BITS;
    return counts;
}

bool executions_decode(trace_reader *reader, size_t limit)
{
    if (!reader->running)
        return false;
    if (reader->skips_addresses)
        return decode_blocks_alone(reader, MIN(limit, BATCH_EXECUTIONS));
    uint64_t counts = choose_blocks(reader, MIN(limit, BATCH_EXECUTIONS), false);
    if (!counts || !decode_differences(reader, counts >> COUNT_BITS & COUNT_MASK))
        return false;
    size_t count = reader->event.batch.count;
    work_out_addresses(reader, count);
    reader->event.batch = (trace_batch){reader->executions,       count,
                                        reader->addresses,        counts & COUNT_MASK,
                                        counts >> 2 * COUNT_BITS, reader->accesses};
    return true;
}

const trace_stack *trace_stack_at(trace_reader *reader, size_t execution)
{
    trace_stack *stack = &reader->running->thread.stack;
    const trace_frame_move *move = reader->next_frame_move;
    for (; move && move->execution <= execution; move++) {
        const trace_execution *moving = &reader->executions[move->execution - 1];
        const trace_block *block = moving->block;
        if (block->jump == TRACE_JUMP_RETURN)
            stack->depth -= stack->depth > 0;
        else
            reader_push_frame(reader, stack,
                              moving[1].stack_pointer + reader->file->call_pushes_bytes,
                              (trace_place){block->module, block->end}, false);
    }
    reader->next_frame_move = move;
    return stack;
}

const trace_frame_move *trace_frame_moves(const trace_reader *reader)
{
    return reader->frame_moves;
}
