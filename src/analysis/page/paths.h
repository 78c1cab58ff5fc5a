/* Describes a run's hot paths to the explorer page, where src/explorer/paths/model.js reads
 * them. */
#pragma once

#include <jansson.h>

#include "analysis/cache/shape.h"
#include "analysis/memory/replay.h"
#include "analysis/profile/selection.h"

/* Each returns the description as JSON. If paths cannot be found, it holds the reason. */
json_t *paths_of_recording(code_names *names);

/* Time is in instructions, and processes follow one another. It takes three passes. With
 * `with_text`, each step has its line of source. */
json_t *paths_of_trace(replay_source *source, const cache_setup *caches, bool with_text);
