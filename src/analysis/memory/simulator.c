/* A batch takes three passes, over its code, its data and their misses, so that each loop is tight
 * and the host's own cache misses overlap. */
#include "analysis/memory/simulator.h"

#include <string.h>

#include "analysis/cache/predictor.h"
#include "base/macros.h"

/* The use of a line is tracked in a 64-bit mask: a bit for each 64th of it, or for each byte of a
 * shorter line. */
enum { MASK_BITS = 6 };

enum { SIZE_GROUP = 8 };

/* The sizes of a block's first accesses, to be copied without a loop. */
typedef struct {
    uint16_t sizes[SIZE_GROUP];
} size_group;

typedef ARRAY(simulated_miss) miss_list;

typedef struct {
    cache lines;
    miss_causes *causes; /* Or NULL. */
} level;

struct simulator {
    level i1, d1, ll;
    uint64_t *used; /* A mask for each slot of `d1`, or NULL. */
    unsigned part_bits;
    branch_predictor *predictor;   /* Or NULL. */
    ARRAY(size_group) block_sizes; /* By index. A first size of 0 is not known yet. */

    /* Of the batch. */
    ARRAY(uint16_t) sizes;  /* For each address. */
    ARRAY(uint32_t) starts; /* For each execution and the end, the position of its first address. */
    miss_list code_misses, data_misses, misses;
};

static level level_new(cache_shape shape, cache_policy policy, bool with_causes)
{
    return (level){cache_new(shape, policy), with_causes ? causes_new(shape) : NULL};
}

simulator *simulator_new(const simulator_options *options)
{
    const cache_setup *caches = &options->caches;
    simulator *self = memory_allocate(1, sizeof *self);
    self->i1 = level_new(caches->i1, caches->policy, false);
    self->d1 = level_new(caches->d1, caches->policy, options->with_causes);
    self->ll = level_new(caches->ll, caches->policy, options->with_causes);
    self->part_bits = MAX(self->d1.lines.line_bits, MASK_BITS) - MASK_BITS;
    if (options->with_line_use)
        self->used = memory_allocate(caches->d1.size / caches->d1.line, sizeof *self->used);
    if (options->with_branches)
        self->predictor = memory_allocate(1, sizeof *self->predictor);
    return self;
}

void simulator_free(simulator *self)
{
    level *levels[] = {&self->i1, &self->d1, &self->ll};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        cache_free(&levels[i]->lines);
        causes_free(levels[i]->causes);
    }
    free(self->used);
    free(self->predictor);
    array_free(&self->block_sizes);
    array_free(&self->sizes);
    array_free(&self->starts);
    array_free(&self->code_misses);
    array_free(&self->data_misses);
    array_free(&self->misses);
    free(self);
}

uint32_t simulator_used_bytes(const simulator *self, uint32_t slot)
{
    return self->used ? (uint32_t)__builtin_popcountll(self->used[slot]) << self->part_bits : 0;
}

/* Until the last pass, `last_line` holds the address that missed. */
static simulated_miss *add_miss(simulator *self, miss_list *list, uint64_t address)
{
    const cache *last = &self->ll.lines;
    __builtin_prefetch(
        &last->entries[cache_set_of(last, address >> last->line_bits) * last->shape.ways]);
    simulated_miss *miss = array_push(list, (simulated_miss){0});
    miss->last_line = address;
    return miss;
}

/* Code */

static __attribute__((noinline)) void fetch(simulator *self, const trace_block *block,
                                            uint32_t execution)
{
    unsigned bits = self->i1.lines.line_bits;
    for (uint64_t line = block->start >> bits; line <= (block->end - 1) >> bits; line++) {
        if (!cache_touch(&self->i1.lines, line).missed)
            continue;
        simulated_miss *miss = add_miss(self, &self->code_misses, MAX(line << bits, block->start));
        miss->execution = execution;
        miss->kind = MISS_FETCH;
        miss->first_level = CAUSE_COLD;
        while (miss->instruction + 1 < block->instruction_count &&
               block->instructions[miss->instruction + 1].address <= miss->last_line)
            miss->instruction++;
    }
}

