/* Describes ranks, processes, threads and phases: those that the program marked, or else those
 * found. */
#include "analysis/page/content.h"
#include "analysis/timeline/found_phases.h"
#include "base/macros.h"
#include "base/short_name.h"
#include "output/table.h"

/* Phase instances in a page. It bounds the page's size and the time to redraw it. */
enum { MAX_INSTANCES = 300 * 1000 };

typedef struct {
    const char *name;
    int32_t id;
    uint64_t start_ns, end_ns;
} holder;

static json_t *add_holder(json_t *list, holder one)
{
    json_t *entry = json_pack("{so si sI sI}", "name", table_json_string(one.name), "id", one.id,
                              "start", (json_int_t)page_time(one.start_ns), "end",
                              (json_int_t)page_time(one.end_ns) + 1);
    json_array_append_new(list, entry);
    return entry;
}

static void describe_holders(page_content *content)
{
    const recording *run = content->run;
    json_t *processes = content_add_list(content, "processes");
    array_each(process, &run->processes) {
        holder one = {process->program, process->pid, process->start_ns, process->end_ns};
        json_object_update_new(
            add_holder(processes, one),
            json_pack("{si sb}", "rank", process->rank, "continued", process->continued));
    }
    json_t *ranks = content_add_list(content, "ranks");
    array_each(rank, &run->ranks) {
        const char *host = run->processes.items[rank->first_process].host;
        json_array_append_new(
            ranks, json_pack("{si so}", "number", rank->number, "host", table_json_string(host)));
    }
    json_t *threads = content_add_list(content, "threads");
    array_each(thread, &run->threads) {
        const recording_process *process = &run->processes.items[thread->process];
        bool is_main = process->main_thread == thread - run->threads.items;
        holder one = {thread->name, thread->tid, is_main ? process->start_ns : thread->start_ns,
                      thread->end_ns};
        json_object_set_new(add_holder(threads, one), "process", json_integer(thread->process));
    }
}

static size_t count_instances(const recording *run, uint64_t shortest_ns)
{
    size_t count = 0;
    array_each(thread, &run->threads)
        array_each(instance, &thread->instances)
            count += instance->end_ns - instance->start_ns >= shortest_ns;
    return count;
}

/* Leaves out the briefest, if there are too many. Counts those kept of each phase in `drawn`. */
static void describe_instances(page_content *content, uint64_t *drawn)
{
    uint64_t shortest_ns = 0;
    while (count_instances(content->run, shortest_ns) > MAX_INSTANCES && shortest_ns < INT64_MAX)
        shortest_ns = MAX(2 * shortest_ns, NS_PER_US);
    if (shortest_ns)
        content_warn(content, "thinned the phases: the timeline has no instance under %g ms",
                     (double)shortest_ns / NS_PER_MS);

    column *starts = columns_add(&content->columns, "instanceStart", PACK_STEP);
    column *lengths = columns_add(&content->columns, "instanceLength", PACK_STEP);
    column *phases = columns_add(&content->columns, "instancePhase", PACK_INDEX);
    column *ends = columns_add(&content->columns, "threadInstanceEnd", PACK_STEP);
    array_each(thread, &content->run->threads) {
        array_each(instance, &thread->instances) {
            if (instance->end_ns - instance->start_ns < shortest_ns)
                continue;
            column_put(starts, page_time(instance->start_ns));
            column_put(lengths, page_time(instance->end_ns) - page_time(instance->start_ns));
            column_put(phases, instance->phase);
            drawn[instance->phase]++;
        }
        column_put(ends, starts->count);
    }
}

static void describe_phases(page_content *content)
{
    const recording *run = content->run;
    uint64_t *drawn = memory_allocate(run->phases.count, sizeof *drawn);
    describe_instances(content, drawn);
    json_t *list = content_add_list(content, "phases");
    arena memory = {0};
    const profile_durations *whole = profile_phase_durations(&memory, &content->everything);
    for (size_t i = 0; i < run->phases.count; i++) {
        const recording_phase *phase = &run->phases.items[i];
        json_array_append_new(
            list, json_pack("{so so si si sf sf sf so}", "name", table_json_string(phase->name),
                            "path", table_json_string(phase->path), "parent", phase->parent,
                            "depth", phase->depth, "count", whole[i].count, "drawn",
                            (double)drawn[i], "wall", whole[i].wall / NS_PER_SECOND, "marker",
                            code_marker_line(content, phase->site)));
    }
    arena_free(&memory);
    free(drawn);
}

static void describe_found_phases(page_content *content)
{
    json_t *list = content_add_list(content, "foundPhases");
    if (content->run->phases.count > 1)
        return;
    found_phases found = found_phases_in(content->names, &content->everything, 0);
    array_each(stretch, &found.stretches)
        json_array_append_new(
            list, json_pack("{so sI sI si}", "name",
                            table_json_string(short_name_bare(
                                &found.memory, found.phases.items[stretch->phase].name)),
                            "start", (json_int_t)page_time(stretch->start_ns), "end",
                            (json_int_t)page_time(stretch->end_ns + NS_PER_US - 1), "group",
                            stretch->phase));
    found_phases_free(&found);
}

void tracks_describe(page_content *content)
{
    describe_holders(content);
    describe_phases(content);
    describe_found_phases(content);
}
