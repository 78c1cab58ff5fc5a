/* This is priority sampling: each burst's priority is its interest over a uniform number, and those
 * with the highest are kept. */
#include "analysis/memory/layout/sample.h"

#include <math.h>

#include "base/macros.h"

/* A burst is long enough to fill a first-level cache many times over. */
enum { BURST_ACCESSES = 32768 };

/* One burst in THINNING is kept, within limits: fewer would miss too many phases, and more would
 * take more than about 100 MB. */
enum { THINNING = 32, MIN_BURSTS = 24, MAX_BURSTS = 64 };

/* A change may add misses where there were none, so accesses are of some interest too. */
#define INTEREST_OF_AN_ACCESS 0.02

access_sample sample_new(uint64_t accesses)
{
    return (access_sample){
        .capacity = MIN(MAX(accesses / BURST_ACCESSES / THINNING, MIN_BURSTS), MAX_BURSTS),
        .length = BURST_ACCESSES};
}

/* Multiples of the golden ratio spread more evenly than random numbers do. */
static double uniform_number(uint64_t serial)
{
    return ldexp((double)(serial * 0x9e3779b97f4a7c15), -64);
}

static burst *make_room(access_sample *sample, double priority)
{
    if (sample->bursts.count < sample->capacity)
        return array_push(&sample->bursts, (burst){0});
    burst *lowest = sample->bursts.items;
    array_each(each, &sample->bursts)
        lowest = each->priority < lowest->priority ? each : lowest;
    sample->threshold = MAX(sample->threshold, MIN(priority, lowest->priority));
    return priority > lowest->priority ? lowest : NULL;
}

/* The misses of its first parcel foretell a burst's, which saves copying those that are left out.
 */
static void begin_burst(access_sample *sample, size_t process, double cost_of_an_access)
{
    double interest = cost_of_an_access + INTEREST_OF_AN_ACCESS;
    double priority = interest / uniform_number(++sample->serial);
    burst *kept = sample->kept = make_room(sample, priority);
    sample->length = 0;
    sample->process = process;
    if (!kept)
        return;
    kept->serial = sample->serial;
    kept->process = process;
    kept->interest = interest;
    kept->priority = priority;
    kept->addresses.count = kept->accesses.count = kept->hits.count = kept->are_counted.count = 0;
}

void sample_offer(access_sample *sample, const parcel *next, size_t process, double cost)
{
    size_t count = next->addresses.count;
    if (!count)
        return;
    if (sample->length >= BURST_ACCESSES || process != sample->process)
        begin_burst(sample, process, cost / (double)count);
    sample->length += count;
    burst *kept = sample->kept;
    if (!kept)
        return;
    array_append(&kept->addresses, next->addresses.items, count);
    array_append(&kept->accesses, next->accesses.items, count);
    array_append(&kept->hits, next->hits.items, count);
    array_each(access, &next->accesses)
        array_push(&kept->are_counted, access->index != 0);
}

static int compare_serials(const void *left, const void *right)
{
    return COMPARE(((const burst *)left)->serial, ((const burst *)right)->serial);
}

void sample_close(access_sample *sample)
{
    array_sort(&sample->bursts, compare_serials);
    array_each(each, &sample->bursts)
        each->weight = MAX(sample->threshold / each->interest, 1);
}

void sample_free(access_sample *sample)
{
    array_each(each, &sample->bursts) {
        array_free(&each->addresses);
        array_free(&each->accesses);
        array_free(&each->hits);
        array_free(&each->are_counted);
    }
    array_free(&sample->bursts);
}
