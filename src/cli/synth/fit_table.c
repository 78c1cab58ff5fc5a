#include "cli/synth/fit_table.h"

#include "base/macros.h"
#include "cli/common/cache_flags.h"
#include "cli/common/message.h"
#include "cli/common/overview.h"
#include "cli/common/prose.h"
#include "cli/synth/metric_text.h"
#include "synth/background/measure.h"
#include "synth/targets/course.h"

/* In instructions, of which about 140,000 are the start. */
enum { SHORT_TRACE = 2000000 };

enum {
    NAME,
    TARGET,
    ACHIEVED,
    TARGET_TEXT,
    ACHIEVED_TEXT,
    MEAN_ERROR,
    METER,
    BASIS,
    MATCHED,
    OUT_OF_REACH,
    RESULT,
    COLUMN_TOTAL
};

static const table_column columns[COLUMN_TOTAL] = {
    [NAME] = {"name", "Metric", COLUMN_TEXT, 0},
    [TARGET] = {"target", NULL, COLUMN_RATIO, 0},
    [ACHIEVED] = {"achieved", NULL, COLUMN_RATIO, 0},
    [TARGET_TEXT] = {NULL, "   Target", COLUMN_TEXT, 0},
    [ACHIEVED_TEXT] = {NULL, " Achieved", COLUMN_TEXT, 0},
    [MEAN_ERROR] = {"mean_error", "Error", COLUMN_SHARE, 0},
    [METER] = {"meter", "Meter", COLUMN_TEXT, 0},
    [BASIS] = {"basis", "Basis", COLUMN_TEXT, COLUMN_DIM},
    [MATCHED] = {"matched", NULL, COLUMN_FLAG, 0},
    [OUT_OF_REACH] = {"slices_out_of_reach", NULL, COLUMN_COUNT, 0},
    [RESULT] = {"result", "Result", COLUMN_TEXT, 0},
};

static const char *why_unmeasured(metric_id id, meter_id used)
{
    if (used == METER_PMU)
        return metrics[id].event ? "this processor has no counter left for it"
                                 : "only --meter model counts it";
    return metric_in(MODEL_METRICS, id) ? "it needs --meter model or pmu"
                                        : "it needs hardware counters, and --meter pmu";
}

static const char *result_text(const verdict *judged)
{
    return !judged->measured             ? "not fitted"
           : !verdict_is_matched(judged) ? "not reached"
           : judged->out_of_reach        ? "mostly matched"
                                         : "matched";
}

static void add_row(table *rows, metric_id id, const verdict *judged)
{
    table_cell *cells = table_add_row(rows);
    double target = judged->targets / judged->weight;
    double achieved = judged->achieved / judged->measured_weight;
    cells[NAME] = cell_text(metrics[id].name);
    cells[TARGET] = cell_number(target);
    cells[TARGET_TEXT] = metric_text_cell(&rows->memory, id, target);
    cells[MATCHED] = cell_flag(verdict_is_matched(judged));
    cells[RESULT] = cell_text(result_text(judged));
    if (!judged->measured)
        return;
    cells[ACHIEVED] = cell_number(achieved);
    cells[ACHIEVED_TEXT] = metric_text_cell(&rows->memory, id, achieved);
    cells[MEAN_ERROR] = cell_number(metric_mean_error(judged->errors, judged->measured_targets));
    cells[METER] = cell_text(meter_kinds[judged->meter].name);
    /* The player sets the resident memory itself as it goes. */
    cells[BASIS] = cell_text(id == METRIC_RSS ? "planned" : meter_kinds[judged->meter].basis);
    cells[OUT_OF_REACH] = cell_count(judged->out_of_reach);
}

