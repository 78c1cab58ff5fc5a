#include "session/launcher.h"

#include <criterion/criterion.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *get(const char *name)
{
    return getenv(name);
}

/* With these variables alone. The size is UINT32_MAX where they make no job. */
static launcher_job job_with(const char *variables)
{
    char copy[512], *rest = copy;
    snprintf(copy, sizeof copy, "%s", variables);
    clearenv();
    for (char *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        setenv(name, value, true);
    }
    launcher_job job;
    return launcher_find_job(&job, get) ? job
                                        : (launcher_job){launcher_rank(get), .size = UINT32_MAX};
}

#define SLURM "SLURM_JOB_ID=41 SLURM_NTASKS=64 SLURM_TASK_PID=9 "
#define STEP SLURM "SLURM_STEP_ID=2 SLURM_STEP_NUM_TASKS=8 SLURM_PROCID=5"
#define OPEN_MPI "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=3 PMIX_NAMESPACE="
#define SLURM_PMIX " PMIX_RANK=5 PMIX_NAMESPACE=slurm.pmix.41.2"
#define SLURM_PMI2 " PMI_RANK=5 PMI_SIZE=8 PMI_JOBID=41.2"
#define HYDRA " PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=1"

Test(launcher, the_innermost_launcher_gives_rank_and_size)
{
    static const struct {
        const char *variables;
        int32_t rank;
        uint32_t size;
    } cases[] = {
        {"HOME=/", -1, UINT32_MAX},
        {STEP, 5, 8},
        {STEP " " OPEN_MPI "prterun-node-77@1", 3, 4},
        {STEP SLURM_PMIX, 5, 8},
        {STEP SLURM_PMI2, 5, 8},
        {STEP SLURM_PMIX HYDRA, 1, 2},
        {STEP SLURM_PMI2 HYDRA, 1, 2},
        {STEP " PMIX_RANK=1 PMIX_NAMESPACE=prterun-node-77@1", 1, 0},
        {STEP SLURM_PMIX " SLURM_STEP_ID=3 SLURM_PROCID=6", 6, 8},
        {STEP SLURM_PMI2 " SLURM_STEP_ID=3 SLURM_PROCID=6", 6, 8},
        {STEP SLURM_PMIX " MV2_COMM_WORLD_RANK=2 MV2_COMM_WORLD_SIZE=3 MPIRUN_ID=70", 2, 3},
        {"MVP_COMM_WORLD_RANK=2 MVP_COMM_WORLD_SIZE=3 MPIRUN_ID=70", 2, 3},
        {"PALS_RANKID=4 PALS_APID=5f0c", 4, 0},
        {"PALS_RANKID=4 PALS_APID=5f0c PMI_RANK=4 PMI_SIZE=6", 4, 6},
        {"ALPS_APP_PE=4 ALPS_APP_ID=900", 4, 0},
        {STEP " PMI_RANK=1 PMI_SIZE=2", 1, 2},
        {"PMIX_RANK=5 PMIX_NAMESPACE=x", 5, 0},
        {"PMI_RANK=0 PMI_SIZE=1 PMI_JOBID=3", 0, UINT32_MAX},
        {"PMI_RANK=x PMI_SIZE=2", -1, UINT32_MAX},
        {SLURM "SLURM_PROCID=0", -1, UINT32_MAX},
        {"PMI_RANK=1", 1, UINT32_MAX},
        {"PMI_RANK=1 SLURM_JOB_ID=41", 1, 0},
        {"SLURM_PROCID=1 SLURM_JOBID=41", 1, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        launcher_job job = job_with(cases[i].variables);
        cr_expect(job.rank == cases[i].rank && job.size == cases[i].size, "%s", cases[i].variables);
    }
}

static int rank_in_child(bool with_terminal, const char *variables)
{
    int terminal, status;
    pid_t child = with_terminal ? forkpty(&terminal, NULL, NULL, NULL) : fork();
    if (child == 0) {
        setsid();
        _exit(job_with(variables).rank + 1);
    }
    cr_assert(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status) - 1;
}

Test(launcher, an_interactive_shell_is_no_rank_but_the_steps_that_it_starts_are)
{
    const char *plugins[] = {STEP " SLURM_PTY_PORT=1", STEP SLURM_PMIX " SLURM_PTY_PORT=1",
                             STEP SLURM_PMI2 " SLURM_PTY_PORT=1"};
    for (size_t i = 0; i < sizeof plugins / sizeof *plugins; i++) {
        cr_assert_eq(rank_in_child(true, plugins[i]), -1, "%s", plugins[i]);
        cr_assert_eq(rank_in_child(false, plugins[i]), 5, "%s", plugins[i]);
    }
    cr_assert_eq(rank_in_child(true, STEP SLURM_PMI2 " SLURM_PTY_PORT=1" HYDRA " PMI_RANK=5"), 5);
}

Test(launcher, ids_tell_jobs_apart_and_not_their_ranks)
{
    cr_assert_eq(job_with(STEP).id, job_with(STEP " SLURM_PROCID=6").id);
    cr_assert_neq(job_with(STEP).id, job_with(STEP " SLURM_STEP_ID=3").id);
    cr_assert_neq(job_with(STEP).id, job_with(STEP " SLURM_RESTART_COUNT=1").id);
    /* Only the ranks away from mpirun's own host are inside a step. */
    cr_assert_eq(job_with(OPEN_MPI "9").id, job_with(STEP " " OPEN_MPI "9").id);
    cr_assert_neq(job_with(OPEN_MPI "9 OMPI_MCA_orte_precondition_transports=a").id,
                  job_with(OPEN_MPI "9 OMPI_MCA_orte_precondition_transports=b").id);
}

Test(launcher, labels_are_safe_in_a_name)
{
    launcher_job step = job_with(STEP), odd = job_with(OPEN_MPI "../a@1");
    cr_assert_str_eq(step.label, "41.2");
    cr_assert(*odd.label && strspn(odd.label, "0123456789") == strlen(odd.label));
}
