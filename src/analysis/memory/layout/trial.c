#include "analysis/memory/layout/trial.h"

#include "analysis/memory/layout/scenario_run.h"
#include "base/macros.h"
#include "base/worker.h"

/* Requests in a list: enough that handing it to other threads costs little, and few enough to stay
 * in the caches. With several lists on their way, no thread waits for another to wake up. */
enum { LIST_REQUESTS = 16384, LISTS = 8 };

/* The kernel shares the threads out among whatever cores there are. */
enum { MAX_THREADS = 6 };

typedef struct {
    const variables_variable *variable;
    uint64_t stride;
    uint32_t instance_count;
    uint64_t recent_address, recent_size; /* Of the instance that was touched last. */
    uint32_t recent, recent_index; /* Its number in the requests, and its place in `instances`. */
} subject;

typedef struct {
    trial *owner;
    worker *thread;
    size_t first_run, done;
} runner;

struct trial {
    uint64_t line_bytes;
    ARRAY(subject) subjects;    /* The first stands for all other data. */
    ARRAY(uint32_t) subject_of; /* By variable. */
    heap_zones zones;
    bool moves_zones;

    instance_list instances;
    ARRAY(uint32_t) numbers; /* Of each in its subject's requests, plus 1; 0 until it is touched. */
    map instance_by_address;

    ARRAY(scenario_run *) runs;
    runner runners[MAX_THREADS];
    size_t runner_count, sent;
    request_list lists[LISTS];
};

static uint32_t subject_of(const trial *self, uint32_t variable)
{
    return variable < self->subject_of.count ? self->subject_of.items[variable] : 0;
}

static void run_next_list(void *context)
{
    runner *self = context;
    const trial *owner = self->owner;
    for (size_t i = self->first_run; i < owner->runs.count; i += owner->runner_count)
        scenario_run_take(owner->runs.items[i], &owner->lists[self->done % LISTS]);
    self->done++;
}

static uint32_t add_instance(trial *self, data_instance instance)
{
    array_push(&self->numbers, 0);
    array_push(&self->instances, instance);
    return map_intern(&self->instance_by_address, instance.variable, instance.address,
                      self->instances.count - 1);
}

static void find_subjects(trial *self, const scenario *plans, size_t count)
{
    array_push(&self->subjects, (subject){0});
    for (const scenario *plan = plans; count--; plan++)
        array_each(shape, &plan->layouts) {
            uint32_t *number = array_slot(&self->subject_of, shape->variable->index);
            if (*number)
                continue;
            *number = self->subjects.count;
            array_push(&self->subjects, (subject){shape->variable, .stride = shape->stride});
        }
}

trial *trial_begin(scenario *plans, size_t count, const cache_setup *caches,
                   const instance_list *blocks)
{
    trial *self = memory_allocate(1, sizeof *self);
    self->line_bytes = caches->d1.line;
    find_subjects(self, plans, count);
    array_each(block, blocks)
        if (subject_of(self, block->variable))
            add_instance(self, *block);
    self->zones = heap_zones_new(self->instances.items, self->instances.count);
    for (size_t i = 0; i < count; i++)
        self->moves_zones |= scenario_run_moves_zones(
            *array_push(&self->runs,
                        scenario_run_new(&plans[i], caches, &self->zones, self->subject_of.items)));
    for (size_t i = 0; i < LISTS; i++)
        self->lists[i] = (request_list){
            .subjects = memory_allocate(self->subjects.count, sizeof(subject_requests)),
            .weight = 1};
    self->runner_count = MIN(count, MAX_THREADS);
    for (size_t i = 0; i < self->runner_count; i++)
        self->runners[i] = (runner){self, worker_new(run_next_list, &self->runners[i]), i, 0};
    return self;
}

static request_list *open_list(trial *self)
{
    return &self->lists[self->sent % LISTS];
}

static void send_list(trial *self)
{
    double weight = open_list(self)->weight;
    self->sent++;
    for (size_t i = 0; i < self->runner_count; i++)
        worker_start(self->runners[i].thread);
    for (size_t i = 0; self->sent >= LISTS && i < self->runner_count; i++)
        worker_wait(self->runners[i].thread);
    request_list *next = open_list(self);
    next->addresses.count = next->ranges.count = next->in_zones.count = next->fetches.count = 0;
    for (size_t i = 0; i < self->subjects.count; i++)
        next->subjects[i].accesses.count = next->subjects[i].fresh.count = 0;
    next->weight = weight;
}

