#include "analysis/variables/record_layout.h"

#include <string.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/macros.h"

/* Keeps the name of a large union's bytes readable. */
enum { MAX_NAMES_IN_PART = 6 };

/* By insertion, since members come nearly in order, and those of a union must stay in theirs. */
static void sort_members(data_member *members, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        data_member moved = members[i];
        size_t to = i;
        for (; to && members[to - 1].offset > moved.offset; to--)
            members[to] = members[to - 1];
        members[to] = moved;
    }
}

/* A member of a type that is only declared runs to the next, and a flexible array for ever. So does
 * a last array of one element, which is how older code writes a flexible one. */
static uint64_t end_of(const data_type *record, const data_member *member)
{
    const data_member *last = record->members + record->member_count - 1;
    if (member == last && member->type->kind == TYPE_ARRAY &&
        (!member->size || (member->type->count == 1 && !record->is_fortran)))
        return UINT64_MAX;
    if (member->size || member->type->kind == TYPE_ARRAY)
        return member->offset + member->size;
    return member == last ? record->size : member[1].offset;
}

static data_part part_from(const data_type *record, uint64_t start, arena *memory)
{
    bool is_inside = start < record->size;
    data_part part = {.start = start, .end = is_inside ? record->size : UINT64_MAX};
    const data_member *first = NULL;
    const char *names = NULL;
    unsigned count = 0;
    for (const data_member *member = record->members;
         member < record->members + record->member_count; member++) {
        uint64_t end = end_of(record, member);
        if (member->offset > start) {
            part.end = MIN(part.end, member->offset);
            break;
        }
        if (end <= start)
            continue;
        part.end = count || end != UINT64_MAX ? MIN(part.end, end) : end;
        first = first ?: member;
        part.is_rest = member->offset < start;
        if (++count <= MAX_NAMES_IN_PART)
            names = names ? arena_format(memory, "%s|%s", names, member->name) : member->name;
    }
    const char *gap = record->has_virtual_base ? "(padding or virtual base)" : "(padding)";
    part.member = count == 1 ? first : NULL;
    part.name = count > 1 ? arena_format(memory, "{%s%s}", names,
                                         count > MAX_NAMES_IN_PART ? "|..." : "")
                          : names ?: (is_inside ? gap : "(beyond)");
    part.is_gap = !count && !(is_inside && record->has_virtual_base);
    part.name_hash = hash_bytes(part.name, strlen(part.name));
    return part;
}

/* Nothing says that a record is packed, but its members' places give it away. */
static void align(data_type *record, data_member *members)
{
    uint32_t widest = 1;
    for (data_member *member = members; member < members + record->member_count; member++) {
        while (member->alignment > 1 &&
               ((member->bit_count ? 0 : member->offset) | record->size) % member->alignment)
            member->alignment /= 2;
        widest = MAX(widest, member->alignment);
    }
    record->alignment = MAX(record->alignment, widest);
}

void record_layout_finish(data_type *record, data_member *members, size_t count, arena *memory)
{
    sort_members(members, count);
    data_member *kept = arena_clone(memory, members, count, sizeof *kept);
    record->members = kept;
    record->member_count = count;
    align(record, kept);

    ARRAY(data_part) parts = {0};
    uint64_t start = 0;
    do
        start = array_push(&parts, part_from(record, start, memory))->end;
    while (start != UINT64_MAX);
    record->parts = arena_clone(memory, parts.items, parts.count, sizeof(data_part));
    record->part_count = parts.count;
    array_free(&parts);
}
