/* Three tight loops for each list: one moves the addresses, one runs them through the first level,
 * and one runs its misses through the last. */
#include "analysis/memory/layout/scenario_run.h"

#include <math.h>

#include "analysis/cache/first_cache.h"
#include "analysis/memory/layout/placement.h"
#include "base/macros.h"

/* The last level's memory is asked for so many misses ahead, which covers the host's latency. */
enum { LOOK_AHEAD = 16 };

typedef ARRAY(uint64_t) start_list;

struct scenario_run {
    scenario *plan;
    const uint32_t *subject_of;
    placement places;
    start_list *starts; /* For each layout: of each part of each instance. */
    first_cache d1;
    cache ll;
    uint64_t now;
    double d1_misses, ll_misses;

    /* Of the current list. */
    ARRAY(uint64_t) addresses;
    range_list ranges;
    ARRAY(line_request) misses;
};

scenario_run *scenario_run_new(scenario *plan, const cache_setup *caches, const heap_zones *zones,
                               const uint32_t *subject_of)
{
    scenario_run *self = memory_allocate(1, sizeof *self);
    *self = (scenario_run){plan,
                           subject_of,
                           placement_new(caches, zones, plan->layouts.items, plan->layouts.count),
                           memory_allocate(plan->layouts.count, sizeof *self->starts),
                           first_cache_new(caches->d1, caches->policy),
                           .ll = cache_new(caches->ll, caches->policy)};
    return self;
}

bool scenario_run_moves_zones(const scenario_run *self)
{
    return self->places.shifts;
}

void scenario_run_end(scenario_run *self)
{
    self->plan->misses.d1 += (uint64_t)llround(self->d1_misses);
    self->plan->misses.ll += (uint64_t)llround(self->ll_misses);
    for (size_t i = 0; i < self->plan->layouts.count; i++)
        array_free(&self->starts[i]);
    free(self->starts);
    placement_free(&self->places);
    first_cache_free(&self->d1);
    cache_free(&self->ll);
    array_free(&self->addresses);
    array_free(&self->ranges);
    array_free(&self->misses);
    free(self);
}

/* Moving */

static void add_range(range_list *ranges, size_t first, uint64_t address, uint64_t size)
{
    request_range *last = ranges->count > first ? &ranges->items[ranges->count - 1] : NULL;
    if (last && last->address + last->size == address)
        last->size += size;
    else
        array_push(ranges, (request_range){address, size, false});
}

/* Bytes of the access that are no longer together make accesses of their own. */
static __attribute__((noinline)) uint64_t scatter(range_list *ranges, const layout *shape,
                                                  const uint64_t *starts,
                                                  const subject_request *access)
{
    size_t first = ranges->count;
    uint64_t element = access->element, end = access->offset + access->inside;
    for (uint64_t offset = access->offset, length; offset < end; offset += length) {
        element =
            offset - element * shape->stride < shape->stride ? element : offset / shape->stride;
        layout_run run = layout_run_in(shape, offset, element);
        length = MIN(run.length, end - offset);
        if (!run.is_padding)
            add_range(ranges, first, starts[run.part] + run.offset, length);
    }
    if (access->inside < access->size)
        add_range(ranges, first, access->address + access->inside, access->size - access->inside);
    if (ranges->count == first)
        array_push(ranges, (request_range){0});
    ranges->items[ranges->count - 1].is_last = true;
    return REQUEST_HAS_RANGES | first;
}

static void move_subject(scenario_run *self, const layout *changed, start_list *all_starts,
                         const subject_requests *subject)
{
    const layout shape = *changed;
    array_each(instance, &subject->fresh) {
        array_extend(all_starts, all_starts->count + shape.parts.count);
        placement_add(&self->places, changed, instance,
                      all_starts->items + all_starts->count - shape.parts.count);
    }
    uint64_t *addresses = self->addresses.items, line_bytes = self->d1.shape.line;
    const subject_request *accesses = subject->accesses.items;
    for (size_t i = 0, count = subject->accesses.count; i < count; i++) {
        const subject_request *access = &accesses[i];
        const uint64_t *starts = all_starts->items + access->instance * shape.parts.count;
        layout_run run = layout_run_in(&shape, access->offset, access->element);
        addresses[access->position] =
            run.is_padding || MIN(run.length, access->inside) < access->size
                ? scatter(&self->ranges, changed, starts, access)
                : request_for(&self->ranges, starts[run.part] + run.offset, access->size,
                              line_bytes);
    }
}

