#include "analysis/paths/trace/flow.h"

#include <string.h>

#include "analysis/paths/trace/strong_regions.h"

bool flow_takes_part(const replay_step *step, size_t execution)
{
    return memchr(step->chosen_instructions[execution], true,
                  step->batch.executions[execution].block->instruction_count);
}

static void add_jump(flow *seen, const trace_block *from, const trace_block *to)
{
    uint32_t *successors = seen->blocks.items[from->index].successors;
    successors[1] = successors[0];
    successors[0] = to->index + 1;
    uint32_t fresh = (uint32_t)seen->jumps.count;
    if (map_intern(&seen->known_jumps, from->index, to->index, fresh) == fresh)
        array_push(&seen->jumps, (flow_jump){from->index, to->index});
}

/* One test, since which of its parts holds cannot be predicted. Returns are no edges. */
static bool may_be_new(const flow_block *known, const trace_block *from, const trace_block *to)
{
    unsigned reasons = (unsigned)(known->successors[0] == to->index + 1) +
                       (known->successors[1] == to->index + 1) + (from->jump == TRACE_JUMP_RETURN);
    return !reasons;
}

void flow_add(flow *seen, const replay_step *step)
{
    array_extend(&seen->latest, step->thread->index + 1);
    const trace_block *latest = seen->latest.items[step->thread->index];
    for (size_t i = 0; i < step->batch.count; i++) {
        const trace_block *block = step->batch.executions[i].block;
        if (!flow_takes(step, i)) {
            latest = NULL;
            continue;
        }
        array_extend(&seen->blocks, block->index + 1);
        seen->blocks.items[block->index].executions++;
        if (!latest)
            seen->blocks.items[block->index].starts_run = true;
        else if (may_be_new(&seen->blocks.items[latest->index], latest, block))
            add_jump(seen, latest, block);
        latest = block;
    }
    seen->latest.items[step->thread->index] = latest;
}

void flow_interrupt(flow *seen, const trace_thread *thread)
{
    if (thread->index < seen->latest.count)
        seen->latest.items[thread->index] = NULL;
}

void flow_free(flow *seen)
{
    array_free(&seen->blocks);
    array_free(&seen->jumps);
    array_free(&seen->latest);
    map_free(&seen->known_jumps);
}

/* The blocks that end in one instruction are one node: a trace's blocks overlap where control
 * joins, and a node must run whichever way it was reached. */
typedef struct {
    uint32_t busiest; /* Of its blocks. */
    uint32_t called;  /* The block by which it is called, or FLOW_NONE. */
    uint32_t step;    /* Or FLOW_NONE. */
    bool starts_run, is_case, in_loop_region;
} node;

typedef struct {
    const trace_block *block; /* NULL if the filter never took it. */
    const symbols_location *location;
    uint32_t node;
} placed_block;

typedef struct {
    const flow *seen;
    placed_block *blocks;
    ARRAY(node) nodes;
    region_graph graph; /* With the same numbers. */
    map by_end;
} reduction;

static const symbols_function *function_of(const placed_block *placed)
{
    return placed->location->frames[placed->location->frame_count - 1].function;
}

static bool is_stub(const placed_block *placed)
{
    const char *suffix = strrchr(function_of(placed)->name, '@');
    return suffix && strcmp(suffix, "@plt") == 0;
}

static void place_block(reduction *self, const replay_process *process, symbols *names,
                        uint32_t index)
{
    const trace_block *block = trace_block_at(process->reader, index);
    uint32_t fresh = (uint32_t)self->nodes.count;
    uint32_t number =
        map_intern(&self->by_end, trace_module_number(block->module), block->end, fresh);
    if (number == fresh) {
        array_push(&self->nodes, (node){.busiest = index, .called = FLOW_NONE, .step = FLOW_NONE});
        array_push(&self->graph.nodes, (region_node){.is_exit = block->jump == TRACE_JUMP_RETURN});
    }
    const flow_block *blocks = self->seen->blocks.items;
    node *placed = &self->nodes.items[number];
    if (blocks[index].executions > blocks[placed->busiest].executions)
        placed->busiest = index;
    placed->starts_run |= blocks[index].starts_run;
    self->graph.nodes.items[number].is_entry |= blocks[index].starts_run;
    self->blocks[index] = (placed_block){
        block, trace_locate(names, process->about, (trace_place){block->module, block->start}),
        number};
}

