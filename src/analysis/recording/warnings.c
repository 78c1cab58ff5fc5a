/* Says what went wrong in a recording's processes, once for each kind of trouble. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "analysis/recording/heap/stream.h"
#include "analysis/recording/loader.h"
#include "analysis/recording/missing_cpu.h"
#include "base/macros.h"
#include "base/units.h"
#include "perf/event.h"

/* Troubles beyond the format's notes. */
enum {
    WENT_ON = 1 << 24,
    IS_OUT_OF_SIGHT = 1 << 25,
    IS_DAMAGED = 1 << 26,
    WAS_KILLED = 1 << 27,
    HAS_VANISHED = 1 << 28,
    IS_RUNNING = 1 << 29,
    HAS_TOTALS_ONLY = 1 << 30,
};
#define IS_UNREADABLE (1ULL << 31)
#define LOST_ITS_OBSERVER (1ULL << 32)
#define LACKS_DESCRIPTORS (1ULL << 33)

/* After these, the programs that a process starts cannot be recorded. */
enum {
    SHUTS_OUT = NOTE_DIRECTORY_MISSING | NOTE_DIRECTORY_DENIED | NOTE_NO_SPACE | NOTE_SANDBOXED
};

#define NOT_ENTERED "sect can miss static or setuid programs, and those run without LD_PRELOAD"
#define UNSAFE_TIMER "on this kernel a timer's signal could interrupt a system call"

static const struct {
    uint64_t trouble;
    const char *meaning;
} troubles[] = {
    {IS_DAMAGED, "the data is cut short or damaged, so only what is whole is shown"},
    {WAS_KILLED, "killed or crashed, so the profile is incomplete: it stops at the last sample"},
    {HAS_VANISHED, "killed, crashed or ended by a raw system call, so the profile is incomplete: "
                   "it stops at the last sample"},
    {LOST_ITS_OBSERVER, "sect was killed while recording it, so the profile stops there"},
    {LACKS_DESCRIPTORS, "sect ran out of file descriptors, so threads, children and names may be "
                        "missing: raise 'ulimit -Hn'"},
    {IS_UNREADABLE, "it is another user's or not dumpable, so it has only its totals: for samples "
                    "and stacks, attach with sudo"},
    {NOTE_HIDDEN_EXIT,
     "a Go program exits unseen, so whether it ended normally is not known; all of "
     "its samples are here. 'sect record' knows, for the program that it starts"},
    {IS_OUT_OF_SIGHT, "killed, or still running on another host, so the profile is incomplete"},
    {IS_RUNNING, "still running, so the profile is incomplete"},
    {WENT_ON, "it executed a program that is not in the recording: " NOT_ENTERED},
    {NOTE_NO_SPACE, "the recording could not grow: free some disk space, or raise 'ulimit -f'"},
    {NOTE_DIRECTORY_MISSING,
     "after chroot or a change of mounts the recording was out of its reach, so "
     "the programs that it then started are left out"},
    {NOTE_DIRECTORY_DENIED,
     "after a change of user or a Landlock rule it could not write to the recording, so "
     "the programs that it then started are left out"},
    {HAS_TOTALS_ONLY,
     "there are only totals and no samples, since it had no perf event and " UNSAFE_TIMER
     ": accept that with '-e timer', or see 'sect doctor'"},
    {NOTE_TIMER_UNSAFE, "its kernel time is counted and has no callers, since " UNSAFE_TIMER},
    {NOTE_FILTER_MAY_KILL,
     "it opened no perf event, since its seccomp filter might kill it for that: "
     "'sect record' tries one out first"},
    {NOTE_EVENT_UNSAFE,
     "the event was counted and not sampled, since SIGTRAP could not be used and "
     "another signal could interrupt a sleep: --no-traps takes that risk"},
    {NOTE_NO_SOURCE, "a thread could not be sampled: see 'sect doctor'"},
    {NOTE_USES_RING, "threads that wait on an io_uring have no timer, since its signal would end "
                     "the wait, so their kernel time has no callers"},
    {NOTE_NO_KERNEL_TIME,
     "a thread had no timer, so its kernel time has no callers: raise 'ulimit -i'"},
    {NOTE_NO_UNWINDER, "sect 0.1.0 could not load libunwind, so there are no call stacks"},
    {NOTE_MARKERS_DROPPED, "markers that were unbalanced or past a limit are left out"},
    {NOTE_SIGNAL_TAKEN, "the program kept the sampling signal blocked, so samples are missing"},
    {NOTE_SANDBOXED, "it entered a sandbox that forbids sampling, or asked to be traced, so the "
                     "profile stops there"},
    {NOTE_SIGNAL_SHARED, "it handles SIGURG, which sect samples with: one that it sends to a "
                         "single thread may be lost"},
    {NOTE_NO_COUNTERS, "some counters could not be opened, and are left out: see 'sect doctor'"},
    {NOTE_SOME_CORES, "only some kinds of core have this event, so the rest are left out"},
};

