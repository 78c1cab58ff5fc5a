/* A JSON value together with its path from the root, so that an error can say where it is. */
#pragma once

#include <jansson.h>

#include "synth/model/input_text.h"

typedef struct json_place {
    input_text *input;
    json_t *value; /* NULL for a key that is absent. */
    const struct json_place *parent;
    const char *key; /* In an object. */
    size_t index;    /* In a list. */
} json_place;

/* All numbers become reals. The caller releases `root->value`. */
bool place_parse(json_place *root, input_text *input);

json_place place_member(const json_place *object, const char *key);
json_place place_item(const json_place *list, size_t index);

/* Fails with "NAME, slices[3].targets.cpu: ...". */
bool place_refuse(const json_place *place, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Refuses anything but an object with no other keys than these. An absent one passes. */
bool place_expect_object(const json_place *place, const char *const *keys, size_t count);
