#include "analysis/paths/trace/signatures.h"

#include "analysis/memory/simulator.h"
#include "base/order.h"

/* Round figures for the usual order of magnitude of each miss. They serve to rank paths, not to
 * predict times. */
enum { FIRST_MISS_CYCLES = 10, LAST_MISS_CYCLES = 100 };
enum { FIRST_MISS_ENERGY = 5, LAST_MISS_ENERGY = 50 };

static_assert((int)SIGNATURE_PARTS <= (int)PATH_COSTS, "a signature fits a path's costs");

double signature_cycles(const double *parts)
{
    return parts[SIGNATURE_INSTRUCTIONS] +
           FIRST_MISS_CYCLES * (parts[SIGNATURE_D1_MISSES] + parts[SIGNATURE_I1_MISSES]) +
           LAST_MISS_CYCLES * parts[SIGNATURE_LL_MISSES];
}

double signature_energy(const double *parts)
{
    return parts[SIGNATURE_ACCESSES] +
           FIRST_MISS_ENERGY * (parts[SIGNATURE_D1_MISSES] + parts[SIGNATURE_I1_MISSES]) +
           LAST_MISS_ENERGY * parts[SIGNATURE_LL_MISSES];
}

typedef struct {
    path_walk walk;
    path_occurrence next;           /* The one that is running, or else the one to come. */
    ARRAY(uint32_t) latest_element; /* For each function: its latest step's position, plus 1. */
} measured_thread;

typedef struct {
    path_signatures *result;
    path_list *hot;
    const reduced_trace *reduced;
    simulator_options options;
    simulator *caches; /* Of the current process, or NULL. */
    measured_thread *threads;

    /* Of the current batch. */
    const reduced_batch *batch;
    const simulated_miss *miss, *misses_end;
    uint32_t clock_execution;
    uint64_t clock;
    uint32_t address_execution; /* It and its first address move on only for masked blocks. */
    const uint64_t *address;
} measurer;

static void add_signature(double *sum, const signature *more)
{
    for (size_t i = 0; i < SIGNATURE_PARTS; i++)
        sum[i] += more->parts[i];
}

static uint32_t count_idle_lanes(measurer *self, uint32_t execution)
{
    const trace_execution *executions = self->batch->replayed->batch.executions;
    for (; self->address_execution < execution; self->address_execution++)
        self->address += executions[self->address_execution].block->access_count;
    uint32_t idle = 0;
    for (uint32_t i = 0; i < executions[execution].block->access_count; i++)
        idle += !self->address[i];
    return idle;
}

/* Of executions from `first` up to `end`, which must not come before the last that were asked. */
static signature measure(measurer *self, uint32_t first, uint32_t end)
{
    uint32_t instructions = 0, accesses = 0, misses[2] = {0}, last_misses = 0;
    for (uint32_t i = first; i < end; i++) {
        const trace_block *block = self->batch->replayed->batch.executions[i].block;
        instructions += block->instruction_count;
        accesses += block->access_count;
        if (block->has_masked_access)
            accesses -= count_idle_lanes(self, i);
    }
    for (; self->miss < self->misses_end && self->miss->execution < end; self->miss++) {
        if (self->miss->execution < first)
            continue;
        misses[self->miss->kind == MISS_FETCH] += self->miss->first_level != CAUSE_NONE;
        last_misses += self->miss->last_level != CAUSE_NONE;
    }
    return (signature){{instructions, accesses, misses[false], misses[true], last_misses}};
}

static uint32_t function_at(const measurer *self, uint32_t execution)
{
    const reduced_batch *batch = self->batch;
    return batch->roles[batch->replayed->batch.executions[execution].block->index].function;
}

/* Shares a piece of an occurrence among the steps of the functions that run in it. */
static void charge_steps(measurer *self, measured_thread *thread, const reduced_piece *piece,
                         uint32_t position)
{
    const path_occurrence *running = &thread->next;
    size_t part = (size_t)(running->part - self->hot->paths.items[running->path].parts);
    signature *steps = self->result->steps[running->path] + part * (running->length + 1);
    steps[position - running->position].parts[SIGNATURE_ROUNDS] += piece->rounds;
    running->part->costs[SIGNATURE_ROUNDS] += piece->rounds;
    for (uint32_t first = piece->first, end; first < piece->end; first = end) {
        uint32_t function = function_at(self, first), owner = position + 1;
        for (end = first + 1; end < piece->end; end++)
            if (function_at(self, end) != function && function_at(self, end) != FLOW_NONE)
                break;
        if (function != FLOW_NONE) {
            array_extend(&thread->latest_element, function + 1);
            const trace_block *block = self->batch->replayed->batch.executions[first].block;
            if (self->batch->roles[block->index].step != FLOW_NONE)
                thread->latest_element.items[function] = owner;
            owner = thread->latest_element.items[function];
        }
        signature cost = measure(self, first, end);
        uint32_t step = owner > running->position ? owner - 1 - running->position : running->length;
        add_signature(steps[step].parts, &cost);
        add_signature(running->part->costs, &cost);
    }
}

