#include "analysis/memory/miss_counter.h"

struct miss_counter {
    simulator *caches;
    cache_shape d1;
    uint32_t *slot_rows; /* Whose miss fetched the line in each slot of the data cache. */
    ARRAY(memory_counts) counts;
};

miss_counter *miss_counter_new(const simulator_options *options)
{
    cache_shape d1 = options->caches.d1;
    miss_counter *self = memory_allocate(1, sizeof *self);
    *self = (miss_counter){simulator_new(options), d1,
                           .slot_rows = memory_allocate(d1.size / d1.line, sizeof(uint32_t))};
    return self;
}

static void count_data_miss(miss_counter *self, uint32_t row, const simulated_miss *miss)
{
    self->counts.items[self->slot_rows[miss->slot]].used_bytes += miss->used_bytes;
    self->slot_rows[miss->slot] = row;

    memory_counts *counts = &self->counts.items[row];
    counts->fetched_bytes += self->d1.line;
    counts->first_misses[miss->kind] += miss->first_level != CAUSE_NONE;
    counts->last_misses[miss->kind] += miss->last_level != CAUSE_NONE;
    counts->first_causes[miss->first_level]++;
    counts->last_causes[miss->last_level]++;
}

void miss_counter_take(void *counter, parcel *next)
{
    miss_counter *self = counter;
    const trace_batch batch = parcel_batch(next);
    array_extend(&self->counts, next->tag_limit);
    memory_counts *counts = self->counts.items;
    const trace_access *accesses = batch.accesses;
    const uint64_t *addresses = batch.addresses;
#pragma GCC unroll 4
    for (size_t i = 0, count = batch.address_count; i < count; i++)
        if (__builtin_expect(addresses[i] != 0, true))
            counts[accesses[i].index].accesses[accesses[i].kind]++;
    simulated_misses misses = simulator_run(self->caches, &batch);
    array_each(miss, &misses)
        if (miss->kind == MISS_READ || miss->kind == MISS_WRITE)
            count_data_miss(self, accesses[miss->position].index, miss);
        else
            array_push(&next->code_misses, *miss);
}

void miss_counter_end(miss_counter *self, memory_profile *result)
{
    for (size_t slot = 0; self->counts.count && slot < self->d1.size / self->d1.line; slot++)
        self->counts.items[self->slot_rows[slot]].used_bytes +=
            simulator_used_bytes(self->caches, slot);
    for (size_t row = 0; row < self->counts.count; row++)
        memory_counts_add(&result->rows.items[row].counts, &self->counts.items[row]);
    array_free(&self->counts);
    free(self->slot_rows);
    simulator_free(self->caches);
    free(self);
}
