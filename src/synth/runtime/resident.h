/* Brings the process's resident memory to a size, with memory that it never uses. Huge pages, where
 * there are any, keep that apart from the faults. */
#pragma once

#include "synth/runtime/areas.h"

typedef struct {
    char *base;
    uint64_t reserved, filled;
} resident;

/* Fails unless this machine, and our container, can give so many bytes. */
bool resident_check(uint64_t bytes, load_error *why);

bool resident_reserve(resident *self, uint64_t most, load_error *why);
void resident_release(resident *self);

/* Comes as near as it can. */
void resident_set(resident *self, double bytes);

/* Of this process now, or NAN. */
double resident_bytes(void);
