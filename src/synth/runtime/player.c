#include "synth/runtime/player.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In seconds. Sleep is taken in pieces of about NAP, so that it spreads over the slice. Waking more
 * than LATEST_WAKING late means that the process was stopped. */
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
    /* In place, and only where there are steps, since every write here counts as the load's. */
    mix round = {0};
    for (int id = 0; id < GENERATOR_COUNT; id++)
        if (slice->steps[id])
            round.steps[id] = (double)slice->steps[id] / slice->threads;
    uint64_t rounds = mix_rounds(&round), naps = (uint64_t)(slice->sleep / NAP);
    rounds = naps > rounds ? naps : rounds;
    for (int id = 0; id < GENERATOR_COUNT && rounds > 1; id++)
        if (slice->steps[id])
            round.steps[id] *= 1 / (double)rounds;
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
    if (shared->memory.reserved) {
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

static void play_slices(player *self)
{
    performance *shared = self->shared;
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
}

static void *perform(void *argument)
{
    player *self = argument;
    pthread_mutex_lock(&self->shared->gate);
    pthread_mutex_unlock(&self->shared->gate);
    if (!self->shared->is_abandoned)
        play_slices(self);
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
static double most_steps(const load *whole, const play_options *options, generator_id id)
{
    double steps = id == FAULTS && options->hold;
    for (size_t i = 0; i < whole->slice_count; i++)
        steps += (double)whole->slices[i].steps[id];
    return steps > 0 && (options->hold || options->repeats != 1) ? INFINITY : steps;
}

static areas plan_areas(const load *whole, const play_options *options)
{
    mix total;
    for (generator_id id = 0; id < GENERATOR_COUNT; id++)
        total.steps[id] = most_steps(whole, options, id);
    unsigned threads = 1;
    for (size_t i = 0; i < whole->slice_count; i++)
        threads = whole->slices[i].threads > threads ? whole->slices[i].threads : threads;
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

static uint64_t peak_bytes(const areas *walked, uint64_t most)
{
    uint64_t least = areas_bytes(walked);
    return most > least ? most : least;
}

uint64_t load_peak_bytes(const load *whole, const play_options *options)
{
    areas walked = plan_areas(whole, options);
    return peak_bytes(&walked, most_resident(whole, options));
}

bool load_play(const load *whole, const play_options *options, load_error *why)
{
    performance shared = {whole,
                          options,
                          plan_areas(whole, options),
                          .start = options->hold ? clock_seconds(CLOCK_MONOTONIC) : 0,
                          .start_faults =
                              options->hold ? thread_faults() - options->faults_so_far : 0,
                          .gate = PTHREAD_MUTEX_INITIALIZER};
    unsigned threads = shared.walked.threads;
    /* A single-threaded load avoids malloc and pthreads, whose start-up would add to its counts. */
    player alone;
    player *players =
        threads == 1 ? &alone : aligned_alloc(_Alignof(player), threads * sizeof *players);
    strcpy(why->text, "out of memory: use a smaller --scale");
    uint64_t most = most_resident(whole, options);
    bool done = players && resident_check(peak_bytes(&shared.walked, most), why) &&
                resident_reserve(&shared.memory, most, why) && areas_map(&shared.walked, why);
    for (unsigned i = 0; done && i < threads; i++)
        players[i] = (player){mixer_start(&shared.walked, i), .shared = &shared, .index = i};
    if (done && threads == 1)
        play_slices(&alone);
    else if (done)
        done = perform_together(&shared, players, why);
    areas_unmap(&shared.walked);
    resident_release(&shared.memory);
    if (threads > 1)
        free(players);
    return done;
}
