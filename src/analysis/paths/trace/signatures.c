#include "analysis/paths/trace/signatures.h"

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
    signature *steps;               /* Of its part. */
    ARRAY(uint32_t) latest_element; /* For each function: its latest step's position, plus 1. */
} measured_thread;

typedef struct {
    path_signatures *result;
    path_list *hot;
    const reduced_trace *reduced;
    miss_stream *misses;
    measured_thread *threads;

    /* Of the current process. */
    bool has_process;
    size_t process;
    uint64_t executions; /* Before the current batch. */
    streamed_miss miss;  /* The first that has not been passed. */

    /* Of the current batch. */
    const reduced_batch *batch;
    uint32_t clock_execution;
    uint64_t clock;
} measurer;

static void add_signature(double *sum, const signature *more)
{
    for (size_t i = 0; i < SIGNATURE_PARTS; i++)
        sum[i] += more->parts[i];
}

/* Passes the misses before `end` in the batch, and charges those from `first` on. */
static void charge_misses(measurer *self, uint32_t first, uint32_t end, signature *sum)
{
    for (; self->miss.execution < self->executions + end;
         self->miss = miss_stream_next(self->misses, self->process)) {
        unsigned flags = self->miss.execution >= self->executions + first ? self->miss.flags : 0;
        sum->parts[SIGNATURE_D1_MISSES] += (flags & MISSED_D1) != 0;
        sum->parts[SIGNATURE_I1_MISSES] += (flags & MISSED_I1) != 0;
        sum->parts[SIGNATURE_LL_MISSES] += (flags & MISSED_LL) != 0;
        sum->parts[SIGNATURE_ACCESSES] -= (flags & MISSED_LANE) != 0;
    }
}

/* Shares a piece of an occurrence among the steps of the functions that run in it. */
static void charge_steps(measurer *self, measured_thread *thread, const reduced_piece *piece,
                         uint32_t position)
{
    const path_occurrence *running = &thread->next;
    const trace_execution *executions = self->batch->replayed->batch.executions;
    const flow_role *roles = self->batch->roles;
    signature *steps = thread->steps;
    steps[position - running->position].parts[SIGNATURE_ROUNDS] += piece->rounds;
    for (uint32_t end = piece->first; end < piece->end;) {
        uint32_t first = end, owner = position + 1, instructions = 0, accesses = 0;
        flow_role role = roles[executions[first].block->index];
        for (; end < piece->end; end++) {
            const trace_block *block = executions[end].block;
            uint32_t function = roles[block->index].function;
            if (function != role.function && function != FLOW_NONE)
                break;
            instructions += block->instruction_count;
            accesses += block->access_count;
        }
        if (role.function != FLOW_NONE) {
            uint32_t *latest = array_slot(&thread->latest_element, role.function);
            owner = *latest = role.step != FLOW_NONE ? owner : *latest;
        }
        signature *sum =
            &steps[owner > running->position ? owner - 1 - running->position : running->length];
        sum->parts[SIGNATURE_INSTRUCTIONS] += instructions;
        sum->parts[SIGNATURE_ACCESSES] += accesses;
        charge_misses(self, first, end, sum);
    }
}

static void take_next_occurrence(const measurer *self, measured_thread *thread)
{
    path_occurrence next = thread->next = path_walk_next(&thread->walk);
    if (!next.part)
        return;
    size_t part = (size_t)(next.part - self->hot->paths.items[next.path].parts);
    thread->steps = self->result->steps[next.path] + part * (next.length + 1);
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
        take_next_occurrence(self, thread);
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

static void measure_pieces(measurer *self, const reduced_batch *batch)
{
    self->batch = batch;
    self->clock_execution = 0;
    self->clock = batch->replayed->instructions;
    uint32_t listed = self->reduced->threads.items[batch->thread].listed;
    if (listed == FLOW_NONE)
        return;
    measured_thread *thread = &self->threads[listed];
    if (!thread->walk.list) {
        thread->walk = path_walk_start(self->hot, listed);
        take_next_occurrence(self, thread);
    }
    const sequence_thread *about = &self->reduced->run->threads.items[listed];
    for (size_t i = 0; i < batch->piece_count && batch->pieces[i].element < about->length; i++)
        measure_piece(self, thread, &batch->pieces[i], about->start + batch->pieces[i].element);
}

static void measure_batch(void *context, const reduced_batch *batch)
{
    measurer *self = context;
    if (!self->has_process) {
        self->has_process = true;
        self->process = self->reduced->threads.items[batch->thread].about.process;
        self->executions = 0;
        self->miss = miss_stream_next(self->misses, self->process);
    }
    measure_pieces(self, batch);
    self->executions += batch->replayed->batch.count;
}

static void end_process(void *context)
{
    ((measurer *)context)->has_process = false;
}

/* A part's costs are those of its steps and its callers. */
static void add_up_parts(const path_signatures *measured, path_list *hot)
{
    for (size_t i = 0; i < hot->paths.count; i++) {
        path *listed = &hot->paths.items[i];
        for (uint32_t part = 0; part < listed->part_count; part++)
            for (uint32_t step = 0; step <= listed->length; step++)
                signatures_add_step(measured, hot, i, part, step, listed->parts[part].costs);
    }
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

    static const reduced_visitor visitor = {measure_batch, end_process, true};
    measurer self = {result, hot, reduced, query->misses,
                     .threads = memory_allocate(thread_count, sizeof(measured_thread))};
    bool done = reduced_walk(reduced, source, &visitor, &self, why);
    for (size_t i = 0; i < thread_count; i++) {
        path_walk_free(&self.threads[i].walk);
        array_free(&self.threads[i].latest_element);
    }
    free(self.threads);
    add_up_parts(result, hot);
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
