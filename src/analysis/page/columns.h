/* The bulk of a page's data: named lists of numbers, packed to compress well.
 * src/explorer/model/unpack.js reads them. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "base/array.h"

typedef enum {
    PACK_INDEX, /* Whole numbers of 32 bits. */
    PACK_STEP,  /* Whole numbers of 53 bits, each near the one before. */
    PACK_REAL,  /* Kept to 7 digits. NAN stays NAN. */
} column_packing;

typedef struct {
    char *name;
    column_packing packing;
    uint8_t *bytes;
    size_t size, capacity, count;
    int64_t previous;
    uint32_t previous_bits;
} column;

/* A zeroed set is empty and ready. */
typedef ARRAY(column *) column_set;

/* Copies the name. The column lives until columns_free(). */
column *columns_add(column_set *all, const char *name, column_packing packing);

void column_put(column *list, uint64_t value);
void column_put_real(column *list, double value);

/* Prints, deflated and in base64: `head` with a list of the columns added, a NUL, and the columns.
 */
void columns_print(const column_set *all, json_t *head, FILE *out);

void columns_free(column_set *all);
