#include "analysis/memory/memory_rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"

memory_rows memory_rows_new(memory_profile *result, const replay_source *source)
{
    array_extend(&result->rows, ROW_FIRST);
    return (memory_rows){.result = result, .source = source};
}

void memory_rows_begin(memory_rows *rows, const replay_process *process)
{
    rows->process = process;
}

void memory_rows_end(memory_rows *rows)
{
    for (size_t i = 0; i < rows->thread_rows.count; i++)
        if (rows->thread_rows.items[i])
            rows->result->rows.items[rows->thread_rows.items[i]].name = string_pool_intern(
                &rows->result->strings, trace_thread_at(rows->process->reader, i)->name);
    array_free(&rows->thread_rows);
    array_free(&rows->code_rows);
    array_free(&rows->called_rows);
    map_free(&rows->called_numbers);
    arena_free(&rows->memory);
}

static uint32_t row_for(memory_rows *rows, uint32_t group, uint64_t key, const memory_row *fresh)
{
    uint32_t index = map_intern(&rows->keys, group, key, rows->result->rows.count);
    if (index == rows->result->rows.count)
        array_push(&rows->result->rows, *fresh);
    return index;
}

static uint32_t row_of_cell(memory_rows *rows, uint32_t variable, uint64_t address)
{
    cache_shape shape = rows->result->query.simulation.caches.d1;
    uint64_t set = address / shape.line % cache_shape_sets(shape);
    uint32_t index = map_get(&rows->keys, variable, set);
    if (index != MAP_ABSENT)
        return index;
    return row_for(
        rows, variable, set,
        &(memory_row){.variable = variables_at(rows->source->data, variable), .number = set});
}

void memory_rows_of_data(memory_rows *rows, const replay_step *step, trace_access *out)
{
    const variables *data = rows->source->data;
    const variables_hit *hits = step->hits;
    size_t count = step->batch.address_count;
    if (rows->result->query.view == MEMORY_BY_VARIABLE) {
        array_extend(&rows->result->rows, ROW_FIRST + variables_count(data));
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[i].index = ROW_FIRST + hits[i].variable;
    } else if (rows->result->query.view == MEMORY_BY_FIELD) {
        array_extend(&rows->result->rows, ROW_FIRST + variables_field_count(data));
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[i].index = ROW_FIRST + hits[i].field;
    } else {
        for (size_t i = 0; i < count; i++)
            out[i].index = row_of_cell(rows, hits[i].variable, step->batch.addresses[i]);
    }
}

static shown_code code_at(const memory_rows *rows, trace_place place)
{
    const replay_source *source = rows->source;
    if (source->trimmed)
        return *trimmed_trace_code(source->trimmed, rows->process->about, place);
    return (shown_code){trace_locate(source->names, rows->process->about, place),
                        place.module ? place.module->binary.path : NULL, trace_elf_address(place)};
}

static uint32_t row_of_instruction(memory_rows *rows, shown_code code)
{
    const symbols_location *location = code.location;
    const symbols_frame *frame = &location->frames[0];
    memory_view view = rows->result->query.view;
    uint64_t address = code.address;
    uint64_t key = view == MEMORY_BY_LINE      ? hash_mix((uintptr_t)frame->file) + frame->line
                   : view == MEMORY_BY_ADDRESS ? address
                                               : 0;
    uint32_t index = map_get(&rows->keys, frame->function->index, key);
    if (index != MAP_ABSENT)
        return index;
    const char *path = code.path ? string_pool_intern(&rows->result->strings, code.path) : NULL;
    return row_for(rows, frame->function->index, key,
                   &(memory_row){.name = frame->function->name,
                                 .location = location,
                                 .path = path,
                                 .number = view == MEMORY_BY_ADDRESS ? address : 0});
}

const uint32_t *memory_rows_of_code(memory_rows *rows, const trace_block *block)
{
    uint32_t **known = array_slot(&rows->code_rows, block->code_index);
    if (*known)
        return *known;
    *known = arena_allocate(&rows->memory, block->instruction_count, sizeof **known);
    for (uint32_t i = 0; i < block->instruction_count; i++)
        (*known)[i] = row_of_instruction(
            rows, code_at(rows, (trace_place){block->module, block->instructions[i].address}));
    return *known;
}

