#include "agent/setup.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "agent/guest/console.h"
#include "agent/guest/environment.h"
#include "agent/guest/seccomp.h"
#include "agent/process.h"
#include "agent/sample/hardware.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/header.h"
#include "session/job.h"

/* The value of SECT_RUN that keeps the children of a run that failed from failing the same way. */
#define NO_RUN "off"

static const char *program_name(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN);
    return path ? text_base_name(path) : "";
}

static void read_settings(bool warns)
{
    failure why;
    process.settings = settings_defaults();
    for (const setting *row = setting_table; row < setting_table + setting_count; row++) {
        const char *value = environment_get(row->variable);
        if (value && !settings_set(&process.settings, row, row->variable, value, &why) && warns)
            console_say(why.text, "; using the default");
    }
    while (!settings_reconcile(&process.settings, &why))
        if (warns)
            console_say(why.text, "; using the default");
    process.rate_is_given = process.settings.period || environment_get("SECT_FREQUENCY");
    process.interval_is_given = environment_get("SECT_INTERVAL");
    units_parse_duration(environment_get("SECT_SCHEDULE_HEAD_START") ?: "0s",
                         &process.head_start_ns);
}

static run_claim_result claim(const launcher_job *job, const char *path, failure *why)
{
    return job ? job_join(&process.run, job, path, why) : run_claim(&process.run, path, why);
}

/* Adds ".PID" or ".JOB", and then a number too if that is taken, until a directory can be had. */
static run_claim_result claim_near(text *path, const launcher_job *job, failure *why)
{
    enum { MAX_ATTEMPTS = 100 };
    while (path->length > 1 && path->bytes[path->length - 1] == '/')
        path->bytes[--path->length] = '\0';
    size_t wanted_length = path->length;
    run_claim_result result = claim(job, path->bytes, why);
    for (unsigned attempt = 1; result == RUN_OCCUPIED && attempt <= MAX_ATTEMPTS; attempt++) {
        path->length = wanted_length;
        text_add(path, ".");
        if (job)
            text_add(path, job->label);
        else
            text_add_decimal(path, (uint64_t)process.pid, 0);
        if (attempt > 1) {
            text_add(path, ".");
            text_add_decimal(path, attempt, 0);
        }
        result = claim(job, path->bytes, why);
    }
    if (result == RUN_CLAIMED && path->length > wanted_length && process.run.is_founder)
        console_say("the output already exists, so this run goes to ", path->bytes);
    return result;
}

static bool claim_directory(void)
{
    launcher_job found;
    const launcher_job *job = launcher_find_job(&found, environment_get) ? &found : NULL;
    char buffer[PATH_MAX + 64];
    text path = TEXT_IN(buffer);
    if (process.settings.output)
        text_add(&path, process.settings.output);
    else
        run_add_default_path(&path, program_name(), process.pid);

    failure why;
    run_claim_result result = job && !process.settings.output
                                  ? job_join_default(&process.run, job, program_name(), &why)
                                  : claim_near(&path, job, &why);
    if (result != RUN_CLAIMED)
        console_say(why.text, "; the program runs unprofiled");
    return result == RUN_CLAIMED;
}

/* Its inode, or 0. */
static uint64_t namespace_at(const char *path)
{
    struct stat space = {0};
    sys(newfstatat, AT_FDCWD, path, &space, 0);
    return space.st_ino;
}

static uint64_t place_here(void)
{
    struct utsname machine = {0};
    sys(uname, &machine);
    return hash_string(machine.nodename, sizeof machine.nodename) ^
           namespace_at("/proc/self/ns/pid");
}

static bool begin_run(uint64_t output_hash, int32_t rank)
{
    static char entry[sizeof RUN_VARIABLE + RUN_VALUE_SIZE];
    failure why;
    bool known = event_parse(process.settings.event, &process.event, &why);
    if (!known)
        console_say(why.text, "; the program runs unprofiled");
    process.run.is_job = false;
    bool claimed = known && claim_directory();
    process.run.reporter = process.pid;
    process.run.output_hash = output_hash;
    process.run.place = place_here();
    process.run.rank = rank;
    uint64_t duration_ns = process.settings.duration_ns;
    process.run.stop_wall_ns = duration_ns ? system_clock(CLOCK_REALTIME) + duration_ns : 0;

    text value = TEXT_IN(entry);
    text_add(&value, RUN_VARIABLE "=");
    if (claimed)
        run_add_value(&value, &process.run);
    else
        text_add(&value, NO_RUN);
    environment_put(entry);
    return claimed;
}

