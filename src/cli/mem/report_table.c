#include "cli/mem/report_table.h"

#include <math.h>

#include "base/macros.h"
#include "base/text.h"
#include "output/json.h"

#define IN(view) (1U << MEMORY_BY_##view)
#define DATA (IN(VARIABLE) | IN(FIELD))
#define CODE (IN(FUNCTION) | IN(LINE) | IN(ADDRESS))
#define OWNERS (IN(THREAD) | IN(PROCESS) | IN(TIME))
#define ALL UINT32_MAX

typedef enum {
    NAME,
    SCOPE,
    FUNCTION,
    MODULE,
    FILE_NAME,
    LINE,
    ADDRESS,
    SIZE,
    OFFSET,
    BLOCKS,
    PEAK_BYTES,
    PID,
    TID,
    SET,
    START,
    /* From here on they follow from the counts. */
    D1_SHARE,
    D1_MISSES,
    D1_RATE,
    LL_MISSES,
    I1_MISSES,
    INSTRUCTIONS,
    READS,
    WRITES,
    MODIFIES,
    D1_READ_MISSES,
    D1_WRITE_MISSES,
    LL_FETCH_MISSES,
    LL_READ_MISSES,
    LL_WRITE_MISSES,
    D1_COLD,
    D1_CAPACITY,
    D1_CONFLICT,
    LL_COLD,
    LL_CAPACITY,
    LL_CONFLICT,
    LINE_USE,
    BRANCHES,
    BRANCH_MISSES,
    MAIN_CAUSE,
    LABEL,
    FIELD_COUNT
} field;

