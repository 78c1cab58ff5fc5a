#include "agent/setup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "agent/guest/console.h"
#include "agent/guest/environment.h"
#include "agent/process.h"
#include "agent/sample/hardware.h"
#include "base/macros.h"
#include "base/units.h"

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
}

/* Adds ".PID", and then a number too if that is taken, until a directory can be had. */
static bool claim_directory(void)
{
    enum { MAX_ATTEMPTS = 100 };
    char buffer[PATH_MAX + 32];
    text path = TEXT_IN(buffer);
    if (process.settings.output)
        text_add(&path, process.settings.output);
    else
        run_add_default_path(&path, program_name(), process.pid);
    while (path.length > 1 && buffer[path.length - 1] == '/')
        buffer[--path.length] = '\0';

    failure why;
    size_t wanted_length = path.length;
    run_claim_result result = run_claim(&process.run, buffer, &why);
    for (unsigned attempt = 1; result == RUN_OCCUPIED && attempt <= MAX_ATTEMPTS; attempt++) {
        path.length = wanted_length;
        text_add(&path, ".");
        text_add_decimal(&path, (uint64_t)process.pid, 0);
        if (attempt > 1) {
            text_add(&path, ".");
            text_add_decimal(&path, attempt, 0);
        }
        result = run_claim(&process.run, buffer, &why);
    }
    if (result != RUN_CLAIMED)
        console_say(why.text, "; the program runs unprofiled");
    else if (path.length > wanted_length)
        console_say("the output already exists, so this run goes to ", buffer);
    return result == RUN_CLAIMED;
}

static bool begin_run(uint64_t output_hash)
{
    static char entry[sizeof RUN_VARIABLE + RUN_VALUE_SIZE];
    failure why;
    bool known = event_parse(process.settings.event, &process.event, &why);
    if (!known)
        console_say(why.text, "; the program runs unprofiled");
    bool claimed = known && claim_directory();
    process.run.reporter = process.pid;
    process.run.output_hash = output_hash;

    text value = TEXT_IN(entry);
    text_add(&value, RUN_VARIABLE "=");
    if (claimed)
        run_add_value(&value, &process.run);
    else
        text_add(&value, NO_RUN);
    environment_put(entry);
    return claimed;
}

static int32_t launcher_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = environment_get(variables[i]);
        uint64_t rank;
        if (value && units_parse_count(value, &rank) && rank <= INT32_MAX)
            return (int32_t)rank;
    }
    return -1;
}

/* The coarse clock moves once a tick. */
static uint64_t tick_ns(void)
{
    struct timespec resolution = {0};
    sys(clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
    return MAX((uint64_t)resolution.tv_nsec, NS_PER_MS);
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
                    (given->returns ? PROCESS_RETURNS : 0) |
                    (given->sample_counters ? PROCESS_SAMPLE_COUNTERS : 0);
    header->rank = launcher_rank();
    header->frequency = given->period ? 0 : given->frequency;
    header->period = given->period;
    header->interval_ns = given->interval_ns;
    header->tick_ns = tick_ns();
    header->sections = settings_section_shape(given);

    struct utsname machine = {0};
    sys(uname, &machine);
    set_string(header->host, sizeof header->host, machine.nodename);
    set_string(header->event, sizeof header->event, given->event);
    set_string(header->program, sizeof header->program, program_name());
    text command = TEXT_IN(header->command);
    for (char **argument = environment_arguments(); *argument; argument++) {
        text_add(&command, command.length ? " " : "");
        text_add(&command, *argument);
    }
    hardware_choose(header);
}

bool setup_from_environment(process_header *header)
{
    const char *inherited = environment_get(RUN_VARIABLE);
    if (inherited && strcmp(inherited, NO_RUN) == 0)
        return false;
    uint64_t output_hash = run_hash_output(environment_get("SECT_OUTPUT"));
    bool joins = inherited && run_parse_value(inherited, &process.run) &&
                 (process.run.output_hash == output_hash || !output_hash);

    failure why;
    read_settings(!joins);
    if (joins ? !event_parse(process.settings.event, &process.event, &why)
              : !begin_run(output_hash))
        return false;
    process.paused = process.settings.paused;
    describe(header);
    return true;
}

void setup_stamp(process_header *header)
{
    struct stat space = {0};
    sys(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &space, 0);
    header->pid_namespace = space.st_ino;
    header->pid = process.pid;
    header->parent_pid = (int32_t)sys(getppid);
    header->flags =
        (header->flags & ~PROCESS_STARTED_PAUSED) | (process.paused ? PROCESS_STARTED_PAUSED : 0);
    header->start_ns = process.start_ns = system_now();
    header->start_wall_ns = system_clock(CLOCK_REALTIME);
    header->start_cpu_ns = system_clock(CLOCK_PROCESS_CPUTIME_ID);
}
