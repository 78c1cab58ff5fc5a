#include "analysis/annotate/annotation.h"

#include <string.h>

#include "analysis/annotate/listing.h"
#include "base/hash.h"
#include "base/macros.h"

static bool is_wanted(const annotation_query *query, const symbols_function *hottest,
                      const symbols_frame *frame)
{
    const symbols_function *function = frame->function;
    if (!function->module || function->is_stand_in)
        return false;
    return query->function ? symbols_is_named(function, query->function) ||
                                 symbols_is_in_file(frame, query->function)
                           : function == hottest;
}

/* Of the functions that the query could mean, the one with the most cost of its own. */
static const symbols_function *find_hottest(const stack_costs *costs, const annotation_query *query)
{
    map numbers = {0};
    uint64_t *sums = memory_allocate(costs->entries.count, sizeof *sums);
    const symbols_function *best = NULL;
    uint64_t best_sum = 0;
    array_each(entry, &costs->entries) {
        const stack_place *place = &costs->places.items[costs->nodes.items[entry->node].place];
        const symbols_function *function = place->code->frames->function;
        if (!is_wanted(query, function, place->code->frames))
            continue;
        uint32_t number = map_intern(&numbers, 0, (uintptr_t)function, numbers.count);
        sums[number] += entry->self.of[0];
        if (!best || sums[number] > best_sum) {
            best = function;
            best_sum = sums[number];
        }
    }
    map_free(&numbers);
    free(sums);
    return best;
}

typedef struct {
    annotation *result;
    const annotation_query *query;
    map blocks, lines;
    map calls; /* For each line and call, a number in `call_costs`. */
    ARRAY(uint64_t) call_costs;
    map last_entries;                /* For each line and block, a number in `seen`. */
    ARRAY(const stack_entry *) seen; /* The last entry that passed each. */
} tally;

static uint32_t block_of(tally *count, const stack_step *step, bool inlined)
{
    annotation *result = count->result;
    const symbols_function *function = step->frame->function;
    const char *file = result->is_disassembly ? NULL : step->frame->file;
    uint64_t part = result->is_disassembly ? step->place->code->start : (uintptr_t)file;
    uint32_t group =
        result->is_of_file && !result->is_disassembly ? 0 : function->index * 2 + inlined;
    uint32_t index = map_intern(&count->blocks, group, part, result->blocks.count);
    if (index == result->blocks.count)
        array_push(&result->blocks,
                   (annotation_block){
                       .function = function, .file = file, .inlined = inlined, .first = *step});
    return index;
}

/* Returns true only the first time that a stack passes a line (or a block, with `key` UINT64_MAX),
 * so that recursion counts once. */
static bool is_first_pass(tally *count, uint32_t block, uint64_t key, const stack_entry *entry)
{
    uint32_t number = map_intern(&count->last_entries, block, key, count->seen.count);
    if (number == count->seen.count)
        array_push(&count->seen, NULL);
    bool is_first = count->seen.items[number] != entry;
    count->seen.items[number] = entry;
    return is_first;
}

static void add_call(tally *count, annotation_line *line, uint32_t block, uint64_t key,
                     const stack_entry *entry)
{
    uint32_t number = map_intern(&count->calls, block, hash_mix(key) + (uintptr_t)entry->call,
                                 count->calls.count);
    uint64_t cost = *array_slot(&count->call_costs, number) += entry->self.of[0];
    if (cost > line->call_cost) {
        line->call = entry->call;
        line->call_cost = cost;
    }
}

static void add_step(tally *count, const stack_entry *entry, const stack_step *step, bool inlined,
                     bool is_self)
{
    uint32_t block_index = block_of(count, step, inlined);
    annotation_block *block = &count->result->blocks.items[block_index];
    uint64_t key = count->result->is_disassembly ? step->place->address : step->frame->line;
    uint32_t index = map_intern(&count->lines, block_index, key, block->lines.count);
    if (index == block->lines.count)
        array_push(&block->lines,
                   (annotation_line){.file = step->frame->file,
                                     .line = step->frame->line,
                                     .function = step->frame->function,
                                     .address = count->result->is_disassembly ? key : 0});
    if (is_self) {
        cost_values_add(&block->lines.items[index].self, &entry->self);
        cost_values_add(&block->self, &entry->self);
    }
    if (is_self && entry->call)
        add_call(count, &block->lines.items[index], block_index, key, entry);
    if (is_first_pass(count, block_index, key, entry))
        cost_values_add(&block->lines.items[index].total, &entry->self);
    if (is_first_pass(count, block_index, UINT64_MAX, entry))
        cost_values_add(&block->total, &entry->self);
}