static const struct {
    table_column column;
    uint32_t views;
} fields[FIELD_COUNT] = {
    [NAME] = {{"name", NULL, COLUMN_TEXT, 0}, ALL},
    [SCOPE] = {{"scope", "Scope", COLUMN_TEXT, COLUMN_DIM | COLUMN_SPARE}, DATA},
    [FUNCTION] = {{"function", NULL, COLUMN_TEXT, 0}, DATA},
    [MODULE] = {{"module", "Module", COLUMN_TEXT, COLUMN_DIM | COLUMN_ELASTIC | COLUMN_SPARE},
                DATA | CODE},
    [FILE_NAME] = {{"file", NULL, COLUMN_TEXT, 0}, DATA | CODE},
    [LINE] = {{"line", NULL, COLUMN_ID, 0}, DATA | IN(LINE) | IN(ADDRESS)},
    [ADDRESS] = {{"address", "Address", COLUMN_ADDRESS, 0}, IN(VARIABLE) | IN(ADDRESS)},
    [SIZE] = {{"size", NULL, COLUMN_BYTES, 0}, DATA},
    [OFFSET] = {{"offset", NULL, COLUMN_ID, 0}, IN(FIELD)},
    [BLOCKS] = {{"blocks", NULL, COLUMN_COUNT, 0}, IN(VARIABLE)},
    [PEAK_BYTES] = {{"peak_bytes", NULL, COLUMN_BYTES, 0}, IN(VARIABLE)},
    [PID] = {{"pid", "Pid", COLUMN_ID, COLUMN_SPARE}, OWNERS},
    [TID] = {{"tid", "Tid", COLUMN_ID, 0}, IN(THREAD)},
    [SET] = {{"set", NULL, COLUMN_ID, 0}, IN(SET)},
    [START] = {{"start", "From", COLUMN_COUNT, 0}, IN(TIME)},
    [D1_SHARE] = {{"d1_share", "Share", COLUMN_SHARE, COLUMN_HEAT}, ALL},
    [D1_MISSES] = {{"d1_misses", "D1 misses", COLUMN_COUNT, 0}, ALL},
    [D1_RATE] = {{"d1_miss_ratio", "Ratio", COLUMN_SHARE, COLUMN_SPARE}, ALL},
    [LL_MISSES] = {{"ll_misses", "LL misses", COLUMN_COUNT, 0}, ALL},
    [I1_MISSES] = {{"i1_misses", "I1 misses", COLUMN_COUNT, 0}, ~(DATA | IN(SET))},
    [INSTRUCTIONS] = {{"instructions", "Instructions", COLUMN_COUNT, 0}, ~(DATA | IN(SET))},
    [READS] = {{"reads", "Reads", COLUMN_COUNT, COLUMN_SPARE}, ALL},
    [WRITES] = {{"writes", "Writes", COLUMN_COUNT, COLUMN_SPARE}, ALL},
    [MODIFIES] = {{"modifies", NULL, COLUMN_COUNT, 0}, ALL},
    [D1_READ_MISSES] = {{"d1_read_misses", NULL, COLUMN_COUNT, 0}, ALL},
    [D1_WRITE_MISSES] = {{"d1_write_misses", NULL, COLUMN_COUNT, 0}, ALL},
    [LL_FETCH_MISSES] = {{"ll_fetch_misses", NULL, COLUMN_COUNT, 0}, ~(DATA | IN(SET))},
    [LL_READ_MISSES] = {{"ll_read_misses", NULL, COLUMN_COUNT, 0}, ALL},
    [LL_WRITE_MISSES] = {{"ll_write_misses", NULL, COLUMN_COUNT, 0}, ALL},
    [D1_COLD] = {{"d1_cold", NULL, COLUMN_COUNT, 0}, ALL},
    [D1_CAPACITY] = {{"d1_capacity", NULL, COLUMN_COUNT, 0}, ALL},
    [D1_CONFLICT] = {{"d1_conflict", NULL, COLUMN_COUNT, 0}, ALL},
    [LL_COLD] = {{"ll_cold", NULL, COLUMN_COUNT, 0}, ALL},
    [LL_CAPACITY] = {{"ll_capacity", NULL, COLUMN_COUNT, 0}, ALL},
    [LL_CONFLICT] = {{"ll_conflict", NULL, COLUMN_COUNT, 0}, ALL},
    [LINE_USE] = {{"line_use", "Used", COLUMN_SHARE, 0}, ALL},
    [BRANCHES] = {{"branches", NULL, COLUMN_COUNT, 0}, ~(DATA | IN(SET))},
    [BRANCH_MISSES] = {{"branch_misses", "Mispredicted", COLUMN_COUNT, 0}, ~(DATA | IN(SET))},
    [MAIN_CAUSE] = {{NULL, "Mostly", COLUMN_TEXT, 0}, 0},
    [LABEL] = {{NULL, NULL, COLUMN_TEXT, COLUMN_ELASTIC}, 0},
};

#define MISSES D1_SHARE, D1_MISSES, D1_RATE
#define OF_DATA MISSES, MAIN_CAUSE, LINE_USE, LL_MISSES, READS, WRITES
#define OF_CODE MISSES, LL_MISSES, I1_MISSES, BRANCH_MISSES, INSTRUCTIONS, READS, WRITES

/* Each list ends with the label. */
static const struct {
    const char *label;
    field shown[13];
} text_layouts[] = {
    [MEMORY_BY_VARIABLE] = {"Variable", {OF_DATA, SCOPE, LABEL}},
    [MEMORY_BY_FIELD] = {"Field", {OF_DATA, SCOPE, LABEL}},
    [MEMORY_BY_FUNCTION] = {"Function", {OF_CODE, MODULE, LABEL}},
    [MEMORY_BY_LINE] = {"Line", {OF_CODE, LABEL}},
    [MEMORY_BY_THREAD] = {"Thread", {OF_CODE, PID, TID, LABEL}},
    [MEMORY_BY_PHASE] = {"Phase", {OF_CODE, LABEL}},
    [MEMORY_BY_SET] = {"Set", {OF_DATA, LABEL}},
    [MEMORY_BY_PROCESS] = {"Process", {OF_CODE, PID, LABEL}},
    [MEMORY_BY_TIME] = {"Process", {START, OF_CODE, LABEL}},
    [MEMORY_BY_ADDRESS] = {"Function", {OF_CODE, ADDRESS, LABEL}},
};