/* A file system need not show one host the locks of another. */
static bool is_rank_elsewhere(const recording_process *process)
{
    char host[HOST_NAME_MAX + 1] = "";
    return process->rank >= 0 && !gethostname(host, sizeof host - 1) && strcmp(host, process->host);
}

static uint64_t trouble_of_ending(const recording_process *process)
{
    if (process->ended == ENDED_RUNNING)
        return process->was_stopped ? 0 : IS_RUNNING;
    if (process->ended == ENDED_EXEC)
        return process->continued || process->continued_unlike || (process->notes & SHUTS_OUT)
                   ? 0
                   : WENT_ON;
    if (process->ended == ENDED_EXIT || (process->notes & NOTE_SANDBOXED))
        return 0;
    if (process->was_signalled)
        return WAS_KILLED;
    if (is_rank_elsewhere(process))
        return IS_OUT_OF_SIGHT;
    if (process->flags & PROCESS_OUTSIDE)
        return LOST_ITS_OBSERVER;
    return process->notes & NOTE_HIDDEN_EXIT ?: HAS_VANISHED;
}

/* A note that gives a cause silences those that give only its effect. */
static uint32_t troubles_of_notes(uint32_t notes)
{
    notes &= (WENT_ON - 1) & ~NOTE_HIDDEN_EXIT;
    if (notes & (NOTE_TIMER_UNSAFE | NOTE_FILTER_MAY_KILL | NOTE_EVENT_UNSAFE))
        notes &= ~NOTE_NO_SOURCE;
    if (notes & NOTE_FILTER_MAY_KILL)
        notes &= ~NOTE_NO_COUNTERS;
    if (notes & (NOTE_TIMER_UNSAFE | NOTE_USES_RING))
        notes &= ~NOTE_NO_KERNEL_TIME;
    if ((notes & NOTE_TIMER_UNSAFE) && !(notes & NOTE_USED_EVENT))
        notes = (notes & ~NOTE_TIMER_UNSAFE) | HAS_TOTALS_ONLY;
    return notes;
}

static uint64_t troubles_of(const recording_process *process)
{
    uint32_t notes = process->notes;
    if (process->flags & PROCESS_OUTSIDE)
        notes &= ~NOTE_NO_SOURCE; /* warn_of_outside() gives the cause. */
    if (!(process->flags & PROCESS_COST_IS_TIME))
        notes &= ~NOTE_TIMER_UNSAFE; /* The timer samples only time. */
    if (process->ended != ENDED_EXEC && !process->children_cpu_ns) /* It started no program. */
        notes &= ~(NOTE_DIRECTORY_MISSING | NOTE_DIRECTORY_DENIED);
    return troubles_of_notes(notes) | trouble_of_ending(process) |
           (process->damaged ? IS_DAMAGED : 0) |
           (process->flags & PROCESS_UNREADABLE ? IS_UNREADABLE : 0) |
           (process->notes & NOTE_NO_DESCRIPTORS ? LACKS_DESCRIPTORS : 0);
}

static void warn_of(recording *run, uint64_t trouble, const char *meaning)
{
    const recording_process *first = NULL;
    size_t count = 0;
    array_each(process, &run->processes)
        if ((troubles_of(process) & trouble) && !count++)
            first = process;
    if (!first)
        return;
    const char *others = count > 1 ? arena_format(&run->memory, " and %zu more", count - 1) : "";
    const char *rank = run->ranks.count > 1 && first->rank >= 0
                           ? arena_format(&run->memory, "rank %d, ", first->rank)
                           : "";
    array_push(&run->warnings, arena_format(&run->memory, "%s (%spid %d)%s: %s", first->program,
                                            rank, first->pid, others, meaning));
}

static void warn_of_missing_ranks(recording *run)
{
    if (run->ranks.count >= run->job_size)
        return;
    size_t first = 0;
    while (first < run->ranks.count && (size_t)run->ranks.items[first].number == first)
        first++;
    array_push(&run->warnings,
               arena_format(&run->memory,
                            "only %zu of the job's %u ranks are here (not rank %zu): to have all, "
                            "record each into one directory that all hosts share",
                            run->ranks.count, run->job_size, first));
}

