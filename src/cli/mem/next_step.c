#include "cli/mem/next_step.h"

#include <stdio.h>

#include "base/macros.h"
#include "cli/overview.h"

void next_step_print(const char *command, const char *flags, const trace_input *opened,
                     const cache_options *caches, const trace_options *chosen)
{
    static const char *const policies[] = {[CACHE_FIFO] = "fifo", [CACHE_RANDOM] = "random"};
    const struct {
        const char *name, *value;
    } kept[] = {
        {"i1", caches->i1},           {"d1", caches->d1},
        {"ll", caches->ll},           {"policy", policies[caches->policy]},
        {"phase", chosen->phase},     {"thread", chosen->thread},
        {"process", chosen->process}, {"function", chosen->function},
        {"window", chosen->window},   {"variable", chosen->variable},
    };
    arena memory = {0};
    printf("\nNext: sect-mem %s %s%s%s", command, overview_argument(&memory, opened->directory),
           flags ? " " : "", flags ?: "");
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (kept[i].value)
            printf(" --%s %s", kept[i].name, overview_quoted(&memory, kept[i].value));
    array_each(type, &chosen->types)
        printf(" --type %s", overview_quoted(&memory, *type));
    putchar('\n');
    arena_free(&memory);
}
