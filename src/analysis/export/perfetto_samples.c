/* Samples and their stacks, as Perfetto's own profiler writes them. */
#include <math.h>
#include <string.h>

#include "analysis/export/name_table.h"
#include "analysis/export/perfetto_writer.h"
#include "base/macros.h"
#include "output/table.h"

enum {
    INTERNED_FUNCTION_NAMES = 5,
    INTERNED_FRAMES = 6,
    INTERNED_CALLSTACKS = 7,
    INTERNED_BUILD_IDS = 16,
    INTERNED_MAPPING_PATHS = 17,
    INTERNED_SOURCE_PATHS = 18,
    INTERNED_MAPPINGS = 19,
};
enum { INTERNED_ID = 1, INTERNED_STRING }; /* Everything interned starts with its id, from 1. */
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH_IDS = 7 };
enum { FRAME_NAME_ID = 2, FRAME_MAPPING_ID, FRAME_ADDRESS, FRAME_SOURCE_PATH_ID, FRAME_LINE };
enum { CALLSTACK_FRAME_IDS = 2 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_CALLSTACK_ID, SAMPLE_MODE, SAMPLE_COUNT };
enum { MODE_KERNEL = 1, MODE_USER };

typedef struct {
    perfetto_writer *writer;
    name_table function_names, source_paths;
    map mappings, frames;
    bool *has_callstack; /* For each node. */
    stack_steps steps;
} interner;

static protobuf *begin_interned(interner *known, unsigned field, uint32_t id, size_t *begun)
{
    protobuf *out = perfetto_begin(known->writer, PACKET_INTERNED_DATA, UINT64_MAX);
    *begun = protobuf_begin(out, field);
    protobuf_number(out, INTERNED_ID, id);
    return out;
}

static void end_interned(interner *known, size_t begun)
{
    protobuf_end(&known->writer->packet, begun);
    perfetto_end(known->writer);
}

static void add_bytes(interner *known, unsigned field, uint32_t id, const void *bytes, size_t size)
{
    size_t begun;
    protobuf_bytes(begin_interned(known, field, id, &begun), INTERNED_STRING, bytes, size);
    end_interned(known, begun);
}

static uint32_t name_id(interner *known, unsigned field, name_table *names, const char *name)
{
    size_t count = name_table_count(names);
    uint32_t number = name_table_number(names, name);
    const char *printable = name_table_at(names, number);
    if (number == count)
        add_bytes(known, field, number + 1, printable, strlen(printable));
    return number + 1;
}

static uint32_t mapping_id(interner *known, const stack_module *module)
{
    uint32_t fresh = known->mappings.count + 1;
    uint32_t id = map_intern(&known->mappings, 0, (uintptr_t)module, fresh);
    if (id != fresh)
        return id;
    const char *path = module ? module->binary.path ?: symbols_module_name(module->names) : "";
    path = table_printable(&known->writer->memory, path + (*path == '/')); /* Readers add it. */
    add_bytes(known, INTERNED_MAPPING_PATHS, id, path, strlen(path));
    bool has_build_id = module && module->binary.build_id_size;
    if (has_build_id)
        add_bytes(known, INTERNED_BUILD_IDS, id, module->binary.build_id,
                  module->binary.build_id_size);

    size_t begun;
    protobuf *out = begin_interned(known, INTERNED_MAPPINGS, id, &begun);
    protobuf_number(out, MAPPING_PATH_IDS, id);
    if (has_build_id)
        protobuf_number(out, MAPPING_BUILD_ID, id);
    end_interned(known, begun);
    return id;
}