static void move_addresses(scenario_run *self, const request_list *requests)
{
    self->addresses.count = self->ranges.count = 0;
    array_append(&self->addresses, requests->addresses.items, requests->addresses.count);
    array_append(&self->ranges, requests->ranges.items, requests->ranges.count);
    const uint64_t *shifts = self->places.shifts;
    for (size_t i = 0; shifts && i < requests->in_zones.count; i++) {
        const zone_request *access = &requests->in_zones.items[i];
        self->addresses.items[access->position] =
            request_for(&self->ranges, access->address + shifts[access->zone], access->size,
                        self->d1.shape.line);
    }
    for (size_t i = 0; i < self->plan->layouts.count; i++) {
        const layout *shape = &self->plan->layouts.items[i];
        move_subject(self, shape, &self->starts[i],
                     &requests->subjects[self->subject_of[shape->variable->index]]);
    }
}

/* The first level */

static inline bool touch(scenario_run *self, line_request line)
{
    if (!first_cache_search(&self->d1, line.address >> self->d1.line_bits, ++self->now).missed)
        return false;
    array_push(&self->misses, line);
    return true;
}

static void touch_ranges(scenario_run *self, const request_range *range, line_request line)
{
    uint64_t in_line = self->d1.shape.line - 1;
    do {
        line.repeats = false;
        for (uint64_t done = 0; done < range->size;
             done += in_line + 1 - (line.address & in_line)) {
            line.address = range->address + done;
            uint32_t slot;
            if (!first_cache_try(&self->d1, line.address >> self->d1.line_bits, ++self->now, &slot))
                line.repeats |= touch(self, line);
        }
    } while (!range++->is_last);
}

static __attribute__((noinline)) void touch_slowly(scenario_run *self, uint32_t position,
                                                   bool is_counted)
{
    line_request line = {self->addresses.items[position], position, is_counted, false};
    if (line.address & REQUEST_HAS_RANGES)
        touch_ranges(self, &self->ranges.items[(uint32_t)line.address], line);
    else
        touch(self, line);
}

static void run_first_level(scenario_run *self, const bool *are_counted)
{
    const first_cache lines = self->d1;
    const uint64_t *addresses = self->addresses.items;
    self->misses.count = 0;
    for (size_t i = 0, count = self->addresses.count; i < count; i++) {
        uint64_t now = self->now;
        uint32_t slot;
        while (i < count && first_cache_try(&lines, addresses[i] >> lines.line_bits, ++now, &slot))
            i++;
        self->now = now;
        if (i < count)
            touch_slowly(self, i, are_counted[i]);
    }
}

/* The last level */

static void run_last_level(scenario_run *self, const request_list *requests)
{
    const line_request *fetches = requests->fetches.items, *data = self->misses.items;
    size_t fetch_count = requests->fetches.count, data_count = self->misses.count;
    uint64_t d1 = 0, ll = 0;
    bool has_missed = false; /* In a line of the same access. */
    for (size_t i = 0, j = 0; i < fetch_count || j < data_count;) {
        bool is_fetch =
            i < fetch_count && (j == data_count || fetches[i].position <= data[j].position);
        if (j + LOOK_AHEAD < data_count)
            cache_prefetch(&self->ll, data[j + LOOK_AHEAD].address >> self->ll.line_bits);
        const line_request *line = is_fetch ? &fetches[i++] : &data[j++];
        bool missed = cache_touch(&self->ll, line->address >> self->ll.line_bits).missed;
        has_missed &= line->repeats;
        d1 += line->is_counted && !is_fetch && !line->repeats;
        ll += line->is_counted && missed && !has_missed;
        has_missed |= missed;
    }
    self->d1_misses += requests->weight * (double)d1;
    self->ll_misses += requests->weight * (double)ll;
}

void scenario_run_take(scenario_run *self, const request_list *requests)
{
    move_addresses(self, requests);
    run_first_level(self, requests->are_counted.items);
    run_last_level(self, requests);
}
