/* Tells whether a seccomp filter would kill the program for the agent's system calls. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Runs the filter on each call that the agent makes, with arguments of 0. A filter that only
 * makes them fail is harmless. `program` comes from the user, and may be unreadable or invalid. */
bool seccomp_is_lethal(const struct sock_fprog *program);
