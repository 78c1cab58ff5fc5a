#include "cli/mem/question.h"

#include <stdio.h>

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/overview.h"

const char *question_lost_names(const trace_input *opened)
{
    const symbols *names = opened->source.names;
    const symbols_note *note;
    for (size_t i = 0; names && (note = symbols_note_at(names, i)); i++)
        if (note->is_warning)
            return note->text;
    return NULL;
}

static int open_and_answer(const question *asked, const char *operand, question_options *options)
{
    failure why;
    trace_naming naming;
    if (!output_check(&options->output, &why) || !trace_input_check(&options->trace, &why) ||
        !asked->prepare(options, &naming, &why))
        return message_error(EXIT_USAGE, "%s", why.text);

    trace_input opened;
    bool done = trace_input_open(&opened, operand, &options->trace, naming, &why) &&
                asked->answer(options, &opened, &why);
    progress_clear(&opened.line);
    /* A name that was asked for in vain may have gone with its binary. */
    const char *loss = question_lost_names(&opened);
    if (!done)
        message_print("%s%s%s", why.text, loss ? "; " : "", loss ?: "");
    trace_input_close(&opened);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int question_ask(const question *asked, int argc, char **argv, question_options *options)
{
    int status = open_and_answer(asked, *flags_parse(asked->syntax, argc, argv, options), options);
    trace_input_free_options(&options->trace);
    return status;
}

json_t *question_json_head(const trace_input *opened, const cache_setup *caches, json_t *totals)
{
    json_t *head = trace_input_json(opened);
    json_object_update_new(head, json_pack("{s:s, s:s, s:o, s:o}", "accesses", "counted", "misses",
                                           "simulated", "caches", cache_flags_json(caches),
                                           "totals", totals));
    return head;
}

static void print_flag(arena *memory, const char *name, const char *value)
{
    if (value)
        printf(" --%s %s", name, overview_quoted(memory, value));
}

void question_print_next(const char *command, const char *flags, const trace_input *opened,
                         const question_options *options)
{
    const cache_options *caches = &options->caches;
    const trace_options *chosen = &options->trace;
    const char *policy = caches->policy == CACHE_LRU ? NULL : cache_policy_name(caches->policy);
    const struct {
        const char *name, *value;
    } kept[] = {
        {"i1", caches->i1},           {"d1", caches->d1},
        {"ll", caches->ll},           {"policy", policy},
        {"phase", chosen->phase},     {"thread", chosen->thread},
        {"process", chosen->process}, {"function", chosen->function},
        {"window", chosen->window},   {"variable", chosen->variable},
    };
    arena memory = {0};
    printf("\nNext: sect-mem %s %s%s%s", command, overview_argument(&memory, opened->directory),
           flags ? " " : "", flags ?: "");
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        print_flag(&memory, kept[i].name, kept[i].value);
    array_each(type, &chosen->types)
        print_flag(&memory, "type", *type);
    array_each(directory, &chosen->lookup.debug_directories)
        print_flag(&memory, "debug-dir", *directory);
    array_each(rule, &chosen->lookup.source_maps)
        print_flag(&memory, "source-map", *rule);
    putchar('\n');
    arena_free(&memory);
}
