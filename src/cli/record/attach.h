/* Records processes that are already running: 'sect record -p' and 'sect top -p'. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "cli/common/flags.h"
#include "session/settings.h"

#define PID_FLAG(offset)                                                                           \
    {                                                                                              \
        "pid", 'p', FLAG_LIST, offset, "PID[,PID...]",                                             \
            "attach to running processes and their children"                                       \
    }

/* Records until Ctrl-C, the end of the duration, or that of the processes. Gives the exit status.
 */
int attach_record(flag_list pids, const settings *chosen);

/* A child that records into a temporary directory. It removes that when we end, however we do. */
typedef struct {
    pid_t recorder;
    char directory[PATH_MAX];
} attachment;

bool attach_in_background(attachment *started, flag_list pids, failure *why);

/* Accepts a zeroed one. */
void attach_stop(const attachment *started);
