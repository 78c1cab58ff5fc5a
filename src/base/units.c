#include "base/units.h"

#include <stddef.h>
#include <strings.h>

typedef struct {
    const char *name;
    uint64_t value;
} unit;

static bool look_up(const unit *units, const char *name, uint64_t *value)
{
    for (; units->name; units++) {
        if (strcasecmp(units->name, name) == 0) {
            *value = units->value;
            return true;
        }
    }
    return false;
}

static bool parse_quantity(const char *string, const unit *units, uint64_t *result)
{
    /* Any 19 digits fit in 64 bits. */
    enum { MAX_DIGITS = 19 };
    uint64_t mantissa = 0, divisor = 1, factor;
    unsigned digits = 0;
    for (bool fraction = false;; string++) {
        if (*string == '.' && !fraction) {
            fraction = true;
        } else if (*string >= '0' && *string <= '9' && digits++ < MAX_DIGITS) {
            mantissa = mantissa * 10 + (uint64_t)(*string - '0');
            divisor *= fraction ? 10 : 1;
        } else {
            break;
        }
    }
    if (!digits || !look_up(units, string + (*string == ' '), &factor))
        return false;

    unsigned __int128 scaled = (unsigned __int128)mantissa * factor;
    if (scaled % divisor || scaled / divisor > INT64_MAX)
        return false;
    *result = (uint64_t)(scaled / divisor);
    return true;
}

bool units_parse_duration(const char *string, uint64_t *ns)
{
    static const unit units[] = {
        {"", NS_PER_SECOND},         {"ns", 1},
        {"us", NS_PER_US},           {"µs", NS_PER_US},
        {"ms", NS_PER_MS},           {"s", NS_PER_SECOND},
        {"m", 60 * NS_PER_SECOND},   {"min", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND}, {NULL, 0},
    };
    return parse_quantity(string, units, ns);
}

bool units_parse_size(const char *string, uint64_t *bytes)
{
    static const unit units[] = {
        {"", 1},          {"B", 1},        {"K", 1 << 10},   {"KB", 1 << 10},
        {"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
        {"G", 1 << 30},   {"GB", 1 << 30}, {"GiB", 1 << 30}, {NULL, 0},
    };
    return parse_quantity(string, units, bytes);
}

bool units_parse_count(const char *string, uint64_t *count)
{
    static const unit units[] = {
        {"", 1}, {"k", 1000}, {"M", 1000000}, {"G", 1000000000}, {NULL, 0}};
    return parse_quantity(string, units, count);
}

bool units_parse_percentage(const char *string, double *share)
{
    enum { PARTS = 1000 * 1000 * 1000 };
    static const unit units[] = {{"", PARTS}, {"%", PARTS}, {NULL, 0}};
    uint64_t parts = 0;
    bool parsed = parse_quantity(string, units, &parts);
    *share = (double)parts / PARTS / 100;
    return parsed;
}

bool units_parse_switch(const char *string, uint64_t *on)
{
    static const unit words[] = {
        {"1", 1},  {"yes", 1}, {"on", 1},    {"true", 1}, {"0", 0},
        {"no", 0}, {"off", 0}, {"false", 0}, {NULL, 0},
    };
    return look_up(words, string, on);
}
