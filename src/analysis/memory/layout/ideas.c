#include "analysis/memory/layout/ideas.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"

/* Every proposal is simulated over the whole trace, so these bound the time of a search. */
enum { MAX_VARIABLES = 5, MAX_MOVED_TOGETHER = 32, MAX_FIELDS = 256 };

/* The share of the total miss cost from which a variable is worth changing, alone or as one of a
 * group. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_SHARE_IN_GROUP 0.002

typedef struct {
    const survey *found;
    uint64_t line, way; /* Of the first level, in bytes. */
    arena *memory;
    scenario_list *out;
} proposer;

static bool is_notable(const proposer *work, miss_totals misses, double share)
{
    return miss_totals_cost(misses) > share * miss_totals_cost(work->found->misses);
}

/* A proposal is written as a flag and then parsed, so that the flag shown to the user replays
 * exactly the same change. */
static void add_change(const proposer *work, scenario *plan, change_kind kind,
                       const variables_variable *variable, const char *value)
{
    const char *typed =
        value ? arena_format(work->memory, "%s=%s", variable->name, value) : variable->name;
    layout_change change;
    failure why;
    if (change_parse(kind, typed, work->memory, &change, &why))
        array_push(&plan->changes, change);
}

static bool is_known(const proposer *work, const scenario *plan)
{
    const layout_change *change = plan->changes.items;
    array_each(other, work->out)
        if (plan->changes.count == 1 && other->changes.count == 1 &&
            other->changes.items->kind == change->kind &&
            !strcmp(other->changes.items->typed, change->typed))
            return true;
    return false;
}

/* The split with no fields says the same more simply. */
static bool lists_every_field_alone(const scenario *plan)
{
    const layout *shape = plan->layouts.items;
    return plan->changes.items->kind == CHANGE_SPLIT && plan->changes.items->fields &&
           shape->parts.count == shape->pieces.count;
}

static void offer(const proposer *work, scenario *plan)
{
    failure why;
    if (plan->changes.count && !is_known(work, plan) &&
        scenario_resolve(plan, work->found->data, &why) && !lists_every_field_alone(plan))
        array_push(work->out, *plan);
    else
        scenario_free(plan);
}

static void offer_one(const proposer *work, change_kind kind, const variables_variable *variable,
                      const char *value)
{
    scenario plan = {0};
    add_change(work, &plan, kind, variable, value);
    offer(work, &plan);
}

static const char *decimal(const proposer *work, uint64_t bytes)
{
    return arena_format(work->memory, "%" PRIu64, bytes);
}

static void pad_rows(const proposer *work, const variables_variable *variable, uint64_t row_bytes)
{
    uint64_t stride = layout_stride_of(variable);
    if (row_bytes < 2 * MAX(work->line, stride) || row_bytes > variable->size / 2)
        return;
    const char *row = row_bytes == layout_row_bytes_of(variable)
                          ? ""
                          : arena_format(work->memory, ":%" PRIu64, row_bytes);
    const uint64_t pads[] = {roundup(work->line, stride), roundup(sizeof(double), stride)};
    for (size_t i = 0; i < COUNT_OF(pads); i++)
        offer_one(work, CHANGE_PAD_ROWS, variable,
                  arena_format(work->memory, "%" PRIu64 "%s", pads[i], row));
}

static void avoid_conflicts(const proposer *work, const costly_variable *owner)
{
    const variables_variable *variable = owner->variable;
    offer_one(work, CHANGE_MOVE, variable, decimal(work, work->line));
    offer_one(work, CHANGE_MOVE, variable, decimal(work, roundup(work->way / 2, work->line)));
    if (owner->has_many_blocks)
        offer_one(work, CHANGE_STAGGER, variable, decimal(work, work->line));
    pad_rows(work, variable, layout_row_bytes_of(variable));
    pad_rows(work, variable, owner->conflict_step);
    if (layout_stride_of(variable) % (2 * work->line) == 0)
        offer_one(work, CHANGE_PAD, variable, decimal(work, work->line));
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE((*(const variables_variable *const *)left)->address,
                   (*(const variables_variable *const *)right)->address);
}

/* Where more arrays meet in a set than it has ways, moving any one of them does little. */
static void move_apart(const proposer *work)
{
    const variables_variable *group[MAX_MOVED_TOGETHER];
    size_t count = 0;
    array_each(each, &work->found->costly)
        if (count < COUNT_OF(group) && is_notable(work, each->clashes, NOTABLE_SHARE_IN_GROUP))
            group[count++] = each->variable;
    if (count < 3)
        return;
    qsort(group, count, sizeof *group, compare_addresses);
    const uint64_t steps[] = {work->line, work->way / count / work->line * work->line};
    for (size_t i = 0; i < (steps[1] > steps[0] ? 2 : 1); i++) {
        scenario plan = {0};
        for (size_t j = 1; j < count; j++)
            add_change(work, &plan, CHANGE_MOVE, group[j], decimal(work, j * steps[i]));
        offer(work, &plan);
    }
}

typedef struct {
    const layout_piece *piece;
    double heat;
    unsigned group; /* Of fields that are about as hot as each other; 0 is the hottest. */
    bool fills_hole;
} ranked_field;

