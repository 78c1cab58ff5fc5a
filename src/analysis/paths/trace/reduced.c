#include "analysis/paths/trace/reduced.h"

#include <inttypes.h>
#include <string.h>

#include "base/string_pool.h"

bool reduced_check_size(const replay_source *source, failure *why)
{
    uint64_t blocks = 0;
    for (size_t i = 0; i < trace_process_count(source->whole); i++)
        blocks += trace_process_at(source->whole, i)->totals.blocks;
    return blocks <= REDUCED_BLOCK_LIMIT || replay_is_filtered(&source->filter) ||
           fail(why, "this trace has %" PRIu64 " blocks, and the limit is %llu: " HOW_TO_NARROW,
                blocks, REDUCED_BLOCK_LIMIT);
}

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
        .step = note_batch, .event = note_event, .end = reduce_process, .skips_addresses = true};
    array_extend(&result->steps, result->run->symbols.count);
    array_extend(&result->processes, trace_process_count(source->whole));
    chooser self = {.result = result, .names = source->names, .grain = grain};
    bool done = replay_run(source, &visitor, &self, why);
    map_free(&self.by_location);
    string_pool_free(&self.labels);
    array_free(&self.label_uses);
    return done;
}

void reduced_free(reduced_trace *result)
{
    array_each(process, &result->processes)
        array_free(&process->roles);
    array_free(&result->steps);
    array_free(&result->processes);
    array_free(&result->threads);
}
