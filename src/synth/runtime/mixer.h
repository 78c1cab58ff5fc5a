/* Interleaves generators in short rounds, so that a slice's behaviour is even throughout. */
#pragma once

#include <time.h>

#include "synth/runtime/areas.h"

/* A round takes a fraction of a millisecond: too short for a profile to show, and long beside the
 * cost of switching generators. */
enum { ROUND_INSTRUCTIONS = 500000, MIN_ROUNDS = 16 };

/* Steps of each generator, which need not be whole. */
typedef struct {
    double steps[GENERATOR_COUNT];
} mix;

/* One thread's position in each area, and the fractions of steps that it has yet to play. */
typedef struct {
    walk walks[AREA_COUNT];
    mix owed;
} mixer;

/* An emitted load is not linked with the math library. */
static inline double at_most(double value, double limit)
{
    return value < limit ? value : limit;
}

static inline double at_least(double value, double limit)
{
    return value > limit ? value : limit;
}

static inline double within(double value, double low, double high)
{
    return value < low ? low : at_most(value, high);
}

double mix_instructions(const mix *work);
mix mix_scaled(const mix *work, double factor);

/* Into how many rounds a slice of this work is cut. */
uint64_t mix_rounds(const mix *work);

mixer mixer_start(const areas *memory, unsigned thread);

/* The whole steps that are due. The rest is carried into the next round. */
static inline uint64_t mixer_take(mixer *self, const mix *round, int id)
{
    double due = self->owed.steps[id] + round->steps[id];
    int64_t whole = (int64_t)due;
    self->owed.steps[id] = due - (double)whole;
    return (uint64_t)whole;
}

void mixer_play(mixer *self, const mix *round);

double clock_seconds(clockid_t clock);

/* By CLOCK_MONOTONIC. */
void sleep_until(double seconds);

/* As getrusage() has it, so `memory` is a peak that runs on through exec. */
load_usage kernel_usage(int who);

/* The calling thread's so far. */
load_usage thread_usage(void);
double thread_faults(void);
