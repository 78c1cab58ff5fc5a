#include "cli/common/profile_fields.h"

#include <math.h>

#include "analysis/profile/cut_stacks.h"
#include "base/macros.h"
#include "base/units.h"

#define IN(view) (1U << VIEW_##view)
#define TREES (IN(TOP_DOWN) | IN(BOTTOM_UP))
#define OWNERS (IN(THREAD) | IN(PROCESS))
#define SPREAD (IN(FUNCTION) | IN(LINE) | IN(MODULE) | IN(PHASE))
#define ALL UINT32_MAX

/* A cost is listed as COLUMN_AMOUNT, and takes the type of its unit. */
static const struct {
    table_column column;
    uint32_t views;
} fields[FIELD_COUNT] = {
    [NAME] = {{"name", NULL, COLUMN_TEXT, 0}, ALL},
    [MODULE] = {{"module", "Module", COLUMN_TEXT, COLUMN_ELASTIC | COLUMN_DIM},
                IN(FUNCTION) | IN(LINE) | IN(SECTION) | IN(MODULE) | IN(LOCK) | IN(DATA) | TREES},
    [FILE_NAME] = {{"file", NULL, COLUMN_TEXT, 0}, IN(FUNCTION) | IN(LINE) | IN(DATA)},
    [LINE] = {{"line", NULL, COLUMN_ID, 0}, IN(LINE)},
    [PATH] = {{"path", NULL, COLUMN_TEXT, 0}, IN(MODULE)},
    [DEPTH] = {{"depth", NULL, COLUMN_ID, 0}, TREES | IN(PHASE)},
    [INLINED] = {{"inlined", NULL, COLUMN_FLAG, 0}, TREES},
    [SELF] = {{"self", NULL, COLUMN_AMOUNT, 0}, ALL},
    [TOTAL] = {{"total", NULL, COLUMN_AMOUNT, 0}, ALL},
    [SYSTEM] = {{"system", "System", COLUMN_AMOUNT, 0}, ALL},
    [SAMPLES] = {{"samples", "Samples", COLUMN_COUNT, COLUMN_DIM}, ALL},
    [SELF_SHARE] = {{"share", "Self", COLUMN_SHARE, COLUMN_HEAT}, ALL},
    [SELF_ERROR] = {{"error", "", COLUMN_MARGIN, COLUMN_DIM}, ALL},
    [TOTAL_SHARE] = {{"total_share", "Total", COLUMN_SHARE, 0}, ALL},
    [TOTAL_ERROR] = {{"total_error", "", COLUMN_MARGIN, COLUMN_DIM}, ALL},
    [SELF_MARGIN] = {{"margin", "", COLUMN_AMOUNT, COLUMN_DIM}, ALL},
    [TOTAL_MARGIN] = {{"total_margin", "", COLUMN_AMOUNT, COLUMN_DIM}, ALL},
    [COUNTED] = {{"counted", NULL, COLUMN_FLAG, 0}, ALL},
    [ESTIMATED] = {{"estimated", NULL, COLUMN_FLAG, 0}, IN(SECTION)},
    [LOWER_BOUND] = {{"lower_bound", NULL, COLUMN_FLAG, 0},
                     IN(FUNCTION) | IN(LINE) | IN(MODULE) | TREES},
    [START] = {{"start", "Start", COLUMN_ADDRESS, 0}, IN(SECTION)},
    [SIZE] = {{"size", "Size", COLUMN_BYTES, 0}, IN(SECTION)},
    [LOWEST] = {{"min", "Min", COLUMN_ADDRESS, 0}, IN(SECTION)},
    [HIGHEST] = {{"max", "Max", COLUMN_ADDRESS, 0}, IN(SECTION)},
    [RETURNS] = {{"returns", "Returns", COLUMN_COUNT, 0}, IN(SECTION)},
    [FUNCTIONS] = {{"functions", NULL, COLUMN_TEXT, 0}, IN(SECTION)},
    [COUNT] = {{"count", "Count", COLUMN_COUNT, 0}, IN(PHASE)},
    [OPEN] = {{"open", "Open", COLUMN_COUNT, 0}, IN(PHASE)},
    [WALL] = {{"wall", "Wall", COLUMN_SECONDS, 0}, IN(PHASE)},
    [MEDIAN] = {{"median", "Median", COLUMN_SECONDS, 0}, IN(PHASE)},
    [P99] = {{"p99", "p99", COLUMN_SECONDS, 0}, IN(PHASE)},
    [APPROXIMATE] = {{"approximate", NULL, COLUMN_FLAG, 0}, IN(PHASE)},
    [CPU] = {{"cpu", NULL, COLUMN_ID, 0}, IN(CPU)},
    [PID] = {{"pid", "Pid", COLUMN_ID, 0}, OWNERS},
    [TID] = {{"tid", "Tid", COLUMN_ID, 0}, IN(THREAD)},
    [PARENT_PID] = {{"parent_pid", NULL, COLUMN_ID, 0}, IN(PROCESS)},
    [RANK] = {{"rank", "Rank", COLUMN_ID, 0}, OWNERS | IN(RANK)},
    [HOST] = {{"host", "Host", COLUMN_TEXT, COLUMN_ELASTIC}, OWNERS | IN(RANK)},
    [ENDED] = {{"ended", "Ended", COLUMN_TEXT, 0}, IN(PROCESS)},
    [LIFETIME] = {{"wall", "Wall", COLUMN_SECONDS, 0}, OWNERS | IN(RANK)},
    [ASLEEP] = {{"asleep", "Asleep", COLUMN_SECONDS, 0}, IN(THREAD)},
    [PREEMPTED] = {{"preempted", "Preempted", COLUMN_SECONDS, 0}, IN(THREAD)},
    [PEAK_MEMORY] = {{"peak_rss", "Memory", COLUMN_BYTES, 0}, IN(PROCESS)},
    [COMMAND] = {{"command", NULL, COLUMN_TEXT, 0}, IN(PROCESS)},
    [CALLS] = {{"calls", NULL, COLUMN_JSON, 0}, IN(FUNCTION) | IN(LINE) | IN(TOP_DOWN)},
    [FILES] = {{"files", NULL, COLUMN_JSON, 0}, IN(REASON)},
    [HOLDERS] = {{"holders", NULL, COLUMN_JSON, 0}, IN(LOCK)},
    [SCOPE] = {{"scope", "Scope", COLUMN_TEXT, COLUMN_DIM}, IN(DATA)},
    [DATA_SIZE] = {{"size", "Size", COLUMN_BYTES, COLUMN_SPARE}, IN(DATA)},
    [FOOTPRINT] = {{"footprint", "Footprint", COLUMN_BYTES, 0}, IN(DATA)},
    [FOOTPRINT_IS_BOUND] = {{"footprint_is_lower_bound", NULL, COLUMN_FLAG, 0}, IN(DATA)},
    [ACCESSORS] = {{"functions", NULL, COLUMN_JSON, 0}, IN(DATA)},
    [MPI_COST] = {{"mpi", NULL, COLUMN_AMOUNT, 0}, IN(RANK)},
    [MPI_SHARE] = {{"mpi_share", "In MPI", COLUMN_SHARE, 0}, IN(RANK)},
    [SELF_MIN] = {{"rank_min", "Min", COLUMN_AMOUNT, 0}, SPREAD},
    [SELF_MEAN] = {{"rank_mean", "Mean", COLUMN_AMOUNT, 0}, SPREAD},
    [SELF_MAX] = {{"rank_max", "Max", COLUMN_AMOUNT, 0}, SPREAD},
    [SELF_SLOWEST] = {{"slowest_rank", "Slowest", COLUMN_ID, 0}, SPREAD},
    [TOTAL_MIN] = {{"total_rank_min", "Min", COLUMN_AMOUNT, 0}, SPREAD},
    [TOTAL_MEAN] = {{"total_rank_mean", "Mean", COLUMN_AMOUNT, 0}, SPREAD},
    [TOTAL_MAX] = {{"total_rank_max", "Max", COLUMN_AMOUNT, 0}, SPREAD},
    [TOTAL_SLOWEST] = {{"total_slowest_rank", "Slowest", COLUMN_ID, 0}, SPREAD},
    [WALL_MIN] = {{"wall_rank_min", "Min", COLUMN_SECONDS, 0}, IN(PHASE)},
    [WALL_MEAN] = {{"wall_rank_mean", "Mean", COLUMN_SECONDS, 0}, IN(PHASE)},
    [WALL_MAX] = {{"wall_rank_max", "Max", COLUMN_SECONDS, 0}, IN(PHASE)},
    [WALL_SLOWEST] = {{"wall_slowest_rank", "Slowest", COLUMN_ID, 0}, IN(PHASE)},
};