static uint64_t tick_ns(void)
{
    struct timespec resolution = {0};
    sys(clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
    return clock_tick_ns(resolution);
}

static void set_string(char *field, size_t size, const char *value)
{
    text out = text_in(field, size);
    text_add(&out, value);
}

static void describe(process_header *header)
{
    const settings *given = &process.settings;
    header->version = RECORDING_VERSION;
    header->flags = (event_is_time(&process.event) ? PROCESS_COST_IS_TIME : 0) |
                    (given->stacks ? PROCESS_STACKS : 0) |
                    (given->sections_only ? PROCESS_SECTIONS_ONLY : 0) |
                    (given->returns ? PROCESS_RETURNS : 0) | (given->data ? PROCESS_DATA : 0) |
                    (given->sample_counters ? PROCESS_SAMPLE_COUNTERS : 0);
    header->frequency = given->period ? 0 : given->frequency;
    header->period = given->period;
    header->flags |= given->keep_ns ? PROCESS_KEEPS_LATEST : 0;
    checked_set(&header->keep_ns, given->keep_ns);
    header->interval_ns = given->interval_ns;
    header->tick_ns = process.tick_ns = tick_ns();
    header->sections = settings_section_shape(given);

    struct utsname machine = {0};
    sys(uname, &machine);
    set_string(header->host, sizeof header->host, machine.nodename);
    process.kernel = kernel_features_of(machine.release);
    set_string(header->event, sizeof header->event, given->event);
    set_string(process.event_name, sizeof process.event_name, given->event);
    set_string(header->program, sizeof header->program, program_name());
    text command = TEXT_IN(header->command);
    for (char **argument = environment_arguments(); *argument; argument++) {
        text_add(&command, command.length ? " " : "");
        text_add(&command, *argument);
        if (!**argument || strchr(*argument, ' ') || command.overflowed)
            header->flags |= PROCESS_ROUGH_COMMAND;
    }
    hardware_choose(header);
}

/* All ranks of a job have the same settings, so one warns of them. */
static bool speaks_for_run(int32_t rank)
{
    return rank <= 0 || !launcher_find_job(&(launcher_job){0}, environment_get);
}

/* A program that needs no library may take the thread pointer for itself, as Go's -buildmode=pie
 * does without cgo. Our handler would then crash it. */
static bool program_needs_libraries(void)
{
    for (const ElfW(Dyn) *entry = _r_debug.r_map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            return true;
    return false;
}

bool setup_from_environment(process_header *header)
{
    if (!program_needs_libraries())
        return false;
    const char *inherited = environment_get(RUN_VARIABLE);
    bool is_inherited = inherited && run_parse_value(inherited, &process.run);
    if ((inherited && strcmp(inherited, NO_RUN) == 0) || process.run.forbidden & FORBIDS_ALL)
        return false;
    console_start();
    process.pid = (pid_t)sys(getpid);
    uint64_t output_hash = run_hash_output(environment_get("SECT_OUTPUT"));
    bool joins = is_inherited && (process.run.output_hash == output_hash || !output_hash);

    header->rank = launcher_rank(environment_get);
    /* A launcher hands the run on to other hosts, where a rank may have the reporter's pid. */
    if (joins && process_is_reporter() && header->rank != process.run.rank &&
        place_here() != process.run.place)
        process.run.reporter = 0;

    failure why;
    read_settings(!joins && speaks_for_run(header->rank));
    if (joins ? !event_parse(process.settings.event, &process.event, &why)
              : !begin_run(output_hash, header->rank))
        return false;
    process.paused = process.settings.paused;
    describe(header);
    return true;
}

void setup_stamp(process_header *header)
{
    const uint64_t first_time_namespace = 0xeffffffa; /* The kernel fixes this inode. */
    uint64_t time_namespace = namespace_at("/proc/self/ns/time");
    header->pid_namespace = namespace_at("/proc/self/ns/pid");
    header->pid = process.pid;
    header->parent_pid = (int32_t)sys(getppid);
    header->flags =
        (header->flags & ~PROCESS_STARTED_PAUSED) | (process.paused ? PROCESS_STARTED_PAUSED : 0);
    checked_set(&header->is_paused, process.paused);
    if (time_namespace && time_namespace != first_time_namespace)
        header->flags |= PROCESS_OWN_CLOCK;
    header->start_ns = process.start_ns = system_now();
    header->start_wall_ns = system_clock(CLOCK_REALTIME);
    header->start_cpu_ns = system_clock(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t stop_wall_ns = process.run.stop_wall_ns;
    process.stop_ns =
        stop_wall_ns ? stop_wall_ns - MIN(header->start_wall_ns, stop_wall_ns) : UINT64_MAX;
}