/* An indirect branch that ends the batch has no known target, and passes as predicted. */
static void predict(simulator *self, const trace_batch *batch, uint32_t execution)
{
    const trace_block *block = batch->executions[execution].block;
    uint16_t last = block->instruction_count - 1;
    uint64_t address = block->instructions[last].address;
    bool missed;
    if (block->jump == TRACE_JUMP_TAKEN || block->jump == TRACE_JUMP_NOT_TAKEN)
        missed = predictor_conditional(self->predictor, address, block->jump == TRACE_JUMP_TAKEN);
    else
        missed = execution + 1 < batch->count &&
                 predictor_indirect(self->predictor, address,
                                    batch->executions[execution + 1].block->start);
    if (missed)
        array_push(&self->code_misses,
                   (simulated_miss){execution, .instruction = last, .kind = MISS_BRANCH});
}

static __attribute__((noinline)) void learn_sizes(simulator *self, const trace_block *block)
{
    array_extend(&self->block_sizes, (size_t)block->index + 1);
    for (uint32_t i = 0; i < SIZE_GROUP; i++)
        self->block_sizes.items[block->index].sizes[i] =
            i < block->access_count ? MAX(block->accesses[i].size, 1) : 1;
}

/* Also lists the sizes of the accesses. */
static void run_code(simulator *self, const trace_batch *batch)
{
    array_extend(&self->sizes, batch->address_count + SIZE_GROUP);
    array_extend(&self->starts, batch->count + 1);
    const cache lines = self->i1.lines;
    uint16_t *sizes = self->sizes.items;
    uint32_t *starts = self->starts.items, position = 0;
    for (uint32_t execution = 0; execution < batch->count; execution++) {
        const trace_block *block = batch->executions[execution].block;
        uint64_t first = block->start >> lines.line_bits,
                 last = (block->end - 1) >> lines.line_bits;
        bool has_first = cache_has_first(&lines, first), has_last = cache_has_first(&lines, last);
        if (last - first > 1 || !has_first || !has_last)
            fetch(self, block, execution);
        if (self->predictor && simulator_is_branch(block))
            predict(self, batch, execution);

        if (block->index >= self->block_sizes.count ||
            !self->block_sizes.items[block->index].sizes[0])
            learn_sizes(self, block);
        memcpy(sizes + position, &self->block_sizes.items[block->index], sizeof(size_group));
        for (uint32_t i = SIZE_GROUP; i < block->access_count; i++)
            sizes[position + i] = MAX(block->accesses[i].size, 1);
        starts[execution] = position;
        position += block->access_count;
    }
    starts[batch->count] = position;
}

/* Data */

static inline miss_cause cause_of(level *in, uint64_t line, bool missed, uint32_t slot)
{
    if (missed)
        return in->causes ? causes_of_miss(in->causes, line, slot) : CAUSE_COLD;
    if (in->causes)
        causes_note_hit(in->causes, slot);
    return CAUSE_NONE;
}

static inline uint64_t parts_between(uint64_t first, uint64_t last, uint64_t in_line,
                                     unsigned part_bits)
{
    return (2ULL << ((last & in_line) >> part_bits)) - (1ULL << ((first & in_line) >> part_bits));
}

/* The bytes from `first` to `last` are in one line. */
static void touch(simulator *self, uint32_t position, uint64_t first, uint64_t last)
{
    cache *lines = &self->d1.lines;
    uint64_t line = first >> lines->line_bits;
    cache_result result = cache_touch(lines, line);
    miss_cause cause = cause_of(&self->d1, line, result.missed, result.slot);
    if (result.missed) {
        simulated_miss *miss = add_miss(self, &self->data_misses, first);
        miss->position = position;
        miss->first_level = cause;
        miss->used_bytes = (uint16_t)simulator_used_bytes(self, result.slot);
        miss->slot = result.slot;
        miss->line = line;
        miss->evicted = result.evicted;
    }
    if (self->used)
        self->used[result.slot] =
            (result.missed ? 0 : self->used[result.slot]) |
            parts_between(first, last, lines->shape.line - 1, self->part_bits);
}

static __attribute__((noinline)) void touch_lines(simulator *self, uint32_t position,
                                                  uint64_t address, uint64_t last)
{
    uint64_t in_line = self->d1.lines.shape.line - 1;
    for (; address && (address | in_line) < last; address = (address | in_line) + 1)
        touch(self, position, address, address | in_line);
    if (address)
        touch(self, position, address, last);
}

