#include "cli/diff/pairs.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/program.h"
#include "cli/diff/inputs.h"
#include "cli/diff/output.h"
#include "cli/diff/turns.h"
#include "cli/diff/verdict.h"

/* Four times the usual rate halves a function's sampling error, which is most of its noise. What
 * the samples cost falls on both sides alike. */
#define PAIR_FREQUENCY "3989"

typedef struct {
    comparison *job;
    const char *folder; /* Holds the recordings. */
    uint64_t start_ns;
    progress line;
    char activity[128];
} pair_series;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

static const char *make_folder(comparison *job, failure *why)
{
    const char *saved = job->options->save, *temporary = getenv("TMPDIR") ?: "/tmp";
    if (saved && mkdir(saved, S_IRWXU) == 0)
        return saved;
    if (saved) {
        fail(why, "cannot create %s (%s): give --save a new directory", saved, strerror(errno));
        return NULL;
    }
    const char *made = mkdtemp(arena_format(&job->memory, "%s/sect-diff-XXXXXX", temporary));
    if (!made)
        fail(why, "cannot write in %s (%s): set TMPDIR", temporary, strerror(errno));
    return made;
}

static void show_progress(void *context)
{
    pair_series *series = context;
    double spent_ns = (double)(clock_now_ns(CLOCK_MONOTONIC) - series->start_ns);
    progress_update(&series->line, MIN(spent_ns / (double)series->job->options->time_limit_ns, 1));
}

/* The total usually fails a gate before any row stands out, and a few more pairs name the row.
 * Without a gate, the answer is a row and a total that is known to a quarter of its change. */
static bool is_answer(const comparison *job, const judgement *judged)
{
    enum { MOST_PAIRS_TO_NAME_A_ROW = 8 };
    const diff *changes = &judged->changes;
    bool has_row = changes->rows.count && changes->rows.items[0].significant;
    bool is_enough = job->sides[OLD].count >= MOST_PAIRS_TO_NAME_A_ROW;
    /* More pairs mend no doubt, except that a brief program gets its first sample. */
    if (judged->doubt)
        return is_enough ||
               !(job->facts[OLD].items[0].is_empty || job->facts[NEW].items[0].is_empty);
    if (!comparison_has_gate(job))
        return has_row && 4 * changes->total.margin < fabs(changes->total.new - changes->total.old);
    return judged->verdict == VERDICT_PASS ||
           (judged->verdict == VERDICT_FAIL && (has_row || is_enough));
}

static bool can_stop_early(pair_series *series)
{
    comparison *job = series->job;
    size_t pairs = job->sides[OLD].count;
    snprintf(series->activity, sizeof series->activity, "pair %zu", pairs + 1);
    if (pairs < DIFF_FIRST_LOOK)
        return false;
    job->stopped_early = true;
    judgement judged = verdict_judge(job);
    const diff *changes = &judged.changes;
    if (changes->total.old > 0)
        snprintf(series->activity, sizeof series->activity, "pair %zu, so far %s to %s", pairs + 1,
                 verdict_part_of_total(&job->memory, changes, changes->total.low),
                 verdict_part_of_total(&job->memory, changes, changes->total.high));
    job->stopped_early = is_answer(job, &judged);
    diff_free(&judged.changes);
    return job->stopped_early;
}

/* A program that can see only one CPU may start fewer threads, so the first pair has them all. */
static bool needs_only_one_cpu(const comparison *job)
{
    return job->facts[OLD].count && !job->facts[OLD].items[0].is_parallel &&
           !job->facts[NEW].items[0].is_parallel;
}

/* Some shells stay beside even a single program, and would be woken and charged at every turn. */
static const char *without_waiting_shell(arena *memory, const char *command)
{
    program found;
    failure ignored;
    const char *first_word = arena_copy(memory, command, strcspn(command, " \t"));
    bool is_one_program = !strpbrk(command, ";&|(\n") && program_find(&found, first_word, &ignored);
    return is_one_program ? arena_format(memory, "exec %s", command) : command;
}

