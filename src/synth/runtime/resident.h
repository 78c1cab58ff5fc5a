/* Brings the process's resident memory to a size, with memory that it never uses. */
#pragma once

#include "synth/runtime/mixer.h"

typedef struct {
    char *base;
    uint64_t filled;
} filler_memory;

typedef struct {
    filler_memory small, huge; /* By the size of their pages. */
    uint64_t reserved;         /* For each. */
    bool gets_huge_pages;      /* It has been seen to. */
} resident;

/* Fails unless this machine, and our container, can give so many bytes. */
bool resident_check(uint64_t bytes, load_error *why);

/* Reserves address space for up to `most` bytes. Call resident_release() even after a failure. */
bool resident_reserve(resident *self, uint64_t most, load_error *why);
void resident_release(resident *self);

/* Brings resident memory as near to `bytes` as it can. It grows by one fault a page, as programs
 * do, until `faults` are used up, and then by huge pages if the system has them. */
void resident_set(resident *self, double bytes, double faults);

/* How much of a growth comes by small pages, and by huge ones. A rest that is too little for a huge
 * page waits for more. */
double resident_small_part(double growth, double faults);
double resident_huge_part(double growth, double faults);

/* This process's resident bytes now, or NAN. */
double resident_bytes(void);
/* The most so far, or NAN. Unlike getrusage(), it leaves out what ran before the exec. */
double resident_peak_bytes(void);
