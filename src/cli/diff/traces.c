#include "cli/diff/traces.h"

#include "base/macros.h"

/* With a binary gone, one trace would know its inlined functions and the other would not. */
static bool forget_inlines(trace_input *opened, const either_options *options, failure *why)
{
    symbols_options lookup = input_symbols_options(&options->trace.lookup, SYMBOLS_TABLES);
    symbols_close(opened->source.names);
    opened->source.names = symbols_open(&lookup, why);
    if (opened->source.names)
        symbols_load_names(opened->source.names, opened->directory);
    return opened->source.names;
}

static bool name_alike(traced_pair *pair, const either_options *options, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(pair->sides); i++) {
        counted_side_survey(&pair->sides[i], &pair->opened[i].source);
        const char *lost = pair->sides[i].lost_binary;
        if (lost && pair->opened[i].source.data)
            return fail(why,
                        "the variables of %s have no names, since %s has changed or gone: put that "
                        "build in a --debug-dir",
                        pair->opened[i].directory, lost);
        pair->lacks_inlines |= lost != NULL;
    }
    return !pair->lacks_inlines || (forget_inlines(&pair->opened[0], options, why) &&
                                    forget_inlines(&pair->opened[1], options, why));
}

bool diff_traces_read(traced_pair *pair, char *const *operands, const either_options *options,
                      memory_view view, failure *why)
{
    trace_naming naming = trace_input_naming(view);
    for (size_t i = 0; i < COUNT_OF(pair->sides); i++)
        if (!trace_input_open(&pair->opened[i], operands[i], &options->trace, naming, why))
            return false;
    bool uses_names = view != MEMORY_BY_PHASE || options->trace.function || options->trace.variable;
    if (uses_names && !name_alike(pair, options, why))
        return false;

    memory_query query = {.view = view, .simulation = options->simulation};
    for (size_t i = 0; i < COUNT_OF(pair->sides); i++) {
        failure cause;
        if (!memory_profile_build(&pair->profiles[i], &pair->opened[i].source, &query, &cause))
            return fail(why, "%s: %s", operands[i], cause.text);
        counted_side_fill(&pair->sides[i], &pair->profiles[i], options->cost, &pair->sides[!i]);
        trace_input_gather_warnings(&pair->opened[i]);
    }
    return true;
}

void diff_traces_close(traced_pair *pair)
{
    for (size_t i = 0; i < COUNT_OF(pair->sides); i++) {
        counted_side_free(&pair->sides[i]);
        memory_profile_free(&pair->profiles[i]);
        trace_input_close(&pair->opened[i]);
    }
}
