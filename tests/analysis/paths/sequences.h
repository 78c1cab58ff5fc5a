/* Sequences for the tests of paths, and plain searches in them. */
#pragma once

#include "analysis/paths/sequence.h"

/* Fills `symbols` with values from 1 to `alphabet`, in a shape that the seed picks: random, all
 * equal, a Fibonacci word, a cycle with mistakes, or phrases. */
void make_symbols(uint64_t *seed, uint32_t *symbols, uint32_t length, uint32_t alphabet);

/* Of such symbols, in up to three threads, with some breaks and weights. */
sequence make_sequence(uint64_t *seed, uint32_t most_elements);

/* One thread, with a step for each character. */
sequence sequence_of_letters(const char *letters);

/* Whether the spans are equal and hold no break. */
bool same_steps(const sequence *run, uint32_t a, uint32_t b, uint32_t length);
