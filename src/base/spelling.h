/* Finds the word that a user most likely meant. */
#pragma once

typedef struct {
    const char *typed;
    const char *best; /* NULL while no candidate is close. */
    unsigned distance;
} spelling;

/* Start from `(spelling){.typed = word}` and offer each candidate. The first of equals wins. */
void spelling_offer(spelling *guess, const char *candidate);