column_type profile_cost_column(cost_unit unit)
{
    static const column_type types[] = {[UNIT_COUNT] = COLUMN_AMOUNT,
                                        [UNIT_NANOSECONDS] = COLUMN_SECONDS,
                                        [UNIT_BYTES] = COLUMN_BYTES};
    return types[unit];
}

table_column profile_field_column(const recording_cost *cost, profile_field field)
{
    table_column column = fields[field].column;
    if (column.type == COLUMN_AMOUNT)
        column.type = profile_cost_column(cost->unit);
    if (field == SELF || field == TOTAL)
        column.heading = cost->heading;
    return column;
}

bool profile_field_is_in(profile_field field, const profile *result)
{
    if (field == DEPTH && result->is_tree)
        return true;
    if (field == SELF_MARGIN || field == TOTAL_MARGIN)
        return cost_has_stream(result->cost, STREAM_HEAP);
    return (fields[field].views >> result->view & 1) && (field != CALLS || result->is_trimmed) &&
           (field < SELF_MIN || result->rank_count > 1);
}

double profile_cost_value(const recording_cost *cost, double amount)
{
    return cost_unit_value(cost->unit, amount);
}

const char *profile_cost_text(arena *memory, const recording_cost *cost, double amount)
{
    return table_format_cell(memory, profile_cost_column(cost->unit),
                             cell_number(profile_cost_value(cost, amount)));
}

