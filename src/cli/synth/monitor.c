/* sect-synth monitor: writes the whole machine's load as a CSV of targets. */
#include <math.h>
#include <signal.h>
#include <string.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/flags.h"
#include "cli/common/message.h"
#include "cli/common/shell.h"
#include "cli/synth/commands.h"
#include "output/output_file.h"
#include "output/print.h"
#include "output/table.h"
#include "synth/targets/machine.h"

/* /proc/stat counts in hundredths of a second, so a shorter slice would have steps of over 20%. */
enum { LEAST_INTERVAL_MS = 50 };

typedef struct {
    const char *output;
    uint64_t interval_ns, duration_ns;
} monitor_options;

#define AT(field) offsetof(monitor_options, field)

static const flag flags[] = {
    {"output", 'o', FLAG_FILE, AT(output), "FILE",
     "write here, or - for stdout (default: machine.csv)"},
    {"interval", 0, FLAG_DURATION, AT(interval_ns), "TIME", "the length of a slice (default: 1s)"},
    {"duration", 0, FLAG_DURATION, AT(duration_ns), "TIME",
     "stop after this long (default: at Ctrl-C)"},
};

static const command_syntax syntax = {
    .operands = "",
    .description =
        "Watches the whole machine, core by core, and writes a CSV of targets. It needs\n"
        "no root; where hardware counters are allowed, it adds IPC and misses.\n",
    .examples = "sect-synth monitor --duration 60s -o machine.csv\n"
                "sect-synth fit machine.csv -o model.json\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static bool is_ours(const char *start, size_t size)
{
    (void)size;
    return strncmp(start, MACHINE_CSV_START, strlen(MACHINE_CSV_START)) == 0;
}

/* Returns false if one of the signals comes first. */
static bool wait_until(double seconds, const sigset_t *endings)
{
    for (double left; (left = seconds - clock_seconds(CLOCK_MONOTONIC)) > 0;) {
        struct timespec timeout = {(time_t)left, (long)(fmod(left, 1) * NS_PER_SECOND)};
        if (sigtimedwait(endings, NULL, &timeout) > 0)
            return false;
    }
    return true;
}

/* One that is ignored, as under nohup, stays so. */
static sigset_t block_endings(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t endings;
    sigemptyset(&endings);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&endings, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &endings, NULL);
    return endings;
}

/* A reading that is late makes its slice longer, and the next slice is at least half as long as
 * usual. */
static bool watch(machine_monitor *machine, const monitor_options *options, const sigset_t *endings,
                  FILE *out, failure *why)
{
    double start = machine->seconds, interval = (double)options->interval_ns / NS_PER_SECOND;
    uint64_t last = options->duration_ns / options->interval_ns ?: UINT64_MAX;
    size_t slices = 0, most = MODEL_MAX_SLICES / machine->cores.count;
    machine_write_header(machine, out);
    for (; slices < most && !ferror(out); slices++) {
        double seconds = machine->seconds - start, next = round(seconds / interval) + 1;
        if (next > (double)last || !wait_until(start + next * interval, endings))
            break;
        if (!machine_read(machine, why))
            return false;
        machine_write_rows(machine, seconds, out);
    }
    if (slices == most)
        message_print("warning: stopped at %d rows, the most that a load has: give a longer "
                      "--interval",
                      MODEL_MAX_SLICES);
    return slices ||
           fail(why, "stopped within the first slice: wait longer, or shorten --interval");
}

int synth_monitor_command(int argc, char **argv)
{
    monitor_options options = {"machine.csv", .interval_ns = NS_PER_SECOND};
    flags_parse(&syntax, argc, argv, &options);
    if (options.interval_ns < LEAST_INTERVAL_MS * NS_PER_MS)
        usage_error("--interval must be at least %dms, since the kernel counts in steps of 10ms",
                    LEAST_INTERVAL_MS);
    if (options.duration_ns && options.duration_ns < options.interval_ns)
        usage_error("--duration is less than a slice: lengthen it, or shorten --interval");
    failure why;
    output_file file;
    sigset_t endings = block_endings();
    if (!output_file_open(&file, options.output,
                          &(output_kind){"a CSV of cores' targets", .recognises = is_ours}, &why))
        return message_failure(&why);
    machine_monitor machine;
    bool done = machine_open(&machine, &why);
    if (done && *machine.no_counters.text)
        message_print("note: ipc and misses are left out: %s", machine.no_counters.text);
    if (done && !options.duration_ns)
        message_print("watching the machine until Ctrl-C");
    done = done && watch(&machine, &options, &endings, file.stream, &why);
    machine_close(&machine);
    if (!done)
        output_file_abandon(&file);
    done = done && output_file_commit(&file, &why);
    arena memory = {0};
    if (done && strcmp(options.output, "-") != 0)
        print_line("Next: sect-synth fit %s", shell_path(&memory, options.output));
    arena_free(&memory);
    return message_status(done, &why);
}
