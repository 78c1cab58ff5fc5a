#include "cli/common/overview.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/profile_fields.h"

/* As getrusage() would give it, over all processes. */
typedef struct {
    double cpu_ns, user_ns, system_ns;
    uint64_t peak_rss_bytes;
    size_t processes;
} usage;

static usage usage_of(const recording *run)
{
    usage sum = {0};
    array_each(process, &run->processes) {
        sum.peak_rss_bytes = MAX(sum.peak_rss_bytes, process->peak_rss_bytes);
        sum.cpu_ns += (double)process->cpu_ns - (double)process->inherited_cpu_ns;
        sum.user_ns += (double)process->user_ns - (double)process->inherited_user_ns;
        sum.system_ns += (double)process->system_ns - (double)process->inherited_system_ns;
        sum.processes += !process->continued;
    }
    return sum;
}

static const char *as_time(arena *memory, double ns)
{
    return ns > 0 ? table_format_number(memory, COLUMN_SECONDS, ns / NS_PER_SECOND) : "0 s";
}

const char *overview_command(arena *memory, const recording *run, size_t width)
{
    const recording_process *first = recording_first_process(run);
    const char *command =
        table_printable(memory, *first->command ? first->command : first->program);
    if (strlen(command) <= width)
        return command;
    while ((command[width] & 0xc0) == 0x80)
        width--;
    return arena_format(memory, "%.*s...", (int)width, command);
}

const char *overview_usage(arena *memory, const recording *run)
{
    usage sum = usage_of(run);
    const char *line = arena_format(memory, "%s%s wall", run->is_cut ? "the last " : "",
                                    as_time(memory, (double)run->duration_ns));
    /* A process that was killed early has not said. */
    if (sum.peak_rss_bytes)
        line = arena_format(memory, "%s, %s user, %s system, %s peak memory", line,
                            as_time(memory, sum.user_ns), as_time(memory, sum.system_ns),
                            table_format_number(memory, COLUMN_BYTES, (double)sum.peak_rss_bytes));
    size_t hosts = recording_count_hosts(run);
    if (run->ranks.count > 1)
        return arena_format(memory, "%s, %s ranks%s", line,
                            table_count_text(memory, run->ranks.count),
                            hosts > 1 ? arena_format(memory, " on %zu hosts", hosts) : "");
    if (sum.processes > 1)
        return arena_format(memory, "%s, %zu processes", line, sum.processes);
    if (run->threads.count > run->processes.count)
        return arena_format(memory, "%s, %zu threads", line,
                            run->threads.count - run->processes.count + 1);
    return line;
}

const char *overview_total(arena *memory, const profile *result)
{
    const recording *run = result->run;
    const char *cost = profile_total_text(memory, result);
    const char *samples = arena_format(
        memory, "%s sample%s", table_format_number(memory, COLUMN_COUNT, result->total.samples),
        round(result->total.samples) == 1 ? "" : "s");
    if (result->lacks_event)
        return arena_format(memory, "%s could not be sampled", table_printable(memory, run->event));
    const char *meaning = table_printable(memory, result->cost->meaning);
    if (cost_is_exact(result->cost))
        return arena_format(memory, "%s %s, counted", cost, meaning);
    if (result->cost->unit != UNIT_NANOSECONDS)
        return arena_format(memory, "%s %s, %s", cost, meaning, samples);
    if (cost_has_stream(result->cost, STREAM_WAIT) || !cost_has_stream(result->cost, STREAM_CPU))
        return arena_format(memory, "%s of %s, %s", cost, meaning, samples);
    bool mixed =
        recording_has_note(run, NOTE_USED_EVENT) && recording_has_note(run, NOTE_USED_TIMER);
    bool paused =
        recording_has_flag(run, PROCESS_STARTED_PAUSED) || recording_has_note(run, NOTE_WAS_PAUSED);
    return arena_format(memory, "%s of %s%s, %s by %s%s", as_time(memory, result->total.cost),
                        meaning, paused ? " while not paused" : "", samples, recording_source(run),
                        mixed ? " and timer" : "");
}

/* Time off the CPU in the intervals in which a thread never gave it up. */
static double preempted_ns(const recording *run)
{
    double sum = 0;
    array_each(thread, &run->threads)
        sum += thread->preempted_ns;
    return sum;
}

const char *overview_waiting(arena *memory, const recording *run)
{
    /* In a shorter run, the waiting is mostly the start of the process. */
    enum { NOTICEABLE_NS = 100 * NS_PER_MS };
    double span_ns = (double)MAX(run->duration_ns, 1) * (double)MAX(run->ranks.count, 1);
    double busy = usage_of(run).cpu_ns / span_ns;
    if (run->duration_ns < NOTICEABLE_NS || busy >= 0.5 || run->lacks_programs)
        return NULL;
    bool is_crowded = preempted_ns(run) > (1 - busy) * span_ns / 2;
    bool has_waits = run->streams[STREAM_WAIT].is_recorded;
    return arena_format(memory, "It mostly waited%s: on a CPU for %.0f%% of the time%s.",
                        is_crowded ? " its turn on a busy machine" : "", busy * 100,
                        is_crowded || has_waits ? "" : ", and only that is sampled");
}
