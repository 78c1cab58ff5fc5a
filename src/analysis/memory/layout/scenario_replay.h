/* Finds the misses of resolved scenarios, once a survey has been taken. */
#pragma once

#include "analysis/memory/layout/survey.h"

/* Sets their misses, in one pass over the trace. */
bool scenarios_replay(scenario *all, size_t count, const survey *found, replay_source *source,
                      failure *why);

/* Sets them to estimates from the survey's sample, which are good only for choosing among them. */
void scenarios_estimate(scenario *all, size_t count, const survey *found);
