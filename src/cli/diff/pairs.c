#include "cli/diff/pairs.h"

#include <errno.h>
#include <fcntl.h>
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
#include "cli/diff/one_pair.h"
#include "cli/diff/output.h"
#include "cli/diff/verdict.h"

/* Four times the usual rate halves a function's sampling error, which is most of its noise. What
 * the samples cost falls on both sides alike. */
#define PAIR_FREQUENCY "3989"

typedef struct {
    comparison *job;
    const char *folder; /* Holds the recordings. */
    uint64_t start_ns;
    size_t pairs_run; /* With the first, even once it is dropped. */
    bool is_parallel; /* Either command had several busy threads in the first pair. */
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

/* Sets errno to EEXIST, for the caller's message. */
static bool is_empty_directory(const char *path)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_empty = directory >= 0 && run_count_entries(directory, 1) == 0;
    if (directory >= 0)
        close(directory);
    errno = EEXIST;
    return is_empty;
}

static const char *make_folder(comparison *job, failure *why)
{
    const char *saved = job->options->save, *temporary = getenv("TMPDIR") ?: "/tmp";
    if (saved && (mkdir(saved, S_IRWXU) == 0 || (errno == EEXIST && is_empty_directory(saved))))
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
    snprintf(series->activity, sizeof series->activity, "pair %zu", series->pairs_run + 1);
    if (series->pairs_run <= DIFF_FIRST_LOOK)
        return false;
    job->stopped_early = true;
    judgement judged = verdict_judge(job);
    const diff *changes = &judged.changes;
    if (changes->total.old > 0)
        snprintf(series->activity, sizeof series->activity, "pair %zu, so far %s to %s",
                 series->pairs_run + 1,
                 verdict_part_of_total(&job->memory, changes, changes->total.low),
                 verdict_part_of_total(&job->memory, changes, changes->total.high));
    job->stopped_early = is_answer(job, &judged);
    diff_free(&judged.changes);
    return job->stopped_early;
}

/* Sharing a CPU, or being stopped, is itself a wait. */
static bool counts_waits(const comparison *job)
{
    return cost_has_stream(cost_definition(job->options->filter.cost), STREAM_WAIT);
}

/* Beside another program's threads, threads would spin and contend differently: they take turns. */
static pairing choose_pairing(const pair_series *series)
{
    return series->job->options->sequential || counts_waits(series->job) ? PAIRING_SEQUENTIAL
           : series->is_parallel                                         ? PAIRING_TURNS
                                                                         : PAIRING_TOGETHER;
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
    size_t done = series->pairs_run;
    uint64_t limit_ns = MIN(job->options->time_limit_ns, UINT64_MAX - series->start_ns);
    return (pair_plan){
        .commands = {without_waiting_shell(&job->memory, job->commands[OLD]),
                     without_waiting_shell(&job->memory, job->commands[NEW])},
        .directories = {arena_format(&job->memory, "%s/old-%zu.sect", series->folder, done),
                        arena_format(&job->memory, "%s/new-%zu.sect", series->folder, done)},
        .record_flag = cost_definition(job->options->filter.cost)->record_flag,
        .first = done % SIDES,
        .pairing = choose_pairing(series),
        /* A program that sees one CPU may start fewer threads, so the first pair has them all. */
        .on_one_cpu = done && !series->is_parallel && !counts_waits(job),
        .deadline_ns = series->start_ns + limit_ns,
        .tick = show_progress,
        .context = series,
    };
}

/* The first pair meets cold caches, and CPUs that may differ in speed. It counts only where there
 * is no time for enough others. */
static void drop_first_pair(comparison *job)
{
    for (unsigned side = 0; side < SIDES; side++) {
        remove_tree(job->facts[side].items[0].directory);
        inputs_drop_first(job, side);
    }
}

/* Without --save, only the recordings that -o may need stay for now. */
static bool read_pair(pair_series *series, const pair_plan *plan, failure *why)
{
    comparison *job = series->job;
    for (unsigned side = 0; side < SIDES; side++) {
        const char *label = side == OLD ? "the old command" : "the new command";
        if (!inputs_add_recording(job, side, plan->directories[side], label, why))
            return false;
        if (series->pairs_run == 0)
            series->is_parallel |= job->facts[side].items[0].is_parallel;
        if (!job->options->save && series->pairs_run > 1)
            remove_tree(plan->directories[side]);
    }
    job->pairing = plan->pairing;
    if (series->pairs_run++ == DIFF_FIRST_LOOK)
        drop_first_pair(job);
    return true;
}

/* A pair that the time limit cut off is left out. But one that was far longer than the others may
 * have hung, and then they must not pass for the whole truth. A busy machine can stretch a pair a
 * few times, and a brief one by a second. */
static bool may_have_hung(const pair_series *series, uint64_t began_ns, uint64_t cut_ns)
{
    enum { MOST_STRETCH = 4 };
    uint64_t usual_ns = (began_ns - series->start_ns) / series->pairs_run;
    return cut_ns > began_ns + MOST_STRETCH * usual_ns + NS_PER_SECOND;
}

/* Gives PAIR_DONE if there is something to compare. A pair that would not fit is not started. */
static pair_outcome run_pairs(pair_series *series, bool *is_unreadable, failure *why)
{
    comparison *job = series->job;
    for (;;) {
        pair_plan plan = plan_pair(series);
        uint64_t began_ns = clock_now_ns(CLOCK_MONOTONIC);
        pair_outcome outcome = one_pair_run(&plan, why);
        if (outcome == PAIR_LATE || outcome == PAIR_INTERRUPTED) {
            remove_tree(plan.directories[OLD]);
            remove_tree(plan.directories[NEW]);
        }
        uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
        job->elapsed_ns = (double)(now_ns - series->start_ns);
        if (outcome == PAIR_LATE && series->pairs_run &&
            !may_have_hung(series, began_ns, plan.deadline_ns))
            return PAIR_DONE;
        if (outcome != PAIR_DONE)
            return outcome;
        *is_unreadable = !read_pair(series, &plan, why);
        if (*is_unreadable)
            return PAIR_FAILED;
        uint64_t pair_ns = (now_ns - series->start_ns) / series->pairs_run;
        if (clock_now_ns(CLOCK_MONOTONIC) + pair_ns > plan.deadline_ns || can_stop_early(series))
            return PAIR_DONE;
    }
}

int pairs_compare(comparison *job)
{
    failure why;
    one_pair_hold_signals();
    pair_series series = {job, make_folder(job, &why), clock_now_ns(CLOCK_MONOTONIC),
                          .activity = "pair 1"};
    series.line = progress_start(series.activity);
    if (!counts_waits(job))
        setenv("SECT_WAITS", "0", false);
    if (!getenv("SECT_PERIOD"))
        setenv("SECT_FREQUENCY", PAIR_FREQUENCY, false);

    bool is_error = !series.folder;
    pair_outcome outcome = is_error ? PAIR_FAILED : run_pairs(&series, &is_error, &why);
    progress_clear(&series.line);
    is_error |= outcome == PAIR_DONE && !inputs_save_page(job, &why);
    if (!job->options->save && series.folder)
        remove_tree(series.folder);
    one_pair_release_signals();

    if (is_error)
        return message_failure(&why);
    if (outcome == PAIR_INTERRUPTED)
        fail(&why, "a signal ended the comparison");
    return outcome == PAIR_DONE ? diff_print_comparison(job)
                                : diff_print_no_comparison(job, why.text);
}