static uint32_t frame_id(interner *known, const stack_step *step)
{
    const symbols_frame *frame = step->frame;
    uint32_t fresh = known->frames.count + 1;
    uint32_t id = map_intern(&known->frames, 0, (uintptr_t)frame, fresh);
    if (id != fresh)
        return id;
    uint32_t mapping = mapping_id(known, step->place->module);
    uint32_t name = name_id(known, INTERNED_FUNCTION_NAMES, &known->function_names,
                            symbols_distinct_name(frame->function));
    uint32_t file =
        frame->file ? name_id(known, INTERNED_SOURCE_PATHS, &known->source_paths, frame->file) : 0;

    size_t begun;
    protobuf *out = begin_interned(known, INTERNED_FRAMES, id, &begun);
    protobuf_number(out, FRAME_NAME_ID, name);
    protobuf_number(out, FRAME_MAPPING_ID, mapping);
    protobuf_number(out, FRAME_ADDRESS, step->place->address);
    if (file) {
        protobuf_number(out, FRAME_SOURCE_PATH_ID, file);
        protobuf_number(out, FRAME_LINE, frame->line);
    }
    end_interned(known, begun);
    return id;
}

/* A stack's id is its node. */
static void add_callstack(interner *known, uint32_t node)
{
    if (known->has_callstack[node])
        return;
    known->has_callstack[node] = true;
    stack_costs_walk(known->writer->costs, node, &known->steps);
    array_each(step, &known->steps) /* New frames get their packets before this one begins. */
        frame_id(known, step);

    size_t begun;
    protobuf *out = begin_interned(known, INTERNED_CALLSTACKS, node, &begun);
    array_each(step, &known->steps)
        protobuf_number(out, CALLSTACK_FRAME_IDS, frame_id(known, step));
    end_interned(known, begun);
}

typedef struct {
    const recording_thread *thread;
    recording_sample sample;
} owned_sample;

static int compare_times(const void *left, const void *right)
{
    const owned_sample *a = left, *b = right;
    return COMPARE(a->sample.time_ns, b->sample.time_ns) ?: COMPARE(a->thread, b->thread);
}

/* `cost_so_far` is that of the samples on its CPU, since the format has a counter for each. */
static void add_sample(interner *known, const owned_sample *taken, double cost_so_far)
{
    perfetto_writer *writer = known->writer;
    const recording_sample *sample = &taken->sample;
    uint32_t node = writer->costs->frame_nodes[sample->stack], process = taken->thread->process;
    add_callstack(known, node);

    protobuf *out = perfetto_begin(writer, PACKET_PERF_SAMPLE, sample->time_ns);
    protobuf_number(out, SAMPLE_CPU, sample->cpu);
    protobuf_number(out, SAMPLE_PID,
                    perfetto_id(writer, process, writer->run->processes.items[process].pid));
    protobuf_number(out, SAMPLE_TID, perfetto_id(writer, process, taken->thread->tid));
    protobuf_number(out, SAMPLE_CALLSTACK_ID, node);
    protobuf_number(out, SAMPLE_MODE, sample->in_kernel ? MODE_KERNEL : MODE_USER);
    protobuf_number(out, SAMPLE_COUNT, llround(cost_so_far));
    perfetto_end(writer);
}

void perfetto_add_samples(perfetto_writer *writer)
{
    ARRAY(owned_sample) samples = {0};
    double total = 0;
    selection_each(thread, sample, writer->chosen, writer->run) {
        array_push(&samples, (owned_sample){thread, *sample});
        total += sample->cost;
    }
    array_sort(&samples, compare_times);

    interner known = {
        .writer = writer,
        .has_callstack = arena_allocate(&writer->memory, writer->costs->nodes.count, sizeof(bool))};
    double *cpu_costs = arena_allocate(&writer->memory, UINT16_MAX + 1, sizeof *cpu_costs);
    /* Perfetto's flame graph counts samples, so each that is written stands for the mean cost. A
     * thread carries over what is left, and so a heavy sample repeats and a light one may not show.
     */
    double mean = total / (double)MAX(samples.count, 1);
    double *carried = arena_allocate(&writer->memory, writer->run->threads.count, sizeof *carried);
    array_each(taken, &samples) {
        double *owed = &carried[taken->thread - writer->run->threads.items];
        *owed += taken->sample.cost;
        while (mean > 0 && *owed >= mean / 2) {
            add_sample(&known, taken, cpu_costs[taken->sample.cpu] += mean);
            *owed -= mean;
        }
    }

    array_free(&samples);
    array_free(&known.steps);
    name_table_free(&known.function_names);
    name_table_free(&known.source_paths);
    map_free(&known.mappings);
    map_free(&known.frames);
}
