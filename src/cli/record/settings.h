/* Turns the flags of 'sect record' and the SECT_* variables it inherits into checked settings. */
#pragma once

#include "cli/common/flags.h"
#include "session/settings.h"

/* Parses as flags_parse() does, with one flag for each row of the settings' table in place of the
 * syntax's own. Leaves the result in `all`, and in the environment for the agent. `pids` gets the
 * values of -p. */
char **record_settings_parse(command_syntax syntax, int argc, char **argv, settings *all,
                             flag_list *pids);

/* Whether every event that is named is known, and can be opened here. */
bool record_settings_check_events(const settings *all, failure *why);
