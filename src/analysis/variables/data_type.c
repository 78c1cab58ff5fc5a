#include "analysis/variables/data_type.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"

enum { MAX_FORTRAN_RANK = 15 };

static const data_part *part_at(const data_type *record, uint64_t offset)
{
    const data_part *part = record->parts;
    for (uint32_t count = record->part_count; count > 1; count -= count / 2)
        if (part[count / 2].start <= offset)
            part += count / 2;
    return part;
}

static bool has_stride(const data_type *type)
{
    return type && type->kind == TYPE_ARRAY && type->element->size;
}

/* What lies past an array's end belongs to its last element, which may end in a flexible array. */
static uint64_t index_at(const data_type *array, uint64_t offset)
{
    return MIN(offset / array->element->size, array->count - 1);
}

const data_type *data_type_innermost(const data_type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}

/* The offsets in [low, high) repeat with an array's stride. The array with the most elements has
 * the longest runs of accesses to one field, so that is the one to keep. */
static void offer_period(data_leaf *leaf, const data_type *array, uint64_t low, uint64_t high)
{
    uint64_t period = data_type_innermost(array)->size;
    uint64_t end = array->size ? MIN(high, leaf->start + array->size) : high;
    if (!period || low != leaf->start || end <= low ||
        (leaf->period && (end - low) / period <= (leaf->high - leaf->low) / leaf->period))
        return;
    leaf->low = low;
    leaf->high = end;
    leaf->period = period;
}

static void close_period(data_leaf *leaf, uint64_t offset, uint64_t low, uint64_t high)
{
    if (!leaf->period || offset >= leaf->high) {
        leaf->low = low;
        leaf->high = high;
        leaf->width = leaf->period = high - low;
        return;
    }
    uint64_t element = offset - (offset - leaf->low) % leaf->period;
    leaf->phase = MAX(low, element) - element;
    leaf->width = MIN(high - element, leaf->period) - leaf->phase;
}

data_leaf data_type_leaf(const data_type *type, uint64_t offset)
{
    data_leaf leaf = {.type = type};
    uint64_t low = 0, high = UINT64_MAX; /* Offsets that take the same members so far. */
    for (;;) {
        type = leaf.type;
        if (has_stride(type)) {
            uint64_t index = index_at(type, offset - leaf.start);
            bool has_records = data_type_innermost(type)->kind == TYPE_RECORD;
            if (has_records)
                offer_period(&leaf, type, low, high);
            leaf.start += index * type->element->size;
            leaf.type = type->element;
            if (has_records)
                low = MAX(low, leaf.start);
            if (has_records && index + 1 != type->count)
                high = MIN(high, leaf.start + type->element->size);
        } else if (type && type->kind == TYPE_RECORD) {
            const data_part *part = part_at(type, offset - leaf.start);
            uint64_t step = part->member ? part->member->offset : part->start;
            low = MAX(low, leaf.start + part->start);
            high = MIN(high, part->end == UINT64_MAX ? high : leaf.start + part->end);
            leaf.start += step;
            leaf.first_start += step;
            leaf.size = part->end == UINT64_MAX ? 0 : part->end - part->start;
            leaf.type = part->member ? part->member->type : NULL;
            leaf.is_gap = part->is_gap;
            leaf.is_rest = part->is_rest;
            leaf.member = leaf.path_hash ? leaf.member : part->member;
            leaf.path_hash = hash_mix(leaf.path_hash + part->name_hash) | 1;
        } else {
            break;
        }
    }
    if (type && type->size)
        leaf.size = type->size;
    close_period(&leaf, offset, low, high);
    return leaf;
}

static void add_index(text *out, const data_type *array, uint64_t index)
{
    int64_t value = (int64_t)((uint64_t)array->lower_bound + index);
    /* The bounds of an allocatable are in its descriptor, whose values no trace holds. */
    text_add(out, array->is_fortran && !array->size ? "+" : value < 0 ? "-" : "");
    text_add_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* Spells one pair of brackets, and gives the type that they select. */
static const data_type *spell_subscripts(const data_type *type, uint64_t *offset, data_spelling how,
                                         text *out)
{
    struct {
        const data_type *array;
        uint64_t index;
    } subscripts[MAX_FORTRAN_RANK];
    unsigned rank = 0;
    bool is_fortran = type->is_fortran;
    do {
        subscripts[rank].array = type;
        subscripts[rank].index = index_at(type, *offset);
        type = type->element;
        *offset -= subscripts[rank++].index * type->size;
    } while (has_stride(type) && type->is_inner_dimension && rank < MAX_FORTRAN_RANK);

    text_add(out, is_fortran ? "(" : "[");
    while (rank--) {
        if (how == SPELL_ELEMENT)
            add_index(out, subscripts[rank].array, subscripts[rank].index);
        else if (is_fortran)
            text_add(out, ":");
        text_add(out, rank ? "," : is_fortran ? ")" : "]");
    }
    return type;
}

static bool is_reserved(const char *name)
{
    name += *name == '{';
    return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}

bool data_type_spell(const data_type *type, uint64_t offset, data_spelling how, text *out)
{
    for (;;) {
        if (has_stride(type)) {
            type = spell_subscripts(type, &offset, how, out);
            continue;
        }
        if (!type || type->kind != TYPE_RECORD)
            return true;
        const data_part *part = part_at(type, offset);
        if (how == SPELL_OWNER && is_reserved(part->name))
            return false;
        text_add(out, type->is_fortran ? "%" : ".");
        text_add(out, part->name);
        type = part->member ? part->member->type : NULL;
        offset -= part->member ? part->member->offset : 0;
    }
}

bool data_type_is_open_ended(const data_type *record)
{
    return record->kind == TYPE_RECORD && record->parts[record->part_count - 1].member;
}

static bool is_same_member(const data_member *a, const data_member *b)
{
    return a->offset == b->offset && a->size == b->size && !strcmp(a->name, b->name);
}

/* Each unit has its own copy of a type, so this compares members. */
static bool starts_with(const data_type *record, const data_type *header)
{
    for (; record->kind == TYPE_RECORD && record->member_count && !record->members->offset;
         record = record->members->type) {
        uint32_t same = 0;
        while (same < MIN(record->member_count, header->member_count) &&
               is_same_member(&record->members[same], &header->members[same]))
            same++;
        if (same == header->member_count)
            return true;
    }
    return false;
}

bool data_type_extends(const data_type *record, const data_type *header, uint64_t size)
{
    if (record->kind != TYPE_RECORD || header->kind != TYPE_RECORD || !header->member_count ||
        record->size < header->size || !starts_with(record, header))
        return false;
    uint64_t least = data_type_is_open_ended(record)
                         ? record->members[record->member_count - 1].offset
                         : record->size;
    return least <= size &&
           (record->size > header->size || record->member_count > header->member_count);
}
