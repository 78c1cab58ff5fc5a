/* Every flag that takes a share reads it here, so that all read it alike. */
#pragma once

#include "base/failure.h"

typedef enum { PERCENT_OF_WHOLE, PERCENT_OF_GROWTH } percent_kind; /* Growth may pass 100%. */

/* Leaves `share` alone if `typed` is NULL. A bare number is a percentage; since JSON's shares run
 * from 0 to 1, a bare fraction gets a warning. A failure is wrong usage. */
bool percent_flag_read(const char *name, const char *typed, percent_kind kind, double *share,
                       failure *why);
