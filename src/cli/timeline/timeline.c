/* sect timeline: a recording over time. */
#include "cli/timeline/timeline.h"

#include "base/macros.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/common/overview.h"
#include "output/json.h"
#include "output/print.h"

enum { COMMAND_WIDTH = 100 };

#define AT(field) offsetof(timeline_options, field)

static const flag flags[] = {
    {"metric", 'm', FLAG_LIST, AT(metrics), "EXPRESSION",
     "what to show (default: cpu/wall); may be repeated"},
    {"by", 0, FLAG_CHOICE, AT(by), TIMELINE_SPLIT_NAMES, "what a series is (default: thread)"},
    {"interval", 0, FLAG_DURATION, AT(interval_ns), "TIME",
     "a slice's length (default: 100ms; in text, what fits)"},
    COST_FLAG(AT(filter.cost)),
    FILTER_FLAGS(AT(filter)),
    {"correlate", 0, FLAG_SWITCH, AT(correlate), NULL, "rank the metrics that move together"},
    {"find-phases", 0, FLAG_SWITCH, AT(find_phases), NULL, "find phases without markers"},
    {"shortest", 0, FLAG_DURATION, AT(shortest_ns), "TIME",
     "find none briefer (default: 1/40 of the run, or 50ms)"},
    {"share-with", 0, FLAG_TEXT, AT(share_with), "RECORDING",
     "estimate which phases of the two could run together"},
    {"cores", 0, FLAG_COUNT, AT(cores), "N", "on this many CPUs (default: as many as here)"},
    OUTPUT_FLAGS(AT(output)),
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING]",
    .max_operands = 1,
    .description =
        "Shows a run over time. With no recording named, it takes the newest in the\n"
        "current directory.\n\n"
        "A metric is arithmetic (+ - * /, abs, min, max) over wall, cpu, user, system,\n"
        "asleep, preempted, faults, major_faults, switches, preemptions, samples, rss,\n"
        "cost (that of the samples, as --cost chooses), the counted events and the\n"
        "program's own counters. Quote a name that has '-' or ':'. A metric can be 1000\n"
        "bytes long and nest 32 deep.\n",
    .examples = "sect timeline\n"
                "sect timeline app.sect --metric faults/cpu --by phase --interval 50ms\n"
                "sect timeline --metric '\"ll-misses\"/instructions' --csv\n"
                "sect timeline --correlate\n"
                "sect timeline --find-phases\n"
                "sect timeline app.sect --share-with other.sect\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

/* A series that is made of samples lacks what they lack. */
static void add_sampling_notes(timeline_page *page, const timeline *result)
{
    bool is_sampled = false;
    array_each(metric, &result->metrics)
        is_sampled |= metric->is_sampled;
    profile modules = {0};
    profile_query query = {.view = VIEW_MODULE, .filter = page->chosen.filter};
    if (is_sampled && profile_build(&modules, &page->opened.names, &query, &(failure){""}))
        array_each(note, &modules.notes)
            array_push(&page->notes, arena_string(&page->memory, *note));
    profile_free(&modules);
}

bool timeline_page_build(timeline_page *page, timeline *result, timeline_query usual, failure *why)
{
    const timeline_options *options = page->options;
    if (options->metrics.count) {
        usual.metrics = options->metrics.items;
        usual.metric_count = options->metrics.count;
    }
    if (options->by != NOT_CHOSEN)
        usual.split = options->by;
    if (options->interval_ns != NOT_GIVEN)
        usual.interval_ns = options->interval_ns;
    bool built = timeline_build(result, page->opened.run, &page->chosen, &usual, why);
    array_each(note, &result->notes)
        array_push(&page->notes, *note);
    if (built)
        add_sampling_notes(page, result);
    return built;
}

void timeline_page_begin(timeline_page *page)
{
    input_print_warnings(&page->opened);
    if (page->is_text)
        print_prose("%s\n%s\n", overview_command(&page->memory, page->opened.run, COMMAND_WIDTH),
                    overview_usage(&page->memory, page->opened.run));
}

