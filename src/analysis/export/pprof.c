/* pprof's profile.proto, in gzip. The enums hold its field numbers. */
#include <string.h>
#include <zlib.h>

#include "analysis/export/formats.h"
#include "analysis/export/name_table.h"
#include "analysis/export/protobuf.h"
#include "analysis/recording/heap/costs.h"
#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILENAME = 5, MAPPING_BUILD_ID };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILENAME = 4 };

#define GZIP_COMMENT "written by sect"
enum { GZIP_COMMENT_OFFSET = 10 };

static const char *const label_keys[LABEL_COUNT] = {"process", "thread", "tid", "phase"};

/* What readers know a heap profile by, in the usual order. */
enum { ALLOC_OBJECTS, ALLOC_SPACE, INUSE_OBJECTS, INUSE_SPACE, HEAP_TYPES };
static const cost_column heap_columns[HEAP_TYPES] = {{.name = "alloc_objects"},
                                                     {.name = "alloc_space", .unit = UNIT_BYTES},
                                                     {.name = "inuse_objects"},
                                                     {.name = "inuse_space", .unit = UNIT_BYTES}};

typedef struct {
    const stack_costs *costs;
    FILE *file;
    z_stream gzip;
    protobuf out; /* What has yet to be compressed. */
    name_table strings;
    map mappings, functions;
    size_t heap_type; /* That the samples are being written for; HEAP_TYPES in other profiles. */
    arena memory;
} pprof_writer;

static void add_string(pprof_writer *writer, unsigned field, const char *string)
{
    protobuf_number(&writer->out, field, name_table_number(&writer->strings, string ?: ""));
}

/* Readers that know CPU profiles know them by this name. */
static const char *type_name(const cost_column *column)
{
    return strcmp(column->name, "cpu-time") == 0 ? "cpu" : column->name;
}

static void add_value_type(pprof_writer *writer, unsigned field, const cost_column *column)
{
    size_t type = protobuf_begin(&writer->out, field);
    add_string(writer, VALUE_TYPE, type_name(column));
    add_string(writer, VALUE_UNIT,
               column->unit == UNIT_NANOSECONDS ? "nanoseconds" : cost_unit_name(column->unit));
    protobuf_end(&writer->out, type);
}

/* Columns go in reverse, since some readers ignore the default and take the last. */
static void add_types(pprof_writer *writer)
{
    const stack_costs *costs = writer->costs;
    for (size_t i = costs->columns.count; i-- > 0;)
        add_value_type(writer, PROFILE_SAMPLE_TYPE, &costs->columns.items[i]);
    add_value_type(writer, PROFILE_PERIOD_TYPE, costs->columns.items);
    add_string(writer, PROFILE_DEFAULT_SAMPLE_TYPE, type_name(costs->columns.items));
}

static void add_heading(pprof_writer *writer)
{
    const stack_costs *costs = writer->costs;
    add_string(writer, PROFILE_COMMENT, costs->command);
    if (costs->part)
        add_string(writer, PROFILE_COMMENT,
                   arena_format(&writer->memory, "Partial: %s", costs->part));
    if (costs->caches)
        add_string(writer, PROFILE_COMMENT,
                   arena_format(&writer->memory, "Misses are simulated: %s", costs->caches));
    protobuf_number(&writer->out, PROFILE_TIME_NANOS, costs->start_wall_ns);
    protobuf_number(&writer->out, PROFILE_DURATION_NANOS, costs->duration_ns);
}

/* Call it between messages. With memory that cannot run out, zlib has no way to fail. */
static void compress_output(pprof_writer *writer, int flush)
{
    enum { PIECE = 1 << 16 }; /* Enough for the cost of a call not to matter. */
    if (writer->out.count < PIECE && flush != Z_FINISH)
        return;
    writer->gzip.next_in = writer->out.items;
    writer->gzip.avail_in = writer->out.count;
    do {
        uint8_t packed[PIECE];
        writer->gzip.next_out = packed;
        writer->gzip.avail_out = sizeof packed;
        deflate(&writer->gzip, flush);
        fwrite(packed, 1, sizeof packed - writer->gzip.avail_out, writer->file);
    } while (writer->gzip.avail_out == 0);
    writer->out.count = 0;
}

static void add_sample(void *context, const stack_entry *entry,
                       const char *const labels[LABEL_COUNT])
{
    pprof_writer *writer = context;
    const stack_costs *costs = writer->costs;
    protobuf *out = &writer->out;
    size_t sample = protobuf_begin(out, PROFILE_SAMPLE);
    size_t locations = protobuf_begin(out, SAMPLE_LOCATION_ID);
    for (uint32_t node = entry->node; node; node = costs->nodes.items[node].caller)
        protobuf_item(out, costs->nodes.items[node].place + 1);
    protobuf_end(out, locations);

    size_t values = protobuf_begin(out, SAMPLE_VALUE);
    if (writer->heap_type < HEAP_TYPES)
        for (size_t i = 0; i < HEAP_TYPES; i++)
            protobuf_item(out, i == writer->heap_type ? entry->self.of[0] : 0);
    else
        for (size_t i = costs->columns.count; i-- > 0;)
            protobuf_item(out, entry->self.of[i]);
    protobuf_end(out, values);

    for (size_t i = 0; i < LABEL_COUNT; i++) {
        if (!labels[i] || !*labels[i])
            continue;
        size_t label = protobuf_begin(out, SAMPLE_LABEL);
        add_string(writer, LABEL_KEY, label_keys[i]);
        add_string(writer, LABEL_STRING, labels[i]);
        protobuf_end(out, label);
    }
    protobuf_end(out, sample);
    compress_output(writer, Z_NO_FLUSH);
}

