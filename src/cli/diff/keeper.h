/* A keeper is a process that stands for one command of a pair, and for all that the command starts:
 * a background job, a daemon, or a process that leaves its group. */
#pragma once

#include <sys/types.h>

/* As fork(), with a keeper between the two. The child gets 0, with every signal blocked. The caller
 * gets the keeper's pid, which is also that of a new process group that holds both.
 *
 * The keeper ends as the child did, once all of the child's descendants have ended too. It ends
 * them itself if the child fails or the caller dies, even while the group is stopped. */
pid_t keeper_fork(void);

/* Has a keeper end its processes, and waits for that. */
void keeper_dismiss(pid_t keeper);
