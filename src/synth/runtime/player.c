#include "synth/runtime/player.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In seconds: sleep is taken in pieces of about this length. */
static const double NAP = 0.004, LATEST_WAKING = 0.1;
enum { THREAD_STACK = 256 << 10 };

/* What the threads share. */
typedef struct {
    const load *whole;
    const play_options *options;
    areas walked;
    resident memory;
    growth_usage growth;
    double start, start_faults;
    pthread_mutex_t gate; /* Held until all have been created. */
    bool is_abandoned;
    pthread_barrier_t meeting;
} performance;

typedef struct player {
    _Alignas(128) mixer playing; /* On cache lines of its own. */
    double sleep_owed;
    performance *shared;
    unsigned index;
    pthread_t thread;
} player;

/* Waking late counts towards the next sleep, but a pause such as Ctrl-Z is not made up for. */
static void take_sleep(player *self)
{
    double start = clock_seconds(CLOCK_MONOTONIC);
    sleep_until(start + self->sleep_owed);
    self->sleep_owed -= clock_seconds(CLOCK_MONOTONIC) - start;
    self->sleep_owed = self->sleep_owed < -LATEST_WAKING ? 0 : self->sleep_owed;
}

__attribute__((noinline)) void play_slice(player *self, const load_slice *slice)
{
    mix work;
    for (int id = 0; id < GENERATOR_COUNT; id++)
        work.steps[id] = (double)slice->steps[id] / slice->threads;
    uint64_t rounds = mix_rounds(&work), naps = (uint64_t)(slice->sleep / NAP);
    rounds = naps > rounds ? naps : rounds;
    mix round = mix_scaled(&work, 1 / (double)rounds);
    double sleep = slice->sleep / (double)rounds;
    while (rounds--) {
        mixer_play(&self->playing, &round);
        if (sleep > 0 && (self->sleep_owed += sleep) > (rounds ? NAP / 2 : 0))
            take_sleep(self);
    }
}

static void meet(performance *shared)
{
    if (shared->walked.threads > 1)
        pthread_barrier_wait(&shared->meeting);
}

/* The faults that come of growing are among the slice's own. */
static void play_fixed(player *self, const load_slice *slice)
{
    performance *shared = self->shared;
    load_slice rest;
    if (shared->memory.base) {
        if (self->index == 0) {
            double before = thread_faults();
            resident_set(&shared->memory, (double)slice->memory, slice->faults * slice->seconds);
            shared->growth.faults = thread_faults() - before;
        }
        meet(shared);
        uint64_t done = (uint64_t)shared->growth.faults;
        rest = *slice;
        rest.steps[FAULTS] -= done < rest.steps[FAULTS] ? done : rest.steps[FAULTS];
        slice = &rest;
    }
    if (self->index < slice->threads)
        play_slice(self, slice);
    meet(shared);
}

static void *perform(void *argument)
{
    player *self = argument;
    performance *shared = self->shared;
    pthread_mutex_lock(&shared->gate);
    pthread_mutex_unlock(&shared->gate);
    if (shared->is_abandoned)
        return NULL;
    const play_options *options = shared->options;
    holder hold = {options->hooks,
                   self->index,
                   &self->playing,
                   self->index ? NULL : &shared->memory,
                   &shared->growth,
                   .counted.faults = self->index ? 0 : shared->start_faults,
                   .round_instructions = 10000};
    double start = shared->start;
    for (uint64_t done = 0; !options->repeats || done < options->repeats; done++)
        for (size_t i = 0; i < shared->whole->slice_count; i++) {
            if (options->hold)
                hold_slice(&hold, shared->whole, i, start);
            else
                play_fixed(self, &shared->whole->slices[i]);
            start += shared->whole->slices[i].seconds;
        }
    return NULL;
}

static bool perform_together(performance *shared, player *players, load_error *why)
{
    unsigned threads = shared->walked.threads, started = 1;
    int error = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_barrier_init(&shared->meeting, NULL, threads);
    pthread_mutex_lock(&shared->gate);
    while (started < threads && !error) {
        error = pthread_create(&players[started].thread, &attributes, perform, &players[started]);
        started += !error;
    }
    shared->is_abandoned = error != 0;
    pthread_mutex_unlock(&shared->gate);
    perform(&players[0]);
    while (--started)
        pthread_join(players[started].thread, NULL);
    pthread_barrier_destroy(&shared->meeting);
    pthread_attr_destroy(&attributes);
    if (error)
        snprintf(why->text, sizeof why->text,
                 "cannot start %u threads (%s): raise ulimit -u, or use a smaller --scale", threads,
                 strerror(error));
    return !error;
}

/* Holding may take any number of steps, and faults whether or not the fixed work has some. */
static areas plan_areas(const load *whole, const play_options *options)
{
    mix total = {.steps[FAULTS] = options->hold};
    unsigned threads = 1;
    for (const load_slice *slice = whole->slices; slice < whole->slices + whole->slice_count;
         slice++) {
        threads = slice->threads > threads ? slice->threads : threads;
        for (int id = 0; id < GENERATOR_COUNT; id++)
            total.steps[id] += (double)slice->steps[id];
    }
    if (options->hold || options->repeats != 1)
        for (int id = 0; id < GENERATOR_COUNT; id++)
            total.steps[id] = total.steps[id] > 0 ? INFINITY : 0;
    return areas_plan(whole->caches, total.steps, threads);
}

static uint64_t most_resident(const load *whole, const play_options *options)
{
    uint64_t most = 0;
    for (size_t i = 0; i < whole->slice_count; i++) {
        uint64_t bytes = options->hold ? (uint64_t)whole->slices[i].rss : whole->slices[i].memory;
        most = bytes > most ? bytes : most;
    }
    return most;
}

uint64_t load_peak_bytes(const load *whole, const play_options *options)
{
    areas walked = plan_areas(whole, options);
    uint64_t most = most_resident(whole, options);
    return most > areas_bytes(&walked) ? most : areas_bytes(&walked);
}

bool load_play(const load *whole, const play_options *options, load_error *why)
{
    performance shared = {whole,
                          options,
                          plan_areas(whole, options),
                          .start = options->hold ? clock_seconds(CLOCK_MONOTONIC) : 0,
                          .start_faults = options->hold ? thread_faults() : 0,
                          .gate = PTHREAD_MUTEX_INITIALIZER};
    unsigned threads = shared.walked.threads;
    player *players = aligned_alloc(_Alignof(player), threads * sizeof *players);
    strcpy(why->text, "out of memory: use a smaller --scale");
    bool done = players && resident_check(load_peak_bytes(whole, options), why) &&
                resident_reserve(&shared.memory, most_resident(whole, options), why) &&
                areas_map(&shared.walked, why);
    for (unsigned i = 0; done && i < threads; i++)
        players[i] = (player){mixer_start(&shared.walked, i), .shared = &shared, .index = i};
    done = done && perform_together(&shared, players, why);
    areas_unmap(&shared.walked);
    resident_release(&shared.memory);
    free(players);
    return done;
}
