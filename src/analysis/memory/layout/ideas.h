/* Proposes changes of layout that are worth simulating. */
#pragma once

#include "analysis/memory/layout/survey.h"

/* Adds resolved scenarios, for each variable the simplest first. Their text is in `memory`. */
void ideas_propose(const survey *found, const cache_setup *caches, arena *memory,
                   scenario_list *out);
