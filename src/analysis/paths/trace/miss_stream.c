#include "analysis/paths/trace/miss_stream.h"

#include <stdatomic.h>

#include "analysis/memory/simulator.h"
#include "base/array.h"
#include "base/order.h"
#include "base/worker.h"

/* The misses come in parts, in a ring. That bounds the memory, at about 32 MB, and lets the
 * simulation get a billion blocks ahead where they seldom miss. */
enum { PARTS = 256, PART_MISSES = 24 << 10, PART_EXECUTIONS = 4 << 20 };
enum { FLAG_BITS = 4 };

typedef struct {
    size_t process;
    uint64_t first_execution;
    ARRAY(uint32_t) misses; /* Executions since the first, above the flags. */
} miss_part;

struct miss_stream {
    const trace *whole;
    worker *helper;
    miss_part parts[PARTS];
    _Atomic size_t wanted_process; /* Earlier ones need no more simulation. */

    /* The owner's. */
    size_t taken_parts, next_miss;
    const miss_part *taken;

    /* The helper's. */
    simulator_options options;
    size_t filled_parts, process;
    uint64_t executions;
    trace_reader *reader;
    simulator *caches;
};

static void end_process(miss_stream *self)
{
    if (self->reader) {
        trace_reader_close(self->reader);
        simulator_free(self->caches);
    }
    self->reader = NULL;
    self->executions = 0;
    self->process++;
}

/* Returns whether there were any. */
static bool add_idle_lanes(miss_part *part, const trace_batch *batch, uint32_t first)
{
    size_t count = part->misses.count;
    const uint64_t *address = batch->addresses;
    for (uint32_t i = 0; i < batch->count; i++) {
        const trace_block *block = batch->executions[i].block;
        for (uint32_t lane = 0; block->has_masked_access && lane < block->access_count; lane++)
            if (!address[lane])
                array_push(&part->misses, (first + i) << FLAG_BITS | MISSED_LANE);
        address += block->access_count;
    }
    return part->misses.count > count;
}

static void simulate(miss_stream *self, miss_part *part, const trace_batch *batch)
{
    uint32_t first = (uint32_t)(self->executions - part->first_execution);
    size_t start = part->misses.count;
    simulated_misses misses = simulator_run(self->caches, batch);
    for (size_t i = 0; i < misses.count; i++) {
        const simulated_miss *miss = &misses.items[i];
        unsigned level = miss->kind == MISS_FETCH ? MISSED_I1 : MISSED_D1;
        array_push(&part->misses, (first + miss->execution) << FLAG_BITS |
                                      (miss->first_level != CAUSE_NONE ? level : 0) |
                                      (miss->last_level != CAUSE_NONE ? MISSED_LL : 0));
    }
    if (add_idle_lanes(part, batch, first))
        qsort(part->misses.items + start, part->misses.count - start, sizeof(uint32_t),
              order_uint32);
    self->executions += batch->count;
}

static void fill_part(void *context)
{
    miss_stream *self = context;
    miss_part *part = &self->parts[self->filled_parts++ % PARTS];
    size_t count = trace_process_count(self->whole);
    while (self->process < MIN(self->wanted_process, count))
        end_process(self);
    part->process = self->process;
    part->first_execution = self->executions;
    part->misses.count = 0;
    if (self->process == count)
        return;
    if (!self->reader) {
        self->reader = trace_reader_open(self->whole, self->process);
        self->caches = simulator_new(&self->options);
    }
    while (part->misses.count < PART_MISSES &&
           self->executions - part->first_execution < PART_EXECUTIONS) {
        const trace_event *event = trace_next(self->reader);
        if (!event) {
            end_process(self);
            return;
        }
        if (event->kind == TRACE_BATCH)
            simulate(self, part, &event->batch);
    }
}

miss_stream *miss_stream_start(const trace *whole, const cache_setup *caches)
{
    miss_stream *self = memory_allocate(1, sizeof *self);
    self->whole = whole;
    self->options.caches = *caches;
    self->helper = worker_new(fill_part, self);
    for (size_t i = 0; i < PARTS; i++)
        worker_start(self->helper);
    return self;
}

void miss_stream_free(miss_stream *self)
{
    if (!self)
        return;
    self->wanted_process = SIZE_MAX;
    worker_free(self->helper);
    end_process(self);
    for (size_t i = 0; i < PARTS; i++)
        array_free(&self->parts[i].misses);
    free(self);
}

static void take_part(miss_stream *self, size_t process)
{
    self->wanted_process = process;
    if (self->taken)
        worker_start(self->helper); /* It fills the part that was taken last. */
    worker_wait(self->helper);
    self->taken = &self->parts[self->taken_parts++ % PARTS];
    self->next_miss = 0;
}

streamed_miss miss_stream_next(miss_stream *self, size_t process)
{
    while (!self->taken || self->taken->process < process ||
           (self->taken->process == process && self->next_miss == self->taken->misses.count))
        take_part(self, process);
    if (self->taken->process > process)
        return (streamed_miss){UINT64_MAX, 0};
    uint32_t miss = self->taken->misses.items[self->next_miss++];
    return (streamed_miss){self->taken->first_execution + (miss >> FLAG_BITS),
                           miss & ((1 << FLAG_BITS) - 1)};
}
