/* The `model` meter. It follows the generators' own walks through simulated caches, round by round
 * as they will be played, and so sees cold misses and what one generator evicts of another's. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analysis/cache/cache.h"
#include "base/macros.h"
#include "synth/meters/meter.h"

/* A trial simulates about this many accesses, which bounds the time of a fit. The rest are
 * extrapolated from the second half, when the caches are warm. */
enum { MOST_ACCESSES = 600000 };

/* What is not the generators': the C library's start, and the player's loop, which touches a few
 * lines in each round. Counted by Cachegrind on emitted loads, between gcc's figures and clang's.
 */
static const reading PROCESS_START = {116500,
                                      {{[METRIC_READS] = 27800,
                                        [METRIC_WRITES] = 11550,
                                        [METRIC_D1] = 1770,
                                        [METRIC_I1] = 1270,
                                        [METRIC_LL] = 2640,
                                        [METRIC_BRANCH] = 3340,
                                        [METRIC_D1_WRITE] = 380,
                                        [METRIC_LL_WRITE] = 330,
                                        [METRIC_LL_FETCH] = 1250}}};
typedef struct {
    unsigned instructions, reads, writes;
} overhead;
static const overhead EACH_SLICE = {450, 85, 18}, EACH_ROUND = {150, 25, 8},
                      EACH_GENERATOR = {12, 1, 1}, EACH_CALL = {25, 9, 4},
                      EACH_VARIABLE = {550, 105, 0};
enum { MIXER_CODE_LINES = 4, LONGEST_LOOP_LINES = 5, INSTRUCTIONS_IN_LINE = 18 };
enum { WRONG_BRANCHES_IN_VARIABLE = 12 };

typedef struct {
    cache i1, d1, ll;
    mixer playing;
    bool has_started;
} machine;

typedef struct {
    meter base;
    areas walked;
    machine before, trial, chosen;
    reading taken;
    uint64_t accesses;
} simulated_meter;

static uint64_t address_of(area_id id)
{
    return (uint64_t)(id + 1) << 40;
}

static bool misses(cache *level, uint64_t address)
{
    return cache_touch(level, address >> level->line_bits).missed;
}

static void touch_data(simulated_meter *self, uint64_t address, bool is_write)
{
    double *counts = self->taken.counts.of;
    self->accesses++;
    if (!misses(&self->trial.d1, address))
        return;
    bool missed_last = misses(&self->trial.ll, address);
    counts[METRIC_D1]++;
    counts[METRIC_LL] += missed_last;
    counts[METRIC_D1_WRITE] += is_write;
    counts[METRIC_LL_WRITE] += is_write && missed_last;
}

static void touch_code(simulated_meter *self, uint64_t address)
{
    double *counts = self->taken.counts.of;
    self->accesses++;
    if (!misses(&self->trial.i1, address))
        return;
    bool missed_last = misses(&self->trial.ll, address);
    counts[METRIC_I1]++;
    counts[METRIC_LL] += missed_last;
    counts[METRIC_LL_FETCH] += missed_last;
}

static void add_instructions(simulated_meter *self, overhead each, double times)
{
    self->taken.instructions += each.instructions * times;
    self->taken.counts.of[METRIC_READS] += each.reads * times;
    self->taken.counts.of[METRIC_WRITES] += each.writes * times;
}

/* The C library looks through the environment, and the load's is likely to be much like ours. */
static void start_process(simulated_meter *self)
{
    self->taken = PROCESS_START;
    for (char **variable = environ; variable && *variable; variable++) {
        add_instructions(self, EACH_VARIABLE, 1);
        self->taken.counts.of[METRIC_BRANCH] += WRONG_BRANCHES_IN_VARIABLE;
    }
}

static uint64_t address_of_loop(uint64_t id)
{
    return address_of(AREA_NONE) + CODE_LINE * (MIXER_CODE_LINES + id * LONGEST_LOOP_LINES);
}

/* A page of code may evict the loop that calls it. */
static void run_page(simulated_meter *self, generator_id id, uint64_t address)
{
    for (uint64_t line = 0; line < CODE_PAGE; line += CODE_LINE)
        touch_code(self, address + line);
    touch_code(self, address_of_loop(id));
}

static void walk_area(simulated_meter *self, generator_id id, uint64_t steps)
{
    const generator *which = &generators[id];
    walk *at = &self->trial.playing.walks[which->area];
    uint64_t start = address_of(which->area), part = self->walked.sizes[which->area] / AREA_PARTS;
    if (which->area == AREA_L1)
        touch_data(self, start, which->writes);
    while (which->area > AREA_L1 && which->area != AREA_FAULTS && steps--) {
        at->offset = (5 * at->offset + at->increment) & at->mask;
        uint64_t address = start + at->offset;
        if (area_is_code(which->area))
            run_page(self, id, address);
        else
            for (unsigned i = 0; i < AREA_PARTS; i++)
                touch_data(self, address + i * part, which->writes);
    }
}

/* Predictors are not simulated: any gets half of the random branches wrong, and the end of each
 * loop. A simple one also misses the jump to each page of code. */
static double branch_misses(generator_id id, uint64_t steps)
{
    return 1 + (double)steps *
                   (id == BRANCH ? WRONG_BRANCHES_IN_STEP : area_is_code(generators[id].area));
}

/* The mixer's code and the generator's; then the stack, and the generator's entries in the round,
 * in what is owed, in the table and among the walks. */
