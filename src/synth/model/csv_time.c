#include "synth/model/csv_time.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE };

/* Each of these gives what follows, or NULL. */

static const char *read_date(const char *cell, bool is_day_first, long double *seconds)
{
    const char *formats[] = {"%Y-%m-%d",
                             "%Y/%m/%d",
                             "%d.%m.%Y",
                             "%d %b %Y",
                             "%d-%b-%Y",
                             "%b %d, %Y",
                             is_day_first ? "%d/%m/%Y" : "%m/%d/%Y"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm date = {0};
        const char *rest = strptime(cell, formats[i], &date);
        int day = date.tm_mday;
        if (!rest || date.tm_year < 0)
            continue;
        *seconds = (long double)timegm(&date);
        /* timegm() turns 30 February into a day of March. */
        return date.tm_mday == day ? rest : NULL;
    }
    return NULL;
}

static const char *read_fraction(const char *at, long double *seconds)
{
    if ((*at != '.' && *at != ',') || !isdigit((unsigned char)at[1]))
        return at;
    long double worth = 1;
    for (at++; isdigit((unsigned char)*at); at++)
        *seconds += (*at - '0') * (worth /= 10);
    return at;
}

static const char *read_clock(const char *at, bool has_date, long double *seconds)
{
    long double first = 0, rest[2] = {0};
    size_t count = 0;
    if (!isdigit((unsigned char)*at))
        return NULL;
    for (; isdigit((unsigned char)*at); at++)
        first = first * 10 + (*at - '0');
    for (; count < 2 && *at == ':' && strspn(at + 1, "0123456789") == 2 && at[1] < '6'; at += 3)
        rest[count++] = (at[1] - '0') * 10 + (at[2] - '0');
    const char *end = read_fraction(at, seconds);
    if (!count || (has_date && first > 24))
        return NULL;
    if (count == 1 && end != at) {
        *seconds += first * MINUTE + rest[0];
        return has_date ? NULL : end;
    }
    end += *end == ' ';
    bool is_morning = !strncasecmp(end, "am", 2), is_afternoon = !strncasecmp(end, "pm", 2);
    if (is_morning || is_afternoon) {
        if (first > 12)
            return NULL;
        first = (first == 12 ? 0 : first) + (is_afternoon ? 12 : 0);
        end += 2;
    } else if (count == 1 && !has_date) {
        return NULL;
    }
    *seconds += first * HOUR + rest[0] * MINUTE + rest[1];
    return end;
}

static const char *read_zone(const char *at, long double *seconds)
{
    at += *at == ' ';
    if (!strcasecmp(at, "z") || !strcasecmp(at, "utc") || !strcasecmp(at, "gmt"))
        return "";
    struct tm zone = {0};
    at = strptime(at, "%z", &zone);
    *seconds -= (long double)zone.tm_gmtoff;
    return at;
}

time_form csv_time_read(const char *cell, bool is_day_first, long double *seconds)
{
    const char *at = read_date(cell, is_day_first, seconds);
    if (!at) {
        *seconds = 0;
        at = read_clock(cell, false, seconds);
        return at && !*at ? TIME_CLOCK : TIME_UNKNOWN;
    }
    if (*at)
        at = read_clock(at + strspn(at, "Tt, "), true, seconds);
    if (at && !*at)
        return TIME_DATE;
    at = at ? read_zone(at, seconds) : NULL;
    return at && !*at ? TIME_ZONED : TIME_UNKNOWN;
}
