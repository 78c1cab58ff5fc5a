/* sect-mem dump: one line for each access. */
#include <stdio.h>

#include "base/macros.h"
#include "base/text.h"
#include "cli/common/message.h"
#include "cli/mem/commands.h"
#include "cli/mem/question.h"
#include "output/print.h"

enum { FORMAT_TEXT, FORMAT_DIN };

typedef struct {
    question asked;
    unsigned format;
    bool has_instructions;
    uint64_t limit;
} dump_options;

#define AT(field) offsetof(dump_options, field)

static const flag flags[] = {
    {"format", 0, FLAG_CHOICE, AT(format), "text|din", "text, or Dinero's input"},
    {"instructions", 0, FLAG_SWITCH, AT(has_instructions), NULL, "instruction fetches too"},
    TRACE_FILTER_FLAGS(AT(asked.trace)),
    {"limit", 'n', FLAG_COUNT, AT(limit), "N", "stop after N accesses"},
    TRACE_NAME_FLAGS(AT(asked.trace)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description =
        "Prints every access in order, with tabs between its kind (Load, Store, Modify or\n"
        "Instruction), address, function, scope, frame, thread and element. Frame 0 is the\n"
        "running call's, and 1 its caller's.\n",
    .examples = "sect-mem dump | less\n"
                "sect-mem dump app.trace --variable grid --limit 20\n"
                "sect-mem dump app.trace --format din --instructions > app.din\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

/* Names are cut to LONGEST_NAME, so that a line can be built on the stack. */
enum { FETCH = TRACE_MODIFY + 1, LONGEST_NAME = 2048 };

typedef struct {
    const dump_options *options;
    replay_source *source;
    uint64_t printed;
    size_t processes;

    const trace_process *process;
    variables_tracker *tracker;
    const trace_event *event;
    size_t execution;
} dump;

static bool is_done(const dump *state)
{
    return (state->options->limit && state->printed >= state->options->limit) ||
           ferror_unlocked(stdout);
}

/* For Dinero, a modify is a read and then a write. */
static void add_din(text *line, unsigned kind, uint64_t address)
{
    text_add(line, kind == FETCH ? "2 " : kind == TRACE_WRITE ? "1 " : "0 ");
    text_add_hex(line, address);
    text_add(line, "\n");
    if (kind == TRACE_MODIFY)
        add_din(line, TRACE_WRITE, address);
}

static void add_name(text *line, const char *name)
{
    char buffer[LONGEST_NAME];
    text printable = TEXT_IN(buffer);
    text_add_printable(&printable, name);
    text_add_bytes(line, buffer, printable.length);
}

static void add_frame(text *line, const variables_datum *datum, const trace_thread *thread)
{
    if (datum && datum->variable->scope == SCOPE_STACK)
        text_add_decimal(line, datum->frame, 0);
    else
        text_add(line, "-");
    if (datum && datum->owner && datum->owner != thread) {
        text_add(line, "@");
        text_add_decimal(line, datum->owner->tid, 0);
    }
}

/* `datum` is NULL for a fetch. */
static void add_text(text *line, const dump *state, unsigned kind, uint64_t address, uint64_t code,
                     const variables_datum *datum)
{
    static const char *const kinds[] = {
        [TRACE_READ] = "L\t", [TRACE_WRITE] = "S\t", [TRACE_MODIFY] = "M\t", [FETCH] = "I\t"};
    trace_place place = {state->event->batch.executions[state->execution].block->module, code};
    text_add(line, kinds[kind]);
    text_add_hex(line, address);
    text_add(line, "\t");
    add_name(line,
             trace_locate(state->source->names, state->process, place)->frames[0].function->name);
    text_add(line, "\t");
    text_add(line, datum ? variables_scope_name(datum->variable->scope) : "-");
    text_add(line, "\t");
    add_frame(line, datum, state->event->thread);
    text_add(line, "\t");
    text_add_decimal(line, state->event->thread->tid, 0);
    text_add(line, "\t");

    char buffer[LONGEST_NAME];
    text element = TEXT_IN(buffer);
    if (datum)
        variables_spell(datum, &element);
    add_name(line, datum ? buffer : "-");
    text_add(line, "\n");
}

static void print_entry(dump *state, unsigned kind, uint64_t address, uint64_t code,
                        const variables_datum *datum)
{
    if (is_done(state))
        return;
    char buffer[3 * LONGEST_NAME];
    text line = TEXT_IN(buffer);
    if (state->options->format == FORMAT_DIN)
        add_din(&line, kind, address);
    else
        add_text(&line, state, kind, address, code, datum);
    print_unescaped(stdout, buffer);
    state->printed++;
}

static void print_access(dump *state, const trace_access *access, uint64_t address, uint64_t code)
{
    if (!state->tracker) {
        print_entry(state, access->kind, address, code, NULL);
        return;
    }
    variables_datum datum =
        variables_find(state->tracker, state->event, state->execution, access, address);
    const char *wanted = state->options->asked.trace.variable;
    if (!wanted || variables_is_called(datum.variable, wanted))
        print_entry(state, access->kind, address, code, &datum);
}

static void print_step(void *context, const replay_step *step)
{
    dump *state = context;
    state->event = step->event;
    const uint64_t *address = step->batch.addresses;
    for (size_t index = 0; step->is_chosen && index < step->batch.count; index++) {
        state->execution = (size_t)(step->batch.executions + index - step->event->batch.executions);
        const trace_block *block = step->batch.executions[index].block;
        const trace_access *access = block->accesses, *end = access + block->access_count;
        for (uint32_t i = 0; i < block->instruction_count; i++) {
            uint64_t code = block->instructions[i].address;
            bool is_chosen = replay_takes_instruction(step, index, i);
            if (is_chosen && state->options->has_instructions)
                print_entry(state, FETCH, code, code, NULL);
            for (; access < end && access->instruction == i; access++, address++)
                if (is_chosen && *address)
                    print_access(state, access, *address, code);
        }
    }
    state->source->is_stopped = is_done(state);
}

static void begin_process(void *context, const replay_process *process)
{
    dump *state = context;
    state->process = process->about;
    state->tracker = process->tracker;
    if (state->options->format == FORMAT_DIN && ++state->processes == 2)
        message_print("warning: several processes follow one another, each with its own "
                      "addresses: choose one with --process");
}

static bool print_accesses(const dump_options *options, trace_input *opened, failure *why)
{
    static const replay_visitor visitor = {.begin = begin_process, .step = print_step};
    opened->source.visitor_names_data = true;
    opened->source.progress = NULL;
    dump state = {.options = options, .source = &opened->source};
    bool done = replay_run(&opened->source, &visitor, &state, why);
    fflush(stdout);
    if (done)
        trace_input_print_warnings(opened);
    return done;
}

int mem_dump_command(int argc, char **argv)
{
    dump_options options = {.asked = QUESTION_DEFAULTS};
    question *asked = &options.asked;
    question_parse(asked, &syntax, argc, argv);
    if (asked->trace.variable && options.has_instructions)
        usage_error("no instruction is a --variable: leave out --instructions");
    bool done = question_open(asked, options.format == FORMAT_TEXT ? NAME_FIELDS : NAME_CODE) &&
                print_accesses(&options, &asked->opened, &asked->why);
    return question_end(asked, done);
}
