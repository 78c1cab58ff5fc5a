/* JSON whose values can be refused by their line. jansson keeps no positions, so a value carries
 * the way to it, and the text is scanned only when there is something to say. */
#pragma once

#include <jansson.h>

#include "synth/model/input_text.h"

typedef struct json_place {
    input_text *input;
    json_t *value; /* NULL for a key that is absent, whose line is its parent's. */
    const struct json_place *parent;
    const char *key; /* In an object. */
    size_t index;    /* In a list. */
} json_place;

enum { PLACE_MAX_DEPTH = 8 };

/* All numbers become reals. The caller releases `root->value`. */
bool place_parse(json_place *root, input_text *input, size_t max_items, size_t max_values);

json_place place_member(const json_place *object, const char *key);
json_place place_item(const json_place *list, size_t index);

bool place_refuse(const json_place *place, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Refuses anything but an object with no other keys than these. An absent one passes. */
bool place_expect_object(const json_place *place, const char *const *keys, size_t count);
