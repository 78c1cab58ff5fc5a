#include "analysis/paths/path_summary.h"

#include <string.h>

enum { FIRST_NAMES = 6, LAST_NAMES = 2 };

static bool stays_in_one_function(const sequence *run, const path *listed)
{
    const sequence_symbol *symbols = run->symbols.items;
    for (uint32_t i = 1; i < listed->length; i++)
        if (symbols[listed->steps[i]].function != symbols[listed->steps[0]].function)
            return false;
    return true;
}

const char *path_summary(arena *memory, const sequence *run, const path *listed)
{
    ARRAY(const char *) names = {0};
    bool by_label = stays_in_one_function(run, listed);
    for (uint32_t i = 0; i < listed->length; i++) {
        const sequence_symbol *symbol = &run->symbols.items[listed->steps[i]];
        const char *name = symbol->brief ?: by_label ? symbol->label : symbol->function ?: symbol->label;
        if (!symbol->function || !names.count || strcmp(name, names.items[names.count - 1]) != 0)
            array_push(&names, name);
    }
    const char *line = "";
    for (size_t i = 0; i < names.count; i++) {
        bool is_cut = i == FIRST_NAMES && names.count > FIRST_NAMES + LAST_NAMES + 1;
        line = arena_format(memory, "%s%s%s", line, i ? " → " : "", is_cut ? "…" : names.items[i]);
        i = is_cut ? names.count - LAST_NAMES - 1 : i;
    }
    array_free(&names);
    return line;
}
