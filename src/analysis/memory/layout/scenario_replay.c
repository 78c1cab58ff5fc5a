/* Each step of the trace is read, named and turned into a list of requests once. Every scenario
 * then runs that list through caches of its own. */
#include "analysis/memory/layout/placement.h"
#include "analysis/memory/layout/scenario.h"
#include "analysis/memory/simulator.h"
#include "base/hash.h"
#include "base/macros.h"

typedef struct {
    uint64_t address, size;
} instance;

/* A variable that some scenario changes. */
typedef struct {
    const variables_variable *variable;
    /* Instances in the current process. A reused address keeps its entry. */
    ARRAY(instance) instances;
    uint32_t recent; /* The index of a live one plus 1, or 0. */
} subject;

typedef struct {
    uint64_t address; /* Of a fetch, the last level's line. */
    uint64_t line; /* The one first-level line that it lies in, or else 0, which no cache holds. */
    uint32_t subject, instance;
    uint16_t size; /* 0 for a fetch that missed the instruction cache, which no change affects. */
    bool is_counted;
} request;

typedef struct {
    scenario *plan;
    cache d1, ll;
    spare_addresses spare;
    /* One for each subject. `shape` is NULL where this scenario does not change it. */
    placement *placements;
} scenario_state;

typedef struct {
    const cache_setup *caches;
    miss_totals *unchanged;
    bool counts_fetches;
    ARRAY(scenario_state) worlds;
    ARRAY(subject) subjects;    /* The first stands for all other data. */
    ARRAY(uint32_t) subject_of; /* By variable. */
    ARRAY(request) requests;

    /* Of the current process. */
    simulator *original;
    variables_tracker *tracker;
    map instances;
} trial;

static void begin_process(void *context, const replay_process *process)
{
    trial *work = context;
    work->tracker = process->tracker;
    work->original = simulator_new(&(simulator_options){.caches = *work->caches});
    array_each(each, &work->worlds) {
        *each = (scenario_state){each->plan, cache_new(work->caches->d1, work->caches->policy),
                                 cache_new(work->caches->ll, work->caches->policy),
                                 placement_spare_addresses(work->caches),
                                 memory_allocate(work->subjects.count, sizeof(placement))};
        array_each(shape, &each->plan->layouts)
            each->placements[work->subject_of.items[shape->variable->index]].shape = shape;
    }
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    trial *work = context;
    array_each(each, &work->worlds) {
        cache_free(&each->d1);
        cache_free(&each->ll);
        for (size_t i = 0; i < work->subjects.count; i++)
            array_free(&each->placements[i].starts);
        free(each->placements);
    }
    array_each(each, &work->subjects) {
        array_free(&each->instances);
        each->recent = 0;
    }
    simulator_free(work->original);
    map_free(&work->instances);
}

static uint32_t subject_of(const trial *work, uint32_t variable)
{
    return variable < work->subject_of.count ? work->subject_of.items[variable] : 0;
}

static void visit_event(void *context, const trace_event *event, const variables_block *block)
{
    (void)event;
    trial *work = context;
    if (block)
        work->subjects.items[subject_of(work, block->variable)].recent = 0;
}

/* Makes the instance at `start` the subject's recent one. False if `address` is not in it. */
static bool find_instance(trial *work, uint32_t number, uint64_t start, uint64_t address)
{
    subject *owner = &work->subjects.items[number];
    if (owner->recent && owner->instances.items[owner->recent - 1].address == start)
        return address - start < owner->instances.items[owner->recent - 1].size;
    uint64_t size = owner->variable->size;
    if (owner->variable->scope == SCOPE_HEAP) {
        const variables_block *block = variables_block_at(work->tracker, address);
        size = block ? MIN(block->address + block->size - start, size) : 0;
    }
    if (address - start >= size)
        return false;
    owner->recent =
        1 + map_intern(&work->instances, number, start + hash_mix(size), owner->instances.count);
    if (owner->recent > owner->instances.count) {
        array_push(&owner->instances, (instance){start, size});
        array_each(each, &work->worlds)
            if (each->placements[number].shape)
                placement_add(&each->placements[number], &each->spare, start, size);
    }
    return true;
}

static void request_data(trial *work, const replay_step *step, size_t position, uint16_t size)
{
    const variables_hit *hit = &step->hits[position];
    request wanted = {step->batch.addresses[position], .subject = subject_of(work, hit->variable),
                      .size = MAX(size, 1), .is_counted = replay_takes_access(step, position)};
    unsigned bits = (unsigned)__builtin_ctz(work->caches->d1.line);
    if (wanted.address >> bits == (wanted.address + wanted.size - 1) >> bits)
        wanted.line = wanted.address >> bits;
    if (wanted.subject &&
        !find_instance(work, wanted.subject, wanted.address - hit->offset, wanted.address))
        wanted.subject = 0;
    wanted.instance = work->subjects.items[wanted.subject].recent - 1;
    array_push(&work->requests, wanted);
}

