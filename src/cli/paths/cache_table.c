#include "cli/paths/cache_table.h"

#include <math.h>

#include "analysis/paths/path_summary.h"
#include "base/macros.h"
#include "cli/common/prose.h"
#include "cli/paths/path_table.h"

/* Anything less would show as -0.0%. */
#define LEAST_SHOWN_SHARE 0.0005

/* clang-format off */
enum { RANK, SHARE, COUNT, CONFIGURATION, SAVED, SLOWDOWN, SWITCHES, MISSES, FIXED_MISSES, ENERGY,
       FIXED_ENERGY, CYCLES, FIXED_CYCLES, INSTRUCTIONS, ACCESSES, NAME, LENGTH, LOCAL, REUSE, PID,
       TID, COLUMN_TOTAL };
/* clang-format on */

static const table_column columns[COLUMN_TOTAL] = {
    [RANK] = {"rank", "#", COLUMN_ID, COLUMN_DIM},
    [SHARE] = {"global_coverage", "Share", COLUMN_SHARE, COLUMN_HEAT},
    [COUNT] = {"count", "Count", COLUMN_COUNT, 0},
    [CONFIGURATION] = {"configuration", "Cache", COLUMN_TEXT, 0},
    [SAVED] = {"energy_saved", "Saved", COLUMN_SHARE, 0},
    [SLOWDOWN] = {"slowdown", "Slower", COLUMN_SHARE, 0},
    [SWITCHES] = {"switches", "Switches", COLUMN_COUNT, 0},
    [MISSES] = {"misses", "Misses", COLUMN_COUNT, 0},
    [FIXED_MISSES] = {"fixed_misses", "If fixed", COLUMN_COUNT, COLUMN_DIM},
    [ENERGY] = {"energy", NULL, COLUMN_AMOUNT, 0},
    [FIXED_ENERGY] = {"fixed_energy", NULL, COLUMN_AMOUNT, 0},
    [CYCLES] = {"cycles", NULL, COLUMN_AMOUNT, 0},
    [FIXED_CYCLES] = {"fixed_cycles", NULL, COLUMN_AMOUNT, 0},
    [INSTRUCTIONS] = {"instructions", NULL, COLUMN_COUNT, 0},
    [ACCESSES] = {"accesses", NULL, COLUMN_COUNT, 0},
    [NAME] = {"path", "Path", COLUMN_TEXT, COLUMN_ELASTIC},
    [LENGTH] = {"length", NULL, COLUMN_COUNT, 0},
    [LOCAL] = {"local_coverage", NULL, COLUMN_SHARE, 0},
    [REUSE] = {"reuse_distance", NULL, COLUMN_RATIO, 0},
    [PID] = {"pid", NULL, COLUMN_ID, 0},
    [TID] = {"tid", NULL, COLUMN_ID, 0},
};

typedef struct {
    const paths_input *opened;
    const path_list *hot;
    const adaptive_study *study;
    table rows; /* One for each owner. */
} report;

static const char *name_of(report *self, unsigned row)
{
    return configurations_name(&self->rows.memory, &self->study->model.table, row);
}

/* Of one owner under a plan, or with `owner_count` of the whole run. */
static void fill_costs(const adaptive_study *study, size_t plan_index, uint32_t owner,
                       table_cell *cells)
{
    const adaptive_plan *plan = &study->plans.items[plan_index];
    const adaptive_plan *fixed = &study->plans.items[study->model.fixed];
    adaptive_cost cost = adaptive_cost_of(study, plan, owner);
    adaptive_cost base = adaptive_cost_of(study, fixed, owner);
    cells[SAVED] = cell_number(1 - cost.energy / base.energy);
    cells[SLOWDOWN] = cell_number(cost.cycles / base.cycles - 1);
    cells[SWITCHES] = cell_count(cost.switches);
    cells[MISSES] = cell_count(cost.misses);
    cells[FIXED_MISSES] = cell_count(base.misses);
    cells[ENERGY] = cell_number(cost.energy);
    cells[FIXED_ENERGY] = cell_number(base.energy);
    cells[CYCLES] = cell_number(cost.cycles);
    cells[FIXED_CYCLES] = cell_number(base.cycles);
    cells[INSTRUCTIONS] = cell_count(cost.instructions);
    cells[ACCESSES] = cell_count(cost.accesses);
}

static void add_row(report *self, uint32_t owner)
{
    const adaptive_study *study = self->study;
    const sequence *run = &self->opened->run;
    table_cell *cells = table_add_row(&self->rows);
    fill_costs(study, study->best, owner, cells);
    cells[CONFIGURATION] =
        cell_text(name_of(self, study->plans.items[study->best].owners[owner].configuration));
    uint64_t weight = run->total_weight - path_list_covered(self->hot, run);
    cells[NAME] = cell_text("(other code)");
    if (owner < self->hot->paths.count) {
        const path *listed = &self->hot->paths.items[owner];
        weight = listed->weight;
        cells[RANK] = cell_number(owner + 1);
        cells[COUNT] = cell_number(listed->count);
        cells[NAME] = cell_text(path_summary(&self->rows.memory, run, listed));
        cells[LENGTH] = cell_number(listed->length);
        cells[LOCAL] = cell_number((double)weight / (double)run->total_weight / listed->count);
        cells[REUSE] = cell_number(path_reuse_distance(listed->parts, listed->part_count));
        if (listed->part_count == 1) {
            cells[PID] = cell_number(run->threads.items[listed->parts->thread].pid);
            cells[TID] = cell_number(run->threads.items[listed->parts->thread].tid);
        }
    }
    cells[SHARE] = cell_number((double)weight / (double)run->total_weight);
}

