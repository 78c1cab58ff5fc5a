#include "analysis/profile/live_profile.h"

#include <string.h>

#include "analysis/profile/trimmed_stacks.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/units.h"

/* After reading a recording again we rest this many times as long, and so take a tenth of a core
 * at most, however long the run. */
enum { REST_FACTOR = 9 };
/* The observer writes a wait that goes on only this often. */
#define WAIT_DELAY_NS NS_PER_SECOND

bool live_profile_open(live_profile *live, const char *directory, const symbols_options *options,
                       uint64_t window_ns, failure *why)
{
    *live = (live_profile){.window_ns = window_ns, .directory = directory};
    return follower_open(&live->follow, directory, why) &&
           code_names_open(&live->names, live->follow.run, directory, options, why);
}

void live_profile_choose_cost(live_profile *live, cost_id cost)
{
    live->rereads = cost != COST_CPU;
    live->chosen = cost;
    live->follow.cost = live->rereads ? NULL : cost_of(live->follow.run, COST_CPU, &live->absence);
}

void live_profile_close(live_profile *live)
{
    if (live->names.symbols)
        code_names_close(&live->names);
    if (live->last_read)
        recording_close(live->last_read);
    follower_close(&live->follow);
    for (size_t i = 0; i < LIVE_LISTS; i++)
        array_free(&live->rows[i]);
    array_free(&live->recent);
    array_free(&live->parts);
    map_free(&live->part_indices);
    array_free(&live->fresh);
}

static uint64_t ns_between(int64_t earlier_ns, int64_t later_ns)
{
    return later_ns > earlier_ns ? (uint64_t)later_ns - (uint64_t)earlier_ns : 0;
}

uint64_t live_profile_elapsed_ns(const live_profile *live)
{
    return ns_between(live->follow.start_ns, live->follow.now_ns);
}

uint64_t live_profile_recent_ns(const live_profile *live)
{
    return live->rereads ? live->recent_span_ns
                         : MIN(live->window_ns, live_profile_elapsed_ns(live));
}

static bool is_recent(const live_profile *live, const followed_sample *sample)
{
    return live->rereads || ns_between(sample->time_ns, live->follow.now_ns) < live->window_ns;
}

static live_row *row_at(live_profile *live, live_list list, size_t index)
{
    while (live->rows[list].count <= index)
        array_push(&live->rows[list], (live_row){0});
    return &live->rows[list].items[index];
}

static void count_sample(live_profile *live, const followed_sample *sample)
{
    live->samples++;
    uint64_t owner = (uint64_t)sample->thread << 32 | sample->phase;
    uint32_t index =
        map_intern(&live->fresh_indices, sample->stack * FOLLOWED_READING + sample->source, owner,
                   live->fresh.count);
    if (index == live->fresh.count)
        array_push(&live->fresh, *sample);
    else
        live->fresh.items[index].cost += sample->cost;
}

static void take_sample(void *context, const followed_sample *sample)
{
    live_profile *live = context;
    if (is_recent(live, sample))
        array_push(&live->recent, *sample);
    if (sample->source != FOLLOWED_READING)
        count_sample(live, sample);
}

/* Samples that were read again are calibrated already. */
static double scale_of(const live_profile *live, uint32_t thread, uint8_t source)
{
    return live->rereads ? 1 : follower_scale(&live->follow, thread, source);
}

/* Makes room in one of the names' tables of pointers for what the recording has gained. */
static void *grow_table(void *pointers, size_t *count, size_t needed)
{
    if (needed > *count) {
        pointers = memory_resize(pointers, needed, sizeof(void *));
        memset((void **)pointers + *count, 0, (needed - *count) * sizeof(void *));
        *count = needed;
    }
    return pointers;
}

static live_row *row_of_function(live_profile *live, const symbols_function *function)
{
    live_row *row = row_at(live, LIVE_FUNCTIONS, UNSAMPLED_KINDS + (size_t)function->index);
    row->name = function->name;
    row->module = function->module;
    return row;
}

static live_row *innermost_row(live_profile *live, uint32_t stack)
{
    uint32_t location = live->names.run->frames.items[stack].location;
    return row_of_function(live, code_names_location(&live->names, location)->frames->function);
}

static live_part *part_of(live_profile *live, const followed_sample *sample, live_list list,
                          const live_row *row)
{
    live_part part = {sample->thread, row - live->rows[list].items, list, .source = sample->source};
    uint32_t index = map_intern(&live->part_indices, list * FOLLOWED_READING + part.source,
                                (uint64_t)part.thread << 32 | part.row, live->parts.count);
    return index < live->parts.count ? &live->parts.items[index] : array_push(&live->parts, part);
}

