#include "analysis/profile/selection.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

enum { MAX_CHOICES = 8, MAX_CHOICE_BYTES = 80 };

/* What a filter could have named. */
typedef struct {
    const char *names[MAX_CHOICES];
    size_t count;
    bool more;
} choices;

static void offer(choices *known, const char *name)
{
    for (size_t i = 0; i < known->count; i++)
        if (strcmp(known->names[i], name) == 0)
            return;
    if (known->count == MAX_CHOICES)
        known->more = true;
    else
        known->names[known->count++] = name;
}

static bool refuse(const choices *known, const char *kind, const char *typed, failure *why)
{
    if (!known->count)
        return fail(why, "no %s '%.200s': this recording has none", kind, typed);
    char buffer[MAX_CHOICES * (MAX_CHOICE_BYTES + 2) + 1];
    text list = TEXT_IN(buffer);
    for (size_t i = 0; i < known->count; i++) {
        text_add(&list, i ? ", " : "");
        text_add_bytes(&list, known->names[i], strnlen(known->names[i], MAX_CHOICE_BYTES));
    }
    return fail(why, "no %s '%.200s': this recording has %s%s", kind, typed, buffer,
                known->more ? " and more" : "");
}

static bool *flags_for(selection *chosen, size_t count, bool value)
{
    return memset(arena_allocate(&chosen->memory, count, sizeof(bool)), value, count);
}

/* Offers it too, while there is room. */
static bool is_named(selection *chosen, choices *known, const char *typed, const char *name,
                     int32_t id)
{
    if (!known->more)
        offer(known, arena_format(&chosen->memory, "%s (%d)", name, id));
    uint64_t number;
    return strcmp(typed, name) == 0 ||
           (units_parse_count(typed, &number) && number == (uint64_t)id);
}

static bool choose_processes(selection *chosen, const recording *run, failure *why)
{
    const char *typed = chosen->filter.process;
    chosen->processes = flags_for(chosen, run->processes.count, true);
    choices known = {0};
    bool any = !typed;
    for (size_t i = 0; typed && i < run->processes.count; i++) {
        const recording_process *process = &run->processes.items[i];
        any |= chosen->processes[i] =
            is_named(chosen, &known, typed, process->program, process->pid);
    }
    return any || refuse(&known, "process", typed, why);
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
            (!typed || is_named(chosen, &known, typed, thread->name, thread->tid));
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
            offer(&known, phase->path);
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
        offer(&known, name);
    }
    return any || refuse(&known, "module", typed, why);
}

/* A C++ function may be named without its parameters. */
static bool holds_function(const symbols_location *location, const char *typed)
{
    size_t length = strlen(typed);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        const char *name = location->frames[i].function->name;
        if (strncmp(name, typed, length) == 0 && (!name[length] || name[length] == '('))
            return true;
    }
    return false;
}

static bool refuse_function(code_names *names, const char *typed, failure *why)
{
    choices alike = {0}, others = {0};
    for (uint32_t i = 0; i < names->run->locations.count; i++) {
        const symbols_location *location = code_names_location(names, i);
        for (uint32_t frame = 0; frame < location->frame_count; frame++) {
            const char *name = location->frames[frame].function->name;
            offer(strcasestr(name, typed) ? &alike : &others, name);
        }
    }
    alike.more |= others.count > 0;
    return refuse(alike.count ? &alike : &others, "sampled function", typed, why);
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
            (typed && holds_function(code_names_location(names, frame->location), typed));
        chosen->stacks[i] =
            inside[i] && chosen->modules[run->locations.items[frame->location].module];
    }
    return any || refuse_function(names, typed, why);
}

static bool check_cpu(selection *chosen, const recording *run, failure *why)
{
    if (chosen->filter.cpu == UINT64_MAX)
        return true;
    bool *seen = flags_for(chosen, UINT16_MAX + 1, false);
    array_each(thread, &run->threads)
        array_each(sample, &thread->samples)
            seen[sample->cpu] = true;
    choices known = {0};
    for (unsigned cpu = 0; cpu <= UINT16_MAX; cpu++) {
        if (seen[cpu] && cpu == chosen->filter.cpu)
            return true;
        if (seen[cpu])
            offer(&known, arena_format(&chosen->memory, "%u", cpu));
    }
    return refuse(&known, "sampled CPU",
                  arena_format(&chosen->memory, "%" PRIu64, chosen->filter.cpu), why);
}

static bool check_time(const selection *chosen, const recording *run, failure *why)
{
    return chosen->filter.from_ns <= run->duration_ns ||
           fail(why, "nothing from %gs on: this recording lasts %.3gs",
                (double)chosen->filter.from_ns / NS_PER_SECOND,
                (double)run->duration_ns / NS_PER_SECOND);
}

bool selection_make(selection *chosen, code_names *names, const profile_filter *filter,
                    failure *why)
{
    *chosen = (selection){
        .filter = *filter,
        .by_time = filter->from_ns > 0 || filter->to_ns < UINT64_MAX,
        .by_code = filter->module || filter->function || filter->cpu < UINT64_MAX,
        .by_owner = filter->thread || filter->process,
    };
    const recording *run = names->run;
    return choose_processes(chosen, run, why) && choose_threads(chosen, run, why) &&
           choose_phases(chosen, run, why) && choose_modules(chosen, names, why) &&
           choose_stacks(chosen, names, why) && check_cpu(chosen, run, why) &&
           check_time(chosen, run, why);
}

void selection_free(selection *chosen)
{
    arena_free(&chosen->memory);
}