static const char *warning_for(arena *memory, metric_id id, const verdict *judged)
{
    const char *name = metrics[id].name;
    if (!judged->measured)
        return arena_format(memory, "%s was not fitted: %s", name,
                            why_unmeasured(id, judged->meter));
    if (judged->out_of_reach)
        return arena_format(memory, "%s cannot be reached in %zu of %s, which %s the nearest load",
                            name, judged->out_of_reach,
                            table_counted(memory, judged->slices, "slice"),
                            judged->out_of_reach == 1 ? "gets" : "get");
    if (!verdict_is_matched(judged))
        return arena_format(memory, "%s did not settle, and has the nearest load that was tried%s",
                            name,
                            judged->meter == METER_MODEL ? "" : ": fit again on a quieter machine");
    return NULL;
}

static void warn(json_t *warnings, const char *warning)
{
    message_print("warning: %s", warning);
    json_array_append_new(warnings, json_string(warning));
}

static json_t *print_warnings(arena *memory, const load_model *model, const fit_report *report)
{
    json_t *warnings = json_array();
    if (!model_is_timed(model) && course_length(model) < SHORT_TRACE)
        warn(warnings, "much of so short a load is the start of its process, which differs from "
                       "system to system: trace a longer run for closer figures");
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        const verdict *judged = &report->verdicts[id];
        const char *warning =
            judged->slices && !metric_is_detail(id) ? warning_for(memory, id, judged) : NULL;
        if (warning)
            warn(warnings, warning);
    }
    if (*report->unsaved.text)
        message_print("warning: the cases were not kept: %s", report->unsaved.text);
    return warnings;
}

static void print_introduction(arena *memory, const load_model *model, const fit_report *report)
{
    double seconds = 0, instructions = 0;
    array_each(slice, &model->slices) {
        seconds += slice->seconds;
        instructions += (double)slice->instructions;
    }
    prose_print(
        "Fitted %s of %s%s in %s, with %s and %s",
        table_counted(memory, model->slices.count, "slice"),
        seconds > 0 ? table_format_cell(memory, COLUMN_SECONDS, cell_number(seconds))
                    : table_count_text(memory, (uint64_t)instructions),
        seconds > 0 ? "" : " instructions",
        table_format_cell(memory, COLUMN_SECONDS,
                          cell_number(report->calibration_seconds + report->fitting_seconds)),
        table_counted(memory, report->tries, "trial"),
        table_counted(memory, report->reused_cases, "reused case"));
    if (model->meter == METER_MODEL)
        prose_print("Caches: %s", cache_flags_describe(memory, &model->caches));
    putchar('\n');
}

void fit_table_print(const load_model *model, const fit_report *report, const char *path,
                     const output_options *output)
{
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    size_t all_rows = 0;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (report->verdicts[id].slices && all_rows++ < output_limit(output))
            add_row(&rows, id, &report->verdicts[id]);
    json_t *head = json_pack(
        "{s:o, s:s, s:o, s:I, s:I, s:I, s:I, s:f, s:f, s:o}", "model", table_json_string(path),
        "meter", meter_kinds[model->meter].name, "caches", cache_flags_json(&model->caches),
        "slices", (json_int_t)model->slices.count, "tries", (json_int_t)report->tries,
        "reused_cases", (json_int_t)report->reused_cases, "replaced_cases",
        (json_int_t)report->replaced_cases, "calibration_seconds", report->calibration_seconds,
        "seconds_per_slice", report->fitting_seconds / (double)model->slices.count, "warnings",
        print_warnings(&rows.memory, model, report));
    if (output_is_text(output))
        print_introduction(&rows.memory, model, report);
    output_print(output, &rows, all_rows, head);
    if (output_is_text(output) && background_is_in(model))
        printf("\nThe targets above are what the background command leaves.\n"
               "Next: sect-synth run %s%s --background COMMAND\n",
               overview_argument(&rows.memory, path), model_is_timed(model) ? " --hold" : "");
    else if (output_is_text(output))
        printf("\nNext: sect-synth %s %s%s\n", model_is_timed(model) ? "run" : "emit",
               overview_argument(&rows.memory, path),
               model_is_timed(model) ? " --hold" : " -o load.c");
    table_free(&rows);
}
