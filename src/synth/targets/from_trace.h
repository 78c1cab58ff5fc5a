/* The course of a trace under simulated caches, counted as Cachegrind counts. Its processes follow
 * one another, each from empty caches. */
#pragma once

#include "analysis/memory/replay.h"
#include "synth/targets/course.h"

/* The source's filter may not name a function or a variable. */
bool course_of_trace(course *result, replay_source *source, const cache_setup *caches,
                     failure *why);
