#include "analysis/cache/cache.h"
#include "analysis/paths/trace/adaptive.h"
#include "base/macros.h"

typedef struct {
    adaptive_plan *plan;
    cache caches[CONFIGURATION_LIMIT]; /* One is in use. Each is made when it first is. */
    cache *current;                    /* NULL as a process begins. */
} machine;

typedef struct {
    path_walk walk;
    path_occurrence next;
    uint32_t owner;
} owned_thread;

typedef struct {
    uint64_t first, last;
} byte_range;

typedef struct {
    adaptive_study *study;
    bool is_first_pass;
    path_list *hot;
    const reduced_trace *reduced;
    owned_thread *threads;
    ARRAY(machine) machines;
    map handovers;
    uint32_t owner; /* Of the cache, or FLOW_NONE as a process begins. */

    /* The current batch, as far as it has been read, and the accesses that are yet to be made. */
    const trace_batch *batch;
    uint32_t execution, address;
    ARRAY(byte_range) pending;
} replayer;

static uint64_t count_misses(cache *lines, const byte_range *accesses, size_t count)
{
    uint64_t misses = 0;
    for (const byte_range *access = accesses; count--; access++) {
        uint64_t line = access->first >> lines->line_bits;
        bool missed = cache_touch(lines, line).missed;
        while (line < access->last >> lines->line_bits)
            missed |= cache_touch(lines, ++line).missed;
        misses += missed;
    }
    return misses;
}

static void gather_accesses(replayer *self, uint32_t end)
{
    self->pending.count = 0;
    for (; self->execution < end; self->execution++) {
        const trace_block *block = self->batch->executions[self->execution].block;
        for (uint32_t i = 0; i < block->access_count; i++) {
            uint64_t address = self->batch->addresses[self->address++];
            if (address)
                array_push(&self->pending,
                           (byte_range){address, address + MAX(block->accesses[i].size, 1) - 1});
        }
    }
}

/* What a filter leaves out passes through the caches, and is not counted. */
static void run_until(replayer *self, uint32_t end, bool is_counted)
{
    if (end == self->execution)
        return;
    gather_accesses(self, end);
    array_each(running, &self->machines) {
        uint64_t misses = count_misses(running->current, self->pending.items, self->pending.count);
        running->plan->owners[self->owner].misses += is_counted ? misses : 0;
    }
    if (is_counted && self->is_first_pass)
        self->study->accesses[self->owner] += self->pending.count;
}

static void count_handover(replayer *self, uint32_t to)
{
    adaptive_study *study = self->study;
    uint32_t fresh = (uint32_t)study->handovers.count;
    uint32_t index = map_intern(&self->handovers, self->owner, to, fresh);
    if (index == fresh)
        array_push(&study->handovers, (adaptive_handover){self->owner, to, 0});
    study->handovers.items[index].count++;
}

static void hand_over(replayer *self, uint32_t owner)
{
    if (self->is_first_pass && self->owner != FLOW_NONE)
        count_handover(self, owner);
    self->owner = owner;
    array_each(running, &self->machines) {
        adaptive_share *share = &running->plan->owners[owner];
        cache *wanted = &running->caches[share->configuration];
        if (wanted == running->current)
            continue;
        if (!wanted->entries)
            *wanted =
                cache_new(self->study->model.table.rows[share->configuration].shape, CACHE_LRU);
        cache_flush(wanted);
        share->switches += running->current != NULL;
        running->current = wanted;
    }
}

static uint32_t owner_at(replayer *self, uint32_t listed, uint32_t element)
{
    const sequence *run = self->reduced->run;
    const sequence_thread *about = &run->threads.items[listed];
    owned_thread *thread = &self->threads[listed];
    uint32_t position = about->start + element, other = self->study->owner_count - 1;
    if (!thread->walk.list) {
        *thread = (owned_thread){path_walk_start(self->hot, listed), .owner = other};
        thread->next = path_walk_next(&thread->walk);
    }
    path_occurrence *next = &thread->next;
    if (next->part && position >= next->position + next->length) {
        *next = path_walk_next(&thread->walk);
        uint32_t end = next->part ? next->position : about->start + about->length;
        if (end > position && sequence_weight(run, position, end - position) >= ADAPTIVE_LONG_RUN)
            thread->owner = other;
    }
    if (next->part && position >= next->position)
        thread->owner = next->path;
    return thread->owner;
}

static void replay_batch(void *context, const reduced_batch *batch)
{
    replayer *self = context;
    self->batch = &batch->replayed->batch;
    self->execution = self->address = 0;
    if (self->owner == FLOW_NONE)
        hand_over(self, self->study->owner_count - 1);
    uint32_t listed = self->reduced->threads.items[batch->thread].listed, end = 0;
    for (size_t i = 0; listed != FLOW_NONE && i < batch->piece_count; i++) {
        const reduced_piece *piece = &batch->pieces[i];
        uint32_t owner = owner_at(self, listed, piece->element);
        if (owner != self->owner || piece->first != end) {
            run_until(self, end, true);
            run_until(self, piece->first, false);
        }
        if (owner != self->owner)
            hand_over(self, owner);
        if (self->is_first_pass)
            self->study->instructions[owner] += piece->instructions;
        end = piece->end;
    }
    run_until(self, end, true);
    run_until(self, (uint32_t)self->batch->count, false);
}

static void end_process(void *context)
{
    replayer *self = context;
    self->owner = FLOW_NONE;
    array_each(running, &self->machines)
        running->current = NULL;
}

bool adaptive_replay(adaptive_study *study, size_t first, path_list *hot,
                     const reduced_trace *reduced, replay_source *source, failure *why)
{
    size_t thread_count = reduced->run->threads.count;
    replayer self = {study,
                     first == 0,
                     hot,
                     reduced,
                     .threads = memory_allocate(thread_count, sizeof(owned_thread)),
                     .owner = FLOW_NONE};
    for (size_t i = first; i < study->plans.count; i++)
        array_push(&self.machines, (machine){.plan = &study->plans.items[i]});

    static const reduced_visitor visitor = {replay_batch, end_process, false};
    bool done = reduced_walk(reduced, source, &visitor, &self, why);

    for (size_t i = 0; i < thread_count; i++)
        path_walk_free(&self.threads[i].walk);
    array_each(running, &self.machines)
        for (size_t i = 0; i < COUNT_OF(running->caches); i++)
            cache_free(&running->caches[i]);
    free(self.threads);
    array_free(&self.machines);
    array_free(&self.pending);
    map_free(&self.handovers);
    return done;
}
