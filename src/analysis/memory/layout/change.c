#include "analysis/memory/layout/change.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

static const struct {
    const char *flag, *form;
} kinds[CHANGE_KINDS] = {
    [CHANGE_MOVE] = {"move", "NAME=BYTES, such as table=64"},
    [CHANGE_STAGGER] = {"stagger", "NAME=BYTES, such as main.c:42=64"},
    [CHANGE_PAD] = {"pad", "NAME=BYTES, such as nodes=8"},
    [CHANGE_PAD_ROWS] = {"pad-rows", "NAME=BYTES or NAME=BYTES:ROW, such as grid=64:4K"},
    [CHANGE_REORDER] = {"reorder", "NAME=FIELDS, such as nodes=key,next"},
    [CHANGE_SPLIT] = {"split", "NAME or NAME=FIELDS, such as particles=x,y/mass"},
};

const char *change_flag(change_kind kind)
{
    return kinds[kind].flag;
}

bool change_refuse(const layout_change *change, failure *why, const char *format, ...)
{
    char reason[sizeof why->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return fail(why, "--%s '%.200s': %s", change_flag(change->kind), change->typed, reason);
}

static bool parse_value(layout_change *change, const char *value, arena *memory)
{
    if (change->kind == CHANGE_REORDER || change->kind == CHANGE_SPLIT) {
        change->fields = value;
        return *value;
    }
    const char *colon = change->kind == CHANGE_PAD_ROWS ? strchr(value, ':') : NULL;
    if (colon && (!units_parse_size(colon + 1, &change->row_bytes) || !change->row_bytes))
        return false;
    return units_parse_size(colon ? arena_copy(memory, value, (size_t)(colon - value)) : value,
                            &change->bytes);
}

bool change_parse(change_kind kind, const char *typed, arena *memory, layout_change *change,
                  failure *why)
{
    const char *equals = strrchr(typed, '=');
    *change = (layout_change){
        kind, typed,
        .variable = equals ? arena_copy(memory, typed, (size_t)(equals - typed)) : typed};
    bool has_value = equals ? parse_value(change, equals + 1, memory) : kind == CHANGE_SPLIT;
    if (!has_value || !*change->variable)
        return change_refuse(change, why, "give %s", kinds[kind].form);
    return change->bytes <= CHANGE_MAX_BYTES || change_refuse(change, why, "give at most 1M bytes");
}