const uint32_t *memory_rows_of_called_code(memory_rows *rows, const trace_block *block,
                                           const shown_code *caller)
{
    if (!caller)
        return memory_rows_of_code(rows, block);
    uint32_t index = map_intern(&rows->called_numbers, block->code_index, (uintptr_t)caller,
                                rows->called_rows.count);
    if (index < rows->called_rows.count)
        return rows->called_rows.items[index];
    const uint32_t *plain = memory_rows_of_code(rows, block);
    uint32_t *called = arena_allocate(&rows->memory, block->instruction_count, sizeof *called);
    for (uint32_t i = 0; i < block->instruction_count; i++)
        called[i] = memory_row_is_stand_in(&rows->result->rows.items[plain[i]])
                        ? row_of_instruction(rows, *caller)
                        : plain[i];
    return *array_push(&rows->called_rows, called);
}

uint32_t memory_rows_of_step(memory_rows *rows, const replay_step *step)
{
    const replay_process *process = rows->process;
    memory_row fresh = {.name = process->about->program, .process = process->about};
    switch (rows->result->query.view) {
    case MEMORY_BY_PHASE:
        fresh =
            (memory_row){.name = string_pool_intern(&rows->result->strings,
                                                    step->phase ? step->phase->path : "(none)")};
        return row_for(rows, 0, (uintptr_t)fresh.name, &fresh);
    case MEMORY_BY_THREAD:
        fresh.tid = step->thread->tid;
        array_extend(&rows->thread_rows, (size_t)step->thread->index + 1);
        return rows->thread_rows.items[step->thread->index] =
                   row_for(rows, process->index, step->thread->index, &fresh);
    case MEMORY_BY_TIME:
        fresh.number = step->instructions - step->instructions % rows->source->slice;
        return row_for(rows, process->index, fresh.number, &fresh);
    default:
        return row_for(rows, process->index, 0, &fresh);
    }
}

static void describe_data(memory_rows *rows, memory_row *row, size_t index)
{
    if (rows->result->query.view == MEMORY_BY_FIELD) {
        row->field = variables_field_at(rows->source->data, index);
        row->variable = row->field->variable;
    } else if (rows->result->query.view == MEMORY_BY_VARIABLE) {
        row->variable = variables_at(rows->source->data, index);
    }
    row->name = row->field ? row->field->name : row->variable->name;
}

static void fold_sets(memory_profile *result)
{
    map sets = {0};
    array_append(&result->cells, result->rows.items, result->rows.count);
    result->rows.count = 0;
    array_each(cell, &result->cells) {
        uint32_t index = map_intern(&sets, 0, cell->number, result->rows.count);
        if (index == result->rows.count)
            array_push(&result->rows, (memory_row){.name = arena_format(&result->strings.memory,
                                                                        "%" PRIu64, cell->number),
                                                   .number = cell->number});
        memory_counts_add(&result->rows.items[index].counts, &cell->counts);
    }
    map_free(&sets);
}

/* Moves `wanted` of the sum of some counts to others, from each in proportion. */
static void move_counts(uint64_t *from, uint64_t *to, size_t count, uint64_t wanted)
{
    uint64_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += from[i];
    for (size_t i = 0; i < count && left; i++) {
        uint64_t moved = (unsigned __int128)wanted * from[i] / left;
        left -= from[i];
        wanted -= moved;
        from[i] -= moved;
        to[i] += moved;
    }
}

