#include "analysis/paths/trace/reduced.h"

#include <inttypes.h>
#include <string.h>

#include "base/string_pool.h"

#define HOW_TO_NARROW "narrow it with --window, --phase, --thread, --process or --function"

bool reduced_check_size(const replay_source *source, failure *why)
{
    uint64_t blocks = 0;
    for (size_t i = 0; i < trace_process_count(source->whole); i++)
        blocks += trace_process_at(source->whole, i)->totals.blocks;
    return blocks <= REDUCED_BLOCK_LIMIT || replay_is_filtered(&source->filter) ||
           fail(why, "this trace has %" PRIu64 " blocks, and the limit is %llu: " HOW_TO_NARROW,
                blocks, REDUCED_BLOCK_LIMIT);
}

/* Choosing the steps */

typedef struct {
    reduced_trace *result;
    symbols *names;
    flow_grain grain;
    flow seen;
    map by_location;
    string_pool labels;
    ARRAY(uint32_t) label_uses;
} chooser;

/* "parse@read.c:12", or "parse+0x1c" where there are no lines. */
static const char *plain_label(arena *memory, flow_step step, const symbols_frame *frame)
{
    const char *name = frame->function->name;
    if (step.kind == STEP_CALL)
        return name;
    if (frame->file && frame->line)
        return arena_format(memory, "%s@%s:%u", name, basename(frame->file), frame->line);
    if (symbols_is_unnamed(frame->function))
        return arena_format(memory, "%s+0x%" PRIx64, frame->function->module, step.address);
    return arena_format(memory, "%s+0x%" PRIx64, name, step.address - step.location->start);
}

static const char *unique_label(chooser *self, const char *plain)
{
    uint32_t number = string_pool_number(&self->labels, plain);
    array_extend(&self->label_uses, number + 1);
    uint32_t uses = ++self->label_uses.items[number];
    return uses > 1 ? arena_format(&self->result->run->memory, "%s#%u", plain, uses) : plain;
}

/* Processes that run the same code share its symbols. */
static uint32_t number_step(void *context, flow_step step)
{
    chooser *self = context;
    sequence *run = self->result->run;
    uint32_t fresh = (uint32_t)run->symbols.count;
    uint32_t symbol = map_intern(&self->by_location, 0, (uintptr_t)step.location, fresh);
    if (symbol != fresh)
        return symbol;
    const symbols_frame *frame =
        &step.location->frames[step.kind == STEP_CALL ? step.location->frame_count - 1 : 0];
    array_push(&self->result->steps, step);
    return sequence_add_symbol(
        run, (sequence_symbol){.label = unique_label(self, plain_label(&run->memory, step, frame)),
                               .function = frame->function->name,
                               .module = frame->function->module,
                               .file = frame->file,
                               .line = frame->line});
}

static void note_batch(void *context, const replay_step *step)
{
    flow_add(&((chooser *)context)->seen, step);
}

static void note_event(void *context, const trace_event *event, const variables_block *block)
{
    (void)block;
    if (event->kind == TRACE_GAP || event->kind == TRACE_SIGNAL)
        flow_interrupt(&((chooser *)context)->seen, event->thread);
}

static void reduce_process(void *context, const replay_process *process)
{
    chooser *self = context;
    reduced_trace *result = self->result;
    flow_roles roles =
        flow_reduce(&self->seen, process, self->names, self->grain, number_step, self);
    result->processes.items[process->index] = (reduced_process){roles, result->threads.count};
    for (size_t i = 0; i < roles.count; i++) {
        uint64_t executions = self->seen.blocks.items[i].executions;
        result->blocks += executions;
        result->kept_blocks += roles.items[i].step == FLOW_NONE ? 0 : executions;
    }
    const trace_thread *thread;
    for (uint32_t i = 0; (thread = trace_thread_at(process->reader, i)); i++) {
        const char *name = arena_string(&result->run->memory, thread->name);
        sequence_thread about = {process->about->pid, thread->tid, name,
                                 .process = (uint32_t)process->index, .thread = i};
        array_push(&result->threads, (reduced_thread){about, FLOW_NONE});
    }
    flow_free(&self->seen);
}

