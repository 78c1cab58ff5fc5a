/* Collects the names that a filter could have matched, to list them in the error when it matches
 * none. A zeroed list is empty and ready. The names must outlive it. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/failure.h"

enum { MAX_CHOICES = 8 };

typedef struct {
    const char *names[MAX_CHOICES];
    size_t count;
    bool more;
} choices;

void choices_offer(choices *known, const char *name);

/* Whether `typed` is the name or the id of a thread or process. Also adds that one to `known`. */
bool choices_match_owner(choices *known, arena *memory, const char *typed, const char *name,
                         int32_t id);

/* Fails with "no KIND 'TYPED': this INPUT has A, B and more". */
bool choices_refuse(const choices *known, const char *kind, const char *typed, const char *input,
                    failure *why);

/* For long lists: prefers the names that contain what was typed, or are spelt like it. */
typedef struct {
    choices alike, others;
} near_choices;

void choices_offer_near(near_choices *known, const char *name, const char *typed);
const choices *choices_nearest(near_choices *known);
