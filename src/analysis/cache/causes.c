#include "analysis/cache/causes.h"

enum { FIRST_NODE = CAUSES_RING + 1 };

miss_causes *causes_new(cache_shape shape)
{
    miss_causes *causes = memory_allocate(1, sizeof *causes);
    causes->room = shape.size / shape.line;
    causes->slot_nodes = memory_allocate(causes->room, sizeof *causes->slot_nodes);
    array_extend(&causes->nodes, FIRST_NODE);
    causes->nodes.items[CAUSES_RING] = (cause_node){CAUSES_RING, CAUSES_RING};
    return causes;
}

void causes_free(miss_causes *causes)
{
    if (!causes)
        return;
    array_free(&causes->nodes);
    free(causes->slot_nodes);
    line_index_free(&causes->lines);
    free(causes);
}

void causes_make_room(miss_causes *causes)
{
    if (causes->room) {
        causes->room--;
        return;
    }
    cause_node *nodes = causes->nodes.items, *oldest = &nodes[nodes[CAUSES_RING].newer];
    causes_unlink(nodes, *oldest);
    *oldest = (cause_node){.older = true};
}

miss_cause causes_of_miss(miss_causes *causes, uint64_t line, uint32_t slot)
{
    uint32_t number = FIRST_NODE + line_index_number(&causes->lines, line);
    array_extend(&causes->nodes, (size_t)FIRST_NODE + causes->lines.count);
    cause_node node = causes->nodes.items[number];
    causes->slot_nodes[slot] = number;
    causes_note_hit(causes, slot);
    return node.newer ? CAUSE_CONFLICT : node.older ? CAUSE_CAPACITY : CAUSE_COLD;
}
