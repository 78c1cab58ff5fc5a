/* sect doctor: what works on this machine, why, and what would unlock more. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "analysis/data/landing.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/common/flags.h"
#include "cli/common/machine.h"
#include "cli/common/preload.h"
#include "cli/doctor/trial.h"
#include "cli/record/reach.h"
#include "cli/trace/launch.h"
#include "config.h"
#include "format/access.h"
#include "output/json.h"
#include "output/print.h"
#include "output/table.h"
#include "perf/counter_plan.h"
#include "perf/kernel.h"
#include "perf/libpfm.h"

typedef enum { WORKS, LIMITED, ABSENT, UNKNOWN, BROKEN } verdict;
static const char *const verdict_names[] = {"yes", "partly", "no", "unknown", "broken"};

typedef struct {
    verdict verdict;
    const char *detail;
    const char *remedy; /* Or NULL. */
} finding;

typedef struct {
    arena *memory;
    trial trial;
} checkup;

static finding check_agent(checkup *state)
{
    char path[PATH_MAX];
    failure why;
    bool found = preload_find_agent(path, &why);
    return (finding){found ? WORKS : BROKEN,
                     arena_format(state->memory, "%s", found ? path : why.text), NULL};
}

static finding check_recording(checkup *state)
{
    failure why;
    if (!trial_record(&state->trial, &why))
        return (finding){BROKEN, arena_format(state->memory, "%s", why.text), NULL};
    return (finding){
        WORKS,
        arena_format(state->memory, "a shell loop gave %" PRIu64 " samples", state->trial.samples),
        NULL};
}

static finding try_event(const char *name, const char *benefit)
{
    event which;
    failure unused;
    event_parse(name, &which, &unused);
    int error = machine_try_event(&which, USE_SAMPLING);
    if (!error)
        return (finding){WORKS, benefit, NULL};
    machine_refusal refusal = machine_explain(&which, error);
    return (finding){ABSENT, refusal.cause, refusal.remedy};
}

static kernel_features this_kernel(void)
{
    struct utsname machine;
    uname(&machine);
    return kernel_features_of(machine.release);
}

static finding check_task_clock(checkup *state)
{
    finding result = try_event("cpu-time", "perf events sample CPU time at the rate asked for");
    if (result.verdict != WORKS)
        result.detail =
            arena_format(state->memory, "%s, so cpu-time %s", result.detail,
                         this_kernel().timer_is_safe ? "uses the timer" : "is only counted");
    return result;
}

static finding check_timer(checkup *state)
{
    timer_t timer;
    struct sigevent delivery = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &delivery, &timer))
        return (finding){ABSENT,
                         arena_format(state->memory, "timer_create failed (%s)", strerror(errno)),
                         errno == EAGAIN ? "raise ulimit -i" : "allow timer_create in the sandbox"};
    timer_delete(timer);
    if (!this_kernel().timer_is_safe)
        return (finding){LIMITED, "on this kernel its signal can interrupt a system call",
                         "use a newer kernel, or accept that with 'sect record -e timer'"};
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (finding){WORKS,
                     arena_format(state->memory,
                                  "POSIX CPU timers fire at each tick, %.0f a second",
                                  (double)NS_PER_SECOND / (double)clock_tick_ns(tick)),
                     NULL};
}

static uint64_t system_microseconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_stime.tv_sec * 1000000 + (uint64_t)usage.ru_stime.tv_usec;
}

static finding check_kernel_time(checkup *state)
{
    finding timer = check_timer(state);
    if (timer.verdict != WORKS)
        return (finding){LIMITED, "without the timer it has a total, but no callers", timer.remedy};
    /* Asking is itself kernel work, so the answer must soon change. */
    uint64_t start = system_microseconds();
    for (clock_t until = clock() + CLOCKS_PER_SEC / 4; clock() < until;)
        if (system_microseconds() > start)
            return (finding){WORKS, "it is charged to the stack that entered the kernel", NULL};
    return (finding){ABSENT, "this kernel or sandbox does not account system time", NULL};
}

