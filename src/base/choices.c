#include "base/choices.h"

#include <string.h>

#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"

/* So that MAX_CHOICES long C++ names still fit in one `failure`. */
enum { MAX_CHOICE_BYTES = 80 };

void choices_offer(choices *known, const char *name)
{
    for (size_t i = 0; i < known->count; i++)
        if (strcmp(known->names[i], name) == 0)
            return;
    if (known->count == MAX_CHOICES)
        known->more = true;
    else
        known->names[known->count++] = name;
}

bool choices_match_owner(choices *known, arena *memory, const char *typed, const char *name,
                         int32_t id)
{
    if (!known->more)
        choices_offer(known, arena_format(memory, "%s (%d)", name, id));
    uint64_t number;
    return strcmp(typed, name) == 0 ||
           (units_parse_count(typed, &number) && number == (uint64_t)id);
}

bool choices_refuse(const choices *known, const char *kind, const char *typed, const char *input,
                    failure *why)
{
    if (!known->count)
        return fail(why, "no %s '%.200s': this %s has none", kind, typed, input);
    char buffer[MAX_CHOICES * (MAX_CHOICE_BYTES + 2) + 1];
    text list = TEXT_IN(buffer);
    for (size_t i = 0; i < known->count; i++) {
        text_add(&list, i ? ", " : "");
        text_add_bytes(&list, known->names[i], strnlen(known->names[i], MAX_CHOICE_BYTES));
    }
    return fail(why, "no %s '%.200s': this %s has %s%s", kind, typed, input, buffer,
                known->more ? " and more" : "");
}

void choices_offer_near(near_choices *known, const char *name, const char *typed)
{
    spelling guess = {.typed = typed};
    spelling_offer(&guess, name);
    choices_offer(guess.best || strcasestr(name, typed) ? &known->alike : &known->others, name);
}

const choices *choices_nearest(near_choices *known)
{
    known->alike.more |= known->others.count > 0;
    return known->alike.count ? &known->alike : &known->others;
}
