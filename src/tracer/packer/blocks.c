/* The hot loop of the packer, which follows every execution and encodes those that are kept. */
#include "base/macros.h"
#include "tracer/packer/process.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), false)

/* Indexed by the number of bits in a difference. */
static trace_lead_class classes_by_width[65];

__attribute__((constructor)) static void tabulate_classes(void)
{
    for (size_t i = COUNT_OF(trace_lead_classes); i--;) {
        const trace_lead_class *class = &trace_lead_classes[i];
        unsigned leads =
            i + 1 < COUNT_OF(trace_lead_classes) ? class[1].first_lead - class->first_lead : 1;
        for (unsigned width = 0; width <= 8U * class->tail_bytes + __builtin_ctz(leads); width++)
            classes_by_width[width] = *class;
    }
}

static uint64_t value_at(const uint8_t *record, size_t position)
{
    uint64_t value;
    memcpy(&value, record + sizeof(uint32_t) + position * sizeof value, sizeof value);
    return value;
}

static void discount_idle_lanes(packed_process *process, const packed_block *block,
                                const uint8_t *record)
{
    const packed_code *code = &process->codes.items[block->code];
    trace_totals *totals = &process->writer.totals;
    for (const masked_lane *lane = code->lanes; lane < code->lanes + code->lane_count; lane++)
        if (lane->value < block->value_count && !value_at(record, lane->value))
            --*(lane->is_write ? &totals->writes : &totals->reads);
}

static void write_miss(trace_writer *writer, uint64_t position, uint32_t from, uint32_t to)
{
    byte_buffer *misses = &writer->streams[STREAM_MISSES];
    misses->at = encode_number(misses->at, position - writer->after_miss);
    misses->at = encode_number(misses->at, zigzag((int64_t)to - from));
    writer->after_miss = position + 1;
}

/* What the loop keeps in registers, since a store of bytes might alias anything else. */
typedef struct {
    uint8_t *picks, *leads, *tails;
    uint64_t position;
    unsigned pick_bits; /* Of the byte that is being filled. */
} stream_cursors;

static inline void encode(trace_writer *writer, stream_cursors *out, packed_block *previous,
                          const packed_block *block, uint32_t number, const uint8_t *record)
{
    /* The two ways out of a branch have consecutive numbers, and so never displace each other. */
    unsigned pick = number & 1;
    out->pick_bits = out->position % 8 ? out->pick_bits | pick << out->position % 8 : pick;
    out->picks[out->position / 8] = (uint8_t)out->pick_bits;
    if (UNLIKELY(previous->successors[pick] != number)) {
        previous->successors[pick] = number;
        write_miss(writer, out->position, previous->index, block->index);
    }
    out->position++;
    uint64_t *predictions = block->predictions;
    for (size_t i = 0, count = block->value_count; i < count; i++) {
        uint64_t value = value_at(record, i),
                 difference = zigzag((int64_t)(value - predictions[i]));
        predictions[i] = value;
        trace_lead_class class = classes_by_width[64 - __builtin_clzll(difference | 1)];
        memcpy(out->tails, &difference, sizeof difference);
        out->tails += class.tail_bytes;
        *out->leads++ = (uint8_t)(class.first_lead +
                                  (difference >> 4 * class.tail_bytes >> 4 * class.tail_bytes));
    }
}

/* False if the frames did anything but follow the plain rule, or left the chosen function. */
static inline bool follow_jump(packed_process *process, packed_thread *thread,
                               const packed_block *block, uint64_t stack_pointer)
{
    call_stack *stack = &thread->stack;
    uint64_t top = stack->items[stack->count - 1].cfa, cfa = stack_pointer + CALL_PUSHES_BYTES;
    if (block->jump == TRACE_JUMP_RETURN && stack_pointer == top && stack->count > 1) {
        stack->count--;
        thread->shared_depth = MIN(thread->shared_depth, stack->count);
        return stack->count >= thread->function_depth;
    }
    bool is_call = block->jump == TRACE_JUMP_CALL || block->jump == TRACE_JUMP_INDIRECT_CALL;
    if (is_call && cfa < top) {
        array_push(stack, (call_frame){cfa, block->end});
        return true;
    }
    if (block->jump == TRACE_JUMP_SYSTEM_CALL ||
        (block->jump == TRACE_JUMP_INDIRECT &&
         (cfa == top || (cfa < top && block->stack_base == BASE_STACK_POINTER))))
        return true;
    thread->stack_pointer = stack_pointer;
    if (is_call)
        frames_irregular_call(thread, (call_frame){cfa, block->end});
    else
        frames_irregular_exit(process, thread, block->jump == TRACE_JUMP_RETURN);
    return false;
}

