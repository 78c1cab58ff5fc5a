#include "agent/sample/schedule.h"

#include "agent/process.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/units.h"

/* By then a thread has 60,000 samples, and each later rate adds 30,000 before it halves. */
#define FIRST_HALVING_NS (60 * NS_PER_SECOND)

/* Still enough to see a stall of a few seconds. It is prime, as 997 is. */
#define LONGEST_PERIOD_NS (NS_PER_SECOND / 19)

static _Thread_local uint64_t random_state;

sample_rate schedule_rate(uint64_t cpu_ns)
{
    const settings *given = &process.settings;
    sample_rate rate = {given->period ?: NS_PER_SECOND / given->frequency, given->interval_ns};
    for (uint64_t halving_ns = FIRST_HALVING_NS;
         !process.rate_is_given && !given->keep_ns && cpu_ns >= halving_ns &&
         rate.period_ns < LONGEST_PERIOD_NS;
         halving_ns *= 2) {
        rate.period_ns = MIN(2 * rate.period_ns, LONGEST_PERIOD_NS);
        rate.interval_ns *= process.interval_is_given ? 1 : 2;
    }
    return rate;
}

uint64_t schedule_random(uint64_t limit)
{
    random_state += 0x9e3779b97f4a7c15;
    return (uint64_t)((unsigned __int128)hash_mix(random_state) * limit >> 64);
}

void schedule_seed(void)
{
    random_state = system_now() ^ (uint64_t)&random_state;
}