static bool count_original(trial *work, const replay_step *step, const simulated_miss *miss)
{
    bool is_fetch = miss->kind == MISS_FETCH;
    bool is_counted = is_fetch
                          ? work->counts_fetches &&
                                replay_takes_instruction(step, miss->execution, miss->instruction)
                          : replay_takes_access(step, miss->position);
    work->unchanged->d1 += is_counted && !is_fetch && miss->first_level != CAUSE_NONE;
    work->unchanged->ll += is_counted && miss->last_level != CAUSE_NONE;
    return is_counted;
}

static void list_requests(trial *work, const replay_step *step)
{
    simulated_misses misses = simulator_run(work->original, &step->batch);
    size_t position = 0, next_miss = 0;
    work->requests.count = 0;
    for (size_t i = 0; i < step->batch.count; i++) {
        for (; next_miss < misses.count && misses.items[next_miss].execution == i; next_miss++) {
            const simulated_miss *miss = &misses.items[next_miss];
            bool is_counted = count_original(work, step, miss);
            /* Of an instruction in two lines, the second counts only where the first did not. */
            is_counted &= miss->first_level != CAUSE_NONE || miss->last_level != CAUSE_NONE;
            if (miss->kind == MISS_FETCH)
                array_push(&work->requests, (request){miss->last_line, .is_counted = is_counted});
        }
        const trace_block *block = step->batch.executions[i].block;
        for (uint32_t j = 0; j < block->access_count; j++, position++)
            if (step->batch.addresses[position])
                request_data(work, step, position, block->accesses[j].size);
    }
}

static inline void touch(scenario_state *in, uint64_t address, uint64_t size, bool is_counted)
{
    unsigned bits = in->d1.line_bits;
    bool missed_first = false, missed_last = false;
    for (uint64_t line = address >> bits, last = (address + size - 1) >> bits; line <= last; line++)
        if (cache_touch(&in->d1, line).missed) {
            missed_first = true;
            missed_last |=
                cache_touch(&in->ll, MAX(line << bits, address) >> in->ll.line_bits).missed;
        }
    if (missed_first && is_counted) {
        in->plan->misses.d1++;
        in->plan->misses.ll += missed_last;
    }
}

/* Bytes of the access that are no longer together make accesses of their own. */
static void touch_changed(scenario_state *in, const request *wanted, instance whole)
{
    const placement *placed = &in->placements[wanted->subject];
    const uint64_t *starts = placement_starts(placed, wanted->instance);
    uint64_t offset = wanted->address - whole.address, end = offset + wanted->size;
    uint64_t low = 0, high = 0; /* New addresses that are yet to be touched. */
    for (uint64_t length; offset < end; offset += length) {
        bool is_inside = offset < whole.size;
        layout_run run = is_inside ? layout_run_at(placed->shape, offset) : (layout_run){0};
        length = is_inside ? MIN(run.length, MIN(end, whole.size) - offset) : end - offset;
        if (run.is_padding)
            continue;
        uint64_t address = is_inside ? starts[run.part] + run.offset : whole.address + offset;
        if (address != high) {
            if (high)
                touch(in, low, high - low, wanted->is_counted);
            low = address;
        }
        high = address + length;
    }
    if (high)
        touch(in, low, high - low, wanted->is_counted);
}

static __attribute__((noinline)) void serve(const trial *work, scenario_state *in,
                                            const request *wanted)
{
    if (!wanted->size)
        in->plan->misses.ll += cache_touch(&in->ll, wanted->address).missed && wanted->is_counted;
    else if (in->placements[wanted->subject].shape)
        touch_changed(in, wanted,
                      work->subjects.items[wanted->subject].instances.items[wanted->instance]);
    else
        touch(in, wanted->address, wanted->size, wanted->is_counted);
}

/* Most requests are for data that stays where it was, in the line that its set used last. */
static void run_requests(const trial *work, scenario_state *in)
{
    const cache lines = in->d1;
    const placement *placements = in->placements;
    const request *requests = work->requests.items;
    for (size_t i = 0, count = work->requests.count; i < count; i++)
        if (placements[requests[i].subject].shape || !cache_has_first(&lines, requests[i].line))
            serve(work, in, &requests[i]);
}

static void visit_step(void *context, const replay_step *step)
{
    trial *work = context;
    list_requests(work, step);
    array_each(in, &work->worlds)
        run_requests(work, in);
}

bool scenarios_replay(scenario *all, size_t count, replay_source *source, const cache_setup *caches,
                      miss_totals *unchanged, failure *why)
{
    *unchanged = (miss_totals){0};
    trial work = {caches, unchanged, .counts_fetches = !source->filter.variable};
    array_push(&work.subjects, (subject){0});
    for (scenario *plan = all; count--; plan++) {
        array_push(&work.worlds, (scenario_state){.plan = plan});
        array_each(shape, &plan->layouts) {
            if (subject_of(&work, shape->variable->index))
                continue;
            array_extend(&work.subject_of, (size_t)shape->variable->index + 1);
            work.subject_of.items[shape->variable->index] = work.subjects.count;
            array_push(&work.subjects, (subject){.variable = shape->variable});
        }
    }
    replay_visitor visitor = {
        .begin = begin_process, .step = visit_step, .event = visit_event, .end = end_process};
    bool replayed = replay_run(source, &visitor, &work, why);
    array_free(&work.worlds);
    array_free(&work.subjects);
    array_free(&work.subject_of);
    array_free(&work.requests);
    return replayed;
}
