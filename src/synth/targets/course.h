/* The course of a run: its metrics in fine steps, from which slices of any length are cut. Lengths
 * and positions are seconds, or instructions for a trace. A zeroed course is empty and ready. */
#pragma once

#include "synth/model/model.h"

typedef ARRAY(double) positions;

typedef struct {
    load_model steps; /* With targets, and no work. */
    positions marks;  /* Where the program's marked phases change, in order. */
} course;

void course_free(course *self);

static inline double slice_length(const model_slice *slice)
{
    return slice->seconds + (double)slice->instructions;
}

double course_length(const load_model *steps);

/* The ends of slices of this length. A last one of under half of it joins the one before. */
positions course_even_ends(double whole, double length);

/* Slices that end there, with the means of the steps' targets and background. A slice past the last
 * step has none. */
load_model course_cut(const load_model *steps, const positions *ends);
