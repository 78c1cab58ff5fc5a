/* Says what went wrong in a recording's processes, once for each kind of trouble. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "analysis/recording/loader.h"
#include "base/macros.h"
#include "base/units.h"
#include "perf/event.h"

/* Troubles beyond the format's notes. */
enum {
    WENT_ON = 1 << 26,
    IS_OUT_OF_SIGHT = 1 << 27,
    IS_DAMAGED = 1 << 28,
    WAS_KILLED = 1 << 29,
    IS_RUNNING = 1 << 30
};

#define NOT_ENTERED "sect cannot enter static or setuid programs, or those run without LD_PRELOAD"

static const struct {
    uint32_t trouble;
    const char *meaning;
} troubles[] = {
    {IS_DAMAGED, "the data is cut short or damaged, so only what is whole is shown"},
    {WAS_KILLED, "killed, crashed or ended by a raw system call, so the profile is incomplete: "
                 "it stops at the last sample"},
    {IS_OUT_OF_SIGHT, "killed, or still running on another host, so the profile is incomplete"},
    {IS_RUNNING, "still running, so the profile is incomplete"},
    {WENT_ON, "it executed a program that is not in the recording: " NOT_ENTERED},
    {NOTE_NO_SPACE, "the recording could not grow: free some disk space, or raise 'ulimit -f'"},
    {NOTE_NO_SOURCE, "a thread could not be sampled: see 'sect doctor'"},
    {NOTE_NO_KERNEL_TIME,
     "a thread had no timer, so its kernel time has no callers: raise 'ulimit -i'"},
    {NOTE_NO_UNWINDER, "sect 0.1.0 could not load libunwind, so there are no call stacks"},
    {NOTE_MARKERS_DROPPED, "markers that were unbalanced or past a limit are left out"},
    {NOTE_SIGNAL_TAKEN, "the program kept the sampling signal blocked, so samples are missing"},
    {NOTE_SANDBOXED, "it entered a sandbox that forbids sampling, so the profile stops there"},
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

static uint32_t troubles_of(const recording_process *process)
{
    bool was_killed = process->ended == ENDED_UNKNOWN && !(process->notes & NOTE_SANDBOXED);
    bool went_on = process->ended == ENDED_EXEC && !process->continued;
    return (process->notes & (WENT_ON - 1)) | (process->damaged ? IS_DAMAGED : 0) |
           (went_on ? WENT_ON : 0) |
           (!was_killed                  ? 0
            : is_rank_elsewhere(process) ? IS_OUT_OF_SIGHT
                                         : WAS_KILLED) |
           (process->ended == ENDED_RUNNING ? IS_RUNNING : 0);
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

/* The most CPU time that a process may well use after its last reading. */
static double unread_ns(const recording_process *process)
{
    enum { PROCESS_NS = 2 * NS_PER_MS, THREAD_NS = 200 * NS_PER_US, BYTES_FREED_PER_NS = 4 };
    double thread_ns = process->ended == ENDED_UNKNOWN ? (double)process->interval_ns : THREAD_NS;
    return PROCESS_NS + process->thread_count * thread_ns +
           (double)process->peak_rss_bytes / BYTES_FREED_PER_NS;
}

/* A process and its descendants. The kernel tells it what they used, whether or not they are here.
 */
typedef struct {
    const recording_process *root;
    double missing_ns, doubt_ns;
} family;

static void add_to_family(family *tree, const recording_process *process, double own_ns)
{
    const recording_process *root = tree->root = tree->root ?: process;
    if (process->pid == root->pid && process->pid_namespace == root->pid_namespace &&
        process->host == root->host) {
        tree->missing_ns += (double)process->children_cpu_ns;
    } else {
        tree->missing_ns -= own_ns;
        tree->doubt_ns += unread_ns(process);
    }
}

static void warn_of_missing_children(recording *run)
{
    enum { NOTICEABLE_NS = 50 * NS_PER_MS };
    const double noticeable_share = 0.05;
    family *families = memory_allocate(run->ranks.count + 1, sizeof *families);
    double missing = 0, doubt = 0, recorded = 0;
    array_each(process, &run->processes) {
        double own = process->continued ? 0 : (double)process->cpu_ns;
        recorded += own;
        bool is_apart = run->is_job && process->rank >= 0;
        add_to_family(&families[is_apart ? process->rank_index + 1 : 0], process, own);
    }
    for (size_t i = 0; i <= run->ranks.count; i++) {
        missing += families[i].missing_ns;
        doubt += families[i].doubt_ns;
    }
    free(families);
    if (missing < doubt + MAX(NOTICEABLE_NS, noticeable_share * recorded))
        return;
    run->lacks_programs = true;
    array_push(&run->warnings,
               arena_format(&run->memory,
                            "child processes used %.2f s of CPU time that is not in the "
                            "recording: " NOT_ENTERED,
                            missing / NS_PER_SECOND));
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
    warn_of_missing_children(run);
    array_each(process, &run->processes)
        run->lacks_programs |= (troubles_of(process) & WENT_ON) != 0;
    for (size_t i = 0; i < COUNT_OF(troubles); i++)
        warn_of(run, troubles[i].trouble, troubles[i].meaning);
    warn_of_missing_ranks(run);
    warn_of_timer(run);
    drop_dead_counters(run);
    if (run->lost)
        array_push(&run->warnings,
                   arena_format(&run->memory,
                                "%" PRIu64 " %s lost; the cost is shown as not sampled", run->lost,
                                run->lost == 1 ? "sample was" : "samples were"));
}
