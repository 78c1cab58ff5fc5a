/* Says what went wrong in a recording's processes, once for each kind of trouble. */
#include <inttypes.h>
#include <strings.h>

#include "analysis/recording/loader.h"
#include "base/event.h"
#include "base/macros.h"

/* Troubles beyond the format's notes. */
enum { IS_DAMAGED = 1 << 28, WAS_KILLED = 1 << 29, IS_RUNNING = 1 << 30 };

static const struct {
    uint32_t trouble;
    const char *meaning;
} troubles[] = {
    {IS_DAMAGED, "the data is cut short or damaged, so only what is whole is shown"},
    {WAS_KILLED, "killed, crashed or ended by a raw system call, so the profile is incomplete: "
                 "it stops at the last sample"},
    {IS_RUNNING, "still running, so the profile is incomplete"},
    {NOTE_NO_SPACE, "the recording could not grow: free some disk space, or raise 'ulimit -f'"},
    {NOTE_NO_SOURCE, "a thread could not be sampled: see 'sect doctor'"},
    {NOTE_NO_KERNEL_TIME,
     "a thread had no timer, so its kernel time has no callers: raise 'ulimit -i'"},
    {NOTE_NO_UNWINDER, "libunwind could not be loaded, so there are no call stacks: install it"},
    {NOTE_MARKERS_DROPPED, "markers that were unbalanced or past a limit are left out"},
    {NOTE_SIGNAL_TAKEN, "the program kept the sampling signal blocked, so samples are missing"},
    {NOTE_SANDBOXED, "it entered a sandbox that forbids sampling, so the profile stops there"},
    {NOTE_SIGNAL_SHARED, "it handles SIGURG, which sect samples with: one that it sends to a "
                         "single thread may be lost"},
    {NOTE_NO_COUNTERS, "some counters could not be opened, and are left out: see 'sect doctor'"},
    {NOTE_SOME_CORES, "only some kinds of core have this event, so the rest are left out"},
};

static uint32_t troubles_of(const recording_process *process)
{
    bool was_killed = process->ended == ENDED_UNKNOWN && !(process->notes & NOTE_SANDBOXED);
    return (process->notes & (IS_DAMAGED - 1)) | (process->damaged ? IS_DAMAGED : 0) |
           (was_killed ? WAS_KILLED : 0) | (process->ended == ENDED_RUNNING ? IS_RUNNING : 0);
}

static void warn_of(recording *run, uint32_t trouble, const char *meaning)
{
    const recording_process *first = NULL;
    size_t count = 0;
    array_each(process, &run->processes)
        if ((troubles_of(process) & trouble) && !count++)
            first = process;
    if (!first)
        return;
    const char *others = count > 1 ? arena_format(&run->memory, " and %zu more", count - 1) : "";
    array_push(&run->warnings, arena_format(&run->memory, "%s (pid %d)%s: %s", first->program,
                                            first->pid, others, meaning));
}

static void warn_of_timer(recording *run)
{
    array_each(process, &run->processes) {
        if (!(process->notes & NOTE_USED_TIMER) || strcasecmp(process->event, "timer") == 0)
            continue;
        array_push(&run->warnings,
                   arena_format(&run->memory,
                                "%s sampled by the timer, at most once a kernel tick, because %s: "
                                "see 'sect doctor'",
                                recording_has_note(run, NOTE_USED_EVENT) ? "some threads were"
                                                                         : "the program was",
                                event_explain_error(process->event_error)));
        return;
    }
}

/* Some hypervisors accept an event and never count it. No program runs with none of the events that
 * have portable names, so their zeros would be false. */
static void drop_dead_counters(recording *run)
{
    const char *names = NULL;
    for (size_t i = 0; i < run->counter_names.count; i++) {
        const event_definition *known = event_find_definition(run->counter_names.items[i]);
        uint32_t bit = 1U << (COUNTER_HARDWARE + i);
        if (!known || known->encoding.kind != EVENT_HARDWARE || (run->moved_counters & bit))
            continue;
        run->dead_counters |= bit;
        names = names ? arena_format(&run->memory, "%s, %s", names, known->name) : known->name;
    }
    if (names)
        array_push(&run->warnings,
                   arena_format(&run->memory, "left out, since they counted nothing: %s", names));
}

void warnings_add(recording *run)
{
    for (size_t i = 0; i < COUNT_OF(troubles); i++)
        warn_of(run, troubles[i].trouble, troubles[i].meaning);
    warn_of_timer(run);
    drop_dead_counters(run);
    if (run->lost)
        array_push(&run->warnings,
                   arena_format(&run->memory,
                                "%" PRIu64 " %s lost; the cost is shown as (not sampled)",
                                run->lost, run->lost == 1 ? "sample was" : "samples were"));
}