/* A wanted step is followed by those inlined into it, which are its address's earlier frames. */
static void add_entry(tally *count, const stack_entry *entry, const stack_steps *steps)
{
    annotation *result = count->result;
    bool is_on_stack = false, is_inside = false;
    array_each(step, steps) {
        size_t steps_after = steps->items + steps->count - step - 1;
        size_t inlined_after = step->frame - step->place->code->frames;
        bool wanted = is_wanted(count->query, result->function, step->frame);
        if (wanted && result->is_disassembly && !is_inside)
            add_step(count, entry, step, false, steps_after == inlined_after);
        else if ((wanted || (is_inside && !result->is_of_file)) && !result->is_disassembly)
            add_step(count, entry, step, !wanted, steps_after == 0);
        if (wanted && !result->function)
            result->function = step->frame->function;
        if (wanted && steps_after == 0)
            cost_values_add(&result->self, &entry->self);
        is_on_stack |= wanted;
        is_inside = (is_inside || wanted) && inlined_after > 0;
    }
    if (is_on_stack)
        cost_values_add(&result->total, &entry->self);
}

static int compare_lines(const void *left, const void *right)
{
    const annotation_line *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->line, b->line);
}

static int compare_blocks(const void *left, const void *right)
{
    const annotation_block *a = left, *b = right;
    return COMPARE(a->inlined, b->inlined)
               ?: COMPARE(b->self.of[0], a->self.of[0]) ?: COMPARE(b->total.of[0], a->total.of[0])
                  ?: COMPARE(a->function->index, b->function->index);
}

static void free_blocks(annotation *result)
{
    array_each(block, &result->blocks)
        array_free(&block->lines);
    array_free(&result->blocks);
}

static void add_costs(annotation *result, const stack_costs *costs, const annotation_query *query)
{
    free_blocks(result);
    result->self = result->total = (cost_values){0};
    tally count = {.result = result, .query = query};
    stack_steps steps = {0};
    array_each(entry, &costs->entries) {
        stack_costs_walk(costs, entry->node, &steps);
        add_entry(&count, entry, &steps);
    }
    array_each(block, &result->blocks)
        array_sort(&block->lines, compare_lines);
    array_sort(&result->blocks, compare_blocks);

    array_free(&steps);
    array_free(&count.seen);
    array_free(&count.call_costs);
    map_free(&count.calls);
    map_free(&count.blocks);
    map_free(&count.lines);
    map_free(&count.last_entries);
}

static bool add_sources(annotation *result, uint32_t context)
{
    bool has_own = false;
    array_each(block, &result->blocks)
        if (has_own || !block->inlined)
            has_own |= listing_add_source(result, block, context);
    return has_own;
}

static bool names_a_file(const stack_costs *costs, const annotation_query *query)
{
    array_each(place, &costs->places)
        for (uint32_t i = 0; query->function && i < place->code->frame_count; i++)
            if (symbols_is_in_file(&place->code->frames[i], query->function))
                return true;
    return false;
}

bool annotation_make(annotation *result, const stack_costs *costs, const annotation_query *query)
{
    *result = (annotation){.function = find_hottest(costs, query),
                           .is_disassembly = query->wants_disassembly,
                           .is_of_file = names_a_file(costs, query)};
    add_costs(result, costs, query);
    if (!result->is_disassembly && !add_sources(result, query->context) && !result->is_of_file) {
        result->is_disassembly = true;
        add_costs(result, costs, query);
    }
    if (result->is_disassembly)
        array_each(block, &result->blocks)
            listing_add_instructions(result, block);
    return result->blocks.count > 0;
}

void annotation_free(annotation *result)
{
    free_blocks(result);
    array_free(&result->warnings);
    array_free(&result->notes);
    arena_free(&result->memory);
}
