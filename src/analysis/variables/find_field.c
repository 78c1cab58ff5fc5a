/* The slow path of naming fields. The `leaf` of an access is narrowed step by step, to the offsets
 * at which the same instruction needs no second look. */
#include "analysis/variables/tracker.h"
#include "base/macros.h"

static void keep_to_offset(data_leaf *leaf, uint64_t offset)
{
    leaf->low = offset;
    leaf->high = offset + 1;
    leaf->period = leaf->width = 1;
    leaf->phase = 0;
}

/* An access that runs out of its field covers the same group only at the same place of an element.
 */
static void keep_to_place(data_leaf *leaf, uint64_t offset, uint64_t size)
{
    if (leaf->high - offset < size) {
        keep_to_offset(leaf, offset);
        return;
    }
    leaf->phase = (offset - leaf->low) % leaf->period;
    leaf->width = 1;
    leaf->high -= size - 1;
}

/* The pattern is cut to 32 bits around the offset, so that a remainder takes two products. */
static void cache_pattern(cached_access *memory, data_leaf leaf, uint64_t offset)
{
    if (leaf.period > INT32_MAX / 2) {
        uint64_t start = offset - (offset - leaf.low) % leaf.period + leaf.phase;
        leaf = (data_leaf){.low = start, .high = start + leaf.width, .period = 1, .width = 1};
    }
    if (offset - leaf.low > INT32_MAX)
        leaf.low += (offset - leaf.low - INT32_MAX) / leaf.period * leaf.period;
    memory->field_low = leaf.low;
    memory->field_span = MIN(leaf.high - leaf.low, UINT32_MAX);
    memory->inverse = UINT64_MAX / leaf.period + 1;
    memory->period = leaf.period;
    memory->phase = leaf.phase;
    memory->width = leaf.width;
}

/* A runtime's memset or memcpy treats all types alike, so it is evidence of none. */
static void weigh_access(variables_tracker *tracker, const trace_access *access, uint64_t offset,
                         const cached_access *memory, data_leaf *leaf)
{
    type_guesses *guesses = &tracker->all->guesses;
    if (!type_guesses_is_open(guesses, memory->variable))
        return;
    const trace_block *block = memory->block;
    const module_data *module = tracker_module(tracker, block->module);
    if (module && module->is_runtime)
        return;
    type_evidence seen = {.variable = memory->variable,
                          .field = memory->field,
                          .type = memory->type,
                          .instruction = block->instructions[access->instruction].address,
                          .offset = offset,
                          .size = access->size,
                          .is_read = access->kind != TRACE_WRITE};
    type_guesses_weigh(guesses, &seen, leaf);
}

void tracker_find_field(variables_tracker *tracker, const trace_access *access, uint64_t offset,
                        cached_access *memory)
{
    catalog *all = &tracker->all->catalog;
    const variables_variable *variable = all->variables.items[memory->variable];
    data_leaf leaf;
    memory->field = catalog_field(all, variable, memory->type, memory->type ? offset : 0, &leaf);
    memory->has_one_field = !leaf.low && leaf.width == UINT64_MAX;
    if (memory->has_one_field)
        return;
    uint64_t size = MAX(access->size, 1);
    if (size <= data_leaf_run(&leaf, offset)) {
        leaf.width -= size - 1;
    } else {
        memory->field = catalog_covered(all, variable, memory->type, offset, size);
        keep_to_place(&leaf, offset, size);
        leaf.is_gap = false;
    }
    weigh_access(tracker, access, offset, memory, &leaf);
    cache_pattern(memory, leaf, offset);
}
