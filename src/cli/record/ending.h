/* Adds to a recording how the program ended, where only its parent can know: a signal ended it, or
 * it is a Go program, which exits by a system call that the agent cannot see. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The CPU time of the children that this process has waited for, and of theirs. */
uint64_t ending_children_cpu_ns(void);

/* `cpu_ns` is what the program used, with its descendants. A failure leaves the ending unknown. */
void ending_mark(const char *directory, pid_t pid, int wait_status, uint64_t cpu_ns);
