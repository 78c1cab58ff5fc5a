/* A batch takes three passes, over its code, its data and their misses, so that each loop is tight
 * and the host's own cache misses overlap. */
#include "analysis/memory/simulator.h"

#include <string.h>

#include "analysis/cache/first_cache.h"
#include "analysis/cache/predictor.h"
#include "base/macros.h"

/* The use of a line is tracked in a 64-bit mask: a bit for each 64th of it, or for each byte of a
 * shorter line. */
enum { MASK_BITS = 6 };

/* So many accesses are prepared at a time, which then stay in the host's first-level cache. */
enum { GROUP_ACCESSES = 256 };

/* After a group with so many misses, prefetching for every access of the next pays. */
enum { MISSES_TO_PREFETCH = 16 };

/* The last level's memory is asked for so many misses ahead, which covers the host's latency. */
enum { LOOK_AHEAD = 16 };

typedef ARRAY(simulated_miss) miss_list;

struct simulator {
    first_cache i1, d1;
    cache ll;
    uint64_t i1_time, d1_time, ll_time; /* Each counts its cache's touches. */
    miss_causes *d1_causes, *ll_causes; /* Or NULL. */
    uint64_t *used;                     /* A mask for each slot of `d1`, or NULL. */
    unsigned part_bits;
    branch_predictor *predictor; /* Or NULL. */

    /* Of the batch. */
    ARRAY(uint32_t) starts; /* For each execution and the end, the position of its first address. */
    miss_list code_misses, data_misses, misses;
};

simulator *simulator_new(const simulator_options *options)
{
    const cache_setup *caches = &options->caches;
    simulator *self = memory_allocate(1, sizeof *self);
    self->i1 = first_cache_new(caches->i1, caches->policy);
    self->d1 = first_cache_new(caches->d1, caches->policy);
    self->ll = cache_new(caches->ll, caches->policy);
    if (options->with_causes) {
        self->d1_causes = causes_new(caches->d1);
        self->ll_causes = causes_new(caches->ll);
        self->used = memory_allocate(caches->d1.size / caches->d1.line, sizeof *self->used);
    }
    self->part_bits = MAX(self->d1.line_bits, MASK_BITS) - MASK_BITS;
    if (options->with_branches)
        self->predictor = memory_allocate(1, sizeof *self->predictor);
    return self;
}

