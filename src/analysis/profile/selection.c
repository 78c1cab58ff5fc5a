#include "analysis/profile/selection.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/profile/rank_list.h"
#include "analysis/profile/trimmed_stacks.h"
#include "analysis/recording/heap/costs.h"
#include "base/choices.h"
#include "base/macros.h"
#include "base/units.h"

static bool *flags_for(selection *chosen, size_t count, bool value)
{
    return memset(arena_allocate(&chosen->memory, count, sizeof(bool)), value, count);
}

static bool refuse(const choices *known, const char *kind, const char *typed, failure *why)
{
    return choices_refuse(known, kind, typed, "recording", why);
}

static bool refuse_ranks(selection *chosen, const recording *run, failure *why)
{
    choices known = {0};
    const recording_rank *ranks = run->ranks.items;
    for (size_t first = 0, last = 0; first < run->ranks.count; first = ++last) {
        while (last + 1 < run->ranks.count && ranks[last + 1].number - 1 == ranks[last].number)
            last++;
        choices_offer(&known, first == last
                                  ? arena_format(&chosen->memory, "%d", ranks[first].number)
                                  : arena_format(&chosen->memory, "%d-%d", ranks[first].number,
                                                 ranks[last].number));
    }
    return refuse(&known, "rank", chosen->filter.rank, why);
}

static bool choose_ranks(selection *chosen, const recording *run, failure *why)
{
    const char *typed = chosen->filter.rank;
    chosen->processes = flags_for(chosen, run->processes.count, true);
    bool any = !typed;
    for (size_t i = 0; typed && i < run->processes.count; i++)
        any |= chosen->processes[i] = rank_list_has(typed, run->processes.items[i].rank);
    return any || refuse_ranks(chosen, run, why);
}

static void count_ranks(selection *chosen, const recording *run)
{
    bool *seen = flags_for(chosen, run->ranks.count + 1, false);
    for (size_t i = 0; i < run->processes.count; i++) {
        uint32_t rank = run->processes.items[i].rank_index;
        if (!chosen->processes[i] || rank == RECORDING_NONE || seen[rank])
            continue;
        seen[rank] = true;
        chosen->rank_count++;
    }
}

/* Ids and names can repeat, so the explorer's commands may name an owner by its order: "#2". */
static bool is_at_order(const char *typed, size_t order)
{
    uint64_t number;
    return *typed == '#' && units_parse_count(typed + 1, &number) && number == order;
}

static bool choose_processes(selection *chosen, const recording *run, failure *why)
{
    const char *typed = chosen->filter.process;
    choices known = {0};
    bool any = !typed;
    for (size_t i = 0; typed && i < run->processes.count; i++) {
        const recording_process *process = &run->processes.items[i];
        any |= chosen->processes[i] =
            chosen->processes[i] &&
            (is_at_order(typed, i) ||
             choices_match_owner(&known, &chosen->memory, typed, process->program, process->pid));
    }
    count_ranks(chosen, run);
    return any || refuse(&known, "process", typed, why);
}

/* A process may not even be running when the others have their peak. */
static bool choose_peak(selection *chosen, failure *why)
{
    if (chosen->filter.cost == COST_PEAK && (chosen->filter.process || chosen->filter.rank))
        chosen->cost = heap_peak_among(chosen->cost, chosen->processes, why);
    return chosen->cost;
}

static bool choose_threads(selection *chosen, const recording *run, failure *why)
{
    const char *typed = chosen->filter.thread;
    chosen->threads = flags_for(chosen, run->threads.count, false);
    choices known = {0};
    bool any = !typed;
    for (size_t i = 0; i < run->threads.count; i++) {
        const recording_thread *thread = &run->threads.items[i];
        any |= chosen->threads[i] =
            chosen->processes[thread->process] &&
            (!typed || is_at_order(typed, i) ||
             choices_match_owner(&known, &chosen->memory, typed, thread->name, thread->tid));
    }
    return any || refuse(&known, "thread", typed, why);
}

static bool choose_phases(selection *chosen, const recording *run, failure *why)
{
    const char *typed = chosen->filter.phase;
    chosen->phases = flags_for(chosen, run->phases.count, true);
    choices known = {0};
    bool any = !typed;
    for (size_t i = 0; typed && i < run->phases.count; i++) {
        const recording_phase *phase = &run->phases.items[i];
        any |= chosen->phases[i] =
            strcmp(phase->path, typed) == 0 || (phase->parent && chosen->phases[phase->parent]);
        if (i)
            choices_offer(&known, phase->path);
    }
    return any || refuse(&known, "phase", typed, why);
}

static bool choose_modules(selection *chosen, code_names *names, failure *why)
{
    const char *typed = chosen->filter.module;
    const recording *run = names->run;
    chosen->modules = flags_for(chosen, run->modules.count, true);
    choices known = {0};
    bool any = !typed;
    for (uint32_t i = 0; typed && i < run->modules.count; i++) {
        const char *name = symbols_module_name(code_names_module(names, i));
        const char *path = run->modules.items[i].path;
        any |= chosen->modules[i] = strcmp(name, typed) == 0 || (path && strcmp(path, typed) == 0);
        choices_offer(&known, name);
    }
    return any || refuse(&known, "module", typed, why);
}