static pair_plan plan_pair(pair_series *series)
{
    comparison *job = series->job;
    size_t done = job->sides[OLD].count;
    uint64_t limit_ns = MIN(job->options->time_limit_ns, UINT64_MAX - series->start_ns);
    return (pair_plan){
        .commands = {without_waiting_shell(&job->memory, job->commands[OLD]),
                     without_waiting_shell(&job->memory, job->commands[NEW])},
        .directories = {arena_format(&job->memory, "%s/old-%zu.sect", series->folder, done + 1),
                        arena_format(&job->memory, "%s/new-%zu.sect", series->folder, done + 1)},
        .first = done % SIDES,
        .sequential = job->options->sequential,
        .on_one_cpu = needs_only_one_cpu(job),
        .deadline_ns = series->start_ns + limit_ns,
        .tick = show_progress,
        .context = series,
    };
}

/* Without --save, only the first pair stays for now, for -o. */
static bool read_pair(comparison *job, const pair_plan *plan, failure *why)
{
    for (unsigned side = 0; side < SIDES; side++) {
        const char *label = side == OLD ? "the old command" : "the new command";
        if (!inputs_add_recording(job, side, plan->directories[side], label, why))
            return false;
        if (!job->options->save && job->sides[side].count > 1)
            remove_tree(plan->directories[side]);
    }
    return true;
}

/* Gives PAIR_DONE if there is something to compare. A pair that would not fit is not started. */
static pair_outcome run_pairs(pair_series *series, bool *is_unreadable, failure *why)
{
    comparison *job = series->job;
    for (;;) {
        pair_plan plan = plan_pair(series);
        pair_outcome outcome = turns_run_pair(&plan, why);
        if (outcome == PAIR_LATE || outcome == PAIR_INTERRUPTED) {
            remove_tree(plan.directories[OLD]);
            remove_tree(plan.directories[NEW]);
        }
        uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
        job->elapsed_ns = (double)(now_ns - series->start_ns);
        if (outcome != PAIR_DONE)
            return outcome == PAIR_LATE && job->sides[OLD].count ? PAIR_DONE : outcome;
        *is_unreadable = !read_pair(job, &plan, why);
        if (*is_unreadable)
            return PAIR_FAILED;
        uint64_t pair_ns = (now_ns - series->start_ns) / job->sides[OLD].count;
        if (clock_now_ns(CLOCK_MONOTONIC) + pair_ns > plan.deadline_ns || can_stop_early(series))
            return PAIR_DONE;
    }
}

int pairs_compare(comparison *job)
{
    failure why;
    turns_hold_signals();
    pair_series series = {job, make_folder(job, &why), clock_now_ns(CLOCK_MONOTONIC),
                          .activity = "pair 1"};
    series.line = progress_start(series.activity);
    if (!getenv("SECT_PERIOD"))
        setenv("SECT_FREQUENCY", PAIR_FREQUENCY, false);

    bool is_error = !series.folder;
    pair_outcome outcome = is_error ? PAIR_FAILED : run_pairs(&series, &is_error, &why);
    progress_clear(&series.line);
    is_error |= outcome == PAIR_DONE && !inputs_save_page(job, &why);
    if (job->options->save && series.folder)
        rmdir(series.folder); /* If it is empty. */
    else if (series.folder)
        remove_tree(series.folder);
    turns_release_signals();

    if (is_error)
        return message_failure(&why);
    if (outcome == PAIR_LATE)
        fail(&why, "the two commands did not end within %g s: raise --time-limit",
             (double)job->options->time_limit_ns / NS_PER_SECOND);
    if (outcome == PAIR_INTERRUPTED)
        fail(&why, "a signal ended the comparison");
    return outcome == PAIR_DONE ? diff_print_comparison(job)
                                : diff_print_no_comparison(job, why.text);
}
