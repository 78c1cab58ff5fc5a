/* The course of a recording: all chosen threads and processes together. */
#pragma once

#include "analysis/profile/selection.h"
#include "synth/targets/course.h"

/* Steps are the recording's interval, or longer for a long run. Time outside a chosen phase is left
 * out. */
bool course_of_recording(course *result, const recording *run, const selection *chosen,
                         failure *why);