static const char *why_children_are_missing(const recording *run)
{
    if (recording_has_note(run, NOTE_DIRECTORY_MISSING))
        return "it was out of their reach, after chroot or a change of mounts";
    if (recording_has_note(run, NOTE_DIRECTORY_DENIED))
        return "they could not write to it, after a change of user or a Landlock rule";
    if (recording_has_note(run, NOTE_NO_SPACE))
        return "it could not grow";
    if (recording_has_note(run, NOTE_SANDBOXED))
        return "a sandbox forbade sampling";
    if (run->lacks_files)
        return "some processes are left out, as the warning before says";
    return NOT_ENTERED ", and one with its own SECT_OUTPUT is recorded there";
}

static void warn_of_missing_children(recording *run)
{
    enum { NOTICEABLE_NS = 50 * NS_PER_MS };
    const double noticeable_share = 0.05;
    missing_cpu missing = missing_cpu_of(run);
    if (missing.ns < missing.doubt_ns + MAX(NOTICEABLE_NS, noticeable_share * missing.recorded_ns))
        return;
    run->lacks_programs = true;
    array_push(&run->warnings,
               arena_format(&run->memory,
                            "child processes used %.2f s of CPU time that is not in the "
                            "recording: %s",
                            missing.ns / NS_PER_SECOND, why_children_are_missing(run)));
}

static void warn_of_timer(recording *run)
{
    array_each(process, &run->processes) {
        if (!(process->notes & NOTE_USED_TIMER) || !process->event_error)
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

static void warn_of_outside(recording *run)
{
    array_each(process, &run->processes) {
        if (!(process->flags & PROCESS_OUTSIDE) || process->flags & PROCESS_UNREADABLE ||
            !(process->notes & NOTE_NO_SOURCE))
            continue;
        array_push(&run->warnings,
                   arena_format(&run->memory,
                                "%s (pid %d): it had no agent, and threads have totals and no "
                                "samples because %s: see 'sect doctor'",
                                process->program, process->pid,
                                event_explain_error(process->event_error)));
        return;
    }
}

/* Some hypervisors accept an event and never count it. Few programs run with none of an event that
 * has a portable name, so a total of zero cannot be trusted. */
static void drop_dead_counters(recording *run)
{
    const char *names = NULL;
    for (size_t i = 0; i < run->counter_names.count; i++) {
        const event_definition *known = event_find_definition(run->counter_names.items[i]);
        uint32_t bit = 1U << (COUNTER_HARDWARE + i);
        if (!known || known->kind != EVENT_HARDWARE || (run->moved_counters & bit))
            continue;
        run->dead_counters |= bit;
        names = names ? arena_format(&run->memory, "%s, %s", names, known->name) : known->name;
    }
    if (names)
        array_push(&run->warnings,
                   arena_format(&run->memory, "left out, since they counted nothing: %s", names));
}

static void warn_of_unseen_heap(recording *run)
{
    array_each(process, &run->processes)
        if (heap_obstacle(process)) {
            array_push(&run->warnings,
                       arena_format(&run->memory, "the allocations of %s are left out, since it %s",
                                    process->program, heap_obstacle(process)));
            return;
        }
}

/* An observer that falls behind reads no totals either. */
static void warn_of_loss(recording *run)
{
    if (!run->lost)
        return;
    bool fell_behind = false;
    array_each(process, &run->processes)
        fell_behind |=
            process->lost && process->flags & PROCESS_OUTSIDE && !(process->notes & NOTE_NO_SPACE);
    array_push(&run->warnings,
               arena_format(&run->memory, "%" PRIu64 " %s lost; the cost is shown as not sampled%s",
                            run->lost, run->lost == 1 ? "sample was" : "samples were",
                            fell_behind ? ", but is missing for threads that ended meanwhile. "
                                          "If sect cannot keep up, lower -F or raise ulimit -l"
                                        : ""));
}

void warnings_add(recording *run)
{
    warn_of_missing_children(run);
    array_each(process, &run->processes)
        run->lacks_programs |=
            (process->ended == ENDED_EXEC && !process->continued) ||
            (troubles_of(process) & (NOTE_DIRECTORY_MISSING | NOTE_DIRECTORY_DENIED));
    for (size_t i = 0; i < COUNT_OF(troubles); i++)
        warn_of(run, troubles[i].trouble, troubles[i].meaning);
    warn_of_missing_ranks(run);
    warn_of_timer(run);
    warn_of_outside(run);
    warn_of_unseen_heap(run);
    drop_dead_counters(run);
    warn_of_loss(run);
}