static void add_if_cut(live_profile *live, const followed_sample *sample)
{
    code_names *names = trimmed_stacks_whole(&live->names);
    const recording_frame *frames = names->run->frames.items, *outermost = &frames[sample->stack];
    while (outermost->caller >= NODE_FIRST)
        outermost = &frames[outermost->caller];
    live->raw_cost += sample->cost;
    if (outermost->caller != NODE_CUT || !recording_has_flag(names->run, PROCESS_STACKS))
        return;
    live->raw_cut_cost += sample->cost;
    row_of_function(live, code_names_outermost(code_names_location(names, outermost->location)))
        ->cut += sample->cost;
}

/* The stamp makes a recursion count once. */
static void add_fresh(live_profile *live, const followed_sample *sample)
{
    const recording_frame *frames = live->names.run->frames.items;
    part_of(live, sample, LIVE_PHASES, row_at(live, LIVE_PHASES, sample->phase))->self +=
        sample->cost;
    part_of(live, sample, LIVE_FUNCTIONS, innermost_row(live, sample->stack))->self += sample->cost;
    add_if_cut(live, sample);
    live->stamp++;
    for (uint32_t stack = sample->stack; stack >= NODE_FIRST; stack = frames[stack].caller) {
        const symbols_location *place = code_names_location(&live->names, frames[stack].location);
        for (uint32_t i = 0; i < place->frame_count; i++) {
            live_row *row = row_of_function(live, place->frames[i].function);
            if (row->stamp != live->stamp)
                part_of(live, sample, LIVE_FUNCTIONS, row)->total += sample->cost;
            row->stamp = live->stamp;
        }
    }
}

static void add_up_samples(live_profile *live)
{
    for (size_t i = 0; i < LIVE_LISTS; i++)
        array_each(row, &live->rows[i])
            row->recent = row->self = row->total = 0;
    live->cost = 0;
    array_each(part, &live->parts) {
        double scale = scale_of(live, part->thread, part->source);
        live_row *row = row_at(live, part->list, part->row);
        row->self += part->self * scale;
        row->total += part->total * scale;
        if (part->list == LIVE_PHASES) {
            row_at(live, LIVE_THREADS, part->thread)->self += part->self * scale;
            live->cost += part->self * scale;
        }
    }
}

static void add_up_unsampled(live_profile *live)
{
    const recording *run = live->names.run;
    unsampled_costs all = {0};
    array_each(thread, &run->threads) {
        unsampled_costs own = cost_of_thread(live->follow.cost, thread).unsampled;
        unsampled_add(&all, &own, 1);
        row_at(live, LIVE_THREADS, thread - run->threads.items)->self += unsampled_total(&own);
    }
    array_each(process, &run->processes) {
        unsampled_costs rest = cost_of_process(live->follow.cost, process);
        unsampled_add(&all, &rest, 1);
    }
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++)
        *row_at(live, LIVE_FUNCTIONS, kind) =
            (live_row){all.of[kind] >= 0.5 ? unsampled_row_name(kind) : NULL, .self = all.of[kind],
                       .total = all.of[kind]};
    row_at(live, LIVE_PHASES, 0)->self += unsampled_total(&all);
    live->cost += unsampled_total(&all);
}

static void describe_owners(live_profile *live)
{
    const recording *run = live->names.run;
    array_each(row, &live->rows[LIVE_THREADS]) {
        const recording_thread *thread = &run->threads.items[row - live->rows[LIVE_THREADS].items];
        *row = (live_row){row->self > 0 ? thread->name : NULL,
                          .pid = run->processes.items[thread->process].pid, .tid = thread->tid,
                          .self = row->self, .total = row->self};
    }
    live_row *phases = live->rows[LIVE_PHASES].items;
    array_each(row, &live->rows[LIVE_PHASES])
        row->total = row->self;
    for (size_t i = live->rows[LIVE_PHASES].count; i-- > 0;) {
        const recording_phase *phase = &run->phases.items[i];
        phases[i].name = phases[i].total > 0 && run->phases.count > 1 ? phase->path : NULL;
        if (phase->parent)
            phases[phase->parent].total += phases[i].total;
    }
}

static void add_recent_cost(live_profile *live, live_row *function, const followed_sample *sample,
                            double cost)
{
    live->recent_cost += cost;
    function->recent += cost;
    row_at(live, LIVE_PHASES, sample->phase)->recent += cost;
    row_at(live, LIVE_THREADS, sample->thread)->recent += cost;
}

static void add_recent_reading(live_profile *live, const followed_sample *reading)
{
    unsampled_costs lacking = follower_unsampled(&live->follow, reading);
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++)
        add_recent_cost(live, row_at(live, LIVE_FUNCTIONS, kind), reading, lacking.of[kind]);
}

static void add_recent_sample(live_profile *live, const followed_sample *sample)
{
    add_recent_cost(live, innermost_row(live, sample->stack), sample,
                    sample->cost * scale_of(live, sample->thread, sample->source));
    row_at(live, LIVE_THREADS, sample->thread)->phase =
        sample->phase ? live->names.run->phases.items[sample->phase].path : NULL;
}

