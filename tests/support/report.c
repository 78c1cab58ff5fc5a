#include "support/report.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *shown(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(4)) ?: "nothing";
}

double number_of(const json_t *object, const char *field)
{
    const json_t *value = json_object_get(object, field);
    if (!json_is_number(value))
        cr_assert_fail("no number '%s' in %.2000s", field, shown(object));
    return json_number_value(value);
}

const char *string_of(const json_t *object, const char *field)
{
    const char *value = json_string_value(json_object_get(object, field));
    if (!value)
        cr_assert_fail("no string '%s' in %.2000s", field, shown(object));
    return value;
}

size_t row_count(const json_t *report)
{
    return json_array_size(json_object_get(report, "rows"));
}

json_t *row_at(const json_t *report, size_t index)
{
    json_t *row = json_array_get(json_object_get(report, "rows"), index);
    if (!row)
        cr_assert_fail("no row %zu in %.2000s", index, shown(report));
    return row;
}

json_t *find_row(const json_t *report, const char *name)
{
    for (size_t i = 0; i < row_count(report); i++)
        if (strcmp(string_of(row_at(report, i), "name"), name) == 0)
            return row_at(report, i);
    return NULL;
}

json_t *row_named(const json_t *report, const char *name)
{
    json_t *row = find_row(report, name);
    if (!row)
        cr_assert_fail("no row '%s' in %.2000s", name, shown(report));
    return row;
}

double share_of(const json_t *report, const char *name, const char *field)
{
    return number_of(row_named(report, name), field) / number_of(report, "total");
}

json_t *row_with_text(const json_t *annotation, const char *words)
{
    for (size_t i = 0; i < row_count(annotation); i++) {
        const char *text = json_string_value(json_object_get(row_at(annotation, i), "text"));
        if (text && strstr(text, words))
            return row_at(annotation, i);
    }
    cr_assert_fail("no line with '%s'", words);
    return NULL;
}

double total_of(const json_t *report, const char *field)
{
    return number_of(json_object_get(report, "totals"), field);
}

double not_sampled_of(const json_t *report)
{
    static const char start[] = "(not sampled";
    double sum = 0;
    for (size_t i = 0; i < row_count(report); i++)
        if (strncmp(string_of(row_at(report, i), "name"), start, strlen(start)) == 0)
            sum += number_of(row_at(report, i), "self");
    return sum;
}
