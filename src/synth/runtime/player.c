#include "synth/runtime/player.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In seconds. Waking later than this means that the process was stopped. */
static const double LATEST_WAKING = 0.1;
enum { THREAD_STACK = 256 << 10 };

/* What the threads share. */
typedef struct {
    const load *whole;
    const play_options *options;
    areas walked;
    resident memory;
    growth_usage growth;
    const cpu_set_t *allowed; /* The CPUs that the process may use, in a load of cores. */
    scratch_file scratch;
    traffic_player *traffic; /* One for each thread, or NULL if the load has none. */
    double start, start_faults;
    pthread_mutex_t gate; /* Held until all have been created. */
    bool is_abandoned;
    pthread_barrier_t meeting;
} performance;

typedef struct player {
    _Alignas(128) mixer playing; /* On cache lines of its own. */
    double sleep_owed;
    traffic_player *traffic;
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
    uint64_t rounds = mix_rounds(&round), naps = (uint64_t)(slice->sleep / PLAYER_NAP);
    rounds = naps > rounds ? naps : rounds;
    traffic turn;
    if (self->traffic) {
        uint64_t turns = (uint64_t)(traffic_turns(&slice->traffic) / slice->threads);
        rounds = turns > rounds ? turns : rounds;
        turn = traffic_scaled(&slice->traffic, 1.0 / slice->threads / (double)rounds);
    }
    for (int id = 0; id < GENERATOR_COUNT && rounds > 1; id++)
        if (slice->steps[id])
            round.steps[id] *= 1 / (double)rounds;
    double sleep = slice->sleep / (double)rounds;
    while (rounds--) {
        mixer_play(&self->playing, &round);
        if (self->traffic)
            traffic_play(self->traffic, &turn);
        if (sleep > 0 && (self->sleep_owed += sleep) > (rounds ? PLAYER_NAP / 2 : 0))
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
    if (self->index < slice->threads || shared->whole->core_count)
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
                   self->traffic,
                   .counted.faults = self->index ? 0 : shared->start_faults,
                   .round_instructions = 10000};
    double start = shared->start;
    unsigned cores = shared->whole->core_count;
    for (uint64_t done = 0; !options->repeats || done < options->repeats; done++)
        for (size_t i = cores ? self->index : 0; i < shared->whole->slice_count;
             i += cores ? cores : 1) {
            if (options->hold)
                hold_slice(&hold, shared->whole, i, start);
            else
                play_fixed(self, &shared->whole->slices[i]);
            if (self->traffic && *self->traffic->failed.text)
                options->give_up(&self->traffic->failed);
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

/* Moves the calling thread, and so the threads that it starts, to the core of the player `index`.
 * Unless we may use all of the load's cores, those that we may use are taken in turn. */
static void move_to_core(const performance *shared, unsigned index)
{
    const load *whole = shared->whole;
    if (!whole->core_count || !CPU_COUNT(shared->allowed))
        return;
    bool has_all = true;
    for (unsigned i = 0; i < whole->core_count; i++)
        has_all &= CPU_ISSET(whole->slices[i].core, shared->allowed);
    unsigned core = has_all ? whole->slices[index].core : 0;
    unsigned skipped = has_all ? 0 : index % (unsigned)CPU_COUNT(shared->allowed);
    while (!CPU_ISSET(core, shared->allowed) || skipped--)
        core++;
    cpu_set_t only = {0};
    CPU_SET(core, &only);
    sched_setaffinity(0, sizeof only, &only);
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
        move_to_core(shared, started);
        error = pthread_create(&players[started].thread, &attributes, perform, &players[started]);
        started += !error;
    }
    move_to_core(shared, 0);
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
    unsigned threads = whole->core_count ? whole->core_count : 1;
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

/* Holding sleeps once a period in any case, and so needs no client for that many switches. */
static traffic total_traffic(const load *whole, const play_options *options)
{
    traffic total = {0};
    for (size_t i = 0; i < whole->slice_count; i++) {
        const load_slice *slice = &whole->slices[i];
        const traffic *amounts = options->hold ? &slice->rates : &slice->traffic;
        for (int id = 0; id < TRAFFIC_COUNT; id++)
            if (id != WAKE || !options->hold ||
                2 * amounts->of[id] > HOLD_SWITCHES * slice->threads)
                total.of[id] += amounts->of[id] * (options->hold ? slice->seconds : 1);
    }
    return total;
}

static bool start_traffic(performance *shared, load_error *why)
{
    const play_options *options = shared->options;
    traffic needs = total_traffic(shared->whole, options);
    if (traffic_is_none(&needs))
        return true;
    double bytes = at_least(needs.of[FILE_READ], needs.of[FILE_WRITE]);
    bytes *= options->repeats ? (double)options->repeats : bytes > 0 ? INFINITY : 1;
    shared->traffic = calloc(shared->walked.threads, sizeof *shared->traffic);
    bool done = shared->traffic &&
                scratch_open(&shared->scratch, options->scratch, bytes, needs.of[SYNC] > 0, why);
    for (unsigned i = 0; done && i < shared->walked.threads; i++) {
        move_to_core(shared, i);
        done = traffic_start(&shared->traffic[i], &needs, &shared->scratch, why);
    }
    return done;
}

static void stop_traffic(performance *shared)
{
    if (!shared->traffic)
        return;
    for (unsigned i = 0; i < shared->walked.threads; i++)
        traffic_stop(&shared->traffic[i]);
    free(shared->traffic);
    scratch_close(&shared->scratch);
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
    cpu_set_t allowed;
    shared.allowed = &allowed;
    if (whole->core_count && sched_getaffinity(0, sizeof allowed, &allowed))
        CPU_ZERO(&allowed);
    move_to_core(&shared, 0);
    /* A single-threaded load avoids malloc and pthreads, whose start-up would add to its counts. */
    player alone;
    player *players =
        threads == 1 ? &alone : aligned_alloc(_Alignof(player), threads * sizeof *players);
    strcpy(why->text, "out of memory: use a smaller --scale");
    uint64_t most = most_resident(whole, options);
    bool done = players && resident_check(peak_bytes(&shared.walked, most), why) &&
                resident_reserve(&shared.memory, most, why) && areas_map(&shared.walked, why) &&
                (!whole->has_traffic || start_traffic(&shared, why));
    for (unsigned i = 0; done && i < threads; i++)
        players[i] = (player){mixer_start(&shared.walked, i),
                              .traffic = shared.traffic ? &shared.traffic[i] : NULL,
                              .shared = &shared, .index = i};
    if (done && threads == 1)
        play_slices(&alone);
    else if (done)
        done = perform_together(&shared, players, why);
    stop_traffic(&shared);
    areas_unmap(&shared.walked);
    resident_release(&shared.memory);
    if (threads > 1)
        free(players);
    return done;
}
