#include "synth/model/json_place.h"

#include <string.h>

#include "base/spelling.h"

/* The next bracket or comma outside a string, or the text's end. */
static const char *next_mark(const char *at)
{
    while (*(at += strcspn(at, "{}[],\"")) == '"') {
        for (at++; *at && *at != '"'; at++)
            at += *at == '\\' && at[1];
        at += *at == '"';
    }
    return at;
}

static int change_of_depth(char mark)
{
    return (mark == '{' || mark == '[') - (mark == '}' || mark == ']');
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\n");
}

/* Before jansson spends time and memory on it. */
static bool check_limits(input_text *input, size_t max_items, size_t max_values)
{
    size_t commas[PLACE_MAX_DEPTH + 1] = {0}, marks = 0;
    int depth = 0;
    for (const char *at = next_mark(input->text); *at; at = next_mark(at + 1)) {
        depth += change_of_depth(*at);
        if (depth <= 0)
            break;
        if (depth > PLACE_MAX_DEPTH)
            return input_refuse(input, at, "brackets nest more than %d deep: close those above",
                                PLACE_MAX_DEPTH);
        if (change_of_depth(*at) > 0)
            commas[depth] = 0;
        if (*at == ',' && ++commas[depth] >= max_items)
            return input_refuse(input, at, "a list has at most %zu items: join or remove some",
                                max_items);
        if (++marks > max_values)
            return input_refuse(input, at, "a file has at most %zu values: remove some",
                                max_values);
    }
    return true;
}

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

bool place_parse(json_place *root, input_text *input, size_t max_items, size_t max_values)
{
    *root = (json_place){.input = input};
    if (!check_limits(input, max_items, max_values))
        return false;
    json_error_t error;
    root->value = json_loads(input->text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (root->value)
        return true;
    /* The position is just past what it could not take. */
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

/* jansson keeps the keys in the order of the text. */
static size_t siblings_before(const json_place *place)
{
    size_t count = place->index;
    json_t *parent = place->parent->value;
    for (void *member = json_object_iter(parent);
         member && strcmp(json_object_iter_key(member), place->key) != 0;
         member = json_object_iter_next(parent, member))
        count++;
    return count;
}

/* Where its key is, if it has one. */
static const char *find_start(const json_place *place) // NOLINT(misc-no-recursion)
{
    if (!place->parent)
        return skip_space(place->input->text);
    const char *at = find_start(place->parent);
    if (!place->value)
        return at;
    at = next_mark(at);
    int depth = 0;
    for (size_t commas = siblings_before(place); commas;) {
        at = next_mark(at + 1);
        depth += change_of_depth(*at);
        commas -= *at == ',' && !depth;
    }
    return skip_space(at + 1);
}

bool place_refuse(const json_place *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    input_refuse_list(place->input, find_start(place), format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_key(const json_place *member, const char *const *keys, size_t count)
{
    spelling guess = {.typed = member->key};
    const char *all = "", *typed = input_excerpt(member->input, member->key);
    for (size_t i = 0; i < count; i++) {
        spelling_offer(&guess, keys[i]);
        all = arena_format(&member->input->memory, "%s%s%s", all, i ? ", " : "", keys[i]);
    }
    if (guess.best)
        return place_refuse(member, "unknown key \"%s\": did you mean \"%s\"?", typed, guess.best);
    return place_refuse(member, "unknown key \"%s\": remove it, or use one of %s", typed, all);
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
        if (known == count) {
            json_place member = place_member(place, key);
            return refuse_key(&member, keys, count);
        }
    }
    return true;
}
