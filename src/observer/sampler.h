/* Samples, from outside, the processes and threads that have no agent. Where perf events are
 * denied it still keeps their totals. docs/internals/attach.md has the method. For one thread. */
#pragma once

#include "observer/family.h"
#include "observer/observer.h"
#include "observer/sampled_process.h"

typedef struct sampler sampler;

/* It opens nothing until it has something to sample. */
sampler *sampler_open(const run_identity *run, const sampling_plan *plan);

/* Opens the rings now. Returns 0, or an error as sample_events_open() does. */
int sampler_prepare(sampler *self);

/* Leaves the processes that still run as ENDING_STOPPED. Accepts NULL. */
void sampler_close(sampler *self);

/* Samples a process that is about to execute a program, from that moment on. */
void sampler_await_exec(sampler *self, pid_t pid);

/* A program_taker. Samples the program and all that it starts, unless it has or will get an agent,
 * or is sampled already. */
void sampler_adopt(void *self, const family_member *member, pid_t tid, const task_status *status);

/* Samples one thread that its process's agent does not know of, into the file of `in`. It gets the
 * thread number `number` there. */
void sampler_adopt_thread(sampler *self, remote_program *in, pid_t tid, uint32_t number);

/* Lets go of those threads. */
void sampler_release(sampler *self, const remote_program *in);

/* Whether it has had nothing to sample so far, and so need not be polled. */
bool sampler_is_idle(const sampler *self);

/* Takes the samples that have come, and the totals that are due. Returns when to call it again at
 * the latest, or UINT64_MAX if there is nothing to sample. */
uint64_t sampler_poll(sampler *self);

/* It should also be called when one of these is readable. */
const struct pollfd *sampler_wakers(const sampler *self, size_t *count);
