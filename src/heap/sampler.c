#include "heap/sampler.h"

#include <time.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/system_call.h"

/* Unless the user sets the interval, a process's first allocations are all taken, which costs a
 * millisecond. Then each sample widens the interval, so that the number of samples grows with the
 * square root of the bytes. It is widest from 1G on, where samples take about 1% of the time that
 * it takes to fill such memory. */
enum { EXACT_SAMPLES = 256, INTERVAL_STEP = 128, WIDEST_INTERVAL = 512 << 10 };

#define NEVER (UINT64_MAX / 2)

_Thread_local uint64_t sampler_bytes_left;

static _Thread_local struct {
    uint64_t random;     /* 0 until the thread has a mark. */
    uint64_t interval;   /* With which the next mark was placed. */
    uint64_t more_bytes; /* From the end of `sampler_bytes_left` to that mark. */
} own;

static _Atomic bool has_started, has_logged_interval;
static heap_recorder told;
static uint64_t seed;
static _Atomic uint64_t thread_count, sample_count;

static void renew_seed(void)
{
    struct timespec now = {0};
    sys(clock_gettime, CLOCK_MONOTONIC, &now);
    seed = hash_mix((uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec) + (uint64_t)sys(getpid);
}

void sampler_start(const heap_recorder *recorder)
{
    if (recorder) {
        told = *recorder;
        renew_seed();
    }
    has_started = true;
}

void sampler_after_fork(void)
{
    renew_seed();
    own.random = sampler_bytes_left = 0;
    has_logged_interval = false;
}

/* -ln(random / 2^32) times the interval. It takes the logarithm a bit at a time, since floating
 * point would set flags that the program can see. */
static uint64_t exponential(uint32_t random, uint64_t interval)
{
    enum { FRACTION_BITS = 20 };
    const uint64_t ln_2 = 0xb17217f8; /* Times 2^32. */
    unsigned zeros = (unsigned)__builtin_clz(random | 1);
    uint64_t mantissa = (uint64_t)(random | 1) << zeros, log_2 = 0;
    for (unsigned bit = 0; bit < FRACTION_BITS; bit++) {
        mantissa = mantissa * mantissa >> 31;
        log_2 = log_2 << 1 | mantissa >> 32;
        mantissa >>= mantissa >> 32;
    }
    uint64_t minus_log_2 = ((uint64_t)(zeros + 1) << FRACTION_BITS) - log_2;
    return (minus_log_2 * ln_2 >> 32) * interval >> FRACTION_BITS;
}

static uint64_t current_interval(void)
{
    if (told.interval)
        return told.interval == 1 ? 0 : told.interval;
    uint64_t count = sample_count;
    return MIN((count - MIN(count, EXACT_SAMPLES)) * INTERVAL_STEP, WIDEST_INTERVAL);
}

/* Gives the distance to it. */
static uint64_t place_mark(void)
{
    own.random = (own.random ?: hash_mix(seed + ++thread_count) | 1) + 0x9e3779b97f4a7c16;
    own.interval = current_interval();
    if (!told.samples)
        return NEVER;
    /* If no sample follows, readers must still not take the others for a full count. */
    if (own.interval && !has_logged_interval && !atomic_exchange(&has_logged_interval, true))
        told.log_interval(own.interval);
    return exponential((uint32_t)hash_mix(own.random), own.interval);
}

bool sampler_takes(size_t size, uint64_t *interval)
{
    if (!has_started) {
        sampler_bytes_left = 0;
        return false;
    }
    uint64_t bytes = heap_sampled_bytes(size);
    uint64_t distance = own.random ? sampler_bytes_left + bytes + own.more_bytes : place_mark();
    bool is_large = told.takes_large && size >= LARGE_BLOCK_BYTES;
    bool is_marked = !is_large && distance < bytes;
    *interval = is_large ? 0 : own.interval;
    if (is_marked) {
        sample_count++;
        distance = place_mark();
    } else if (!is_large) {
        distance -= bytes;
    }
    sampler_bytes_left = told.takes_large ? MIN(distance, LARGE_BLOCK_BYTES - 1) : distance;
    own.more_bytes = distance - sampler_bytes_left;
    return is_large || (is_marked && told.samples);
}
