#include "analysis/memory/replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/memory/function_filter.h"
#include "base/array.h"
#include "base/macros.h"
#include "base/string_pool.h"

/* What a filter could have named, and whether it named any of it. */
typedef struct {
    near_choices known;
    bool has_matched;
} candidates;

typedef struct {
    replay_source *source;
    const replay_visitor *visitor;
    void *context;
    uint64_t done, all; /* Instructions. */
    candidates phases, threads, processes, functions, variables;
    string_pool strings;
    ARRAY(bool) chosen_variables, chosen_accesses;

    /* Of the current process. */
    replay_process process;
    function_filter *function;
    ARRAY(bool) chosen_threads;
} replay;

static bool is_owner(replay *pass, candidates *owners, const char *typed, const char *name,
                     int32_t id)
{
    bool matches =
        choices_match_owner(&owners->known.others, &pass->strings.memory, typed, name, id);
    owners->has_matched |= matches;
    return matches;
}

/* A thread's own name is known only when it has ended, so this takes a pass of its own. */
static bool choose_threads(replay *pass, size_t process)
{
    trace_reader *reader = trace_reader_open(pass->source->whole, process);
    trace_reader_skip_addresses(reader);
    while (trace_next(reader))
        continue;
    pass->chosen_threads.count = 0;
    bool any = false;
    for (const trace_thread *thread;
         (thread = trace_thread_at(reader, pass->chosen_threads.count));)
        any |= *array_push(
            &pass->chosen_threads,
            is_owner(pass, &pass->threads, pass->source->filter.thread, thread->name, thread->tid));
    trace_reader_close(reader);
    return any;
}

static bool is_in_phase(replay *pass, const trace_phase *phase)
{
    const char *typed = pass->source->filter.phase;
    bool matches = !phase && strcmp(typed, "(none)") == 0;
    if (phase && !pass->phases.has_matched)
        choices_offer(&pass->phases.known.others, string_pool_intern(&pass->strings, phase->path));
    for (; phase && !matches; phase = phase->parent)
        matches = strcmp(phase->path, typed) == 0;
    pass->phases.has_matched |= matches;
    return matches;
}

static bool takes_owner(replay *pass, const trace_event *event)
{
    const replay_filter *filter = &pass->source->filter;
    uint32_t thread = event->thread->index;
    return (!filter->phase || is_in_phase(pass, event->phase)) &&
           (!filter->thread ||
            (thread < pass->chosen_threads.count && pass->chosen_threads.items[thread]));
}

static void choose_new_variables(replay *pass)
{
    const char *typed = pass->source->filter.variable;
    while (pass->chosen_variables.count < variables_count(pass->source->data)) {
        const variables_variable *variable =
            variables_at(pass->source->data, pass->chosen_variables.count);
        pass->variables.has_matched |=
            *array_push(&pass->chosen_variables, variables_is_called(variable, typed));
        if (variable->is_named)
            choices_offer_near(&pass->variables.known, variable->name, typed);
    }
}

static const bool *choose_accesses(replay *pass, const replay_step *step)
{
    bool by_variable = pass->source->filter.variable && step->hits;
    if (!by_variable && !step->chosen_instructions)
        return NULL;
    if (by_variable)
        choose_new_variables(pass);
    array_extend(&pass->chosen_accesses, step->batch.address_count + 1);
    size_t position = 0;
    for (size_t i = 0; i < step->batch.count; i++) {
        const trace_block *block = step->batch.executions[i].block;
        for (uint32_t j = 0; j < block->access_count; j++, position++)
            pass->chosen_accesses.items[position] =
                (!by_variable || pass->chosen_variables.items[step->hits[position].variable]) &&
                (!step->chosen_instructions ||
                 step->chosen_instructions[i][block->accesses[j].instruction]);
    }
    return pass->chosen_accesses.items;
}

static uint64_t next_cut(const replay_source *source, uint64_t now)
{
    uint64_t cut = now < source->filter.from ? source->filter.from
                   : now < source->filter.to ? source->filter.to
                                             : UINT64_MAX;
    return source->slice ? MIN(cut, (now / source->slice + 1) * source->slice) : cut;
}