/* Each function is a graph of its own, in which a call leads to where it returns. */
static void link_blocks(reduction *self)
{
    region_node *regions = self->graph.nodes.items;
    array_each(jump, &self->seen->jumps) {
        const placed_block *from = &self->blocks[jump->from], *to = &self->blocks[jump->to];
        if (trace_block_is_call(from->block) || function_of(from) != function_of(to)) {
            regions[from->node].is_exit |= !trace_block_is_call(from->block);
            regions[to->node].is_entry = true;
            self->nodes.items[to->node].called = jump->to;
        } else {
            self->nodes.items[to->node].is_case |= from->block->jump == TRACE_JUMP_INDIRECT;
            array_push(&self->graph.edges, (region_edge){from->node, to->node});
        }
    }
    for (size_t i = 0; i < self->seen->blocks.count; i++) {
        const placed_block *to = &self->blocks[i];
        uint32_t from = to->block ? map_get(&self->by_end, trace_module_number(to->block->module),
                                            to->block->start)
                                  : MAP_ABSENT;
        if (from != MAP_ABSENT &&
            trace_block_is_call(self->blocks[self->nodes.items[from].busiest].block))
            array_push(&self->graph.edges, (region_edge){from, to->node});
    }
}

/* A region of one node that is no loop and no case is left to the condition that controls it. */
static bool is_kept(const reduction *self, uint32_t number, flow_grain grain, flow_step_kind *kind)
{
    const node *about = &self->nodes.items[number];
    const region_node *region = &self->graph.nodes.items[number];
    *kind = about->called != FLOW_NONE ? STEP_CALL
            : about->in_loop_region    ? STEP_LOOP
            : about->is_case           ? STEP_CASE
                                       : STEP_BRANCH;
    if (about->starts_run)
        return true;
    if (is_stub(&self->blocks[about->busiest]))
        return false;
    if (*kind == STEP_CALL)
        return true;
    if (region->head != number || grain == FLOW_BY_CALL)
        return false;
    return *kind != STEP_BRANCH || region->size > 1;
}

static void choose_steps(reduction *self, flow_grain grain, flow_numbering *number, void *context)
{
    array_each(region, &self->graph.nodes)
        self->nodes.items[region->head].in_loop_region |= region->heads_loop;
    for (uint32_t i = 0; i < self->nodes.count; i++) {
        node *kept = &self->nodes.items[i];
        flow_step_kind kind;
        if (!is_kept(self, i, grain, &kind))
            continue;
        const placed_block *first = &self->blocks[kind == STEP_CALL ? kept->called : kept->busiest];
        trace_place place = {first->block->module, first->block->start};
        kept->step = number(context, (flow_step){kind, first->location, trace_elf_address(place)});
    }
}

flow_roles flow_reduce(const flow *seen, const replay_process *process, symbols *names,
                       flow_grain grain, flow_numbering *number, void *context)
{
    size_t count = seen->blocks.count;
    reduction self = {.seen = seen, .blocks = memory_allocate(count, sizeof(placed_block))};
    for (uint32_t i = 0; i < count; i++)
        if (seen->blocks.items[i].executions)
            place_block(&self, process, names, i);
    if (self.nodes.count && self.graph.nodes.count)
        link_blocks(&self);
    strong_regions_find(&self.graph);
    choose_steps(&self, grain, number, context);

    flow_roles roles = {0};
    array_extend(&roles, count);
    for (size_t i = 0; i < count; i++) {
        const placed_block *placed = &self.blocks[i];
        if (placed->block)
            roles.items[i] = (flow_role){self.nodes.items[placed->node].step,
                                         is_stub(placed) ? FLOW_NONE : function_of(placed)->index};
    }
    free(self.blocks);
    array_free(&self.nodes);
    array_free(&self.graph.nodes);
    array_free(&self.graph.edges);
    map_free(&self.by_end);
    return roles;
}
