/* Tells from a recording how fast the machine was. Whenever the agent changes a thread's period,
 * the next sample comes late by the time that the kernel took to deliver the last one and restart
 * the clock. That is the same work in every run. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/profile/selection.h"

/* Over the chosen samples. It is not known for a brief run, or unless the task clock took them. */
diff_pace pace_of(const recording *run, const selection *chosen);