/* The fast path: most accesses hit the line that their set used last. A masked-off vector lane has
 * line 0, which never matches. */
static void run_data(simulator *self, const trace_batch *batch)
{
    const cache lines = self->d1.lines;
    const uint64_t *addresses = batch->addresses, in_line = lines.shape.line - 1;
    const uint16_t *sizes = self->sizes.items;
    miss_causes *causes = self->d1.causes;
    uint64_t *used = self->used;
    unsigned part_bits = self->part_bits;
    for (uint32_t position = 0, count = batch->address_count; position < count; position++) {
        uint64_t first = addresses[position], last = first + sizes[position] - 1;
        uint32_t slot;
        if (__builtin_expect((first ^ last) > in_line ||
                                 !cache_find_first(&lines, first >> lines.line_bits, &slot),
                             false)) {
            touch_lines(self, position, first, last);
            continue;
        }
        if (causes)
            causes_note_hit(causes, slot);
        if (used)
            used[slot] |= parts_between(first, last, in_line, part_bits);
    }
}

/* The last level */

static void place_data_misses(simulator *self, const trace_batch *batch)
{
    const uint32_t *starts = self->starts.items;
    uint32_t execution = 0;
    array_each(miss, &self->data_misses) {
        while (starts[execution + 1] <= miss->position)
            execution++;
        const trace_access *site =
            &batch->executions[execution].block->accesses[miss->position - starts[execution]];
        miss->execution = execution;
        miss->instruction = site->instruction;
        miss->kind = site->kind == TRACE_WRITE ? MISS_WRITE : MISS_READ;
    }
}

static bool comes_first(const simulated_miss *code, const simulated_miss *data)
{
    if (code->execution != data->execution)
        return code->execution < data->execution;
    return code->kind == MISS_FETCH;
}

static miss_list *merge_misses(simulator *self)
{
    const miss_list *code = &self->code_misses, *data = &self->data_misses;
    if (!code->count)
        return &self->data_misses;
    for (size_t i = 0, j = 0; i < code->count || j < data->count;) {
        bool takes_code =
            j == data->count || (i < code->count && comes_first(&code->items[i], &data->items[j]));
        array_push(&self->misses, takes_code ? code->items[i++] : data->items[j++]);
    }
    return &self->misses;
}

static bool is_same_access(const simulated_miss *a, const simulated_miss *b)
{
    return a->position == b->position && a->execution == b->execution &&
           a->instruction == b->instruction && a->kind == b->kind;
}

static void run_last_level(simulator *self, miss_list *misses)
{
    level *last = &self->ll;
    array_each(miss, misses) {
        if (miss->kind == MISS_BRANCH)
            continue;
        miss->last_line >>= last->lines.line_bits;
        cache_result result = cache_touch(&last->lines, miss->last_line);
        miss->last_level = result.missed;
        miss->last_slot = result.slot;
        miss->last_evicted = result.missed ? result.evicted : CACHE_NO_LINE;
        if (last->causes)
            __builtin_prefetch(&last->causes->slot_nodes[result.slot]);
    }
    if (last->causes)
        array_each(miss, misses)
            __builtin_prefetch(
                &last->causes->nodes.items[last->causes->slot_nodes[miss->last_slot]]);

    bool is_counted = false;
    array_each(miss, misses) {
        if (miss->kind == MISS_BRANCH)
            continue;
        bool repeats = miss > misses->items && is_same_access(miss - 1, miss);
        miss_cause cause = cause_of(last, miss->last_line, miss->last_level, miss->last_slot);
        is_counted &= repeats;
        miss->first_level = repeats ? CAUSE_NONE : miss->first_level;
        miss->last_level = is_counted ? CAUSE_NONE : cause;
        is_counted |= cause != CAUSE_NONE;
    }
}

simulated_misses simulator_run(simulator *self, const trace_batch *batch)
{
    self->code_misses.count = self->data_misses.count = self->misses.count = 0;
    run_code(self, batch);
    run_data(self, batch);
    place_data_misses(self, batch);
    miss_list *misses = merge_misses(self);
    run_last_level(self, misses);
    return (simulated_misses){misses->items, misses->count};
}
