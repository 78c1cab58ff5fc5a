/* Callgrind's text format: for each function, its costs by address and line, and its calls. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/export/formats.h"
#include "analysis/export/name_table.h"
#include "base/macros.h"
#include "output/table.h"

#define SIGNATURE "# callgrind format\nversion: 1\ncreator: sect\n"
#define UNKNOWN "???"

typedef struct {
    const char *name, *file, *object;
    size_t last_entry; /* The last, from 1, whose stack it was seen on. */
} callgrind_function;

/* What one step costs by itself, or through one callee. */
typedef struct {
    uint32_t function, callee; /* The callee is MAP_ABSENT for the step's own cost. */
    stack_step step, target;
    cost_values costs;
    uint64_t count; /* Of calls, or 0 if they were not counted. */
} cost_line;

typedef enum { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS } name_kind;

typedef struct {
    const stack_costs *costs;
    FILE *out;
    ARRAY(callgrind_function) functions;
    ARRAY(cost_line) lines;
    map function_numbers, line_numbers;
    name_table names[NAME_KINDS];
} callgrind_writer;

static uint32_t function_of(callgrind_writer *writer, const stack_step *step)
{
    const symbols_function *function = step->frame->function;
    uint32_t number =
        map_intern(&writer->function_numbers, 0, (uintptr_t)function, writer->functions.count);
    const char *path = step->place->module ? step->place->module->binary.path : NULL;
    if (number == writer->functions.count)
        array_push(&writer->functions,
                   (callgrind_function){.name = symbols_distinct_name(function),
                                        .file = step->frame->file ?: function->file ?: UNKNOWN,
                                        .object = path ?: function->module ?: UNKNOWN});
    return number;
}

/* `target` is NULL for the step's own cost. */
static cost_line *line_of(callgrind_writer *writer, const stack_step *step,
                          const stack_step *target)
{
    uint32_t function = function_of(writer, step);
    uint32_t callee = target ? function_of(writer, target) : MAP_ABSENT;
    uint32_t number =
        map_intern(&writer->line_numbers, callee, (uintptr_t)step->frame, writer->lines.count);
    if (number == writer->lines.count)
        array_push(&writer->lines, (cost_line){.function = function,
                                               .callee = callee,
                                               .step = *step,
                                               .target = target ? *target : *step});
    return &writer->lines.items[number];
}

/* Readers take a function's inclusive cost from the calls to it. So that recursion counts once,
 * only the outermost call of each function carries the cost. */
static void add_entry(callgrind_writer *writer, const stack_entry *entry, const stack_steps *steps)
{
    const stack_costs *costs = writer->costs;
    size_t serial = entry - costs->entries.items + 1;
    for (size_t i = 0; i < steps->count; i++) {
        uint32_t number = function_of(writer, &steps->items[i]);
        bool is_outermost = writer->functions.items[number].last_entry != serial;
        writer->functions.items[number].last_entry = serial;
        if (i && is_outermost) {
            cost_line *call = line_of(writer, &steps->items[i - 1], &steps->items[i]);
            cost_values_add(&call->costs, &entry->self);
        }
        /* callgrind_annotate stumbles over a file whose lines have calls and nothing else. */
        cost_line *own = line_of(writer, &steps->items[i], NULL);
        if (i + 1 == steps->count)
            cost_values_add(&own->costs, &entry->self);
    }
}

/* The same, where the entry knows what lies beyond its own place and that place's caller. */
static void add_counted_entry(callgrind_writer *writer, const stack_entry *entry,
                              const stack_calls *calls, const stack_steps *steps)
{
    size_t first = steps->count - steps->items[steps->count - 1].place->code->frame_count;
    for (size_t i = first; i < steps->count; i++) {
        bool is_outermost = !(calls->repeated & stack_calls_bit(i - first));
        uint64_t count = i == first ? calls->count : 0;
        if (i && (is_outermost || count)) {
            cost_line *call = line_of(writer, &steps->items[i - 1], &steps->items[i]);
            call->count += count;
            if (is_outermost) {
                cost_values_add(&call->costs, &entry->self);
                cost_values_add(&call->costs, &calls->callees);
            }
        }
        cost_line *own = line_of(writer, &steps->items[i], NULL);
        if (i + 1 == steps->count)
            cost_values_add(&own->costs, &entry->self);
    }
}

static int compare_lines(const void *left, const void *right)
{
    const cost_line *a = left, *b = right;
    return COMPARE(a->function, b->function)
               ?: COMPARE(a->step.place->address, b->step.place->address)
                  ?: COMPARE(b->callee, a->callee);
}

