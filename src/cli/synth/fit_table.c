#include "cli/synth/fit_table.h"

#include <math.h>

#include "cli/common/cache_flags.h"
#include "cli/common/message.h"
#include "cli/common/shell.h"
#include "cli/synth/metric_text.h"
#include "output/print.h"
#include "synth/background/measure.h"
#include "synth/targets/series.h"

/* In instructions, of which about 140,000 are the start. */
enum { SHORT_TRACE = 2000000 };

static const char *why_unmeasured(metric_id id, meter_id used)
{
    if (used == METER_PMU)
        return metrics[id].event ? "this processor has no counter left for it"
                                 : "only --meter model counts it";
    return metric_in(MODEL_METRICS, id) ? "it needs --meter model or pmu"
                                        : "it needs hardware counters, and --meter pmu";
}

static const char *result_text(const verdict *outcome)
{
    return !outcome->measured             ? "not fitted"
           : !verdict_is_matched(outcome) ? "not reached"
           : outcome->out_of_reach        ? "mostly matched"
                                          : "matched";
}

static void add_row(table *rows, metric_id id, const verdict *outcome)
{
    const char *meter_name = NULL, *basis = NULL;
    if (outcome->measured) {
        meter_name = meter_kinds[outcome->meter].name;
        /* The player sets the resident memory and the traffic itself as it goes. */
        basis = id == METRIC_RSS || metric_is_traffic(id) ? "planned"
                                                          : meter_kinds[outcome->meter].basis;
    }
    table_put_text(rows, "name", "Metric", 0, metrics[id].name);
    metric_text_put(rows, "target", "Target", id, outcome->targets / outcome->weight);
    metric_text_put(rows, "achieved", "Achieved", id,
                    outcome->measured ? outcome->achieved / outcome->measured_weight : NAN);
    table_put(
        rows, "mean_error", "Error", COLUMN_SHARE,
        cell_if(outcome->measured, metric_mean_error(outcome->errors, outcome->measured_targets)));
    table_put_text(rows, "meter", "Meter", 0, meter_name);
    table_put_text(rows, "basis", "Basis", COLUMN_DIM, basis);
    table_put_number(rows, "matched", NULL, COLUMN_FLAG, verdict_is_matched(outcome));
    table_put(rows, "slices_out_of_reach", NULL, COLUMN_COUNT,
              cell_if(outcome->measured, outcome->out_of_reach));
    table_put_text(rows, "result", "Result", 0, result_text(outcome));
    table_end_row(rows);
}

static const char *warning_for(arena *memory, metric_id id, const verdict *outcome)
{
    const char *name = metrics[id].name;
    if (!outcome->measured)
        return arena_format(memory, "%s was not fitted: %s", name,
                            why_unmeasured(id, outcome->meter));
    if (outcome->out_of_reach)
        return arena_format(memory, "%s cannot be reached in %zu of %s, which %s the nearest load",
                            name, outcome->out_of_reach,
                            table_counted(memory, outcome->slices, "slice"),
                            outcome->out_of_reach == 1 ? "gets" : "get");
    if (!verdict_is_matched(outcome))
        return arena_format(
            memory, "%s did not settle, and has the nearest load that was tried%s", name,
            outcome->meter == METER_MODEL ? "" : ": fit again on a quieter machine");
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
    if (!model_is_timed(model) && series_length(model) < SHORT_TRACE)
        warn(warnings, "much of so short a load is the start of its process, which differs from "
                       "system to system: trace a longer run for closer figures");
    if (*report->untried.text)
        warn(warnings, arena_format(memory, "the traffic was planned without a trial: %s",
                                    report->untried.text));
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        const verdict *outcome = &report->verdicts[id];
        bool is_untried = metric_is_traffic(id) && !outcome->measured;
        const char *warning = outcome->slices && !metric_is_detail(id) && !is_untried
                                  ? warning_for(memory, id, outcome)
                                  : NULL;
        if (warning)
            warn(warnings, warning);
    }
    if (*report->unsaved.text)
        message_print("warning: the cases were not kept: %s", report->unsaved.text);
    return warnings;
}

static void print_introduction(arena *memory, const load_model *model, const fit_report *report)
{
    double length = series_length(model);
    bool is_timed = model_is_timed(model);
    print_prose("Fitted %s of %s%s in %s, with %s and %s",
                table_counted(memory, model->slices.count, "slice"),
                is_timed ? table_format_number(memory, COLUMN_SECONDS, length)
                         : table_count_text(memory, (uint64_t)length),
                is_timed ? "" : " instructions",
                table_format_number(memory, COLUMN_SECONDS,
                                    report->calibration_seconds + report->fitting_seconds),
                table_counted(memory, report->tries, "trial"),
                table_counted(memory, report->reused_cases, "reused case"));
    if (model->meter == METER_MODEL)
        print_prose("Caches: %s", cache_flags_describe(memory, &model->caches));
    print_blank();
}

void fit_table_print(const load_model *model, const fit_report *report, const char *path,
                     const output_options *output)
{
    table rows = {0};
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (report->verdicts[id].slices)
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
    output_print(output, &rows, head, "rows");
    if (output_is_text(output) && background_is_in(model))
        print_line("\nThe targets above are what the background command leaves.\n"
                   "Next: sect-synth run %s%s --background COMMAND",
                   shell_path(&rows.memory, path), model_is_timed(model) ? " --hold" : "");
    else if (output_is_text(output))
        print_line("\nNext: sect-synth %s %s%s", model_is_timed(model) ? "run" : "emit",
                   shell_path(&rows.memory, path),
                   model_is_timed(model) ? " --hold" : " -o load.c");
    table_free(&rows);
}