static table_cell cell_known(uint64_t count)
{
    return cell_number(count ? (double)count : NAN);
}

static table_cell cell_ratio(uint64_t part, uint64_t whole)
{
    return cell_if(whole, (double)part / (double)whole);
}

static const char *main_cause(arena *memory, const memory_counts *counts)
{
    static const char *const names[] = {NULL, "cold", "capacity", "conflict"};
    miss_cause most = CAUSE_COLD;
    for (miss_cause cause = CAUSE_CAPACITY; cause <= CAUSE_CONFLICT; cause++)
        most = counts->first_causes[cause] > counts->first_causes[most] ? cause : most;
    uint64_t misses = memory_counts_d1_misses(counts);
    return misses ? arena_format(memory, "%3.0f%% %s",
                                 100.0 * (double)counts->first_causes[most] / (double)misses,
                                 names[most])
                  : NULL;
}

static void fill_counts(const memory_profile *result, const memory_counts *counts,
                        table_cell *cells)
{
    uint64_t misses = memory_counts_d1_misses(counts);
    cells[D1_SHARE] = cell_ratio(misses, memory_counts_d1_misses(&result->totals));
    cells[D1_MISSES] = cell_count(misses);
    cells[D1_RATE] = cell_ratio(misses, memory_counts_accesses(counts));
    cells[LL_MISSES] = cell_count(memory_counts_ll_misses(counts));
    cells[READS] = cell_count(memory_counts_reads(counts));
    cells[WRITES] = cell_count(counts->accesses[TRACE_WRITE]);
    cells[MODIFIES] = cell_count(counts->accesses[TRACE_MODIFY]);
    for (unsigned i = 0; i < 2; i++) {
        cells[D1_READ_MISSES + i] = cell_count(counts->first_misses[MISS_READ + i]);
        cells[LL_READ_MISSES + i] = cell_count(counts->last_misses[MISS_READ + i]);
    }
    for (unsigned i = 0; i < 3; i++) {
        cells[D1_COLD + i] = cell_count(counts->first_causes[CAUSE_COLD + i]);
        cells[LL_COLD + i] = cell_count(counts->last_causes[CAUSE_COLD + i]);
    }
    cells[LINE_USE] = cell_ratio(counts->used_bytes, counts->fetched_bytes);
    if (!result->has_instructions)
        return;
    cells[INSTRUCTIONS] = cell_count(counts->instructions);
    cells[I1_MISSES] = cell_count(counts->first_misses[MISS_FETCH]);
    cells[LL_FETCH_MISSES] = cell_count(counts->last_misses[MISS_FETCH]);
    if (result->query.simulation.with_branches) {
        cells[BRANCHES] = cell_count(counts->branches);
        cells[BRANCH_MISSES] = cell_count(counts->first_misses[MISS_BRANCH]);
    }
}

static void fill_variable(const memory_row *row, table_cell *cells)
{
    const variables_variable *variable = row->variable;
    cells[SCOPE] = cell_text(variables_scope_name(variable->scope));
    cells[FUNCTION] = cell_text(variable->function);
    cells[MODULE] = cell_text(variable->module);
    cells[FILE_NAME] = cell_text(variable->file);
    cells[LINE] = cell_known(variable->line);
    cells[SIZE] = cell_known(row->field ? row->field->size : variable->size);
    cells[BLOCKS] = cell_known(variable->block_count);
    cells[PEAK_BYTES] = cell_known(variable->peak_bytes);
    if (variable->is_named)
        cells[ADDRESS] = cell_address(variable->address);
    if (row->field && variable->type)
        cells[OFFSET] = cell_count(row->field->offset);
}

