/* Writes report.txt and the summary at exit. The command 'sect summary' does the same: the agent
 * runs it when no 'sect record' is waiting for the program. */
#include "cli/summary/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "analysis/data/landing.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/common/heap_summary.h"
#include "cli/common/input.h"
#include "cli/common/leading_waits.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/common/overview.h"
#include "cli/common/own_lines.h"
#include "cli/common/shell.h"
#include "cli/summary/job.h"
#include "format/recording.h"
#include "observer/observer.h"
#include "output/print.h"
#include "session/job.h"

/* LOG_WIDTH is for stderr that is no terminal, where a long C++ name would flood a log. */
enum { COMMAND_WIDTH = 200, LOG_WIDTH = 120, INDENT = 2 };
/* The brief summary is to stay within about ten lines. */
enum {
    REPORT_ROWS = 30,
    BRIEF_ROWS = 5,
    BRIEF_ROWS_AFTER_OWN = 2,
    BRIEF_PHASES = 3,
    BRIEF_WAITS = 3
};

/* report.txt has these views, in this order. */
enum {
    FUNCTIONS_PART,
    SECTIONS_PART,
    PHASES_PART,
    RANKS_PART,
    THREADS_PART,
    PROCESSES_PART,
    PART_COUNT
};
static const profile_view views[PART_COUNT] = {VIEW_FUNCTION, VIEW_SECTION, VIEW_PHASE,
                                               VIEW_RANK,     VIEW_THREAD,  VIEW_PROCESS};

typedef struct {
    input opened;
    profile parts[PART_COUNT]; /* One that the recording cannot give has no rows. */
    const profile *hottest;
    own_lines own;
    leading_waits waits;
    heap_summary heap;
    arena memory;
} summary;

static bool is_worth_building(const recording *run, profile_view view)
{
    if (view == VIEW_PHASE)
        return run->phases.count > 1;
    if (view == VIEW_RANK)
        return run->ranks.count > 1;
    if (view == VIEW_THREAD)
        return run->threads.count > run->processes.count;
    return view != VIEW_PROCESS || run->processes.count > MAX(run->ranks.count, 1);
}

static void build_parts(summary *whole)
{
    const recording *run = whole->opened.run;
    for (size_t i = 0; i < PART_COUNT; i++) {
        profile_query query = {.view = views[i],
                               .filter = PROFILE_EVERYTHING,
                               .with_spreads = true,
                               .as_tree = views[i] == VIEW_PHASE};
        failure unavailable;
        if (is_worth_building(run, views[i]) &&
            !profile_build(&whole->parts[i], &whole->opened.names, &query, &unavailable))
            whole->parts[i].rows.count = 0;
    }
    whole->hottest = &whole->parts[run->sections_only ? SECTIONS_PART : FUNCTIONS_PART];
    own_lines_find(&whole->own, &whole->opened, &(lookup_options){0}, whole->hottest,
                   &PROFILE_EVERYTHING);
    leading_waits_find(&whole->waits, &whole->opened, &(lookup_options){0});
    heap_summary_find(&whole->heap, &whole->opened, &(lookup_options){0});
}

/* Callers and markers too, which a later report may ask for when their binary is gone. */
static bool save_names(input *opened, failure *why)
{
    for (uint32_t i = 0; i < opened->run->locations.count; i++)
        code_names_location(&opened->names, i);
    for (uint32_t i = 0; i < opened->run->modules.count; i++)
        code_names_module(&opened->names, i);
    symbols_prune_kept_code(opened->names.symbols);
    return symbols_save_names(opened->names.symbols, opened->directory, why);
}

static void print_report(summary *whole, printer to)
{
    const recording *run = whole->opened.run;
    arena *memory = &whole->memory;
    print_line_to(to, "%s\n%s", overview_command(memory, run, COMMAND_WIDTH),
                  overview_usage(memory, run));
    if (whole->heap.is_recorded) {
        heap_summary_print(&whole->heap, REPORT_ROWS, to);
        print_blank_to(to);
    }
    if (whole->waits.leads) {
        leading_waits_print(&whole->waits, REPORT_ROWS, to);
        print_blank_to(to);
    }
    print_line_to(to, "%s", overview_total(memory, whole->hottest));
    const char *waiting = overview_waiting(memory, run);
    if (waiting && !whole->waits.leads)
        print_line_to(to, "%s", waiting);
    array_each(warning, &whole->opened.warnings)
        print_line_to(to, "Warning: %s", *warning);
    array_each(note, &whole->hottest->notes)
        print_line_to(to, "Note: %s", *note);
    if (whole->own.leads) {
        print_blank_to(to);
        own_lines_print(&whole->own, REPORT_ROWS, to);
    }
    for (const profile *part = whole->parts; part < whole->parts + PART_COUNT; part++) {
        if (!part->rows.count)
            continue;
        print_blank_to(to);
        profile_table_print(part, LAYOUT_TEXT, REPORT_ROWS, to);
    }
    print_line_to(
        to, "\nFunctions are named from symbol tables. 'sect report' adds inlined functions, lines "
            "and call trees.");
}

/* In one step, so that a reader never meets half a report. */
static bool save_report(summary *whole, failure *why)
{
    const char *path =
        arena_format(&whole->memory, "%s/" RECORDING_REPORT_FILE, whole->opened.directory);
    char *draft = arena_format(&whole->memory, "%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (out) {
        print_report(whole, (printer){.stream = out});
        bool written = !ferror(out);
        if (fclose(out) == 0 && written && rename(draft, path) == 0)
            return true;
    }
    fail(why, "cannot write %s: %s", path, strerror(errno));
    if (descriptor >= 0)
        unlink(draft);
    return false;
}