static stream_cursors open_streams(trace_writer *writer, size_t record_bytes)
{
    size_t most = record_bytes / sizeof(uint32_t) + 1;
    byte_buffer *streams = writer->streams;
    buffer_reserve(&streams[STREAM_PICKS], most / 8 + 2);
    buffer_reserve(&streams[STREAM_MISSES], most * 2 * MAX_NUMBER_BYTES);
    buffer_reserve(&streams[STREAM_LEADS], most + TRACE_MAX_VALUES);
    buffer_reserve(&streams[STREAM_TAILS], record_bytes + sizeof(uint64_t));
    return (stream_cursors){streams[STREAM_PICKS].bytes, streams[STREAM_LEADS].at,
                            streams[STREAM_TAILS].at, writer->position,
                            writer->position % 8 ? streams[STREAM_PICKS].at[-1] : 0};
}

static void close_streams(trace_writer *writer, stream_cursors out, const uint64_t counts[2])
{
    writer->streams[STREAM_PICKS].at = out.picks + (out.position + 7) / 8;
    writer->streams[STREAM_LEADS].at = out.leads;
    writer->streams[STREAM_TAILS].at = out.tails;
    writer->totals.blocks += out.position - writer->position;
    writer->position = out.position;
    writer->totals.instructions += (uint32_t)counts[0];
    writer->totals.modifies += counts[0] >> 32;
    writer->totals.reads += (uint32_t)counts[1];
    writer->totals.writes += counts[1] >> 32;
    if (writer_is_full(writer))
        writer_write_chunk(writer, TRACE_CUT);
}

/* Consumes executions for as long as the decision to keep or skip them cannot change. It is inlined
 * twice, once for each decision. */
static inline __attribute__((always_inline)) const uint8_t *take_run(packed_process *process,
                                                                     const uint8_t *at,
                                                                     const uint8_t *end,
                                                                     uint32_t budget, bool keeps)
{
    packed_thread *thread = process->running;
    packed_block *blocks = process->blocks.items,
                 before_first = {.successors = {UNWRITTEN, UNWRITTEN}};
    packed_block *previous =
        process->previous_block == UNWRITTEN ? &before_first : &blocks[process->previous_block];
    stream_cursors out =
        keeps ? open_streams(&process->writer, (size_t)(end - at)) : (stream_cursors){0};
    uint64_t stack_pointer = thread->stack_pointer, counts[2] = {0};
    size_t block_count = process->blocks.count;
    while (at < end && (uint32_t)counts[0] < budget) {
        uint32_t number;
        memcpy(&number, at, sizeof number);
        if (number >= block_count)
            break;
        packed_block *block = &blocks[number];
        const uint8_t *record = at;
        if (keeps ? block->index == UNWRITTEN : block->is_chosen && !thread->function_depth)
            break;
        at += sizeof number + block->value_count * sizeof(uint64_t);
        if (UNLIKELY(at > end))
            return NULL;
        counts[0] += block->instructions_and_modifies;
        if (keeps) {
            counts[1] += block->reads_and_writes;
            encode(&process->writer, &out, previous, block, number, record);
            previous = block;
            if (UNLIKELY(block->has_masked_access))
                discount_idle_lanes(process, block, record);
        }
        if (UNLIKELY(block->stack_base != BASE_STACK_POINTER))
            stack_pointer = block->stack_base == BASE_CODE
                                ? 0
                                : value_at(record, block->stack_base - BASE_FIRST_VALUE);
        stack_pointer += block->stack_offset;
        if (block->jump >= TRACE_JUMP_INDIRECT &&
            !follow_jump(process, thread, block, stack_pointer))
            break;
    }
    thread->stack_pointer = stack_pointer;
    if (keeps) {
        if (previous != &before_first)
            process->previous_block = (uint32_t)(previous - blocks);
        close_streams(&process->writer, out, counts);
    } else {
        thread->skipped += (uint32_t)counts[0];
        process->writer.totals.skipped += (uint32_t)counts[0];
    }
    return at;
}

const uint8_t *blocks_consume(packed_process *process, const uint8_t *at, const uint8_t *end)
{
    packed_thread *thread = process->running;
    uint64_t number = bytes_integer_at((decoder){at, end, false}, 0, sizeof(uint32_t)), lasting;
    if (!thread || number >= process->blocks.count)
        return NULL;
    const packed_block *first = &process->blocks.items[number];
    if (thread->stack.count < thread->function_depth)
        thread->function_depth = 0;
    if (first->is_chosen && !thread->function_depth) {
        thread->function_depth = thread->stack.count;
        process->status->has_entered_function = true;
    }
    if (!markers_allow(process, &lasting)) {
        frames_mark_stale(thread, thread->stack.count);
        thread->has_stale_stack_pointer = true;
        return take_run(process, at, end, (uint32_t)MIN(lasting, UINT32_MAX), false);
    }
    process_sync(process);
    if (first->index == UNWRITTEN)
        codes_write(process, &process->codes.items[first->code]);
    return take_run(process, at, end, (uint32_t)MIN(lasting, UINT32_MAX), true);
}
