/* Runs a program as a child, forwarding its signals and exit status, so that neither it nor our
 * parent can tell that sect is in between. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* As fork(). The child has the signal mask and dispositions that this process began with. The
 * parent keeps no descriptor but stderr, and from now on only SIGKILL ends it. */
pid_t child_fork(void);

/* Passes signals on until the child ends, and gives its wait status. Lets go of stderr if that is
 * a pipe which the child has closed. */
int child_wait(pid_t child);

/* The same, but returns false if the child still runs at `until_ns`, by CLOCK_MONOTONIC. */
bool child_wait_until(pid_t child, uint64_t until_ns, int *wait_status);

/* Ends this process with the signal that ended the child, or else returns the child's exit
 * status. */
int child_imitate_ending(int wait_status);
