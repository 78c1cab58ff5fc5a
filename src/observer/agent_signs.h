/* Tells from outside whether a process or a thread is the agent's to sample. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define AGENT_NAME "libsect.so"

/* Whether the process has loaded the agent or is about to, in a program that `enters` accepts. */
bool agent_signs_in(pid_t pid, bool (*enters)(const char *path));

/* False too if its program cannot be read. */
bool agent_signs_is_64_bit(pid_t pid);

/* Whether a thread that has been running for a while was made without the C library, and so
 * without the agent. */
bool agent_signs_is_raw_thread(pid_t tid);