/* Addresses are those of the ELF file, which pprof expects of a mapping from 0 to the top. */
static uint32_t mapping_id(pprof_writer *writer, const stack_module *module)
{
    uint32_t fresh = writer->mappings.count + 1;
    uint32_t id = map_intern(&writer->mappings, 0, (uintptr_t)module, fresh);
    if (id != fresh)
        return id;
    const symbols_binary *binary = &module->binary;
    size_t mapping = protobuf_begin(&writer->out, PROFILE_MAPPING);
    protobuf_number(&writer->out, MAPPING_ID, id);
    protobuf_number(&writer->out, MAPPING_LIMIT, UINT64_MAX);
    add_string(writer, MAPPING_FILENAME, binary->path ?: symbols_module_name(module->names));
    if (binary->build_id_size)
        add_string(writer, MAPPING_BUILD_ID, symbols_binary_spell_id(&writer->memory, binary));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        protobuf_number(&writer->out, field, true);
    protobuf_end(&writer->out, mapping);
    return id;
}

static bool is_program(const stack_module *module)
{
    const char *path = module ? module->binary.path : NULL;
    return path && *path == '/' && !strstr(text_base_name(path), ".so");
}

/* pprof takes the first mapping for the program. Of several programs, that is the one with the most
 * sampled addresses, and so not a shell that only started it. */
static void add_program_mapping(pprof_writer *writer)
{
    map numbers = {0};
    ARRAY(size_t) counts = {0};
    const stack_module *program = NULL;
    size_t most = 0;
    array_each(place, &writer->costs->places) {
        if (!is_program(place->module))
            continue;
        uint32_t number = map_intern(&numbers, 0, (uintptr_t)place->module->names, numbers.count);
        size_t count = ++*array_slot(&counts, number);
        program = count > most ? place->module : program;
        most = MAX(most, count);
    }
    map_free(&numbers);
    array_free(&counts);
    if (!program) { /* All samples fell in libraries. */
        const char *command = writer->costs->command;
        stack_module *named = arena_allocate(&writer->memory, 1, sizeof *named);
        named->binary.path = arena_copy(&writer->memory, command, strcspn(command, " "));
        program = named;
    }
    mapping_id(writer, program);
}

/* The cost between two samples, as it was asked for. A trace counts every event. */
static uint64_t period_of(const export_source *source)
{
    const stack_costs *costs = source->costs;
    const recording_process *first = source->run ? source->run->processes.items : NULL;
    if (!first)
        return 1;
    bool is_cpu = costs->chosen->filter.cost == COST_CPU;
    if (is_cpu && first->period)
        return first->period;
    if (is_cpu && costs->columns.items->unit == UNIT_NANOSECONDS && first->frequency)
        return NS_PER_SECOND / first->frequency;
    uint64_t samples = costs->total.of[costs->columns.count - 1];
    return MAX(costs->total.of[0] / MAX(samples, 1), 1);
}

/* A line's file is its function's, so code from two files makes two functions. With no system
 * name, pprof leaves the name as it is. */
static uint32_t function_id(pprof_writer *writer, const symbols_frame *frame)
{
    uint32_t file = name_table_number(&writer->strings, frame->file ?: "");
    uint32_t fresh = writer->functions.count + 1;
    uint32_t id = map_intern(&writer->functions, file, (uintptr_t)frame->function, fresh);
    if (id != fresh)
        return id;
    size_t function = protobuf_begin(&writer->out, PROFILE_FUNCTION);
    protobuf_number(&writer->out, FUNCTION_ID, id);
    add_string(writer, FUNCTION_NAME, symbols_distinct_name(frame->function));
    protobuf_number(&writer->out, FUNCTION_FILENAME, file);
    protobuf_end(&writer->out, function);
    return id;
}

