/* Finds the work that meets a load model's targets on this machine. */
#pragma once

#include "base/stage_progress.h"
#include "synth/fit/verdict.h"

typedef struct {
    meter_id meter;             /* METER_COUNT takes the best there is for these targets. */
    const char *case_directory; /* Where solved cases are cached, or NULL for no cache. */
    bool without_pid;           /* One try a slice. */
    double tolerance;           /* Or 0 for each meter's own. */
    const char *scratch; /* The directory whose disk is tried, or NULL for the current one. */
    stage_progress progress;
} fit_options;

typedef struct {
    verdict verdicts[METRIC_COUNT];
    size_t searches, tries, reused_cases, replaced_cases;
    double calibration_seconds, fitting_seconds;
    failure untried; /* Why the traffic could not be tried, or empty. */
    failure unsaved; /* Why the cases could not be kept, or empty. */
} fit_report;

/* Sets the model's meter and every slice's work. */
bool fit_model(load_model *model, const fit_options *options, fit_report *report, failure *why);
