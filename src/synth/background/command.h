/* Runs a background command beside a load, one command at a time, and never lets it outlive this
 * process. The command reads /dev/null and writes to stderr. To stop it, all its descendants get
 * SIGTERM, and SIGKILL a second later. On SIGINT, SIGTERM, SIGHUP or SIGQUIT they are stopped
 * first, and then the signal takes its usual effect. */
#pragma once

#include "base/failure.h"
#include "synth/background/supervisor.h"

bool background_start(const supervisor_options *options, failure *why);
bool background_start_shell(const char *command, bool is_watched, failure *why);

/* The resource usage of a watched command's processes, about 10 ms out of date. Any thread may call
 * these until the next start: they only read shared memory. The second includes the supervisor's
 * own usage. */
load_usage background_usage(void);
load_usage background_usage_with_supervisor(void);

/* Seconds from its start until that usage was read, or its last process ended. */
double background_seconds(void);
bool background_has_ended(void);

/* Fails if the command could not start, or has ended with an error. */
bool background_check(failure *why);

/* Stops the command and waits for all its processes. Fails if it had ended with an error, or if a
 * process survived. */
bool background_stop(failure *why);