static void add_location(pprof_writer *writer, const stack_place *place)
{
    protobuf *out = &writer->out;
    const symbols_location *code = place->code;
    /* What is new is written on first use, which must not be inside the location. */
    uint32_t mapping = place->module ? mapping_id(writer, place->module) : 0;
    for (uint32_t i = 0; i < code->frame_count; i++)
        function_id(writer, &code->frames[i]);

    size_t location = protobuf_begin(out, PROFILE_LOCATION);
    protobuf_number(out, LOCATION_ID, place - writer->costs->places.items + 1);
    protobuf_number(out, LOCATION_MAPPING_ID, mapping);
    protobuf_number(out, LOCATION_ADDRESS, place->address);
    for (uint32_t i = 0; i < code->frame_count; i++) {
        size_t line = protobuf_begin(out, LOCATION_LINE);
        protobuf_number(out, LINE_FUNCTION_ID, function_id(writer, &code->frames[i]));
        protobuf_number(out, LINE_NUMBER, code->frames[i].line);
        protobuf_end(out, line);
    }
    protobuf_end(out, location);
    compress_output(writer, Z_NO_FLUSH);
}

static void add_samples(pprof_writer *writer, const export_source *source)
{
    add_types(writer);
    protobuf_number(&writer->out, PROFILE_PERIOD, period_of(source));
    stack_costs_each_labelled(writer->costs, &writer->memory, add_sample, writer);
}

static double weigh_live_blocks(const recording_cost *cost, const recording_thread *thread,
                                const recording_sample *sample)
{
    return heap_live_weigh(cost, thread, sample) > 0 ? 1.0 / sample->chance : 0;
}

/* The cost that is "in use" if the profile is to have the heap's types, or else NULL. */
static const recording_cost *cost_in_use(const selection *chosen)
{
    if (!chosen || !cost_has_stream(chosen->cost, STREAM_HEAP) ||
        chosen->filter.cost == COST_TEMPORARY)
        return NULL;
    return chosen->cost->weigh == heap_live_weigh
               ? chosen->cost
               : cost_of(chosen->run, COST_LEAKED, &(failure){""});
}

/* Each type has samples of its own, which readers add up. `costs` then has every heap stack. */
static void add_heap_samples(pprof_writer *writer, const export_source *source,
                             const recording_cost *in_use, stack_costs *costs)
{
    failure unused;
    recording_cost blocks_in_use = *in_use;
    blocks_in_use.weigh = weigh_live_blocks;
    const recording_cost *types[HEAP_TYPES] = {cost_of(source->run, COST_ALLOCATIONS, &unused),
                                               cost_of(source->run, COST_ALLOCATED, &unused),
                                               &blocks_in_use, in_use};
    selection *chosen = arena_clone(&writer->memory, source->chosen, 1, sizeof *chosen);
    chosen->cost = types[ALLOC_OBJECTS];
    stack_costs_of_recording(costs, source->names, chosen, &unused);
    writer->costs = costs;
    for (size_t type = 0; type < HEAP_TYPES; type++) {
        add_value_type(writer, PROFILE_SAMPLE_TYPE, &heap_columns[type]);
        writer->heap_type = type;
        chosen->cost = types[type];
        stack_costs_each_labelled(costs, &writer->memory, add_sample, writer);
    }
    add_value_type(writer, PROFILE_PERIOD_TYPE,
                   &(cost_column){.name = "space", .unit = UNIT_BYTES});
    protobuf_number(&writer->out, PROFILE_PERIOD, MAX(source->run->heap_interval, 1));
    add_string(writer, PROFILE_DEFAULT_SAMPLE_TYPE, source->chosen->cost->label);
}

static void *allocate_for_zlib(void *context, unsigned count, unsigned size)
{
    return arena_allocate(context, count, size);
}

static void leave_to_arena(void *context, void *block)
{
    (void)context;
    (void)block;
}

void pprof_write(const export_source *source, FILE *out)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, UNIX = 3 };
    pprof_writer writer = {
        .costs = source->costs,
        .heap_type = HEAP_TYPES,
        .file = out,
        .gzip = {.zalloc = allocate_for_zlib, .zfree = leave_to_arena, .opaque = &writer.memory}};
    gz_header header = {.os = UNIX, .comment = (Bytef *)GZIP_COMMENT};
    deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
    deflateSetHeader(&writer.gzip, &header);

    name_table_number(&writer.strings, ""); /* The format wants it first. */
    add_heading(&writer);
    stack_costs heap_costs = {0};
    const recording_cost *in_use = cost_in_use(source->chosen);
    if (in_use)
        add_heap_samples(&writer, source, in_use, &heap_costs);
    else
        add_samples(&writer, source);
    add_program_mapping(&writer);
    array_each(place, &writer.costs->places)
        add_location(&writer, place);
    array_each(string, &writer.strings.printable.strings)
        protobuf_string(&writer.out, PROFILE_STRING_TABLE, *string);
    compress_output(&writer, Z_FINISH);
    deflateEnd(&writer.gzip);

    stack_costs_free(&heap_costs);
    array_free(&writer.out);
    name_table_free(&writer.strings);
    map_free(&writer.mappings);
    map_free(&writer.functions);
    arena_free(&writer.memory);
}

bool pprof_recognises(const char *start, size_t size)
{
    return size > GZIP_COMMENT_OFFSET && strncmp(start, "\x1f\x8b", 2) == 0 &&
           strcmp(start + GZIP_COMMENT_OFFSET, GZIP_COMMENT) == 0;
}
