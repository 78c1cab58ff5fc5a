#include "analysis/memory/simulator.h"

#include "analysis/cache/predictor.h"
#include "base/macros.h"

enum { MASK_BITS = 6 }; /* A line's use is kept in 2^6 equal parts, or in bytes if it has fewer. */

typedef struct {
    cache lines;
    miss_causes *causes; /* Or NULL. */
} level;

struct simulator {
    level i1, d1, ll;
    uint64_t last_fetched; /* A line. */
    uint64_t *used;        /* A mask for each slot of `d1`, or NULL. */
    unsigned part_bits;
    branch_predictor *predictor; /* Or NULL. */
    ARRAY(simulated_miss) misses;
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
    self->last_fetched = CACHE_NO_LINE;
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
    array_free(&self->misses);
    free(self);
}

uint32_t simulator_used_bytes(const simulator *self, uint32_t slot)
{
    return self->used ? (uint32_t)__builtin_popcountll(self->used[slot]) << self->part_bits : 0;
}

static inline miss_cause cause_of(level *in, uint64_t line, cache_result result)
{
    if (result.missed)
        return in->causes ? causes_of_miss(in->causes, line, result.slot) : CAUSE_COLD;
    if (in->causes)
        causes_note_hit(in->causes, result.slot);
    return CAUSE_NONE;
}

/* Takes a first-level miss at `address` on to the last level. */
static void add_miss(simulator *self, simulated_miss miss, uint64_t address)
{
    miss.last_line = address >> self->ll.lines.line_bits;
    cache_result result = cache_touch(&self->ll.lines, miss.last_line);
    miss.last_level = cause_of(&self->ll, miss.last_line, result);
    miss.last_evicted = result.missed ? result.evicted : CACHE_NO_LINE;

    bool counted_in_last = false;
    for (size_t i = self->misses.count; i-- > 0;) {
        const simulated_miss *before = &self->misses.items[i];
        if (before->execution != miss.execution || before->instruction != miss.instruction ||
            before->kind != miss.kind || before->position != miss.position)
            break;
        miss.first_level = CAUSE_NONE;
        counted_in_last |= before->last_level != CAUSE_NONE;
    }
    miss.last_level = counted_in_last ? CAUSE_NONE : miss.last_level;
    array_push(&self->misses, miss);
}

static void add_fetch_miss(simulator *self, const trace_block *block, uint32_t execution,
                           uint64_t address)
{
    uint16_t i = 0;
    while (i + 1 < block->instruction_count && block->instructions[i + 1].address <= address)
        i++;
    add_miss(self,
             (simulated_miss){execution, .instruction = i, .kind = MISS_FETCH,
                              .first_level = CAUSE_COLD},
             address);
}

static inline void fetch(simulator *self, const trace_block *block, uint32_t execution)
{
    unsigned bits = self->i1.lines.line_bits;
    uint64_t line = block->start >> bits, last = (block->end - 1) >> bits;
    for (line += line == self->last_fetched; line <= last; line++)
        if (cache_touch(&self->i1.lines, line).missed)
            add_fetch_miss(self, block, execution, MAX(line << bits, block->start));
    self->last_fetched = last;
}

/* Which access of the batch this is. */
typedef struct {
    const trace_access *site;
    uint32_t execution, position;
} access_place;

static void add_data_miss(simulator *self, access_place place, uint64_t address,
                          cache_result result)
{
    uint64_t line = address >> self->d1.lines.line_bits;
    add_miss(self,
             (simulated_miss){
                 .execution = place.execution,
                 .position = place.position,
                 .instruction = place.site->instruction,
                 .kind = place.site->kind == TRACE_WRITE ? MISS_WRITE : MISS_READ,
                 .first_level = cause_of(&self->d1, line, result),
                 .used_bytes = (uint16_t)simulator_used_bytes(self, result.slot),
                 .slot = result.slot,
                 .line = line,
                 .evicted = result.evicted,
             },
             address);
    if (self->used)
        self->used[result.slot] = 0;
}

/* The bytes from `first` to `last` are in one line. */
static inline void touch(simulator *self, access_place place, uint64_t first, uint64_t last)
{
    cache *lines = &self->d1.lines;
    cache_result result = cache_touch(lines, first >> lines->line_bits);
    if (__builtin_expect(result.missed, 0))
        add_data_miss(self, place, first, result);
    else if (self->d1.causes)
        causes_note_hit(self->d1.causes, result.slot);
    if (self->used) {
        uint64_t in_line = lines->shape.line - 1;
        self->used[result.slot] |= (2ULL << ((last & in_line) >> self->part_bits)) -
                                   (1ULL << ((first & in_line) >> self->part_bits));
    }
}

static inline void access_data(simulator *self, access_place place, uint64_t address)
{
    uint64_t last = address + MAX(place.site->size, 1) - 1, in_line = self->d1.lines.shape.line - 1;
    for (; __builtin_expect((address | in_line) < last, 0); address = (address | in_line) + 1)
        touch(self, place, address, address | in_line);
    touch(self, place, address, last);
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
        array_push(&self->misses,
                   (simulated_miss){execution, .instruction = last, .kind = MISS_BRANCH});
}

simulated_misses simulator_run(simulator *self, const trace_batch *batch)
{
    self->misses.count = 0;
    uint32_t position = 0;
    for (uint32_t execution = 0; execution < batch->count; execution++) {
        const trace_block *block = batch->executions[execution].block;
        fetch(self, block, execution);
        const trace_access *site = block->accesses;
        for (uint32_t end = position + block->access_count; position < end; position++, site++)
            if (batch->addresses[position])
                access_data(self, (access_place){site, execution, position},
                            batch->addresses[position]);
        if (self->predictor && simulator_is_branch(block))
            predict(self, batch, execution);
    }
    return (simulated_misses){self->misses.items, self->misses.count};
}
