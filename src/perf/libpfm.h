/* libpfm4, which knows the events of each processor model. It is large, so it is loaded on first
 * use and never linked. LIBPFM_FORCE_PMU makes it describe another model. Not thread-safe. */
#pragma once

#include <perfmon/pfmlib.h>

#include "base/failure.h"

typedef struct {
    typeof(pfm_strerror) *explain;
    typeof(pfm_get_os_event_encoding) *encode;
    typeof(pfm_get_pmu_info) *describe_pmu;
    typeof(pfm_find_event) *find_event;
    typeof(pfm_get_event_next) *next_event;
    typeof(pfm_get_event_info) *describe_event;
    typeof(pfm_get_event_attr_info) *describe_attribute;
} libpfm;

/* Its functions, initialised; or NULL and `why`. */
const libpfm *libpfm_load(failure *why);
