/* Reads the JSON of 'sect report', and of workloads that print their own truth. A field or a row
 * that is asked for and missing fails the test. */
#pragma once

#include <jansson.h>

double number_of(const json_t *object, const char *field);
const char *string_of(const json_t *object, const char *field);

/* The first of a report's rows with this name. `find_row` gives NULL when there is none. */
json_t *row_named(const json_t *report, const char *name);
json_t *find_row(const json_t *report, const char *name);

/* The first row of an annotation whose text holds these words. */
json_t *row_with_text(const json_t *annotation, const char *words);

/* The row at `index`, hottest first. */
json_t *row_at(const json_t *report, size_t index);
size_t row_count(const json_t *report);

/* A row's `field` ("self", "total" or "system") as a share of the report's total. */
double share_of(const json_t *report, const char *name, const char *field);

/* The sum of the rows that are not sampled, whatever their cause. */
double not_sampled_of(const json_t *report);

/* A field of the `totals` that sect-mem gives. */
double total_of(const json_t *report, const char *field);
