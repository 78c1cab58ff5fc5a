#include "cli/paths/cache_table.h"

#include <math.h>

#include "analysis/paths/path_summary.h"
#include "cli/paths/path_table.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/print.h"

/* Anything less would show as -0.0%. */
#define LEAST_SHOWN_SHARE 0.0005

typedef struct {
    const paths_input *opened;
    const path_list *hot;
    const adaptive_study *study;
    bool is_text;
    table rows; /* One for each hot path, and a last for all other code. */
} report;

static const char *name_of(report *self, unsigned row)
{
    return configurations_name(&self->rows.memory, &self->study->model.table, row);
}

static double shown_share(const report *self, double share)
{
    return self->is_text && fabs(share) < LEAST_SHOWN_SHARE ? 0 : share;
}

/* The costs of one path under a plan, or with `owner_count` those of the whole run. */
static void put_costs(const report *self, table *rows, size_t plan, uint32_t owner)
{
    const adaptive_study *study = self->study;
    adaptive_cost cost = adaptive_cost_of(study, &study->plans.items[plan], owner);
    adaptive_cost base = adaptive_cost_of(study, &study->plans.items[study->model.fixed], owner);
    table_put_number(rows, "energy_saved", "Saved", COLUMN_SHARE,
                     shown_share(self, 1 - cost.energy / base.energy));
    table_put_number(rows, "slowdown", "Slower", COLUMN_SHARE,
                     shown_share(self, cost.cycles / base.cycles - 1));
    table_put_number(rows, "switches", "Switches", COLUMN_COUNT, cost.switches);
    table_put_number(rows, "misses", "Misses", COLUMN_COUNT, cost.misses);
    table_put_number(rows, "fixed_misses", "If fixed", COLUMN_COUNT | COLUMN_DIM, base.misses);
    table_put_number(rows, "energy", NULL, COLUMN_AMOUNT, cost.energy);
    table_put_number(rows, "fixed_energy", NULL, COLUMN_AMOUNT, base.energy);
    table_put_number(rows, "cycles", NULL, COLUMN_AMOUNT, cost.cycles);
    table_put_number(rows, "fixed_cycles", NULL, COLUMN_AMOUNT, base.cycles);
    table_put_number(rows, "instructions", NULL, COLUMN_COUNT, cost.instructions);
    table_put_number(rows, "accesses", NULL, COLUMN_COUNT, cost.accesses);
}

static void add_row(report *self, uint32_t owner)
{
    const adaptive_study *study = self->study;
    const sequence *run = &self->opened->run;
    const path *listed = owner < self->hot->paths.count ? &self->hot->paths.items[owner] : NULL;
    const sequence_thread *thread =
        listed && listed->part_count == 1 ? &run->threads.items[listed->parts->thread] : NULL;
    uint64_t weight =
        listed ? listed->weight : run->total_weight - path_list_covered(self->hot, run);
    double share = (double)weight / (double)run->total_weight;
    table *rows = &self->rows;
    table_put(rows, "rank", "#", COLUMN_ID | COLUMN_DIM, cell_if(listed, owner + 1));
    table_put_number(rows, "global_coverage", "Share", COLUMN_SHARE | COLUMN_HEAT, share);
    table_put(rows, "count", "Count", COLUMN_COUNT, cell_if(listed, listed->count));
    table_put_text(rows, "configuration", "Cache", 0,
                   name_of(self, study->plans.items[study->best].owners[owner].configuration));
    put_costs(self, rows, study->best, owner);
    table_put_text(rows, "path", "Path", COLUMN_ELASTIC,
                   listed ? path_summary(&rows->memory, run, listed) : "(other code)");
    table_put(rows, "length", NULL, COLUMN_COUNT, cell_if(listed, listed->length));
    table_put(rows, "local_coverage", NULL, COLUMN_SHARE, cell_if(listed, share / listed->count));
    table_put(rows, "reuse_distance", NULL, COLUMN_RATIO,
              cell_if(listed, path_reuse_distance(listed->parts, listed->part_count)));
    table_put(rows, "pid", NULL, COLUMN_ID, cell_if(thread, thread->pid));
    table_put(rows, "tid", NULL, COLUMN_ID, cell_if(thread, thread->tid));
    table_end_row(rows);
}

