/* Says which data each CPU sample of a recording made with --data was accessing. That is its
 * subject: a field of a variable, a field of a type, or a reason why there is none. Subjects are
 * numbered from 0 as they are met. docs/internals/data.md has the method. */
#pragma once

#include "analysis/data/access_sites.h"
#include "analysis/data/footprint.h"
#include "analysis/data/places.h"

typedef struct {
    const char *name;
    /* As variables_scope_name(), or "type" where only that is known; NULL for no data at all. */
    const char *scope;
    bool is_named;                      /* It is no placeholder. */
    const variables_variable *variable; /* Or NULL. */
    uint64_t size;                      /* Of the largest instance so far, or 0. */

    /* The bytes of a struct that it is, and what to call all of them; or NULL. */
    const data_type *record;
    uint64_t offset, width;
    const char *owner;
} data_subject;

typedef struct {
    data_places places;
    access_sites sites;
    ARRAY(data_subject) subjects;
    map by_name, by_evidence;
} data_subjects;

typedef struct {
    uint32_t subject;
    bool has_address; /* And it is exact. */
    uint64_t address; /* As in sample_access. */
} data_finding;

/* Whether the recording has what it takes. */
bool data_subjects_exist(const recording *run, failure *why);

/* `names` should have SYMBOLS_LINES. `all` must not move. */
void data_subjects_open(data_subjects *all, code_names *names);
void data_subjects_close(data_subjects *all);

data_finding data_subjects_find(data_subjects *all, const recording_thread *thread,
                                const recording_sample *sample);

/* The footprint of a subject's addresses, cut down to the size of its variable. */
footprint data_subject_footprint(const data_subject *subject, footprint spread);