static void extend_span(measurer *self, const path_occurrence *running, const reduced_piece *piece,
                        uint32_t ordinal)
{
    for (; self->clock_execution < piece->first; self->clock_execution++)
        self->clock +=
            self->batch->replayed->batch.executions[self->clock_execution].block->instruction_count;
    uint64_t *span = self->result->spans[running->path] + 2 * (size_t)ordinal;
    span[0] = span[1] ? span[0] : self->clock;
    span[1] = self->clock + piece->instructions;
}

static void measure_piece(measurer *self, measured_thread *thread, const reduced_piece *piece,
                          uint32_t position)
{
    path_occurrence *next = &thread->next;
    while (next->part && position >= next->position + next->length)
        *next = path_walk_next(&thread->walk);
    if (!next->part || position < next->position)
        return;
    charge_steps(self, thread, piece, position);
    if (self->result->spans &&
        (position == next->position || position + 1 == next->position + next->length)) {
        const path *whole = &self->hot->paths.items[next->path];
        const uint32_t *found =
            bsearch(&next->position, whole->positions, whole->count, sizeof *found, order_uint32);
        extend_span(self, next, piece, (uint32_t)(found - whole->positions));
    }
}

static void measure_batch(void *context, const reduced_batch *batch)
{
    measurer *self = context;
    self->caches = self->caches ?: simulator_new(&self->options);
    simulated_misses misses = simulator_run(self->caches, &batch->replayed->batch);
    self->batch = batch;
    self->miss = misses.items;
    self->misses_end = misses.count ? misses.items + misses.count : misses.items;
    self->clock_execution = self->address_execution = 0;
    self->address = batch->replayed->batch.addresses;
    self->clock = batch->replayed->instructions;

    uint32_t listed = self->reduced->threads.items[batch->thread].listed;
    if (listed == FLOW_NONE)
        return;
    measured_thread *thread = &self->threads[listed];
    if (!thread->walk.list) {
        thread->walk = path_walk_start(self->hot, listed);
        thread->next = path_walk_next(&thread->walk);
    }
    const sequence_thread *about = &self->reduced->run->threads.items[listed];
    for (size_t i = 0; i < batch->piece_count && batch->pieces[i].element < about->length; i++)
        measure_piece(self, thread, &batch->pieces[i], about->start + batch->pieces[i].element);
}

static void end_process(void *context)
{
    measurer *self = context;
    if (self->caches)
        simulator_free(self->caches);
    self->caches = NULL;
}

bool signatures_measure(path_signatures *result, path_list *hot, const reduced_trace *reduced,
                        replay_source *source, const signature_query *query, failure *why)
{
    *result = (path_signatures){0};
    size_t count = hot->paths.count, thread_count = reduced->run->threads.count;
    result->steps = arena_allocate(&result->memory, count, sizeof(signature *));
    if (query->with_spans)
        result->spans = arena_allocate(&result->memory, count, sizeof *result->spans);
    for (size_t i = 0; i < count; i++) {
        const path *listed = &hot->paths.items[i];
        result->steps[i] = arena_allocate(&result->memory, listed->part_count,
                                          (listed->length + 1) * sizeof(signature));
        if (result->spans)
            result->spans[i] = arena_allocate(&result->memory, listed->count, 2 * sizeof(uint64_t));
    }

    static const reduced_visitor visitor = {measure_batch, end_process};
    measurer self = {result, hot, reduced, .options = {.caches = query->caches},
                     .threads = memory_allocate(thread_count, sizeof(measured_thread))};
    bool done = reduced_walk(reduced, source, &visitor, &self, why);
    for (size_t i = 0; i < thread_count; i++) {
        path_walk_free(&self.threads[i].walk);
        array_free(&self.threads[i].latest_element);
    }
    free(self.threads);
    return done;
}

void signatures_add_step(const path_signatures *measured, const path_list *hot, size_t index,
                         uint32_t part, uint32_t step, double *sum)
{
    size_t length = hot->paths.items[index].length;
    add_signature(sum, &measured->steps[index][part * (length + 1) + step]);
}

void signatures_free(path_signatures *result)
{
    arena_free(&result->memory);
}
