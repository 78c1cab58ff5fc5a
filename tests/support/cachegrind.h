/* Cachegrind, as the judge of simulated caches. */
#pragma once

/* Runs a command under it, with caches typed "32768,8,64". */
void cachegrind_run(const char *i1, const char *d1, const char *ll, const char *command);

/* Of the last run, the sum of the columns whose names match a regular expression: "^D1m". */
double cachegrind_total(const char *columns);