static void print_saving(report *self, const char *how, size_t plan)
{
    const adaptive_study *study = self->study;
    arena *memory = &self->rows.memory;
    adaptive_cost cost = adaptive_cost_of(study, &study->plans.items[plan], study->owner_count);
    adaptive_cost base =
        adaptive_cost_of(study, &study->plans.items[study->model.fixed], study->owner_count);
    const char *switches =
        arena_format(memory, " and %s switch%s", table_count_text(memory, cost.switches),
                     cost.switches == 1 ? "" : "es");
    print_prose("  %s saves %.1f%% of the energy, with a slowdown of %.2f%%%s.", how,
                100 * (1 - cost.energy / base.energy), 100 * (cost.cycles / base.cycles - 1),
                cost.switches ? switches : "");
}

static bool has_long_steps(const path_list *hot)
{
    array_each(listed, &hot->paths)
        if (listed->length > 1 && listed->weight / listed->count >= 2 * ADAPTIVE_LONG_RUN)
            return true;
    return false;
}

static void print_text(report *self)
{
    const adaptive_study *study = self->study;
    const adaptive_model *model = &study->model;
    path_table_print_title(self->opened);
    print_table(&self->rows);
    print_prose(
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
        print_line(study->best == model->fixed
                       ? "  No other configuration, and no switching, saves energy."
                       : "  Switching saves no more.");
    print_line("\nNext: add %s",
               has_long_steps(self->hot)
                   ? "--max-length 1 to give each long loop a cache of its own"
                   : "--max-slowdown 5% to allow more, or --table FILE for your own caches");
}

static json_t *misses_json(report *self, uint32_t owner)
{
    json_t *misses = json_object();
    for (unsigned row = 0; row < self->study->model.table.count; row++)
        json_put_count(misses, name_of(self, row),
                       self->study->plans.items[row].owners[owner].misses);
    return misses;
}

static json_t *owner_json(report *self, uint32_t owner)
{
    json_t *fields = json_of_row(&self->rows, self->rows.rows.items[owner]);
    json_object_set_new(fields, "misses_in", misses_json(self, owner));
    return fields;
}

/* The costs of the whole run under a plan. `cache_name` may be NULL. */
static json_t *plan_json(const report *self, size_t plan, const char *cache_name)
{
    table costs = {0};
    table_put_text(&costs, "configuration", NULL, 0, cache_name);
    put_costs(self, &costs, plan, self->study->owner_count);
    json_t *fields = json_of_row(&costs, table_end_row(&costs));
    table_free(&costs);
    return fields;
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
    uint32_t other = study->owner_count - 1;
    json_t *head = path_table_json_head(self->opened, self->hot);
    json_object_update_new(head, model_json(self));
    json_object_update_new(head, plan_json(self, study->best, NULL));
    json_object_set_new(
        head, "best_single",
        plan_json(self, study->best_single, name_of(self, (unsigned)study->best_single)));
    json_object_set_new(head, "other", owner_json(self, other));
    json_printer out = json_begin_table(head, "paths");
    for (uint32_t owner = 0; owner < other; owner++) {
        const path *listed = &self->hot->paths.items[owner];
        json_begin_object(&out, NULL);
        json_print_fields(&out, owner_json(self, owner));
        path_table_print_json_steps(&out, self->opened, listed);
        /* Positions count in one thread, so a path in several has none. */
        if (listed->part_count == 1)
            path_table_print_json_positions(&out, self->opened, listed->parts);
        json_end(&out);
    }
    json_finish(&out);
}

void cache_table_print(const paths_input *opened, const path_list *hot, const adaptive_study *study,
                       const output_options *output)
{
    report self = {.opened = opened, .hot = hot, .study = study, .is_text = output_is_text(output)};
    for (uint32_t owner = 0; owner < study->owner_count; owner++)
        add_row(&self, owner);
    if (output->json)
        print_json(&self);
    else if (output->csv)
        csv_print_table(&self.rows);
    else
        print_text(&self);
    table_free(&self.rows);
}