/* Takes off the front of `rest` the executions that start before `cut`. */
static replay_step split_step(replay_step *rest, uint64_t cut)
{
    replay_step front = *rest;
    trace_batch *taken = &front.batch;
    if (rest->instructions + rest->batch.instruction_count > cut) {
        taken->count = taken->address_count = taken->instruction_count = 0;
        while (taken->count < rest->batch.count &&
               rest->instructions + taken->instruction_count < cut) {
            const trace_block *block = taken->executions[taken->count++].block;
            taken->address_count += block->access_count;
            taken->instruction_count += block->instruction_count;
        }
    }
    rest->batch = (trace_batch){taken->executions + taken->count,
                                rest->batch.count - taken->count,
                                taken->addresses + taken->address_count,
                                rest->batch.address_count - taken->address_count,
                                rest->batch.instruction_count - taken->instruction_count,
                                taken->accesses + taken->address_count};
    rest->instructions += taken->instruction_count;
    rest->hits = rest->hits ? rest->hits + taken->address_count : NULL;
    rest->chosen_accesses =
        rest->chosen_accesses ? rest->chosen_accesses + taken->address_count : NULL;
    rest->chosen_instructions =
        rest->chosen_instructions ? rest->chosen_instructions + taken->count : NULL;
    rest->callers = rest->callers ? rest->callers + taken->count : NULL;
    return front;
}

static bool follows_callers(const replay *pass)
{
    return pass->visitor->wants_callers && pass->source->trimmed;
}

static void advance(replay *pass, const trace_batch *batch)
{
    const replay_source *source = pass->source;
    pass->done += batch->instruction_count;
    if (source->progress)
        source->progress(source->progress_context, (double)pass->done / (double)MAX(pass->all, 1));
}

static void visit_batch(replay *pass, const trace_event *event)
{
    const replay_source *source = pass->source;
    bool has_hits = source->data && !source->visitor_names_data;
    replay_step rest = {
        .batch = event->batch,
        .event = event,
        .instructions = event->instructions,
        .thread = event->thread,
        .phase = event->phase,
        .hits = has_hits ? variables_attribute(pass->process.tracker, event) : NULL,
        .is_chosen = takes_owner(pass, event),
        .chosen_instructions = pass->function ? function_filter_next(pass->function) : NULL,
        .callers = follows_callers(pass) ? trimmed_trace_next_callers(source->trimmed) : NULL,
    };
    rest.chosen_accesses = choose_accesses(pass, &rest);
    while (rest.batch.count) {
        replay_step step = split_step(&rest, next_cut(source, rest.instructions));
        step.is_chosen &=
            step.instructions >= source->filter.from && step.instructions < source->filter.to;
        pass->visitor->step(pass->context, &step);
    }
    advance(pass, &event->batch);
}

static void visit_events(replay *pass)
{
    const replay_process *process = &pass->process;
    for (const trace_event *event;
         !pass->source->is_stopped && (event = trace_next(process->reader));) {
        if (event->kind == TRACE_BATCH) {
            visit_batch(pass, event);
            continue;
        }
        const variables_block *block =
            process->tracker ? variables_follow(process->tracker, event) : NULL;
        if (pass->visitor->event)
            pass->visitor->event(pass->context, event, block);
    }
    const char *damage = trace_reader_damage(process->reader);
    if (damage)
        snprintf(pass->source->damage, sizeof pass->source->damage, "%s", damage);
}

static void visit_process(replay *pass, size_t index)
{
    const replay_source *source = pass->source;
    trace_reader *reader = trace_reader_open(source->whole, index);
    if (pass->visitor->skips_addresses)
        trace_reader_skip_addresses(reader);
    pass->process = (replay_process){index, trace_process_at(source->whole, index), reader,
                                     source->data ? variables_track(source->data, reader) : NULL};
    if (source->filter.function)
        pass->function = function_filter_new(source->whole, index, source->names,
                                             source->filter.function, &pass->functions.known);
    if (follows_callers(pass))
        trimmed_trace_follow(source->trimmed, index);
    if (pass->visitor->begin)
        pass->visitor->begin(pass->context, &pass->process);
    visit_events(pass);
    if (pass->visitor->end)
        pass->visitor->end(pass->context, &pass->process);

    if (pass->function) {
        pass->functions.has_matched |= function_filter_has_matched(pass->function);
        function_filter_free(pass->function);
    }
    if (source->data)
        variables_tracker_close(pass->process.tracker);
    trace_reader_close(reader);
}

