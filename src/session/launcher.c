#include "session/launcher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"

typedef struct {
    const char *rank;
    bool (*is_current)(launcher_getenv *get); /* Whether `rank` is this process's own; or NULL. */
    const char *sizes[3];                     /* The first that is set holds. */
    const char *ids[5];                       /* Those that are set make the id together. */
    void (*add_own_id)(text *id);             /* Tried before `ids`; or NULL. */
} launcher;

/* Reads the first bytes of a file in /proc/PID, and puts two NULs after them. */
static void read_of_process(pid_t pid, const char *name, char *bytes, size_t size)
{
    char buffer[64];
    text path = TEXT_IN(buffer);
    text_add(&path, "/proc/");
    text_add_decimal(&path, (uint64_t)pid, 0);
    text_add(&path, name);
    memset(bytes, 0, size);
    int file = open(buffer, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    if (read(file, bytes, size - 2) < 0)
        *bytes = '\0';
    close(file);
}

/* Hydra puts no job id in the environment. But the proxy that starts the ranks of each host is told
 * mpiexec's port, and that is the job's own for as long as it runs. */
static void add_hydra_port(text *id)
{
    enum { MAX_ANCESTORS = 16 }; /* More than any nest of wrapper scripts. */
    char bytes[1024];
    pid_t pid = getppid();
    for (unsigned i = 0; i < MAX_ANCESTORS && pid > 0; i++) {
        read_of_process(pid, "/cmdline", bytes, sizeof bytes);
        for (const char *word = bytes, *next; *word; word = next) {
            next = word + strlen(word) + 1;
            if (strcmp(word, "--control-port") == 0 && strchr(next, ':')) {
                text_add(id, strrchr(next, ':') + 1);
                return;
            }
        }
        read_of_process(pid, "/stat", bytes, sizeof bytes);
        const char *name_end = strrchr(bytes, ')'); /* Then come the state and the parent. */
        pid = name_end && strlen(name_end) > 3 ? (pid_t)strtol(name_end + 3, NULL, 10) : 0;
    }
}

static int32_t number_in(launcher_getenv *get, const char *variable)
{
    const char *value = get(variable);
    uint64_t number;
    return value && units_parse_count(value, &number) && number <= INT32_MAX ? (int32_t)number : -1;
}

/* The steps that the shell of 'srun --pty' starts inherit its SLURM_PTY_PORT, but not its
 * terminal. */
static bool is_in_slurm_terminal(launcher_getenv *get)
{
    int terminal = get("SLURM_PTY_PORT") ? open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* Slurm also calls a batch script, or an interactive shell, its task 0. */
static bool is_slurm_task(launcher_getenv *get)
{
    bool is_batch_script = number_in(get, "SLURM_STEP_ID") < 0 && get("SLURM_TASK_PID");
    return !is_batch_script && !is_in_slurm_terminal(get);
}

static bool is_under_intel_hydra(launcher_getenv *get)
{
    return get("I_MPI_HYDRA_UUID");
}

static bool is_under_hydra(launcher_getenv *get)
{
    return get("MPI_LOCALRANKID");
}

/* What Slurm's own plugin sets only repeats SLURM_PROCID, or was inherited from an outer step. */
static bool is_pmix_current(launcher_getenv *get)
{
    const char *space = get("PMIX_NAMESPACE");
    return !get("SLURM_PROCID") || (space && strncmp(space, "slurm.", strlen("slurm.")) != 0);
}

/* Slurm's plugin sets PMI_JOBID to "JOB.STEP". */
static bool is_pmi_from_outer_step(launcher_getenv *get)
{
    const char *id = get("PMI_JOBID"), *job = get("SLURM_JOB_ID"), *step = get("SLURM_STEP_ID");
    size_t length = job ? strlen(job) : 0;
    return id && job && step && strncmp(id, job, length) == 0 && id[length] == '.' &&
           strcmp(id + length + 1, step) != 0;
}

static bool is_pmi_current(launcher_getenv *get)
{
    bool repeats_slurm = number_in(get, "PMI_RANK") == number_in(get, "SLURM_PROCID");
    return !is_pmi_from_outer_step(get) && !(repeats_slurm && is_in_slurm_terminal(get));
}

/* Under Slurm's plugin for Cray, this too only repeats SLURM_PROCID. */
static bool is_pals_current(launcher_getenv *get)
{
    return !get("SLURM_STEP_ID");
}

/* Innermost first. An MPI's own launcher starts its daemons with the cluster's, and the ranks then
 * inherit variables that describe those daemons. */
static const launcher launchers[] = {
    /* Open MPI 4 has 16 bits of job id, so its random key for the network counts too. */
    {"OMPI_COMM_WORLD_RANK", .sizes = {"OMPI_COMM_WORLD_SIZE"},
     .ids = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK", is_under_intel_hydra, .sizes = {"PMI_SIZE"}, .ids = {"I_MPI_HYDRA_UUID"}},
    {"PMI_RANK", is_under_hydra, .sizes = {"PMI_SIZE"}, .add_own_id = add_hydra_port},
    {"PMI_ID", is_under_hydra, .add_own_id = add_hydra_port}, /* With -pmi-port. */
    /* MVAPICH's mpirun_rsh, from version 3 and before it. */
    {"MVP_COMM_WORLD_RANK", .sizes = {"MVP_COMM_WORLD_SIZE"}, .ids = {"MPIRUN_ID"}},
    {"MV2_COMM_WORLD_RANK", .sizes = {"MV2_COMM_WORLD_SIZE"}, .ids = {"MPIRUN_ID"}},
    {"PMIX_RANK", is_pmix_current, .sizes = {"PMI_SIZE"}, .ids = {"PMIX_NAMESPACE"}},
    {"PMI_RANK", is_pmi_current, .sizes = {"PMI_SIZE"},
     .ids = {"PMI_JOBID", "PMI_KVSNAME", "PALS_APID", "FLUX_JOB_ID"}, .add_own_id = add_hydra_port},
    /* Cray's PALS and, before it, ALPS. Neither says how many ranks there are. */
    {"PALS_RANKID", is_pals_current, .ids = {"PALS_APID"}},
    {"ALPS_APP_PE", .ids = {"ALPS_APP_ID", "PBS_JOBID"}},
    {"SLURM_PROCID", is_slurm_task, .sizes = {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
     .ids = {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
};

static const launcher *find_launcher(launcher_getenv *get)
{
    for (const launcher *row = launchers; row < launchers + COUNT_OF(launchers); row++)
        if (number_in(get, row->rank) >= 0 && (!row->is_current || row->is_current(get)))
            return row;
    return NULL;
}

int32_t launcher_rank(launcher_getenv *get)
{
    const launcher *found = find_launcher(get);
    return found ? number_in(get, found->rank) : -1;
}

static void add_id(text *id, const launcher *found, launcher_getenv *get)
{
    if (found->add_own_id)
        found->add_own_id(id);
    if (id->length)
        return;
    for (const char *const *variable = found->ids; *variable; variable++) {
        const char *value = get(*variable);
        if (!value || !*value)
            continue;
        text_add(id, id->length ? "." : "");
        text_add(id, value);
    }
    /* With no id from the launcher, that of Slurm's allocation stands in. */
    if (!id->length)
        text_add(id, get("SLURM_JOB_ID") ?: get("SLURM_JOBID") ?: "");
}

bool launcher_find_job(launcher_job *job, launcher_getenv *get)
{
    enum { LABELS = 1000 * 1000 * 1000 }; /* Nine digits: short to type, and unlikely to clash. */
    const launcher *found = find_launcher(get);
    if (!found)
        return false;
    *job = (launcher_job){.rank = number_in(get, found->rank)};
    for (const char *const *variable = found->sizes; *variable && !job->size; variable++) {
        int32_t size = number_in(get, *variable);
        job->size = size > job->rank ? (uint32_t)size : 0;
    }

    char buffer[512];
    text id = TEXT_IN(buffer), label = TEXT_IN(job->label);
    add_id(&id, found, get);
    job->id = hash_bytes(id.bytes, id.length);
    if (id.length && id.length < sizeof job->label && !buffer[strspn(buffer, "0123456789.")])
        text_add(&label, buffer);
    else
        text_add_decimal(&label, job->id % LABELS, 0);
    return job->size > 1 || (!job->size && id.length);
}