static void touch_player(simulated_meter *self, uint64_t id)
{
    const generator *which = &generators[id];
    uint64_t code = address_of(AREA_NONE), data = code + (1 << 20) + CODE_PAGE / 2;
    uint64_t loop_lines =
        area_is_code(which->area) ? 2 : 2 + which->instructions / INSTRUCTIONS_IN_LINE;
    uint64_t stride = MIN(self->trial.i1.shape.line, CODE_LINE);
    for (uint64_t offset = 0; offset < (uint64_t)MIXER_CODE_LINES * CODE_LINE; offset += stride)
        touch_code(self, code + offset);
    for (uint64_t offset = 0; offset <= (loop_lines - 1) * CODE_LINE; offset += stride)
        touch_code(self, address_of_loop(id) + offset);
    const uint64_t offsets[] = {0,
                                64,
                                128 + id * sizeof(double),
                                256 + id * sizeof(double),
                                384 + id * sizeof *which,
                                1024 + which->area * sizeof(walk)};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        touch_data(self, data + offsets[i], false);
}

static void simulate_call(simulated_meter *self, generator_id id, uint64_t steps)
{
    const generator *which = &generators[id];
    touch_player(self, id);
    add_instructions(self, EACH_CALL, 1);
    add_instructions(self, (overhead){which->instructions, which->reads, which->writes},
                     (double)steps);
    self->taken.counts.of[METRIC_BRANCH] += branch_misses(id, steps);
    walk_area(self, id, steps);
}

static void simulate_round(simulated_meter *self, const mix *round)
{
    add_instructions(self, EACH_ROUND, 1);
    for (generator_id id = 0; id < SYSTEM; id++) {
        add_instructions(self, EACH_GENERATOR, round->steps[id] > 0);
        uint64_t steps = mixer_take(&self->trial.playing, round, id);
        if (steps)
            simulate_call(self, id, steps);
    }
}

static void copy_cache(cache *to, const cache *from)
{
    memcpy(to->entries, from->entries, from->sets * from->shape.ways * sizeof *from->entries);
    to->random_state = from->random_state;
}

static void extrapolate(reading *taken, const reading *earlier, double factor)
{
    taken->instructions += (taken->instructions - earlier->instructions) * factor;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        taken->counts.of[id] += (taken->counts.of[id] - earlier->counts.of[id]) * factor;
}

static reading measure(meter *base, const mix *work)
{
    simulated_meter *self = (simulated_meter *)base;
    copy_cache(&self->trial.i1, &self->before.i1);
    copy_cache(&self->trial.d1, &self->before.d1);
    copy_cache(&self->trial.ll, &self->before.ll);
    self->trial.playing = self->before.playing;
    self->trial.has_started = true;
    self->taken = (reading){0};
    if (!self->before.has_started)
        start_process(self);
    add_instructions(self, EACH_SLICE, 1);
    self->accesses = 0;

    uint64_t rounds = mix_rounds(work), done = 0, first_half = 0;
    mix round = mix_scaled(work, 1 / (double)rounds);
    reading earlier = self->taken;
    for (; done < rounds && (self->accesses < MOST_ACCESSES || done < 2 * first_half); done++) {
        if (!first_half && self->accesses >= MOST_ACCESSES / 2) {
            earlier = self->taken;
            first_half = done;
        }
        simulate_round(self, &round);
        self->accesses++; /* A round may have no steps. */
    }
    extrapolate(&self->taken, &earlier, (double)(rounds - done) / (double)(done - first_half));
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        self->taken.counts.of[id] = metric_in(base->metrics, id) ? self->taken.counts.of[id] : NAN;
    return self->taken;
}

static void swap(machine *a, machine *b)
{
    machine held = *a;
    *a = *b;
    *b = held;
}

static void choose(meter *base)
{
    simulated_meter *self = (simulated_meter *)base;
    swap(&self->chosen, &self->trial);
}

static void advance(meter *base)
{
    simulated_meter *self = (simulated_meter *)base;
    swap(&self->before, &self->chosen);
}

static void restart(meter *base)
{
    simulated_meter *self = (simulated_meter *)base;
    cache_flush(&self->before.i1);
    cache_flush(&self->before.d1);
    cache_flush(&self->before.ll);
    self->before.playing = mixer_start(&self->walked, 0);
    self->before.has_started = false;
}

static machine machine_new(const cache_setup *shapes)
{
    return (machine){cache_new(shapes->i1, shapes->policy), cache_new(shapes->d1, shapes->policy),
                     cache_new(shapes->ll, shapes->policy), .has_started = true};
}

static void machine_free(machine *self)
{
    cache_free(&self->i1);
    cache_free(&self->d1);
    cache_free(&self->ll);
}

static void free_meter(meter *base)
{
    simulated_meter *self = (simulated_meter *)base;
    machine_free(&self->before);
    machine_free(&self->trial);
    machine_free(&self->chosen);
    free(self);
}

meter *meter_of_model(const cache_setup *caches)
{
    simulated_meter *self = memory_allocate(1, sizeof *self);
    *self = (simulated_meter){
        .base = {METER_MODEL, MODEL_METRICS, measure, choose, advance, restart, free_meter},
        .walked = meter_areas(caches, (1U << SYSTEM) - 1),
        .before = machine_new(caches),
        .trial = machine_new(caches),
        .chosen = machine_new(caches),
    };
    self->before.playing = mixer_start(&self->walked, 0);
    return &self->base;
}
