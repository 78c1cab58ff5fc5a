/* sect pack: makes a recording or a trace self-contained. */
#include "base/macros.h"
#include "cli/commands.h"
#include "cli/common/either_input.h"
#include "cli/common/message.h"
#include "cli/common/shell.h"
#include "output/table.h"

typedef struct {
    bool without_source, quiet;
    lookup_options lookup;
} pack_options;

#define AT(field) offsetof(pack_options, field)

static const flag flags[] = {
    {"no-source", 0, FLAG_SWITCH, AT(without_source), NULL, "leave the source files out"},
    {"quiet", 'q', FLAG_SWITCH, AT(quiet), NULL, "print nothing but warnings and errors"},
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING|TRACE]",
    .max_operands = 1,
    .description =
        "Copies into a recording or a trace the binaries, debug files and sources that its\n"
        "reports need, so that it reads the same on another machine or after a rebuild. It\n"
        "either finishes or changes nothing. With no input named, it takes the newest in\n"
        "the current directory.\n",
    .examples = "sect pack app.sect && tar czf app.tgz app.sect\n"
                "sect pack app.trace --no-source --debug-dir ./debug\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static const char *counted(arena *memory, size_t count, const char *one, const char *many)
{
    return arena_format(memory, "%zu %s", count, count == 1 ? one : many);
}

static void print_totals(const char *directory, const symbols_pack_totals *totals)
{
    arena memory = {0};
    message_print("packed %s, %s and %s (%s) into %s",
                  counted(&memory, totals->binaries, "binary", "binaries"),
                  counted(&memory, totals->debug_files, "debug file", "debug files"),
                  counted(&memory, totals->sources, "source", "sources"),
                  table_format_number(&memory, COLUMN_BYTES, (double)totals->bytes),
                  shell_path(&memory, directory));
    if (totals->missing_sources)
        message_print(
            "%s could not be read, such as %s: if it has moved, give --source-map OLD=NEW",
            counted(&memory, totals->missing_sources, "source", "sources"),
            totals->first_missing_source);
    arena_free(&memory);
}

static bool write_pack(symbols *names, const char *directory, const pack_options *options,
                       failure *why)
{
    symbols_pack_totals totals;
    bool written = symbols_pack(names, !options->without_source, &totals, why);
    if (written && !options->quiet)
        print_totals(directory, &totals);
    return written;
}

static void look_up_recording(code_names *names)
{
    for (uint32_t i = 0; i < names->run->modules.count; i++)
        code_names_module(names, i);
    for (uint32_t i = 0; i < names->run->locations.count; i++)
        code_names_location(names, i);
}

static bool pack_recording(const char *operand, const pack_options *options, failure *why)
{
    input opened;
    bool done = input_open(&opened, operand, &options->lookup, SYMBOLS_LINES, why);
    if (done)
        look_up_recording(&opened.names);
    done = done && write_pack(opened.names.symbols, opened.directory, options, why);
    if (done)
        input_print_warnings(&opened);
    input_close(&opened);
    return done;
}

static void look_up_call(symbols *names, const trace_process *process, trace_place caller)
{
    caller.address--;
    trace_locate(names, process, caller);
}

/* Every instruction that ran, and the calls that were made before tracing began. */
static void look_up_process(symbols *names, const trace *whole, size_t index)
{
    const trace_process *process = trace_process_at(whole, index);
    trace_reader *reader = trace_reader_open(whole, index);
    bool follows_gap = true;
    for (const trace_event *event; (event = trace_next(reader));) {
        const trace_site *site = event->kind == TRACE_ALLOCATE ? event->allocation.site : NULL;
        for (uint32_t i = 0; site && i < site->depth; i++)
            look_up_call(names, process, site->callers[i]);
        if (event->kind == TRACE_MODULE_LOAD)
            symbols_add_binary(names, &event->module->binary);
        const trace_stack *stack =
            event->kind == TRACE_BATCH && follows_gap ? trace_stack_at(reader, 0) : NULL;
        for (size_t i = 0; stack && i < stack->depth; i++)
            trace_locate(names, process, trace_frame_call(&stack->frames[i]));
        follows_gap = event->kind != TRACE_BATCH;
    }
    const trace_block *block;
    for (size_t i = 0; (block = trace_block_at(reader, i)); i++)
        for (uint32_t j = 0; j < block->instruction_count; j++)
            trace_locate(names, process,
                         (trace_place){block->module, block->instructions[j].address});
    trace_reader_close(reader);
}

static bool pack_trace(const char *operand, const pack_options *options, failure *why)
{
    trace_input opened;
    trace_options reading = {.lookup = options->lookup};
    bool done = trace_input_open(&opened, operand, &reading, NAME_CODE, why);
    size_t count = done ? trace_process_count(opened.source.whole) : 0;
    for (size_t i = 0; i < count; i++) {
        progress_update(&opened.line, (double)i / (double)count);
        look_up_process(opened.source.names, opened.source.whole, i);
    }
    progress_clear(&opened.line);
    done = done && write_pack(opened.source.names, opened.directory, options, why);
    if (done)
        trace_input_print_warnings(&opened);
    trace_input_close(&opened);
    return done;
}

int pack_command(int argc, char **argv)
{
    pack_options options = {0};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    bool is_trace = either_is_trace(operand, &EITHER_DEFAULTS);
    failure why;
    return message_status((is_trace ? pack_trace : pack_recording)(operand, &options, &why), &why);
}
