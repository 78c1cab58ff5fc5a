/* How the ranks of a job share one recording. They may be on hosts that have only a file system in
 * common, so all is done by creating, renaming and removing names, which NFS keeps atomic: there
 * are no locks, pids or clocks. Allocation-free. The steps are in
 * docs/internals/recording-format.md. */
#pragma once

#include "session/launcher.h"
#include "session/run.h"

/* The variable in which the agent tells 'sect summary' which rank has ended. */
#define JOB_ENDED_VARIABLE "SECT_ENDED_RANK"

/* As run_claim(), but it also takes the directory of the same job, once for each rank. */
run_claim_result job_join(run_identity *run, const launcher_job *job, const char *path,
                          failure *why);

/* The same, but if the job is under way and this rank has entered already, it joins "PATH.2", and
 * so on. The launcher's variables may be wrong about ranks, which is no reason to stop a job. */
run_claim_result job_join_or_move(run_identity *run, const launcher_job *job, const char *path,
                                  bool *has_moved, failure *why);

/* Joins "PROGRAM.JOB.sect"; or "PROGRAM.JOB.2.sect" for the rank's second run, and so on. */
run_claim_result job_join_default(run_identity *run, const launcher_job *job, const char *program,
                                  failure *why);

/* Undoes the joining, and the claim too if no other rank is or was there. */
void job_give_up(const run_identity *run, bool existed);

/* The rest take a descriptor of the recording's directory. */

/* Makes what this host wrote readable on the others. True for one rank alone each time that none
 * is left running. */
bool job_leave(int directory, int32_t rank);

bool job_is_running(int directory);
bool job_has_ended(int directory, int32_t rank);
uint32_t job_count_ended(int directory);

/* Tasks that one rank does for the whole job. Only the first rank to ask for one gets true. */
#define JOB_SUMMARY "summarized"
#define JOB_RESCUE "failed"
bool job_take_turn(int directory, const char *task);