const char *profile_total_text(arena *memory, const profile *result)
{
    const char *total = profile_cost_text(memory, result->cost, result->total.cost);
    double margin = profile_margin(result, &result->total);
    return isnan(margin) ? total
                         : arena_format(memory, "%s ±%s", total,
                                        profile_cost_text(memory, result->cost, margin));
}

static table_cell cell_seconds(double ns)
{
    return cell_number(ns / NS_PER_SECOND);
}

static void fill_costs(const profile *result, const profile_row *row, table_cell *cells)
{
    const recording_cost *cost = result->cost;
    double all = result->total.cost > 0 ? result->total.cost : NAN;
    cells[SELF_SHARE] = cell_number(row->self.cost / all);
    cells[SELF] = cell_number(profile_cost_value(cost, row->self.cost));
    cells[TOTAL_SHARE] = cell_number(row->total.cost / all);
    cells[TOTAL] = cell_number(profile_cost_value(cost, row->total.cost));
    cells[SAMPLES] = cell_number(row->self.samples);
    cells[COUNTED] = cell_flag(row->counted || cost_is_exact(cost));
    cells[ESTIMATED] = cell_flag(row->estimated);
    cells[SELF_SHARE].approximate = cells[SELF].approximate = row->estimated;
    cells[TOTAL].is_lower_bound = cells[TOTAL_SHARE].is_lower_bound =
        cut_stacks_bound_total(result, row);
    cells[LOWER_BOUND] = cell_flag(cells[TOTAL].is_lower_bound);
    if (cost->has_system)
        cells[SYSTEM] = cell_number(profile_cost_value(cost, row->self.system));
    if (!row->counted) {
        cells[SELF_ERROR] = cell_number(profile_error(result, &row->self));
        cells[TOTAL_ERROR] = cell_number(profile_error(result, &row->total));
        cells[SELF_MARGIN] = cell_number(profile_margin(result, &row->self));
        cells[TOTAL_MARGIN] = cell_number(profile_margin(result, &row->total));
        cells[SELF_MARGIN].is_margin = cells[TOTAL_MARGIN].is_margin = true;
    }
}

static void fill_details(const profile_row *row, table_cell *cells)
{
    if (row->section) {
        cells[START] = cell_address(row->section->start);
        cells[SIZE] = cell_number((double)row->section->size);
        cells[LOWEST] = cell_address(row->section->min);
        cells[HIGHEST] = cell_address(row->section->max);
        cells[RETURNS] = cell_number(row->section->returns);
        cells[FUNCTIONS] = cell_text(row->section->functions);
    }
    if (row->durations) {
        cells[COUNT] = cell_number(row->durations->count);
        cells[OPEN] = cell_number(row->durations->open);
        cells[WALL] = cell_seconds(row->durations->wall);
        cells[MEDIAN] = cell_seconds(row->durations->median);
        cells[P99] = cell_seconds(row->durations->p99);
        cells[APPROXIMATE] = cell_flag(row->durations->approximate);
        cells[MEDIAN].approximate = cells[P99].approximate = row->durations->approximate;
    }
}

static void fill_data(const profile_data *data, table_cell *cells)
{
    cells[SCOPE] = cell_text(data->scope);
    cells[DATA_SIZE] = cell_if(data->size, data->size);
    cells[FOOTPRINT] = cell_number(data->footprint);
    cells[FOOTPRINT].is_lower_bound = data->footprint_is_lower_bound;
    cells[FOOTPRINT].approximate = !data->footprint_is_lower_bound;
    if (cells[FOOTPRINT].present)
        cells[FOOTPRINT_IS_BOUND] = cell_flag(data->footprint_is_lower_bound);
}