static finding check_counters(checkup *state)
{
    (void)state;
    finding result = try_event("cycles", "cycles can be sampled; 'sect events' tries the rest");
    core_kinds kinds = core_kinds_find(EVENT_SOURCES);
    if (result.verdict == WORKS &&
        counter_plan_usable_kinds(kinds, &counter_real_kernel).count < kinds.count)
        return (finding){LIMITED, "this kernel counts on only one of the processor's kinds of core",
                         "use Linux 6.6 or later, or keep the program on that kind with taskset"};
    if (result.verdict == WORKS && !this_kernel().trap_is_safe)
        return (finding){LIMITED, "cycles are counted; sampling them can interrupt a system call",
                         "use Linux 6.11 or later, or accept that with 'sect record --no-traps'"};
    return result;
}

static finding check_stacks(checkup *state)
{
    /* A short run has few samples, and one of them may be in startup code without tables. */
    const double enough = 0.8;
    if (!state->trial.samples)
        return (finding){UNKNOWN, "nothing could be recorded", NULL};
    return (finding){state->trial.whole_stacks >= enough ? WORKS : LIMITED,
                     arena_format(state->memory, "%.0f%% of the shell loop's stacks were whole",
                                  100 * state->trial.whole_stacks),
                     NULL};
}

static finding check_waits(checkup *state)
{
    (void)state;
    machine_refusal refusal;
    if (!reach_try_waits(&refusal))
        return (finding){ABSENT, refusal.cause, refusal.remedy};
    if (reach_needs_ancestry(&refusal))
        return (finding){LIMITED, "Yama hides those of daemons and of running processes",
                         refusal.remedy};
    return (finding){WORKS, "the stacks of waiting threads can be read", NULL};
}

static finding check_attach(checkup *state)
{
    int error = reach_try_samples();
    machine_refusal refusal;
    if (error) {
        refusal = reach_explain_samples(error);
        return (finding){LIMITED,
                         arena_format(state->memory, "%s, so -p and static programs get no samples",
                                      refusal.cause),
                         refusal.remedy};
    }
    if (reach_needs_ancestry(&refusal))
        return (finding){LIMITED, "-p gives samples, but Yama hides waits", refusal.remedy};
    return (finding){WORKS, "-p works on your own processes that are dumpable", NULL};
}

static finding check_event_names(checkup *state)
{
    failure why;
    const libpfm *pfm = libpfm_load(&why);
    if (!pfm)
        return (finding){ABSENT, arena_format(state->memory, "%s", why.text),
                         "sudo apt-get install libpfm4"};
    for (pfm_pmu_t model = PFM_PMU_NONE; model < PFM_PMU_MAX; model++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm->describe_pmu(model, &pmu) == PFM_SUCCESS && pmu.is_present &&
            pmu.type == PFM_PMU_TYPE_CORE)
            return (finding){WORKS, arena_format(state->memory, "libpfm4 knows %s", pmu.desc),
                             NULL};
    }
    return (finding){LIMITED, "libpfm4 does not know this processor: only portable names work",
                     "install a newer libpfm4"};
}

static finding check_rate(checkup *state)
{
    enum { AMPLE_RATE = 10000 };
    long rate;
    if (check_task_clock(state).verdict != WORKS)
        return (finding){LIMITED, "at most the timer's", NULL};
    if (!machine_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &rate))
        return (finding){LIMITED, "the kernel's limit cannot be read", NULL};
    const char *detail =
        arena_format(state->memory, "the kernel allows %ld samples a second", rate);
    if (rate >= AMPLE_RATE)
        return (finding){WORKS, detail, NULL};
    return (finding){LIMITED, detail, "sudo sysctl kernel.perf_event_max_sample_rate=25000"};
}

static finding check_descriptors(checkup *state)
{
    enum { USUAL_LIMIT = 1024 };
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    const char *detail =
        arena_format(state->memory, "the limit is %ju; each thread's events take a few",
                     (uintmax_t)limit.rlim_cur);
    if (limit.rlim_cur >= USUAL_LIMIT)
        return (finding){WORKS, detail, NULL};
    return (finding){LIMITED, detail, "ulimit -n 4096"};
}