static int compare_heat(const void *left, const void *right)
{
    const ranked_field *a = left, *b = right;
    return COMPARE(b->heat, a->heat) ?: COMPARE(a->piece->start, b->piece->start);
}

/* The widest first, which leaves no holes. After that, the narrowest first fill the hole at the
 * end. */
static int compare_places(const void *left, const void *right)
{
    const ranked_field *a = left, *b = right;
    int by_width = COMPARE(b->piece->alignment, a->piece->alignment);
    by_width = a->fills_hole ? -by_width : by_width;
    return COMPARE(a->group, b->group) ?: by_width ?: COMPARE(a->piece->start, b->piece->start);
}

typedef struct {
    change_kind kind;
    unsigned last_group;
    double drop;
    bool packs_last; /* The last group is listed too, in an order that wastes no bytes. */
} grouping;

/* Writes the fields as groups, up to `last_group`. A field `drop` times colder than the first of
 * its group starts the next. The last of several groups is implied, and left out. Returns NULL for
 * a split with one group. */
static const char *spell_groups(const proposer *work, ranked_field *fields, size_t count,
                                grouping way)
{
    qsort(fields, count, sizeof *fields, compare_heat);
    unsigned group = 0;
    for (size_t i = 0, first = 0; i < count; i++) {
        if (group < way.last_group && fields[i].heat * way.drop < fields[first].heat) {
            group++;
            first = i;
        }
        fields[i].group = group;
        fields[i].fills_hole = group && way.packs_last;
    }
    qsort(fields, count, sizeof *fields, compare_places);
    const char *list = NULL;
    for (size_t i = 0; i < count && (fields[i].group < group || !group || way.packs_last); i++) {
        const char *name = fields[i].piece->members->name;
        bool is_apart = i && way.kind == CHANGE_SPLIT && fields[i].group != fields[i - 1].group;
        list = list ? arena_format(work->memory, "%s%c%s", list, is_apart ? '/' : ',', name) : name;
    }
    return group || way.kind == CHANGE_REORDER ? list : NULL;
}

/* The types of the standard library are not the user's to change, nor is a class's table pointer.
 */
static bool is_users_type(const piece_list *pieces)
{
    array_each(piece, pieces) {
        const char *name = piece->members->name;
        if (!strncmp(name, "__", 2) || !strncmp(name, "_M_", 3) || !strncmp(name, "_vptr", 5))
            return false;
    }
    return pieces->count > 1 && pieces->count <= MAX_FIELDS;
}

static void rearrange_fields(const proposer *work, const variables_variable *variable)
{
    static const grouping ways[] = {
        {CHANGE_REORDER, 1, 4, false},
        {CHANGE_REORDER, 1, 4, true},
        {CHANGE_REORDER, 1, 16, true},
        {CHANGE_REORDER, 0, 1, false},
        {CHANGE_REORDER, MAX_FIELDS, 1.5, false},
        {CHANGE_SPLIT, 1, 16, false},
        {CHANGE_SPLIT, 1, 3, false},
        {CHANGE_SPLIT, MAX_FIELDS, 1.5, false},
    };
    piece_list pieces = layout_pieces_of(variable);
    if (is_users_type(&pieces)) {
        ranked_field fields[MAX_FIELDS];
        for (size_t i = 0; i < pieces.count; i++)
            fields[i] = (ranked_field){
                &pieces.items[i], survey_accesses_per_byte(work->found, variable, &pieces.items[i]),
                0, false};
        for (size_t i = 0; i < COUNT_OF(ways); i++) {
            const char *list = spell_groups(work, fields, pieces.count, ways[i]);
            if (list)
                offer_one(work, ways[i].kind, variable, list);
        }
        offer_one(work, CHANGE_SPLIT, variable, NULL);
    }
    array_free(&pieces);
}

/* An element that straddles two lines can cost two misses. */
static void align_elements(const proposer *work, const costly_variable *owner)
{
    const variables_variable *variable = owner->variable;
    uint64_t stride = layout_stride_of(variable), line = work->line;
    uint64_t pad = roundup(stride, line) - stride, shift = -variable->address % line;
    if (owner->has_many_blocks || pad > stride / 3 || variable->size < 2 * stride)
        return;
    scenario plan = {0};
    if (pad)
        add_change(work, &plan, CHANGE_PAD, variable, decimal(work, pad));
    if (shift)
        add_change(work, &plan, CHANGE_MOVE, variable, decimal(work, shift));
    offer(work, &plan);
}

void ideas_propose(const survey *found, const cache_setup *caches, arena *memory,
                   scenario_list *out)
{
    proposer work = {found, caches->d1.line, caches->d1.size / caches->d1.ways, memory, out};
    for (size_t i = 0; i < MIN(found->costly.count, MAX_VARIABLES); i++) {
        const costly_variable *owner = &found->costly.items[i];
        if (!is_notable(&work, owner->misses, NOTABLE_SHARE))
            break;
        if (is_notable(&work, owner->conflicts, NOTABLE_SHARE))
            avoid_conflicts(&work, owner);
        align_elements(&work, owner);
        rearrange_fields(&work, owner->variable);
    }
    move_apart(&work);
}
