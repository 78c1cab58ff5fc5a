/* sect-synth run: replays a load model. */
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/synth/background.h"
#include "cli/synth/commands.h"
#include "cli/synth/cpu_list.h"
#include "cli/synth/model_input.h"
#include "output/json.h"
#include "output/print.h"
#include "output/table.h"
#include "session/run.h"
#include "synth/playing.h"
#include "synth/runtime/player.h"
#include "synth/steering.h"

typedef struct {
    bool hold, quiet, json;
    const char *path, *cpus, *background, *scratch;
    uint64_t repeat;
    reshape_options reshape;
    double first_faults; /* As the command began. */
} run_options;

#define AT(field) offsetof(run_options, field)

static const flag flags[] = {
    {"hold", 0, FLAG_SWITCH, AT(hold), NULL, "keep the targets and times, in closed loop"},
    CPUS_FLAG(AT(cpus)),
    SCRATCH_FLAG(AT(scratch)),
    BACKGROUND_FLAG(AT(background)),
    {"repeat", 0, FLAG_COUNT, AT(repeat), "N", "play it N times, or for ever with 0"},
    RESHAPE_FLAGS(AT(reshape)),
    {"quiet", 'q', FLAG_SWITCH, AT(quiet), NULL, "print no summary"},
    {"json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON"},
};

