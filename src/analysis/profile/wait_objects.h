/* The locks and files that threads waited for. */
#pragma once

#include "analysis/profile/code_names.h"
#include "base/map.h"

/* For wait_objects_find(). Free it with map_free(). */
map wait_objects_index(const recording *run);

/* NULL if the sample is no wait, or names none. */
const recording_wait_object *wait_objects_find(const map *index, const recording *run,
                                               const recording_thread *thread,
                                               const recording_sample *sample);

/* A file's path; a lock's variable, or else its address. */
const char *wait_objects_name(code_names *names, const recording_wait_object *object,
                              arena *memory);
