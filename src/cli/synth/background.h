/* --background: a shell command that runs part of the load, so that we add only the rest. */
#pragma once

#include "cli/common/flags.h"
#include "synth/model/model.h"

/* A row for a table of flags. `at` is the offset of a const char *. */
#define BACKGROUND_FLAG(at)                                                                        \
    {                                                                                              \
        "background", 0, FLAG_TEXT, at, "COMMAND", "a shell command that runs part of the load"    \
    }

/* In each of these, `command` is NULL where the flag was not given. */

/* Exits on wrong usage. */
void background_flag_check(const char *command);

/* Runs the command alone, and puts its part in the model. */
bool background_fit(load_model *model, const char *command, failure *why);

/* Warns if the model's work is only the rest of a load. */
void background_warn_if_missing(const load_model *model);

/* These two go around the playing. If the command fails between them, that ends this process. */
bool background_begin(const load_model *model, const char *command, bool is_held, failure *why);
bool background_end(const load_model *model, const char *command, bool was_played, failure *why);

/* For hold_hooks. */
load_usage background_others(void *unused);
