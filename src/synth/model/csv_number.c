#include "synth/model/csv_number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static size_t count_digits(const char *at)
{
    return strspn(at, "0123456789");
}

static const char *copy_digits(text *plain, const char *at)
{
    text_add_bytes(plain, at, count_digits(at));
    return at + count_digits(at);
}

/* Groups have three digits. In India, all but the last have two. */
static const char *copy_whole_part(text *plain, const char *at, char grouping)
{
    size_t length = count_digits(at);
    bool may_group = length >= 1 && length <= 3 && *at != '0';
    at = copy_digits(plain, at);
    char mark = *at;
    if (!may_group || (mark != grouping && mark != ' ' && mark != '\''))
        return at;
    for (length = 3; *at == mark && count_digits(at + 1); at = copy_digits(plain, at + 1)) {
        length = count_digits(at + 1);
        if (length != 2 && length != 3)
            return NULL;
    }
    return length == 3 ? at : NULL;
}

const char *csv_number_read(const char *cell, decimal_marks mark, long double *value)
{
    char buffer[128];
    text plain = TEXT_IN(buffer);
    bool is_negative = *cell == '-';
    const char *at = copy_whole_part(&plain, cell + (is_negative || *cell == '+'),
                                     mark == DECIMAL_POINT ? ',' : '.');
    if (at && *at == (mark == DECIMAL_POINT ? '.' : ',')) {
        text_add(&plain, ".");
        at = copy_digits(&plain, at + 1);
    }
    if (!at || !strpbrk(buffer, "0123456789") || *at == '.' || *at == ',')
        return NULL;
    if (*at == 'e' || *at == 'E') {
        size_t before_digits = at[1] == '-' || at[1] == '+' ? 2 : 1;
        if (!isdigit((unsigned char)at[before_digits]))
            return NULL;
        text_add_bytes(&plain, at, before_digits);
        at = copy_digits(&plain, at + before_digits);
    }
    *value = strtold(buffer, NULL);
    if (is_negative && *value > 0)
        *value = -*value;
    return plain.overflowed ? NULL : at + (*at == ' ');
}

decimal_marks csv_number_marks(const char *cell)
{
    long double value;
    return (csv_number_read(cell, DECIMAL_POINT, &value) ? DECIMAL_POINT : 0) |
           (csv_number_read(cell, DECIMAL_COMMA, &value) ? DECIMAL_COMMA : 0);
}
