/* A command that runs beside a load, and never outlives this process. There is one at a time.
 *
 * It reads /dev/null and writes to stderr. To stop it, all its descendants get SIGTERM, and SIGKILL
 * a second later. After SIGINT, SIGTERM, SIGHUP or SIGQUIT they are gone before the signal has the
 * effect that it had before. */
#pragma once

#include "base/failure.h"
#include "synth/background/keeper.h"

bool background_start(const keeper_orders *orders, failure *why);
bool background_start_shell(const char *command, bool is_watched, failure *why);

/* Of a watched command's processes, about 10 ms old. Each is a few loads from memory, which any
 * thread may do until the next start. The second adds what watching costs. */
load_usage background_usage(void);
load_usage background_usage_with_keeper(void);

/* Seconds from its start until that usage was read, or its last process ended. */
double background_seconds(void);
bool background_has_ended(void);

/* False if it could not start, or has ended with a failure. */
bool background_check(failure *why);

/* Waits until all are gone. False if it had failed, or something could not be stopped. */
bool background_stop(failure *why);