void simulator_free(simulator *self)
{
    first_cache_free(&self->i1);
    first_cache_free(&self->d1);
    cache_free(&self->ll);
    causes_free(self->d1_causes);
    causes_free(self->ll_causes);
    free(self->used);
    free(self->predictor);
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
static inline simulated_miss *add_miss(miss_list *list, uint64_t address)
{
    return array_push(list, (simulated_miss){.last_line = address});
}

/* Code */

static __attribute__((noinline)) void fetch(simulator *self, const trace_block *block,
                                            uint32_t execution)
{
    unsigned bits = self->i1.line_bits;
    for (uint64_t line = block->start >> bits; line <= (block->end - 1) >> bits; line++) {
        if (!first_cache_touch(&self->i1, line, ++self->i1_time).missed)
            continue;
        simulated_miss *miss = add_miss(&self->code_misses, MAX(line << bits, block->start));
        miss->execution = execution;
        miss->position = self->starts.items[execution];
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

/* Most blocks lie in one or two lines that are there already. Touching a line twice in a row
 * changes nothing, so the fast path need not ask how many, nor undo its first half. */
static __attribute__((noinline)) void run_code(simulator *self, const trace_batch *batch)
{
    array_extend(&self->starts, batch->count + 1);
    const first_cache lines = self->i1;
    const trace_execution *executions = batch->executions;
    uint32_t *starts = self->starts.items, position = 0, slot;
    uint64_t now = self->i1_time;
    bool predicts = self->predictor;
    for (uint32_t execution = 0, count = batch->count; execution < count; execution++) {
        const trace_block *block = executions[execution].block;
        uint64_t first = block->start >> lines.line_bits,
                 last = (block->end - 1) >> lines.line_bits;
        starts[execution] = position;
        position += block->access_count;
        if (last - first > 1 || !first_cache_try(&lines, first, ++now, &slot) ||
            !first_cache_try(&lines, last, ++now, &slot)) {
            self->i1_time = now;
            fetch(self, block, execution);
            now = self->i1_time;
        }
        if (predicts && simulator_is_branch(block))
            predict(self, batch, execution);
    }
    self->i1_time = now;
    starts[batch->count] = position;
}

/* Data */

static inline miss_cause cause_of(miss_causes *causes, uint64_t line, bool missed, uint32_t slot,
                                  uint64_t now)
{
    if (missed)
        return causes ? causes_of_miss(causes, line, slot, now) : CAUSE_COLD;
    if (causes)
        causes_note_hit(causes, slot, now);
    return CAUSE_NONE;
}

static inline uint64_t parts_between(uint64_t first, uint64_t last, uint64_t in_line,
                                     unsigned part_bits)
{
    return (2ULL << ((last & in_line) >> part_bits)) - (1ULL << ((first & in_line) >> part_bits));
}

/* The bytes from `first` to `last` are in one line. */
static inline void touch(simulator *self, uint32_t position, uint64_t first, uint64_t last)
{
    first_cache *lines = &self->d1;
    uint64_t line = first >> lines->line_bits, now = ++self->d1_time;
    cache_result result = first_cache_touch(lines, line, now);
    miss_cause cause = cause_of(self->d1_causes, line, result.missed, result.slot, now);
    if (result.missed) {
        simulated_miss *miss = add_miss(&self->data_misses, first);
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

static inline void touch_lines(simulator *self, uint32_t position, uint64_t address, uint64_t last)
{
    uint64_t in_line = self->d1.shape.line - 1;
    for (; address && (address | in_line) < last; address = (address | in_line) + 1)
        touch(self, position, address, address | in_line);
    if (address)
        touch(self, position, address, last);
}

/* What the fast path needs of some accesses. One that straddles lines gets a line that no cache
 * holds. So, in effect, does a masked-off vector lane, whose line is 0. */
typedef struct {
    uint64_t lines[GROUP_ACCESSES], parts[GROUP_ACCESSES];
} access_group;

typedef uint64_t four_words __attribute__((vector_size(32)));

/* The count is a multiple of 4. An access is read as one little-endian word. */
WITH_WIDE_VECTORS static void locate_accesses(const uint64_t *addresses,
                                              const trace_access *accesses, size_t count,
                                              unsigned line_bits, access_group *out)
{
    _Static_assert(sizeof *accesses == sizeof(uint64_t), "an access is one word");
    const four_words ones = {1, 1, 1, 1};
    uint64_t in_line = (1ULL << line_bits) - 1;
    unsigned part_bits = MAX(line_bits, MASK_BITS) - MASK_BITS;
    for (size_t i = 0; i < count; i += 4) {
        four_words first, last;
        memcpy(&first, addresses + i, sizeof first);
        memcpy(&last, accesses + i, sizeof last);
        last = first + (last >> 8 * offsetof(trace_access, size) & UINT16_MAX) - 1;
        four_words straddles = -((first ^ last) >> line_bits) & 1ULL << 63;
        four_words lines = first >> line_bits | straddles;
        four_words parts = ((ones + ones) << ((last & in_line) >> part_bits)) -
                           (ones << ((first & in_line) >> part_bits));
        memcpy(out->lines + i, &lines, sizeof lines);
        memcpy(out->parts + i, &parts, sizeof parts);
    }
}

static __attribute__((noinline)) void touch_access(simulator *self, const trace_batch *batch,
                                                   size_t position)
{
    uint64_t address = batch->addresses[position];
    touch_lines(self, position, address, address + batch->accesses[position].size - 1);
}

/* Takes the hits within one line from `from` on, and returns where they end. With `in_full` the
 * simulator has both causes and line use; otherwise it has neither. */
static inline __attribute__((always_inline)) size_t
take_hits(simulator *self, const access_group *group, size_t from, size_t count, bool in_full)
{
    const first_cache lines = self->d1;
    uint64_t *used = self->used, *times = in_full ? self->d1_causes->slot_times : NULL;
    uint64_t oldest = in_full ? self->d1_causes->oldest : 0, now = self->d1_time;
    uint32_t slot;
    for (; from < count && first_cache_try(&lines, group->lines[from], ++now, &slot); from++) {
        if (!in_full)
            continue;
        if (__builtin_expect(times[slot] < oldest, false))
            break;
        times[slot] = now;
        used[slot] |= group->parts[from];
    }
    self->d1_time = now;
    return from;
}

static __attribute__((noinline)) void run_data(simulator *self, const trace_batch *batch)
{
    access_group group;
    size_t position = 0, misses_before = 0;
    for (size_t count; (count = MIN((batch->address_count - position) / 4 * 4, GROUP_ACCESSES));
         position += count) {
        locate_accesses(batch->addresses + position, batch->accesses + position, count,
                        self->d1.line_bits, &group);
        if (self->d1_causes && self->data_misses.count >= misses_before + MISSES_TO_PREFETCH)
            for (size_t i = 0; i < count; i++)
                causes_prefetch(self->d1_causes, group.lines[i]);
        misses_before = self->data_misses.count;
        for (size_t i = 0; (i = self->used ? take_hits(self, &group, i, count, true)
                                           : take_hits(self, &group, i, count, false)) < count;)
            touch_access(self, batch, position + i++);
    }
    while (position < batch->address_count)
        touch_access(self, batch, position++);
}

/* The last level */

static void place_data_misses(simulator *self, const trace_batch *batch)
{
    const uint32_t *starts = self->starts.items;
    uint32_t execution = 0;
    array_each(miss, &self->data_misses) {
        while (starts[execution + 1] <= miss->position)
            execution++;
        const trace_access *site = &batch->accesses[miss->position];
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

static inline void touch_last_level(simulator *self, simulated_miss *miss)
{
    if (miss->kind == MISS_BRANCH)
        return;
    miss->last_line >>= self->ll.line_bits;
    cache_result result = cache_touch(&self->ll, miss->last_line);
    miss->last_level = result.missed;
    miss->last_slot = result.slot;
    miss->last_evicted = result.missed ? result.evicted : CACHE_NO_LINE;
}

static void find_last_causes(simulator *self, miss_list *misses)
{
    bool is_counted = false;
    for (size_t i = 0; i < misses->count; i++) {
        simulated_miss *miss = &misses->items[i];
        if (self->ll_causes && i + LOOK_AHEAD < misses->count) {
            __builtin_prefetch(&self->ll_causes->slot_times[miss[LOOK_AHEAD].last_slot]);
            if (miss[LOOK_AHEAD].last_level)
                causes_prefetch(self->ll_causes, miss[LOOK_AHEAD].last_line);
        }
        if (miss->kind == MISS_BRANCH)
            continue;
        bool repeats = i && is_same_access(miss - 1, miss);
        miss_cause cause = cause_of(self->ll_causes, miss->last_line, miss->last_level,
                                    miss->last_slot, ++self->ll_time);
        is_counted &= repeats;
        miss->first_level = repeats ? CAUSE_NONE : miss->first_level;
        miss->last_level = is_counted ? CAUSE_NONE : cause;
        is_counted |= cause != CAUSE_NONE;
    }
}

static void run_last_level(simulator *self, miss_list *misses)
{
    for (size_t i = 0; i < misses->count; i++) {
        if (i + LOOK_AHEAD < misses->count)
            cache_prefetch(&self->ll,
                           misses->items[i + LOOK_AHEAD].last_line >> self->ll.line_bits);
        touch_last_level(self, &misses->items[i]);
    }
    find_last_causes(self, misses);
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

simulated_misses simulator_run_code(simulator *self, const trace_batch *batch)
{
    self->code_misses.count = 0;
    run_code(self, batch);
    return (simulated_misses){self->code_misses.items, self->code_misses.count};
}