static bool refuse_function(code_names *names, const char *typed, failure *why)
{
    near_choices known = {0};
    for (uint32_t i = 0; i < names->run->locations.count; i++) {
        const symbols_location *location = code_names_location(names, i);
        for (uint32_t frame = 0; frame < location->frame_count; frame++)
            choices_offer_near(&known, location->frames[frame].function->name, typed);
    }
    return refuse(choices_nearest(&known), "sampled function", typed, why);
}

static bool choose_stacks(selection *chosen, code_names *names, failure *why)
{
    const char *typed = chosen->filter.function;
    const recording *run = names->run;
    bool *inside = flags_for(chosen, run->frames.count, !typed);
    chosen->stacks = flags_for(chosen, run->frames.count, false);
    bool any = !typed;
    for (size_t i = NODE_FIRST; i < run->frames.count; i++) {
        const recording_frame *frame = &run->frames.items[i];
        any |= inside[i] =
            inside[frame->caller] ||
            (typed && symbols_location_holds(code_names_location(names, frame->location), typed));
        chosen->stacks[i] =
            inside[i] && chosen->modules[run->locations.items[frame->location].module];
    }
    return any || refuse_function(names, typed, why);
}

static bool check_cpu(selection *chosen, const recording *run, failure *why)
{
    if (chosen->filter.cpu == UINT64_MAX)
        return true;
    if (cost_has_stream(chosen->cost, STREAM_WAIT))
        return fail(why, "a thread that waits is on no CPU: leave out --cpu");
    const bool *seen = run->sampled_cpus.items;
    choices known = {0};
    for (unsigned cpu = 0; cpu < run->sampled_cpus.count; cpu++) {
        if (seen[cpu] && cpu == chosen->filter.cpu)
            return true;
        if (seen[cpu])
            choices_offer(&known, arena_format(&chosen->memory, "%u", cpu));
    }
    return refuse(&known, "sampled CPU",
                  arena_format(&chosen->memory, "%" PRIu64, chosen->filter.cpu), why);
}

static bool check_time(const selection *chosen, const recording *run, failure *why)
{
    if (chosen->filter.from_ns >= chosen->filter.to_ns)
        return fail(why, "--to must be later than --from: this recording lasts %.3gs",
                    (double)run->duration_ns / NS_PER_SECOND);
    return chosen->filter.from_ns <= run->duration_ns ||
           fail(why, "nothing from %gs on: this recording lasts %.3gs",
                (double)chosen->filter.from_ns / NS_PER_SECOND,
                (double)run->duration_ns / NS_PER_SECOND);
}

static uint64_t from_start(const recording *run, uint64_t time_ns)
{
    return profile_is_from_end(time_ns) ? run->duration_ns - MIN(-time_ns, run->duration_ns)
                                        : time_ns;
}

bool selection_make(selection *chosen, code_names *names, const profile_filter *filter,
                    failure *why)
{
    *chosen = (selection){
        .run = names->run,
        .filter = *filter,
        .by_code = filter->module || filter->function || filter->cpu < UINT64_MAX,
        .by_owner = filter->thread || filter->process || filter->rank,
    };
    const recording *run = names->run;
    chosen->filter.from_ns = from_start(run, filter->from_ns);
    chosen->filter.to_ns = from_start(run, filter->to_ns);
    chosen->by_time = chosen->filter.from_ns > 0 || chosen->filter.to_ns < UINT64_MAX;
    chosen->cost = cost_until(run, filter->cost, chosen->filter.to_ns, why);
    return chosen->cost && choose_ranks(chosen, run, why) && choose_processes(chosen, run, why) &&
           choose_peak(chosen, why) && choose_threads(chosen, run, why) &&
           choose_phases(chosen, run, why) && choose_modules(chosen, names, why) &&
           choose_stacks(chosen, trimmed_stacks_whole(names), why) && check_cpu(chosen, run, why) &&
           check_time(chosen, run, why);
}

unsampled_costs selection_rest_of(const selection *chosen, const recording_process *process)
{
    bool is_taken = selection_takes_unsampled(chosen) && !chosen->filter.thread &&
                    chosen->processes[process - chosen->run->processes.items];
    return is_taken ? cost_of_process(chosen->cost, process) : (unsampled_costs){0};
}

unsampled_costs selection_unsampled(const selection *chosen)
{
    const recording *run = chosen->run;
    unsampled_costs sum = {0};
    for (size_t i = 0; selection_takes_unsampled(chosen) && i < run->threads.count; i++) {
        thread_totals totals = cost_of_thread(chosen->cost, &run->threads.items[i]);
        unsampled_add(&sum, &totals.unsampled, chosen->threads[i]);
    }
    array_each(process, &run->processes) {
        unsampled_costs rest = selection_rest_of(chosen, process);
        unsampled_add(&sum, &rest, 1);
    }
    return sum;
}

bool selection_clip(const selection *chosen, recording_sample *sample)
{
    return recording_sample_clip(sample, chosen->filter.from_ns, chosen->filter.to_ns);
}

void selection_free(selection *chosen)
{
    arena_free(&chosen->memory);
}