/* Lists are mostly walked in the order of allocation or against it, which needs no hashing. */
static uint32_t look_up_instance(const trial *self, const subject *owner, uint64_t start)
{
    const uint32_t neighbours[] = {owner->recent_index + 1, owner->recent_index - 1};
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        if (neighbours[i] < self->instances.count &&
            self->instances.items[neighbours[i]].address == start &&
            self->instances.items[neighbours[i]].variable == owner->variable->index)
            return neighbours[i];
    return map_get(&self->instance_by_address, owner->variable->index, start);
}

/* Makes the instance at `start` the subject's recent one. Its size is 0 if there is none. */
static __attribute__((noinline)) void find_instance(trial *self, subject *owner,
                                                    subject_requests *requests, uint64_t start)
{
    const variables_variable *variable = owner->variable;
    uint32_t index = look_up_instance(self, owner, start);
    if (index == MAP_ABSENT && variable->scope != SCOPE_HEAP)
        index = add_instance(
            self, (data_instance){start, variable->size, variable->index, owner->instance_count});
    owner->recent_address = start;
    owner->recent_size = index == MAP_ABSENT ? 0 : self->instances.items[index].size;
    if (index == MAP_ABSENT)
        return;
    if (!self->numbers.items[index]) {
        self->numbers.items[index] = ++owner->instance_count;
        array_push(&requests->fresh, self->instances.items[index]);
    }
    owner->recent_index = index;
    owner->recent = self->numbers.items[index] - 1;
}

static inline void request_subject(trial *self, request_list *list, uint32_t number,
                                   subject_request access)
{
    subject *owner = &self->subjects.items[number];
    if (owner->recent_address != access.address - access.offset)
        find_instance(self, owner, &list->subjects[number], access.address - access.offset);
    if (access.offset >= owner->recent_size)
        return;
    access.instance = owner->recent;
    access.inside = MIN(access.size, owner->recent_size - access.offset);
    access.element = access.offset / owner->stride;
    array_push(&list->subjects[number].accesses, access);
}

void trial_add(trial *self, trial_accesses added)
{
    request_list *list = open_list(self);
    size_t position = list->addresses.count, room = position + added.count;
    /* Both arrays keep their length in `are_counted`, so that they are cleared only as they grow.
     */
    list->addresses.count = list->are_counted.count;
    array_extend(&list->addresses, room);
    array_extend(&list->are_counted, room);
    uint64_t *addresses = list->addresses.items, line_bytes = self->line_bytes;
    bool *are_counted = list->are_counted.items, moves_zones = self->moves_zones;
    for (size_t i = 0; i < added.count; i++) {
        uint64_t address = added.addresses[i];
        uint16_t size = added.accesses[i].size;
        if (!address)
            continue;
        uint32_t number = subject_of(self, added.hits[i].variable);
        uint32_t zone = moves_zones ? heap_zone_of(&self->zones, address) : 0;
        if (number)
            request_subject(self, list, number,
                            (subject_request){added.hits[i].offset, .position = position,
                                              .size = size, .address = address});
        if (zone)
            array_push(&list->in_zones, (zone_request){address, position, zone, size});
        are_counted[position] = !added.are_counted || added.are_counted[i];
        addresses[position++] = request_for(&list->ranges, address, size, line_bytes);
    }
    list->addresses.count = position;
    if (position >= LIST_REQUESTS)
        send_list(self);
}

void trial_add_fetch(trial *self, uint64_t address, bool is_counted, bool repeats)
{
    if (!repeats && open_list(self)->fetches.count >= LIST_REQUESTS)
        send_list(self);
    request_list *list = open_list(self);
    array_push(&list->fetches, (line_request){address, list->addresses.count, is_counted, repeats});
}

void trial_weigh(trial *self, double weight)
{
    send_list(self);
    open_list(self)->weight = weight;
}

static void free_list(request_list *list, size_t subject_count)
{
    for (size_t i = 0; i < subject_count; i++) {
        array_free(&list->subjects[i].accesses);
        array_free(&list->subjects[i].fresh);
    }
    free(list->subjects);
    array_free(&list->addresses);
    array_free(&list->are_counted);
    array_free(&list->ranges);
    array_free(&list->in_zones);
    array_free(&list->fetches);
}

void trial_end(trial *self)
{
    send_list(self);
    for (size_t i = 0; i < self->runner_count; i++)
        worker_free(self->runners[i].thread);
    array_each(run, &self->runs)
        scenario_run_end(*run);
    for (size_t i = 0; i < LISTS; i++)
        free_list(&self->lists[i], self->subjects.count);
    array_free(&self->runs);
    array_free(&self->subjects);
    array_free(&self->subject_of);
    array_free(&self->instances);
    array_free(&self->numbers);
    map_free(&self->instance_by_address);
    heap_zones_free(&self->zones);
    free(self);
}
