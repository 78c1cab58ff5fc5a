#include "cli/mem/question.h"

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/shell.h"
#include "output/print.h"

void question_parse(question *asked, const command_syntax *syntax, int argc, char **argv)
{
    asked->operand = *flags_parse(syntax, argc, argv, asked);
    output_check(&asked->output);
    trace_input_check(&asked->trace);
}

bool question_open(question *asked, trace_naming naming)
{
    return trace_input_open(&asked->opened, asked->operand, &asked->trace, naming, &asked->why);
}

bool question_begin_answer(question *asked)
{
    asked->opened.shows_part = !asked->output.csv;
    trace_input_print_warnings(&asked->opened);
    if (output_is_text(&asked->output))
        print_line("%s", trace_input_command(&asked->rows.memory, &asked->opened));
    return output_is_text(&asked->output);
}

int question_end(question *asked, bool done)
{
    progress_clear(&asked->opened.line);
    /* A name that was not found may have gone with its binary. */
    const char *loss = trace_input_lost_names(&asked->opened);
    if (!done)
        message_print("%s%s%s", asked->why.text, loss ? "; " : "", loss ?: "");
    table_free(&asked->rows);
    trace_input_close(&asked->opened);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

json_t *question_json_head(const trace_input *opened, const cache_setup *caches, json_t *totals)
{
    json_t *head = trace_input_json(opened);
    json_object_update_new(head, json_pack("{s:s, s:s, s:o, s:o}", "accesses", "counted", "misses",
                                           "simulated", "caches", cache_flags_json(caches),
                                           "totals", totals));
    return head;
}

static const char *with_flag(arena *memory, const char *line, const char *name, const char *value)
{
    return value ? arena_format(memory, "%s --%s %s", line, name, shell_word(memory, value)) : line;
}

void question_print_next(question *asked, const char *command, const char *flags)
{
    const cache_options *caches = &asked->caches;
    const trace_options *chosen = &asked->trace;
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
    arena *memory = &asked->rows.memory;
    const char *line =
        arena_format(memory, "%s %s%s%s", command, shell_path(memory, asked->opened.directory),
                     flags ? " " : "", flags ?: "");
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        line = with_flag(memory, line, kept[i].name, kept[i].value);
    array_each(type, &chosen->types)
        line = with_flag(memory, line, "type", *type);
    array_each(directory, &chosen->lookup.debug_directories)
        line = with_flag(memory, line, "debug-dir", *directory);
    array_each(rule, &chosen->lookup.source_maps)
        line = with_flag(memory, line, "source-map", *rule);
    print_line("\nNext: sect-mem %s", line);
}