json_t *timeline_page_head(timeline_page *page)
{
    json_t *head = json_object();
    json_put_text(head, "recording", page->opened.directory);
    input_put_cost(head, page->chosen.cost);
    json_put_flag(head, "complete", page->opened.run->complete);
    json_put_texts(head, "warnings", &page->opened.warnings);
    json_put_texts(head, "notes", &page->notes);
    return head;
}

static void end_page(timeline_page *page, const char *command, const char *more, const char *kept)
{
    if (page->options->output.csv)
        array_each(note, &page->notes)
            message_print("note: %s", *note);
    if (!page->is_text)
        return;
    print_blank();
    print_notes(&page->notes);
    next_command_print(command, page->opened.directory, more, kept);
}

void timeline_page_end_with_report(timeline_page *page, timeline_span span)
{
    arena *memory = &page->memory;
    const char *from = timeline_time_text(memory, span.start_ns / NS_PER_MS * NS_PER_MS);
    const char *to = timeline_time_text(memory, roundup(span.end_ns, NS_PER_MS));
    end_page(page, "sect report",
             arena_format(memory, NEXT_OWN_LINES " --from %s --to %s", from, to),
             KEEP_OWNERS "cost function ");
}

void timeline_page_end_with_timeline(timeline_page *page, const char *more)
{
    end_page(page, "sect timeline", more, KEEP_FILTERS);
}

const char *timeline_lane_label(arena *memory, const timeline_lane *lane)
{
    if (!lane->process)
        return lane->name;
    const char *rank =
        lane->process->rank < 0 ? "" : arena_format(memory, "rank %d: ", lane->process->rank);
    return arena_format(memory, "%s%s (%d)", rank, lane->name,
                        lane->thread ? lane->thread->tid : lane->process->pid);
}

static void check_options(const timeline_options *options)
{
    bool shapes_series = options->metrics.count || options->by != NOT_CHOSEN;
    bool seeks_phases = options->find_phases || options->share_with;
    if (options->correlate + options->find_phases + !!options->share_with > 1)
        usage_error("--correlate, --find-phases and --share-with exclude each other: give one");
    if (!options->interval_ns || !options->shortest_ns || !options->cores)
        usage_error("--%s cannot be 0: give more, or leave it out", !options->interval_ns
                                                                        ? "interval"
                                                                    : options->cores ? "shortest"
                                                                                     : "cores");
    if (options->shortest_ns != NOT_GIVEN && !seeks_phases)
        usage_error("--shortest is for phases that are found: add --find-phases");
    if (options->cores != NOT_GIVEN && !options->share_with)
        usage_error("--cores is for two recordings: add --share-with");
    if (options->share_with && (shapes_series || options->interval_ns != NOT_GIVEN))
        usage_error("--share-with has its own metrics: leave out --metric, --by and --interval");
    output_check(&options->output);
    input_check_filter(&options->filter);
}

static bool show(timeline_page *page, const char *operand, failure *why)
{
    const timeline_options *options = page->options;
    if (!input_open(&page->opened, operand, &options->lookup, SYMBOLS_INLINES, why) ||
        !timeline_check(page->opened.run, why) ||
        !selection_make(&page->chosen, &page->opened.names, &options->filter, why))
        return false;
    return (options->correlate     ? timeline_show_correlations
            : options->find_phases ? timeline_show_phases
            : options->share_with  ? timeline_show_sharing
                                   : timeline_show_series)(page, why);
}

int timeline_command(int argc, char **argv)
{
    timeline_options options = {.by = NOT_CHOSEN,
                                .interval_ns = NOT_GIVEN,
                                .shortest_ns = NOT_GIVEN,
                                .cores = NOT_GIVEN,
                                .output = OUTPUT_DEFAULTS,
                                .filter = PROFILE_EVERYTHING};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    check_options(&options);
    timeline_page page = {&options, .is_text = output_is_text(&options.output)};
    failure why;
    bool done = show(&page, operand, &why);
    selection_free(&page.chosen);
    input_close(&page.opened);
    array_free(&page.notes);
    arena_free(&page.memory);
    return message_status(done, &why);
}