static void print_brief(summary *whole)
{
    const recording *run = whole->opened.run;
    arena *memory = &whole->memory;
    printer to = printer_for(stderr);
    to.indent = INDENT;
    to.width = to.width ?: LOG_WIDTH;

    message_print("%s", overview_usage(memory, run));
    heap_summary_print(&whole->heap, BRIEF_ROWS, to);
    const char *heap_flags = heap_summary_next(&whole->heap);
    bool waits_lead = whole->waits.leads && !heap_flags, others_lead = waits_lead || heap_flags;
    if (waits_lead)
        leading_waits_print(&whole->waits, BRIEF_WAITS, to);
    print_line_to(to, "%s", overview_total(memory, whole->hottest));
    if (whole->own.leads && !others_lead)
        own_lines_print(&whole->own, BRIEF_ROWS, to);
    if (whole->hottest->total.samples > 0)
        profile_table_print(whole->hottest, LAYOUT_BRIEF,
                            whole->own.leads || others_lead ? BRIEF_ROWS_AFTER_OWN : BRIEF_ROWS,
                            to);
    if (whole->parts[PHASES_PART].rows.count && !heap_flags)
        profile_table_print(&whole->parts[PHASES_PART], LAYOUT_BRIEF, BRIEF_PHASES, to);
    if (whole->hottest->cut_note)
        print_line_to(to, "%s", whole->hottest->cut_note);
    const char *waiting = overview_waiting(memory, run);
    if (waiting && !waits_lead)
        print_line_to(to, "%s", waiting);
    /* The agent has said the rest as it happened. */
    bool has_only_totals =
        recording_has_note(run, NOTE_TIMER_UNSAFE) && !recording_has_note(run, NOTE_USED_EVENT);
    if ((!run->complete || run->lacks_programs || has_only_totals) && run->warnings.count)
        message_print("warning: %s", run->warnings.items[0]);
    bool has_data = recording_has_flag(run, PROCESS_DATA);
    const char *doubt = has_data ? landing_doubt(whole->opened.directory, memory) : NULL;
    if (doubt)
        message_print("warning: %s", doubt);
    /* In a job, the plain report comes first, since it compares the ranks. */
    bool has_own_lines = !run->sections_only && run->ranks.count <= 1 &&
                         whole->hottest->total.samples > 0 &&
                         (whole->own.leads || input_has_local_code(&whole->opened));
    const char *flags = has_data        ? "--by data"
                        : heap_flags    ? heap_flags
                        : waits_lead    ? leading_waits_next(&whole->waits, memory)
                        : has_own_lines ? NEXT_OWN_LINES
                                        : "";
    print_line_to(to, "Next: sect report %s%s%s", shell_path(memory, whole->opened.directory),
                  *flags ? " " : "", flags);
}

bool summary_write(const char *directory, bool quiet, failure *why)
{
    /* The program's limits and its closed pipes are no reason to die. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    message_drop_if_unread();

    summary whole = {0};
    input_allow_downloads(false); /* The end of a program never waits for the network. */
    bool written = input_open(&whole.opened, directory, &(lookup_options){0}, SYMBOLS_TABLES, why);
    if (written) {
        landing_save(whole.opened.run, whole.opened.directory);
        build_parts(&whole);
        bool named = save_names(&whole.opened, why);
        input_gather_warnings(&whole.opened);
        written = save_report(&whole, why) && named;
        if (!quiet)
            print_brief(&whole);
        /* The agent has said that the disk is full, and every report says so again. */
        written |= recording_has_note(whole.opened.run, NOTE_NO_SPACE);
    }
    for (size_t i = 0; i < PART_COUNT; i++)
        profile_free(&whole.parts[i]);
    own_lines_free(&whole.own);
    leading_waits_free(&whole.waits);
    heap_summary_free(&whole.heap);
    input_close(&whole.opened);
    arena_free(&whole.memory);
    input_allow_downloads(true);
    return written;
}

bool summary_write_stopped(const char *directory, bool quiet, failure *why)
{
    char path[PATH_MAX + sizeof RECORDING_STOPPED_FILE], byte;
    snprintf(path, sizeof path, "%s/" RECORDING_STOPPED_FILE, directory);
    int turn = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    flock(turn, LOCK_EX);
    bool is_done = read(turn, &byte, 1) == 1;
    bool written = is_done || summary_write(directory, quiet, why);
    if (written && !is_done)
        (void)!write(turn, "\n", 1);
    close(turn);
    return written;
}

static const flag flags[] = {{"quiet", 'q', FLAG_SWITCH, 0, NULL, "print nothing but errors"}};

static const command_syntax syntax = {
    .operands = "[RECORDING]",
    .max_operands = 1,
    .description =
        "Does what sect does when a program ends: keeps the names of its functions in the\n"
        "recording, writes report.txt, and prints a few lines. Use it on the recording of a\n"
        "program that was killed under the bare preload, before rebuilding that program.\n",
    .examples = "sect summary app.1234.sect\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

int summary_command(int argc, char **argv)
{
    bool quiet = false;
    const char *directory = *flags_parse(&syntax, argc, argv, &quiet);
    uint64_t rank, pid;
    if (directory && units_parse_count(getenv("SECT_EXITED") ?: "", &pid)) /* The agent sets it. */
        observer_await(directory, (pid_t)pid);
    failure why;
    if (directory && getenv("SECT_STOPPED")) /* So does this. */
        return message_status(summary_write_stopped(directory, quiet, &why), &why);
    bool is_rank = directory && units_parse_count(getenv(JOB_ENDED_VARIABLE) ?: "", &rank);
    if (is_rank && !summary_job_leave(directory, (int32_t)rank))
        return EXIT_SUCCESS;
    bool written = (is_rank ? summary_job_write : summary_write)(directory, quiet, &why);
    return message_status(written, &why);
}
