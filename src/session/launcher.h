/* What an MPI launcher, or Slurm, tells a process about its job. Allocation-free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As getenv(), which a profiled program may have replaced. */
typedef const char *launcher_getenv(const char *name);

typedef struct {
    int32_t rank;
    uint32_t size;  /* How many ranks the job has, or 0 if the launcher does not say. */
    uint64_t id;    /* The same in all of them. */
    char label[32]; /* Digits and dots, for the name of a directory. */
} launcher_job;

/* This process's rank, or -1. */
int32_t launcher_rank(launcher_getenv *get);

/* False unless this process is one of several ranks. */
bool launcher_find_job(launcher_job *job, launcher_getenv *get);