static void add_up_recent(live_profile *live)
{
    live->recent_cost = 0;
    size_t kept = 0;
    array_each(sample, &live->recent) {
        if (!is_recent(live, sample))
            continue;
        (sample->source == FOLLOWED_READING ? add_recent_reading : add_recent_sample)(live, sample);
        live->recent.items[kept++] = *sample;
    }
    live->recent.count = kept;
}

static void grow_names(live_profile *live)
{
    code_names *names = trimmed_stacks_whole(&live->names);
    names->modules = grow_table(names->modules, &live->named_modules, names->run->modules.count);
    names->locations =
        grow_table(names->locations, &live->named_locations, names->run->locations.count);
    trimmed_stacks_update(&live->names);
}

/* What was added up under the old names stays there. */
static void take_in_jit_maps(live_profile *live)
{
    code_names *names = trimmed_stacks_whole(&live->names);
    if (!symbols_reread_jit_maps(names->symbols))
        return;
    for (size_t i = 0; i < live->named_locations; i++)
        if (!names->run->modules.items[names->run->locations.items[i].module].path)
            names->locations[i] = NULL;
}

void live_profile_trim(live_profile *live, const frame_rules *rules)
{
    live->rules = *rules;
    if (live->rereads)
        return;
    grow_names(live);
    trimmed_stacks_apply(&live->names, rules);
}

static void forget_sums(live_profile *live)
{
    for (size_t i = 0; i < LIVE_LISTS; i++)
        live->rows[i].count = 0;
    live->recent.count = live->parts.count = live->fresh.count = 0;
    map_free(&live->part_indices);
    map_free(&live->fresh_indices);
    live->samples = 0;
    live->raw_cost = live->raw_cut_cost = 0;
}

/* What is recent ends where the recording is known to be whole. */
static uint64_t settled_ns(const live_profile *live)
{
    uint64_t end_ns = live->last_read->duration_ns, elapsed_ns = live_profile_elapsed_ns(live);
    if (!live->follow.running)
        return end_ns + 1;
    if (!cost_has_stream(live->follow.cost, STREAM_WAIT))
        return elapsed_ns;
    return MIN(end_ns, MAX(elapsed_ns, 2 * WAIT_DELAY_NS) - WAIT_DELAY_NS);
}

static void take_all_samples(live_profile *live)
{
    const recording *run = live->last_read;
    uint64_t to_ns = settled_ns(live), from_ns = to_ns - MIN(live->window_ns, to_ns);
    live->recent_span_ns = MAX(to_ns - from_ns, 1);
    for (uint32_t thread = 0; thread < run->threads.count; thread++) {
        cost_each_sample(sample, live->follow.cost, &run->threads.items[thread], 0) {
            followed_sample taken = {0, sample->cost, sample->stack, sample->phase,
                                     .thread = thread};
            count_sample(live, &taken);
            if (sample->duration_ns ? !recording_sample_clip(sample, from_ns, to_ns)
                                    : sample->time_ns < from_ns || sample->time_ns >= to_ns)
                continue;
            taken.cost = sample->cost;
            array_push(&live->recent, taken);
        }
    }
}

/* Where that fails, the last reading stays. */
static void reread(live_profile *live)
{
    *live->absence.text = '\0';
    recording *run = recording_open(live->directory, &live->absence);
    const recording_cost *cost = run ? cost_of(run, live->chosen, &live->absence) : NULL;
    if (!cost) {
        if (run)
            recording_close(run);
        return;
    }
    code_names_move(&live->names, run);
    if (live->last_read)
        recording_close(live->last_read);
    live->last_read = run;
    live->follow.cost = cost;
    symbols_reread_jit_maps(live->names.symbols);
    trimmed_stacks_apply(&live->names, &live->rules);
    forget_sums(live);
    take_all_samples(live);
}

static void add_up(live_profile *live)
{
    array_each(sample, &live->fresh)
        add_fresh(live, sample);
    live->fresh.count = 0;
    map_free(&live->fresh_indices);
    add_up_samples(live);
    add_up_unsampled(live);
    describe_owners(live);
    add_up_recent(live);
}

static void update_by_reading(live_profile *live)
{
    if (live->follow.running && clock_now_ns(CLOCK_MONOTONIC) < live->next_read_ns)
        return;
    bool is_first = !live->last_read; /* That one also opens the binaries. */
    uint64_t start_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    reread(live);
    if (live->last_read)
        add_up(live);
    uint64_t spent_ns = is_first ? 0 : clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    live->next_read_ns = clock_now_ns(CLOCK_MONOTONIC) + REST_FACTOR * spent_ns;
}

void live_profile_update(live_profile *live)
{
    follower_look(&live->follow);
    if (live->rereads) {
        update_by_reading(live);
        return;
    }
    follower_read(&live->follow, take_sample, live);
    take_in_jit_maps(live);
    grow_names(live);
    add_up(live);
}