bool reduced_choose_steps(reduced_trace *result, replay_source *source, flow_grain grain,
                          failure *why)
{
    static const replay_visitor visitor = {
        .step = note_batch, .event = note_event, .end = reduce_process};
    array_extend(&result->steps, result->run->symbols.count);
    array_extend(&result->processes, trace_process_count(source->whole));
    chooser self = {.result = result, .names = source->names, .grain = grain};
    bool done = replay_run(source, &visitor, &self, why);
    map_free(&self.by_location);
    string_pool_free(&self.labels);
    array_free(&self.label_uses);
    return done;
}

/* Listing the steps */

typedef struct {
    uint32_t symbol, instructions;
} waiting_element;

typedef struct {
    uint32_t elements;
    ARRAY(waiting_element) waiting;
} listed_thread;

/* A sequence takes one thread at a time. So the first of a process goes straight in, and the others
 * wait for the end of the process. */
typedef struct {
    reduced_trace *result;
    replay_source *source;
    listed_thread *threads;
    listed_thread *direct; /* Or NULL. */
    size_t first_waiting;
    uint64_t elements;
} lister;

static void begin_thread(lister *self, size_t index)
{
    reduced_thread *thread = &self->result->threads.items[index];
    thread->listed = (uint32_t)self->result->run->threads.count;
    sequence_begin_thread(self->result->run, thread->about);
}

static void list_piece(lister *self, listed_thread *thread, const reduced_piece *piece)
{
    sequence *run = self->result->run;
    bool is_new = piece->element == thread->elements;
    thread->elements += is_new;
    self->elements += is_new;
    run->symbols.items[piece->symbol].is_loop |= piece->rounds > is_new;
    if (thread == self->direct && is_new)
        self->source->is_stopped |= !sequence_append(run, piece->symbol, piece->instructions);
    else if (thread == self->direct)
        sequence_weigh_last(run, piece->instructions);
    else if (is_new)
        array_push(&thread->waiting, (waiting_element){piece->symbol, piece->instructions});
    else
        thread->waiting.items[piece->element].instructions += piece->instructions;
}

static void list_batch(void *context, const reduced_batch *batch)
{
    lister *self = context;
    if (batch->piece_count && !self->direct) {
        self->direct = &self->threads[batch->thread];
        begin_thread(self, batch->thread);
    }
    for (size_t i = 0; i < batch->piece_count; i++)
        list_piece(self, &self->threads[batch->thread], &batch->pieces[i]);
    self->source->is_stopped |= self->elements >= SEQUENCE_LIMIT;
}

static void list_waiting(void *context)
{
    lister *self = context;
    for (size_t i = self->first_waiting; i < self->result->threads.count; i++) {
        listed_thread *thread = &self->threads[i];
        if (!thread->waiting.count)
            continue;
        begin_thread(self, i);
        array_each(element, &thread->waiting)
            self->source->is_stopped |=
                !sequence_append(self->result->run, element->symbol, element->instructions);
        array_free(&thread->waiting);
        self->first_waiting = i + 1;
    }
    self->direct = NULL;
}

bool reduced_list_steps(reduced_trace *result, replay_source *source, failure *why)
{
    static const reduced_visitor visitor = {list_batch, list_waiting};
    lister self = {result, source,
                   .threads = memory_allocate(result->threads.count, sizeof(listed_thread))};
    bool done = reduced_walk(result, source, &visitor, &self, why);
    free(self.threads);
    return done && (!source->is_stopped ||
                    fail(why, "this trace has more than %u steps: " HOW_TO_NARROW, SEQUENCE_LIMIT));
}

void reduced_free(reduced_trace *result)
{
    array_each(process, &result->processes)
        array_free(&process->roles);
    array_free(&result->steps);
    array_free(&result->processes);
    array_free(&result->threads);
}