static bool takes_process(replay *pass, size_t index)
{
    const replay_filter *filter = &pass->source->filter;
    const trace_process *process = trace_process_at(pass->source->whole, index);
    return (!filter->process ||
            is_owner(pass, &pass->processes, filter->process, process->program, process->pid)) &&
           (!filter->thread || choose_threads(pass, index));
}

static void show_accesses_to_types(replay *pass, size_t process)
{
    variables *data = pass->source->data;
    trace_reader *reader = trace_reader_open(pass->source->whole, process);
    variables_tracker *tracker = variables_track(data, reader);
    for (const trace_event *event; (event = trace_next(reader));) {
        variables_follow(tracker, event);
        if (event->kind != TRACE_BATCH)
            continue;
        if (variables_have_guesses(data))
            variables_attribute(tracker, event);
        advance(pass, &event->batch);
    }
    variables_tracker_close(tracker);
    trace_reader_close(reader);
}

static void prepare_data(replay *pass)
{
    replay_source *source = pass->source;
    if (!pass->visitor->can_repeat && !variables_are_checked(source->data)) {
        for (size_t i = 0; i < trace_process_count(source->whole); i++)
            if (takes_process(pass, i))
                show_accesses_to_types(pass, i);
        variables_check_guesses(source->data);
        pass->done = 0;
    }
    variables_begin_pass(source->data);
}

static bool check_match(candidates *found, const char *kind, const char *typed, failure *why)
{
    return !typed || found->has_matched ||
           choices_refuse(choices_nearest(&found->known), kind, typed, "trace", why);
}

static bool check_matches(replay *pass, failure *why)
{
    const replay_filter *filter = &pass->source->filter;
    if (filter->variable)
        choose_new_variables(pass);
    return check_match(&pass->processes, "process", filter->process, why) &&
           check_match(&pass->threads, "thread", filter->thread, why) &&
           check_match(&pass->phases, "phase", filter->phase, why) &&
           check_match(&pass->functions, "function", filter->function, why) &&
           check_match(&pass->variables, "variable", filter->variable, why) &&
           (!pass->source->data || variables_check_types(pass->source->data, why));
}

trimmed_trace *replay_trim(replay_source *source)
{
    if (!source->trimmed && frame_rules_hide_any(&source->rules))
        source->trimmed = trimmed_trace_new(source->whole, source->names, &source->rules);
    return source->trimmed;
}

bool replay_run(replay_source *source, const replay_visitor *visitor, void *context, failure *why)
{
    replay pass = {.source = source, .visitor = visitor, .context = context};
    uint64_t longest = 0;
    for (size_t i = 0; i < trace_process_count(source->whole); i++) {
        uint64_t instructions = trace_process_at(source->whole, i)->totals.instructions;
        pass.all += instructions;
        longest = MAX(longest, instructions);
    }
    if (source->filter.from > longest)
        return fail(why, "nothing from instruction %" PRIu64 " on: this trace has %" PRIu64,
                    source->filter.from, longest);

    if (source->data)
        prepare_data(&pass);
    for (size_t i = 0; i < trace_process_count(source->whole) && !source->is_stopped; i++)
        if (takes_process(&pass, i))
            visit_process(&pass, i);
    source->has_new_types = source->data && variables_check_guesses(source->data);
    bool has_read = pass.done || !*source->damage || fail(why, "%s", source->damage);
    bool matched = has_read && (source->is_stopped || check_matches(&pass, why));
    string_pool_free(&pass.strings);
    array_free(&pass.chosen_variables);
    array_free(&pass.chosen_accesses);
    array_free(&pass.chosen_threads);
    return matched;
}