static void fill_identity(memory_view view, const memory_row *row, table_cell *cells)
{
    cells[NAME] = cell_text(row->name);
    cells[SET] = cells[START] = cell_count(row->number);
    cells[TID] = cell_number(row->tid);
    if (row->process)
        cells[PID] = cell_number(row->process->pid);
    if (row->variable)
        fill_variable(row, cells);
    if (row->location) {
        const symbols_frame *frame = &row->location->frames[0];
        cells[MODULE] = cell_text(frame->function->module);
        cells[FILE_NAME] =
            cell_text(view == MEMORY_BY_FUNCTION ? frame->function->file : frame->file);
        cells[LINE] = cell_known(frame->line);
        cells[ADDRESS] = cell_address(row->number);
    }
}

const char *report_table_label(arena *memory, const variables_variable *variable, const char *name)
{
    bool is_local = variable->function && variable->is_named && variable->scope != SCOPE_HEAP;
    return is_local ? arena_format(memory, "%s in %s", name, variable->function) : name;
}

static const char *label_of(arena *memory, memory_view view, const memory_row *row)
{
    if (row->variable)
        return report_table_label(memory, row->variable, row->name);
    const symbols_frame *frame = row->location ? &row->location->frames[0] : NULL;
    if (view != MEMORY_BY_FUNCTION && frame && frame->file && frame->line)
        return arena_format(memory, "%s:%u  %s", text_base_name(frame->file), frame->line,
                            row->name);
    if (view == MEMORY_BY_LINE && frame && memory_row_is_stand_in(row))
        return arena_format(memory, "%s  %s", row->name, frame->function->module);
    return row->name;
}

static size_t choose_fields(memory_view view, bool for_text, field chosen[FIELD_COUNT])
{
    size_t count = 0;
    while (for_text && (!count || chosen[count - 1] != LABEL)) {
        chosen[count] = text_layouts[view].shown[count];
        count++;
    }
    for (field each = NAME; !for_text && each < FIELD_COUNT; each++)
        if (fields[each].views >> view & 1)
            chosen[count++] = each;
    return count;
}

void report_table_fill(table *out, const memory_profile *result, bool for_text, size_t limit)
{
    memory_view view = result->query.view;
    field chosen[FIELD_COUNT];
    size_t count = choose_fields(view, for_text, chosen);
    for (size_t i = 0; i < count; i++) {
        table_column column = fields[chosen[i]].column;
        column.heading = chosen[i] == LABEL ? text_layouts[view].label : column.heading;
        if (chosen[i] == I1_MISSES && result->query.simulation.with_branches &&
            result->query.order != MEMORY_ORDER_I1_MISSES)
            column.style |= COLUMN_SPARE;
        table_add_columns(out, &column, 1);
    }
    for (size_t index = 0; index < MIN(result->rows.count, limit); index++) {
        const memory_row *row = &result->rows.items[index];
        table_cell all[FIELD_COUNT] = {0}, *cells = table_add_row(out);
        fill_identity(view, row, all);
        fill_counts(result, &row->counts, all);
        if (for_text) {
            all[MAIN_CAUSE] = cell_text(main_cause(&out->memory, &row->counts));
            all[LABEL] = cell_text(label_of(&out->memory, view, row));
            /* Of code, text has room for the accesses only in place of the instructions. */
            if (all[INSTRUCTIONS].present && fields[INSTRUCTIONS].views >> view & 1)
                all[READS] = all[WRITES] = (table_cell){0};
        }
        for (size_t i = 0; i < count; i++)
            cells[i] = all[chosen[i]];
    }
    out->left_out = result->rows.count - out->rows.count;
}

json_t *report_table_totals(const memory_profile *result)
{
    table keys = {0};
    for (field each = D1_MISSES; each < FIELD_COUNT; each++)
        table_add_columns(&keys, &fields[each].column, 1);
    table_cell cells[FIELD_COUNT] = {0};
    fill_counts(result, &result->totals, cells);
    json_t *totals = json_of_row(&keys, cells + D1_MISSES);
    table_free(&keys);
    return totals;
}
