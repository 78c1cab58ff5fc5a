#include "cli/common/cache_flags.h"

#include <jansson.h>

#include "base/macros.h"
#include "cli/common/message.h"

void cache_flags_read_shape(const char *name, const char *typed, cache_shape *shape)
{
    failure why;
    if (typed && !cache_shape_parse(typed, shape, &why))
        usage_error("--%s cannot be '%s': %s", name, typed, why.text);
}

cache_setup cache_flags_read(const cache_options *options)
{
    cache_setup setup;
    bool is_known = cache_setup_of_machine(&setup);
    setup.policy = options->policy;
    cache_flags_read_shape("i1", options->i1, &setup.i1);
    cache_flags_read_shape("d1", options->d1, &setup.d1);
    cache_flags_read_shape("ll", options->ll, &setup.ll);
    if (!is_known && !(options->i1 && options->d1 && options->ll))
        message_print("this machine does not tell all of its caches' shapes, so common ones stand "
                      "in: see --i1, --d1 and --ll");
    return setup;
}

uint32_t cache_flags_read_line(uint64_t line, unsigned largest)
{
    cache_setup setup;
    cache_setup_of_machine(&setup);
    if (line == NOT_GIVEN)
        line = MIN(setup.d1.line, largest);
    if (line < CACHE_MIN_LINE || line > largest || (line & (line - 1)))
        usage_error("--line must be a power of two from %d to %u", CACHE_MIN_LINE, largest);
    return line;
}

const char *cache_flags_describe(arena *memory, const cache_setup *setup)
{
    return arena_format(memory, "I1 %s, D1 %s, LL %s, %s", cache_shape_text(memory, setup->i1),
                        cache_shape_text(memory, setup->d1), cache_shape_text(memory, setup->ll),
                        cache_policy_name(setup->policy));
}

static json_t *shape_json(cache_shape shape)
{
    return json_pack("{s:I, s:i, s:i}", "size", (json_int_t)shape.size, "ways", (int)shape.ways,
                     "line", (int)shape.line);
}

json_t *cache_flags_json(const cache_setup *setup)
{
    return json_pack("{s:o, s:o, s:o, s:s}", "i1", shape_json(setup->i1), "d1",
                     shape_json(setup->d1), "ll", shape_json(setup->ll), "policy",
                     cache_policy_name(setup->policy));
}