/* Gives a field all the accesses of a group, and one of `shares` equal shares of the rest. */
static void take_share(memory_counts *group, memory_counts *field, uint32_t shares)
{
    for (size_t kind = 0; kind < COUNT_OF(group->accesses); kind++)
        field->accesses[kind] += group->accesses[kind];
    uint64_t first = howmany(memory_counts_d1_misses(group), shares),
             last = howmany(memory_counts_ll_misses(group), shares);
    move_counts(&group->first_misses[MISS_READ], &field->first_misses[MISS_READ], 2, first);
    move_counts(&group->last_misses[MISS_READ], &field->last_misses[MISS_READ], 2, last);
    move_counts(&group->first_causes[CAUSE_COLD], &field->first_causes[CAUSE_COLD], 3, first);
    move_counts(&group->last_causes[CAUSE_COLD], &field->last_causes[CAUSE_COLD], 3, last);
    move_counts(&group->fetched_bytes, &field->fetched_bytes, 1, group->fetched_bytes / shares);
    move_counts(&group->used_bytes, &field->used_bytes, 1, group->used_bytes / shares);
}

static void spread_groups(memory_profile *result, const variables *data)
{
    map fields = {0};
    array_append(&result->cells, result->rows.items, result->rows.count);
    result->rows.count = 0;
    array_each(cell, &result->cells) {
        memory_counts left = cell->counts;
        for (uint32_t i = 0, count = cell->field->covered_count; i < count; i++) {
            const variables_field *field = variables_field_at(data, cell->field->covered[i]);
            uint32_t index = map_intern(&fields, 0, field->index, result->rows.count);
            if (index == result->rows.count)
                array_push(
                    &result->rows,
                    (memory_row){.name = field->name, .variable = field->variable, .field = field});
            take_share(&left, &result->rows.items[index].counts, count - i);
        }
    }
    map_free(&fields);
}

static uint64_t weight_of(const memory_counts *counts, memory_order_by order)
{
    const uint64_t weights[] = {
        [MEMORY_ORDER_D1_MISSES] = memory_counts_d1_misses(counts),
        [MEMORY_ORDER_LL_MISSES] = memory_counts_ll_misses(counts),
        [MEMORY_ORDER_I1_MISSES] = counts->first_misses[MISS_FETCH],
        [MEMORY_ORDER_BRANCH_MISSES] = counts->first_misses[MISS_BRANCH],
        [MEMORY_ORDER_ACCESSES] = memory_counts_accesses(counts),
        [MEMORY_ORDER_INSTRUCTIONS] = counts->instructions,
        [MEMORY_ORDER_NAME] = 0,
    };
    return weights[order];
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const memory_row *a = left, *b = right;
    const memory_query *query = context;
    int by_identity = query->view == MEMORY_BY_SET || query->view == MEMORY_BY_TIME
                          ? 0
                          : strcmp(a->name, b->name);
    by_identity = by_identity
                      ?: a->process ? COMPARE(a->process->start_wall_ns, b->process->start_wall_ns)
                                    : 0;
    by_identity = by_identity ?: COMPARE(a->number, b->number) ?: COMPARE(a->tid, b->tid);
    if (query->order == MEMORY_ORDER_NAME)
        return by_identity;
    return COMPARE(weight_of(&b->counts, query->order), weight_of(&a->counts, query->order))
               ?: COMPARE(memory_counts_accesses(&b->counts), memory_counts_accesses(&a->counts))
                      ?: COMPARE(b->counts.instructions, a->counts.instructions) ?: by_identity;
}

void memory_rows_finish(memory_rows *rows)
{
    memory_profile *result = rows->result;
    result->totals = result->rows.items[ROW_CODE].counts;
    size_t kept = 0;
    for (size_t i = ROW_FIRST; i < result->rows.count; i++) {
        memory_row *row = &result->rows.items[i];
        if (!row->counts.instructions && !memory_counts_accesses(&row->counts))
            continue;
        if (memory_view_is_of_data(result->query.view))
            describe_data(rows, row, i - ROW_FIRST);
        memory_counts_add(&result->totals, &row->counts);
        result->rows.items[kept++] = *row;
    }
    result->rows.count = kept;
    if (result->query.view == MEMORY_BY_SET)
        fold_sets(result);
    else if (result->query.view == MEMORY_BY_FIELD)
        spread_groups(result, rows->source->data);
    qsort_r(result->rows.items, result->rows.count, sizeof(memory_row), compare_rows,
            &result->query);
    map_free(&rows->keys);
}