static const command_syntax syntax = {
    .operands = "[MODEL]",
    .max_operands = 1,
    .description = "Replays a load model's fixed work, which takes longer on a slower machine.\n"
                   "With --hold it keeps the targets and the times instead, on any machine.\n",
    .examples = "sect-synth run model.json\n"
                "sect-synth run model.json --hold --cpus 2-3 --repeat 0\n"
                "sect record -o replay.sect -- sect-synth run model.json --hold\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

typedef struct {
    double seconds;
    load_usage usage, others;
} totals;

static totals totals_now(void)
{
    load_usage usage = kernel_usage(RUSAGE_SELF);
    double peak = resident_peak_bytes();
    usage.cpu = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    usage.memory = isnan(peak) ? usage.memory : peak;
    return (totals){clock_seconds(CLOCK_MONOTONIC), .usage = usage};
}

static totals totals_since(totals start)
{
    totals now = totals_now();
    return (totals){now.seconds - start.seconds,
                    .usage = {now.usage.cpu - start.usage.cpu,
                              now.usage.system - start.usage.system,
                              now.usage.faults - start.usage.faults, now.usage.memory,
                              now.usage.switches - start.usage.switches}};
}

static totals totals_wanted(const load *whole, uint64_t repeats)
{
    totals sum = {0};
    for (size_t i = 0; i < whole->slice_count; i++) {
        const load_slice *slice = &whole->slices[i];
        double seconds = slice->seconds * (double)repeats;
        sum.seconds += seconds / MAX(whole->core_count, 1);
        sum.usage.cpu += slice->cpu * seconds;
        sum.usage.system += slice->system * seconds;
        sum.usage.faults += slice->faults * seconds;
        sum.usage.switches += 2 * slice->rates.of[WAKE] * seconds;
    }
    return sum;
}

static void warn_if_short(metric_id id, double done, double wanted, double seconds)
{
    double lacking = (wanted - done) / seconds;
    if (lacking > wanted / seconds * 2 * meter_kinds[METER_OS].reach &&
        lacking > 5 * metrics[id].negligible)
        message_print("warning: %s reached only %.0f%% of its target: this machine is too busy or "
                      "too small for the load",
                      metrics[id].name, 100 * done / wanted);
}

static json_t *usage_json(json_t *object, load_usage usage)
{
    json_put_number(object, "cpu", usage.cpu);
    json_put_number(object, "system", usage.system);
    json_put_count(object, "faults", (uint64_t)usage.faults);
    return object;
}

static void print_json(const run_options *options, totals done, totals wanted)
{
    json_t *summary = usage_json(json_pack("{s:s, s:b, s:f}", "basis", "counted", "held",
                                           options->hold, "wall", done.seconds),
                                 done.usage);
    json_put_count(summary, "peak_rss", (uint64_t)done.usage.memory);
    json_put_count(summary, "switches", (uint64_t)done.usage.switches);
    if (wanted.seconds > 0)
        json_put_number(summary, "model_wall", wanted.seconds);
    if (options->hold && options->background)
        json_object_set_new(summary, "background", usage_json(json_object(), done.others));
    json_print_line(summary);
}

static const char *usage_text(arena *memory, load_usage usage)
{
    return arena_format(memory, "%s of CPU time, %s of it system, %s faults",
                        table_format_number(memory, COLUMN_SECONDS, usage.cpu),
                        table_format_number(memory, COLUMN_SECONDS, usage.system),
                        table_format_number(memory, COLUMN_COUNT, usage.faults));
}

static void print_text(arena *memory, const run_options *options, totals done, totals wanted)
{
    const char *pace =
        wanted.seconds > 0
            ? arena_format(memory, ", %.2f times the model's %s", done.seconds / wanted.seconds,
                           table_format_number(memory, COLUMN_SECONDS, wanted.seconds))
            : "";
    print_line("%s %s%s", options->hold ? "Played in closed loop for" : "Did the fixed work in",
               table_format_number(memory, COLUMN_SECONDS, done.seconds), pace);
    print_line("Counted: %s, %s at most", usage_text(memory, done.usage),
               table_format_number(memory, COLUMN_BYTES, done.usage.memory));
    if (options->hold && options->background)
        print_line("And in the background: %s", usage_text(memory, done.others));
    if (!getenv(RUN_VARIABLE))
        next_command_print("sect record -o replay.sect -- sect-synth run", options->path, "",
                           "hold cpus scratch background static speed scale ");
}

static steering *start_steering(const load_model *model)
{
    failure why;
    if (!(model_metrics(model) & metrics_with_events()) || model->meter == METER_MODEL)
        return NULL;
    steering *loops = steering_new(model, &why);
    if (!loops)
        message_print("warning: ipc and the miss ratios are not held (%s): the fitted mix plays as "
                      "it is",
                      why.text);
    return loops;
}

static void give_up(const load_error *error)
{
    failure why;
    fail(&why, "%s: try another --scratch", error->text);
    _exit(message_failure(&why));
}

static bool play(const load_model *model, const run_options *options, arena *memory, failure *why)
{
    bool has_others = options->hold && options->background;
    load whole = playing_load(model, has_others, memory);
    steering *loops = options->hold ? start_steering(model) : NULL;
    play_options how = {options->hold,
                        options->repeat,
                        {.others = has_others ? background_others : NULL,
                         .steer = loops ? steering_steer : NULL,
                         .steer_context = loops},
                        thread_faults() - options->first_faults,
                        options->scratch,
                        give_up};
    if (!background_begin(model, options->background, options->hold, why)) {
        steering_free(loops);
        return false;
    }
    load_error error;
    totals start = totals_now();
    bool played = load_play(&whole, &how, &error);
    totals done = totals_since(start), wanted = totals_wanted(&whole, options->repeat);
    done.others = has_others ? background_others(NULL) : (load_usage){0};
    steering_free(loops);
    bool has_stopped = background_end(model, options->background, played, why);
    if (!played)
        return fail(why, "%s", error.text);
    if (!has_stopped)
        return false;
    if (options->hold) {
        warn_if_short(METRIC_CPU, done.usage.cpu + done.others.cpu, wanted.usage.cpu,
                      wanted.seconds);
        warn_if_short(METRIC_FAULTS, done.usage.faults + done.others.faults, wanted.usage.faults,
                      wanted.seconds);
        warn_if_short(METRIC_SWITCHES, done.usage.switches, wanted.usage.switches, wanted.seconds);
    }
    if (options->json)
        print_json(options, done, wanted);
    else if (!options->quiet)
        print_text(memory, options, done, wanted);
    return true;
}

int synth_run_command(int argc, char **argv)
{
    run_options options = {.repeat = 1, .first_faults = thread_faults()};
    options.path = *flags_parse(&syntax, argc, argv, &options);
    model_input_check(&options.reshape);
    background_flag_check(options.background);
    failure why;
    arena memory = {0};
    load_model model = {0};
    bool done =
        cpu_list_apply(options.cpus, &why) &&
        model_input_open(&model, &options.path, &options.reshape, options.hold, &memory, &why);
    if (done && options.hold && !model_is_timed(&model)) {
        message_print("warning: a trace has no times to hold, so its fixed work plays");
        options.hold = false;
    }
    done = done && play(&model, &options, &memory, &why);
    model_free(&model);
    arena_free(&memory);
    return message_status(done, &why);
}