static void fill_life(const recording_thread *thread, table_cell *cells)
{
    double life_ns = (double)thread->end_ns - (double)thread->start_ns;
    cells[LIFETIME] = cell_seconds(life_ns);
    if (!(thread->knows_queueing || thread->never_ran) || thread->gaps.count)
        return;
    double preempted_ns = MAX(thread->preempted_ns, 0);
    cells[PREEMPTED] = cell_seconds(preempted_ns);
    cells[ASLEEP] = cell_seconds(MAX(life_ns - thread->cpu_ns - preempted_ns, 0));
}

static void fill_owner(const profile_row *row, table_cell *cells)
{
    static const char *const endings[] = {[ENDED_UNKNOWN] = "unknown",
                                          [ENDED_EXIT] = "exit",
                                          [ENDED_EXEC] = "exec",
                                          [ENDED_RUNNING] = "running"};
    const recording_process *process = row->process;
    cells[PID] = cell_number(process->pid);
    cells[PARENT_PID] = cell_number(process->parent_pid);
    cells[RANK] = cell_number(process->rank < 0 ? NAN : (double)process->rank);
    cells[HOST] = cell_text(process->host);
    cells[ENDED] = cell_text(endings[process->ended]);
    cells[LIFETIME] = cell_seconds((double)process->end_ns - (double)process->start_ns);
    cells[PEAK_MEMORY] =
        cell_number(process->peak_rss_bytes ? (double)process->peak_rss_bytes : NAN);
    cells[COMMAND] = cell_text(process->command);
    if (row->thread) {
        cells[TID] = cell_number(row->thread->tid ? (double)row->thread->tid : NAN);
        fill_life(row->thread, cells);
    }
}

static void fill_rank(const recording_cost *cost, const profile_row *row, table_cell *cells)
{
    const recording_rank *rank = row->rank;
    cells[RANK] = cell_number(rank->number);
    cells[HOST] = cell_text(cost->run->processes.items[rank->first_process].host);
    cells[LIFETIME] = cell_seconds((double)rank->end_ns - (double)rank->start_ns);
    cells[MPI_COST] = cell_number(profile_cost_value(cost, row->mpi_cost));
    cells[MPI_SHARE] = cell_number(row->mpi_cost / MAX(row->self.cost, row->mpi_cost));
}

static void fill_spread(const profile_spread *spread, cost_unit unit, table_cell *cells)
{
    *cells++ = cell_number(cost_unit_value(unit, spread->min));
    *cells++ = cell_number(cost_unit_value(unit, spread->mean));
    *cells++ = cell_number(cost_unit_value(unit, spread->max));
    *cells = cell_number(spread->slowest ? (double)spread->slowest->number : NAN);
}

static void fill_spreads(cost_unit unit, const profile_spreads *spreads, table_cell *cells)
{
    fill_spread(&spreads->self, unit, &cells[SELF_MIN]);
    fill_spread(&spreads->total, unit, &cells[TOTAL_MIN]);
    fill_spread(&spreads->wall, UNIT_NANOSECONDS, &cells[WALL_MIN]);
}

void profile_fields_fill(const profile *result, const profile_row *row,
                         table_cell cells[FIELD_COUNT])
{
    cells[NAME] = cell_text(row->name);
    cells[MODULE] = cell_text(row->module);
    cells[FILE_NAME] = cells[PATH] = cell_text(row->file);
    cells[LINE] = cell_number(row->line ? (double)row->line : NAN);
    cells[CPU] = cell_number(row->cpu == RECORDING_NONE ? NAN : (double)row->cpu);
    cells[DEPTH] = cell_number(row->depth);
    cells[INLINED] = cell_flag(row->inlined);
    if (result->has_costs)
        fill_costs(result, row, cells);
    fill_details(row, cells);
    if (row->data)
        fill_data(row->data, cells);
    if (row->process)
        fill_owner(row, cells);
    if (row->rank)
        fill_rank(result->cost, row, cells);
    if (row->spreads)
        fill_spreads(result->cost->unit, row->spreads, cells);
}

json_t *profile_calls_json(const profile *result, const profile_row *row)
{
    json_t *calls = json_array();
    for (const profile_call *call = row->calls; call && call < row->calls + row->call_count; call++)
        json_array_append_new(calls,
                              json_pack("{so sf}", "name", table_json_string(call->name), "self",
                                        profile_cost_value(result->cost, call->cost)));
    return calls;
}
