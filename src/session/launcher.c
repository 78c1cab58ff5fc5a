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
    const char *sizes[4];         /* The first that is set holds. */
    const char *ids[6];           /* Those that are set make the id together. */
    void (*add_own_id)(text *id); /* Where none is. */
} launcher;

/* The file's first bytes, with two NULs after them. */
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
    enum { MAX_ANCESTORS = 16 };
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

/* Innermost first: mpirun starts its daemons with srun, whose variables then describe those. */
static const launcher launchers[] = {
    /* Open MPI 4 has 16 bits of job id, so its random key for the network counts too. */
    {"OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"},
     NULL},
    {"PMIX_RANK", {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, {"PMIX_NAMESPACE"}, NULL},
    {"PMI_RANK",
     {"PMI_SIZE"},
     {"PMI_JOBID", "PMI_KVSNAME", "I_MPI_HYDRA_UUID", "PALS_APID", "FLUX_JOB_ID"},
     add_hydra_port},
    {"SLURM_PROCID",
     {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"},
     NULL},
};

static int32_t number_in(launcher_getenv *get, const char *variable)
{
    const char *value = get(variable);
    uint64_t number;
    return value && units_parse_count(value, &number) && number <= INT32_MAX ? (int32_t)number : -1;
}

static bool has_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* Slurm also calls a batch script, or an interactive shell, its task 0. The steps that such a shell
 * starts inherit its SLURM_PTY_PORT, but not its terminal. */
static bool is_slurm_shell(launcher_getenv *get)
{
    return (get("SLURM_PTY_PORT") && has_terminal()) ||
           (number_in(get, "SLURM_STEP_ID") < 0 && get("SLURM_TASK_PID") != NULL);
}

static const launcher *find_launcher(launcher_getenv *get)
{
    for (const launcher *row = launchers; row < launchers + COUNT_OF(launchers); row++)
        if (number_in(get, row->rank) >= 0)
            return strcmp(row->rank, "SLURM_PROCID") == 0 && is_slurm_shell(get) ? NULL : row;
    return NULL;
}

int32_t launcher_rank(launcher_getenv *get)
{
    const launcher *found = find_launcher(get);
    return found ? number_in(get, found->rank) : -1;
}

static void add_id(text *id, const launcher *found, launcher_getenv *get)
{
    for (const char *const *variable = found->ids; *variable; variable++) {
        const char *value = get(*variable);
        if (!value || !*value)
            continue;
        text_add(id, id->length ? "." : "");
        text_add(id, value);
    }
    if (!id->length && found->add_own_id)
        found->add_own_id(id);
    /* Failing all else, the allocation. */
    if (!id->length)
        text_add(id, get("SLURM_JOB_ID") ?: get("SLURM_JOBID") ?: "");
}

bool launcher_find_job(launcher_job *job, launcher_getenv *get)
{
    enum { LABELS = 1000 * 1000 * 1000 };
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