/* A name is spelt out once, and is a number after that. */
static void print_name(callgrind_writer *writer, const char *key, name_kind kind, const char *name)
{
    name_table *known = &writer->names[kind];
    size_t count = name_table_count(known);
    uint32_t number = name_table_number(known, name);
    fprintf(writer->out, "%s=(%" PRIu32 ")%s%s\n", key, number + 1, number == count ? " " : "",
            number == count ? name_table_at(known, number) : "");
}

static void print_costs(const callgrind_writer *writer, const cost_values *values)
{
    for (size_t i = 0; i < writer->costs->columns.count; i++)
        fprintf(writer->out, " %" PRIu64, values->of[i]);
    fputc('\n', writer->out);
}

static void print_position(const callgrind_writer *writer, const stack_step *step)
{
    fprintf(writer->out, "0x%" PRIx64 " %" PRIu32, step->place->address, step->frame->line);
}

/* An event's name is one word of letters, digits and underscores. */
static void print_heading(const callgrind_writer *writer)
{
    const stack_costs *costs = writer->costs;
    arena memory = {0};
    fprintf(writer->out, SIGNATURE "cmd: %s\n", table_printable(&memory, costs->command));
    arena_free(&memory);
    if (costs->part)
        fprintf(writer->out, "desc: Partial: %s\n", costs->part);
    if (costs->caches)
        fprintf(writer->out, "desc: Simulated caches: %s\n", costs->caches);
    array_each(column, &costs->columns)
        if (column->basis)
            fprintf(writer->out, "event: %s : %s, %s\n", column->name, column->heading,
                    column->basis);
    fputs("positions: instr line\nevents:", writer->out);
    array_each(column, &costs->columns) {
        fputc(' ', writer->out);
        for (const char *at = column->name; *at; at++)
            fputc(isalnum((unsigned char)*at) ? *at : '_', writer->out);
        fputs(column->unit == UNIT_NANOSECONDS ? "_ns" : "", writer->out);
    }
    fputs("\nsummary:", writer->out);
    print_costs(writer, &costs->total);
}

/* Readers need a count above 0, even where none is known. */
static void print_call(callgrind_writer *writer, const cost_line *line)
{
    const callgrind_function *callee = &writer->functions.items[line->callee];
    print_name(writer, "cob", NAME_OBJECT, callee->object);
    print_name(writer, "cfi", NAME_FILE, callee->file);
    print_name(writer, "cfn", NAME_FUNCTION, callee->name);
    fprintf(writer->out, "calls=%" PRIu64 " ", MAX(line->count, 1));
    print_position(writer, &line->target);
    fputc('\n', writer->out);
}

static void print_lines(callgrind_writer *writer)
{
    const char *file = NULL;
    array_each(line, &writer->lines) {
        const callgrind_function *function = &writer->functions.items[line->function];
        if (line == writer->lines.items || line[-1].function != line->function) {
            file = function->file;
            fputc('\n', writer->out);
            print_name(writer, "ob", NAME_OBJECT, function->object);
            print_name(writer, "fl", NAME_FILE, file);
            print_name(writer, "fn", NAME_FUNCTION, function->name);
        }
        const char *own_file = line->step.frame->file ?: function->file;
        if (own_file != file)
            print_name(writer, "fi", NAME_FILE, own_file);
        file = own_file;
        if (line->callee != MAP_ABSENT)
            print_call(writer, line);
        print_position(writer, &line->step);
        print_costs(writer, &line->costs);
    }
}

void callgrind_write(const export_source *source, FILE *out)
{
    callgrind_writer writer = {.costs = source->costs, .out = out};
    stack_steps steps = {0};
    const stack_costs *costs = source->costs;
    array_each(entry, &costs->entries) {
        stack_costs_walk(costs, entry->node, &steps);
        if (costs->calls.count)
            add_counted_entry(&writer, entry, &costs->calls.items[entry - costs->entries.items],
                              &steps);
        else
            add_entry(&writer, entry, &steps);
    }
    array_sort(&writer.lines, compare_lines);
    print_heading(&writer);
    print_lines(&writer);
    fputs("\ntotals:", out);
    print_costs(&writer, &source->costs->total);

    array_free(&steps);
    array_free(&writer.functions);
    array_free(&writer.lines);
    map_free(&writer.function_numbers);
    map_free(&writer.line_numbers);
    for (size_t i = 0; i < NAME_KINDS; i++)
        name_table_free(&writer.names[i]);
}

bool callgrind_recognises(const char *start, size_t size)
{
    return size >= strlen(SIGNATURE) && memcmp(start, SIGNATURE, strlen(SIGNATURE)) == 0;
}
