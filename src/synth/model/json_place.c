#include "synth/model/json_place.h"

#include <string.h>

#include "base/spelling.h"

static const char *remedy_for(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_duplicate_key:
        return "keep one of the two";
    case json_error_premature_end_of_input:
        return "the file is cut short, or lacks a closing bracket";
    case json_error_numeric_overflow:
        return "give a smaller number";
    case json_error_invalid_utf8:
        return "save the file as UTF-8";
    default:
        return "check the commas, quotes and brackets here and just before";
    }
}

bool place_parse(json_place *root, input_text *input)
{
    *root = (json_place){.input = input};
    json_error_t error;
    root->value = json_loads(input->text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (root->value)
        return true;
    /* jansson reports the position just past the offending token. */
    const char *at = input->text + (error.position > 0 ? error.position - 1 : 0);
    return input_refuse(input, at, "%s: %s", input_excerpt(input, error.text), remedy_for(&error));
}

json_place place_member(const json_place *object, const char *key)
{
    return (json_place){object->input, json_object_get(object->value, key), object, key, 0};
}

json_place place_item(const json_place *list, size_t index)
{
    return (json_place){list->input, json_array_get(list->value, index), list, NULL, index};
}

/* Such as "slices[3].targets.cpu"; empty for the root. */
static const char *path_of(const json_place *place) // NOLINT(misc-no-recursion)
{
    if (!place->parent)
        return "";
    const char *parent = path_of(place->parent);
    if (!place->key)
        return arena_format(&place->input->memory, "%s[%zu]", parent, place->index);
    return arena_format(&place->input->memory, "%s%s%s", parent, *parent ? "." : "", place->key);
}

bool place_refuse(const json_place *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(&place->input->memory, format, arguments);
    va_end(arguments);
    return fail(place->input->why, "%s%s%s: %s", place->input->name, place->parent ? ", " : "",
                path_of(place), message);
}

static bool refuse_key(const json_place *object, const char *key, const char *const *keys,
                       size_t count)
{
    spelling guess = {.typed = key};
    const char *all = "", *typed = input_excerpt(object->input, key);
    for (size_t i = 0; i < count; i++) {
        spelling_offer(&guess, keys[i]);
        all = arena_format(&object->input->memory, "%s%s%s", all, i ? ", " : "", keys[i]);
    }
    if (guess.best)
        return place_refuse(object, "unknown key \"%s\": did you mean \"%s\"?", typed, guess.best);
    return place_refuse(object, "unknown key \"%s\": remove it, or use one of %s", typed, all);
}

bool place_expect_object(const json_place *place, const char *const *keys, size_t count)
{
    if (place->value && !json_is_object(place->value))
        return place_refuse(place, "expected an object: write {\"%s\": ...}", keys[0]);
    for (void *each = json_object_iter(place->value); each;
         each = json_object_iter_next(place->value, each)) {
        const char *key = json_object_iter_key(each);
        size_t known = 0;
        while (known < count && strcmp(key, keys[known]) != 0)
            known++;
        if (known == count)
            return refuse_key(place, key, keys, count);
    }
    return true;
}