static void print_saving(report *self, const char *how, size_t plan)
{
    arena *memory = &self->rows.memory;
    table_cell cells[COLUMN_TOTAL] = {0};
    fill_costs(self->study, plan, self->study->owner_count, cells);
    uint64_t count = (uint64_t)cells[SWITCHES].number;
    const char *switches = arena_format(memory, " and %s switch%s", table_count_text(memory, count),
                                        count == 1 ? "" : "es");
    prose_print("  %s saves %.1f%% of the energy, with a slowdown of %.2f%%%s.", how,
                100 * cells[SAVED].number, 100 * cells[SLOWDOWN].number, count ? switches : "");
}

static bool has_long_steps(const path_list *hot)
{
    array_each(listed, &hot->paths)
        if (listed->length > 1 && listed->weight / listed->count >= 2 * ADAPTIVE_LONG_STRETCH)
            return true;
    return false;
}

static void print_text(report *self)
{
    const adaptive_study *study = self->study;
    const adaptive_model *model = &study->model;
    array_each(cells, &self->rows.rows)
        for (size_t column = SAVED; column <= SLOWDOWN; column++)
            if (fabs((*cells)[column].number) < LEAST_SHOWN_SHARE)
                (*cells)[column].number = 0;
    path_table_print_title(self->opened);
    table_print_text(&self->rows, table_style_for(stdout), stdout);
    prose_print(
        "\nSimulated, against a fixed %s with lines of %u bytes, for a slowdown of at most %g%%:",
        name_of(self, model->fixed), model->table.rows[model->fixed].shape.line,
        100 * model->max_slowdown);
    if (study->best != study->best_single)
        print_saving(self, "Switching as above", study->best);
    if (study->best_single != model->fixed)
        print_saving(self,
                     arena_format(&self->rows.memory, "%s throughout",
                                  name_of(self, (unsigned)study->best_single)),
                     study->best_single);
    if (study->best == study->best_single)
        puts(study->best == model->fixed
                 ? "  No other configuration, and no switching, saves energy."
                 : "  Switching saves no more.");
    printf("\nNext: add %s\n",
           has_long_steps(self->hot)
               ? "--max-length 1 to give each long loop a cache of its own"
               : "--max-slowdown 5% to allow more, or --table FILE for your own caches");
}

static json_t *misses_json(report *self, uint32_t owner)
{
    json_t *misses = json_object();
    for (unsigned row = 0; row < self->study->model.table.count; row++)
        json_object_set_new(
            misses, name_of(self, row),
            json_integer((json_int_t)self->study->plans.items[row].owners[owner].misses));
    return misses;
}

/* Positions count in one thread, so a path in several has none. */
static void print_json_path(report *self, uint32_t owner)
{
    const path *listed = &self->hot->paths.items[owner];
    putchar('{');
    table_print_json_fields(&self->rows, self->rows.rows.items[owner], stdout);
    fputs(", \"misses_in\": ", stdout);
    table_print_json_value(misses_json(self, owner), stdout);
    path_table_print_json_steps(self->opened, listed);
    if (listed->part_count == 1)
        path_table_print_json_positions(self->opened, listed->parts);
    putchar('}');
}

static json_t *model_json(report *self)
{
    const adaptive_model *model = &self->study->model;
    json_t *rows = json_array();
    for (unsigned i = 0; i < model->table.count; i++) {
        const configuration *row = &model->table.rows[i];
        json_array_append_new(rows, json_pack("{s:s, s:I, s:i, s:i, s:f}", "name", name_of(self, i),
                                              "size", (json_int_t)row->shape.size, "ways",
                                              (int)row->shape.ways, "line", (int)row->shape.line,
                                              "energy", row->energy));
    }
    return json_pack("{s:s, s:s, s:f, s:f, s:f, s:o}", "basis", "simulated", "fixed",
                     name_of(self, model->fixed), "miss_cycles", model->miss_cycles, "miss_energy",
                     model->miss_energy, "max_slowdown", model->max_slowdown, "configurations",
                     rows);
}

static void print_json(report *self)
{
    const adaptive_study *study = self->study;
    table_cell whole[COLUMN_TOTAL] = {0}, single[COLUMN_TOTAL] = {0};
    fill_costs(study, study->best, study->owner_count, whole);
    fill_costs(study, study->best_single, study->owner_count, single);
    single[CONFIGURATION] = cell_text(name_of(self, (unsigned)study->best_single));
    uint32_t other = study->owner_count - 1;

    json_t *head = path_table_json_head(self->opened, self->hot);
    json_object_update_new(head, model_json(self));
    json_object_update_new(head, table_json_row(&self->rows, whole));
    json_object_set_new(head, "best_single", table_json_row(&self->rows, single));
    json_t *other_code = table_json_row(&self->rows, self->rows.rows.items[other]);
    json_object_set_new(other_code, "misses_in", misses_json(self, other));
    json_object_set_new(head, "other", other_code);
    table_print_json_head(head, "paths", stdout);
    for (uint32_t i = 0; i < other; i++) {
        table_print_json_separator(i, stdout);
        print_json_path(self, i);
    }
    table_print_json_tail(other, stdout);
}

void cache_table_print(const paths_input *opened, const path_list *hot, const adaptive_study *study,
                       const output_options *output)
{
    report self = {.opened = opened, .hot = hot, .study = study};
    table_add_columns(&self.rows, columns, COUNT_OF(columns));
    for (uint32_t owner = 0; owner < study->owner_count; owner++)
        add_row(&self, owner);
    if (output->json)
        print_json(&self);
    else if (output->csv)
        table_print_csv(&self.rows, stdout);
    else
        print_text(&self);
    table_free(&self.rows);
}