static finding check_libc_lines(checkup *state)
{
    if (!state->trial.saw_libc)
        return (finding){UNKNOWN, "the trial recording had no sample in libc", NULL};
    if (state->trial.saw_libc_lines)
        return (finding){WORKS, "libc's inner functions and lines have names", NULL};
    return (finding){ABSENT, "only libc's exported functions have names",
                     "sudo apt-get install libc6-dbg"};
}

static finding check_data(checkup *state)
{
    if (!ACCESSES_ARE_FOUND)
        return (finding){ABSENT, "--data is recorded only on x86-64", NULL};
    double share = landing_measure();
    if (isnan(share))
        return (finding){UNKNOWN, "no timer would test where samples land", NULL};
    return (finding){share >= LANDING_TRUSTED ? WORKS : ABSENT,
                     arena_format(state->memory,
                                  "%.0f%% of samples land just after a slow load; %.0f%% will do",
                                  floor(100 * share), 100 * LANDING_TRUSTED),
                     NULL};
}

static finding check_tracer(checkup *state)
{
    failure why;
    if (!trace_launch_find_tool(state->memory, &why))
        return (finding){ABSENT, "'sect trace' cannot run",
                         arena_format(state->memory, "%s", why.text)};
    if (!trial_trace(&state->trial, &why))
        return (finding){ABSENT, arena_format(state->memory, "%s", why.text), NULL};
    return (finding){WORKS,
                     arena_format(state->memory,
                                  "a trace of /bin/true has %" PRIu64 " instructions",
                                  state->trial.instructions),
                     NULL};
}

static const struct {
    const char *name;
    finding (*run)(checkup *state);
} checks[] = {
    {"agent", check_agent},
    {"recording", check_recording},
    {"task-clock", check_task_clock},
    {"timer", check_timer},
    {"kernel-time", check_kernel_time},
    {"stacks", check_stacks},
    {"waits", check_waits},
    {"attach", check_attach},
    {"hardware-counters", check_counters},
    {"event-names", check_event_names},
    {"sample-rate", check_rate},
    {"descriptors", check_descriptors},
    {"libc-debug-info", check_libc_lines},
    {"time-by-data", check_data},
    {"tracer", check_tracer},
};

enum { NAME, STATUS, DETAIL, REMEDY };
static const table_column columns[] = {
    [NAME] = {"name", "Check", COLUMN_TEXT, 0},
    [STATUS] = {"status", "Works", COLUMN_TEXT, 0},
    [DETAIL] = {"detail", "Why", COLUMN_TEXT, 0},
    [REMEDY] = {"remedy", NULL, COLUMN_TEXT, 0},
};

static void print_text(const table *findings)
{
    print_table(findings);
    bool has_heading = false;
    array_each(row, &findings->rows) {
        if ((*row)[REMEDY].present) {
            if (!has_heading)
                print_line("\nTo unlock more:");
            print_prose("  %s: %s", (*row)[NAME].text, (*row)[REMEDY].text);
            has_heading = true;
        }
    }
}

static const flag flags[] = {{"json", 0, FLAG_SWITCH, 0, NULL, "print JSON"}};

static const command_syntax syntax = {
    .description = "Tries each thing that sect relies on, and says what works, why, and what "
                   "would\nunlock more. Exits with 1 only if a program cannot be recorded.\n",
    .examples = "sect doctor\nsect doctor --json\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

int doctor_command(int argc, char **argv)
{
    bool json = false, healthy = true;
    flags_parse(&syntax, argc, argv, &json);
    table findings = {0};
    checkup state = {.memory = &findings.memory};
    table_add_columns(&findings, columns, COUNT_OF(columns));
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        finding found = checks[i].run(&state);
        table_cell *row = table_add_row(&findings);
        row[NAME] = cell_text(checks[i].name);
        row[STATUS] = cell_text(verdict_names[found.verdict]);
        row[DETAIL] = cell_text(found.detail);
        row[REMEDY] = cell_text(found.remedy);
        healthy &= found.verdict != BROKEN;
    }
    if (json)
        json_print_table(json_pack("{sb}", "can_record", healthy), "rows", &findings);
    else
        print_text(&findings);
    if (!json && healthy)
        print_line("\nNext: sect record -- PROGRAM");
    table_free(&findings);
    return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
