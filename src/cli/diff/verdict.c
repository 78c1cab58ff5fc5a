#include "cli/diff/verdict.h"

#include <string.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/message.h"

static const struct {
    const char *name;
    int exit_status;
} verdicts[] = {
    [VERDICT_PASS] = {"pass", EXIT_SUCCESS},
    [VERDICT_INCONCLUSIVE] = {"inconclusive", EXIT_INCONCLUSIVE},
    [VERDICT_FAIL] = {"fail", EXIT_FAILURE},
};

const char *verdict_name(diff_verdict verdict)
{
    return verdicts[verdict].name;
}

int verdict_exit_status(diff_verdict verdict)
{
    return verdicts[verdict].exit_status;
}

const char *verdict_part_of_total(arena *memory, const diff *changes, double cost)
{
    double percent = 100 * cost / changes->total.old;
    bool rounds_to_zero = percent != 0 && fabs(percent) < 0.1;
    return arena_format(memory, rounds_to_zero ? "%+.1g%%" : "%+.1f%%", percent);
}

static const char *name_of_run(comparison *job, unsigned side, const run_facts *run)
{
    return !job->options->run ? run->directory
           : side == OLD      ? "a run of the old command"
                              : "a run of the new command";
}

/* How a run differs from the first old one in what it is a measure of. */
static const char *find_mismatch(comparison *job, unsigned side, const run_facts *run)
{
    arena *memory = &job->memory;
    const run_facts *first = job->facts[OLD].items;
    const char *name = name_of_run(job, side, run),
               *first_name =
                   job->options->run ? "the first run of the old command" : first->directory;
    if (run->is_damaged || first->is_damaged) /* That explains any difference. */
        return NULL;
    if (strcmp(run->status.line, first->status.line) != 0)
        return arena_format(memory,
                            "%s ended with status %s and %s with %s: compare runs that end alike",
                            first_name, *first->status.line ? first->status.line : "0", name,
                            *run->status.line ? run->status.line : "0");
    if (run->was_killed != first->was_killed)
        return arena_format(memory,
                            "a process of %s crashed, was killed or still runs, and none of %s: "
                            "compare runs that end alike",
                            run->was_killed ? name : first_name,
                            run->was_killed ? first_name : name);
    if (run->has_failed != first->has_failed)
        return arena_format(
            memory,
            "a process of %s exited with an error, and none of %s: compare runs that end alike",
            run->has_failed ? name : first_name, run->has_failed ? first_name : name);
    if (run->is_partial != first->is_partial || strcmp(run->kept.line, first->kept.line) != 0)
        return arena_format(memory,
                            "%s and %s keep different parts of their runs: trace both with the "
                            "same flags",
                            first_name, name);
    return NULL;
}

/* What is missing from a run costs nothing, so it would pass. */
static const char *find_gap(comparison *job, unsigned side, const run_facts *run)
{
    const char *gap = NULL;
    if (run->is_damaged)
        gap = "is cut short: make it again";
    else if (run->lacks_programs)
        gap = "lacks programs that could not be recorded: link them dynamically, or choose what to "
              "compare with --process";
    else if (run->is_partial && strncmp(run->kept.line, "--burst", strlen("--burst")) == 0)
        gap = "has only bursts of its run: trace all of it, or a --phase or --function";
    return gap ? arena_format(&job->memory, "%s %s", name_of_run(job, side, run), gap) : NULL;
}

static const char *find_emptiness(comparison *job, unsigned side)
{
    array_each(run, &job->facts[side])
        if (!run->is_empty)
            return NULL;
    return arena_format(&job->memory,
                        "%s has no %s to compare: check that the program did its work, and that "
                        "it was not paused",
                        name_of_run(job, side, job->facts[side].items),
                        job->is_of_traces ? "instructions" : "samples");
}

static const char *find_doubt(comparison *job)
{
    const char *mismatch = NULL, *gap = NULL;
    for (unsigned side = 0; side < SIDES; side++) {
        array_each(run, &job->facts[side]) {
            mismatch = mismatch ?: find_mismatch(job, side, run);
            gap = gap ?: find_gap(job, side, run);
        }
    }
    return mismatch ?: gap ?: find_emptiness(job, OLD) ?: find_emptiness(job, NEW);
}

/* Programs that were not recorded may be too brief for a warning, and still grow past the
 * threshold of a brief run. */
static const char *find_unrecorded_growth(comparison *job)
{
    static const double least_ns = 2 * NS_PER_MS; /* The ending of a process varies this much. */
    double missing_ns[SIDES] = {0}, recorded_ns[SIDES] = {0};
    for (unsigned side = 0; side < SIDES; side++) {
        double runs = (double)job->facts[side].count;
        array_each(run, &job->facts[side]) {
            missing_ns[side] += MAX(run->missing.ns - run->missing.doubt_ns, 0) / runs;
            recorded_ns[side] += run->missing.recorded_ns / runs;
        }
    }
    double growth_ns = missing_ns[NEW] - missing_ns[OLD];
    if (growth_ns <= MAX(job->options->gate.threshold * recorded_ns[OLD], least_ns))
        return NULL;
    return arena_format(&job->memory,
                        "programs that could not be recorded took %.0f ms longer: link them "
                        "dynamically, or choose what to compare with --process",
                        growth_ns / NS_PER_MS);
}

static const char *describe_growth(arena *memory, const diff *changes, const diff_row *row)
{
    const char *name = row == &changes->total ? "the total" : row->name;
    if (row->old <= 0)
        return arena_format(memory, "%.200s is new", name);
    double percent = 100 * (row->new / row->old - 1);
    return arena_format(memory, percent < 0.1 ? "%.200s grew by %.1g%%" : "%.200s grew by %.1f%%",
                        name, percent);
}

static const char *explain_failure(comparison *job, const diff *changes, const diff_row *row)
{
    arena *memory = &job->memory;
    const char *detail = "";
    const diff_row *first = changes->rows.items;
    if (row != &changes->total && changes->total.old > 0)
        detail = arena_format(memory, " (%s of the old total)",
                              verdict_part_of_total(memory, changes, row->new - row->old));
    else if (changes->rows.count && first->significant && first->new > first->old)
        detail = arena_format(memory, " (%s)", describe_growth(memory, changes, first));
    return arena_format(memory, "%s%s, which fails --fail-above %g%%",
                        describe_growth(memory, changes, row), detail,
                        100 * job->options->gate.threshold);
}

/* An interval narrows with the square root of the number of runs. */
static const char *find_remedy(comparison *job, const judgement *judged, const diff_row *row)
{
    static const double most_patience = 30; /* Times as long as so far. */
    const diff_options *options = job->options;
    double change = row->new - row->old;
    double distance = change - options->gate.threshold * judged->changes.total.old;
    double factor = pow((distance > 0 ? row->margin : row->high - change) / distance, 2);
    factor = MAX(factor, 2);
    if (judged->method.drift * row->new >= fabs(distance) &&
        (!isnan(options->drift) || !options->run))
        return isnan(options->drift) ? "one run a side leaves drift unknown, so use --run, or give "
                                       "several recordings a side or a --drift"
                                     : "that is within --drift, so use --run, or give less";
    if (!comparison_has_spread(job))
        return options->run ? "only one pair fitted, so raise --time-limit"
                            : "record for longer, or use --run";
    if (!(factor < most_patience))
        return "that is too near the threshold to tell, so move the threshold or quieten the "
               "machine";
    if (options->run)
        return arena_format(
            &job->memory, "try --time-limit %.0fs",
            ceil(factor * MAX(job->elapsed_ns, (double)options->time_limit_ns) / NS_PER_SECOND));
    return arena_format(&job->memory, "try %.0f runs a side, or use --run",
                        ceil(factor * (double)MAX(job->sides[OLD].count, job->sides[NEW].count)));
}

static const char *explain_indecision(comparison *job, const judgement *judged, const diff_row *row)
{
    arena *memory = &job->memory;
    const diff *changes = &judged->changes;
    bool is_total = row == &changes->total;
    if (changes->total.old <= 0)
        return "the old total is 0, and the new one is within its noise: record for longer";
    return arena_format(
        memory,
        "%.200s changed by %s to %s%s, so growth past %g%% is neither shown nor ruled out: %s",
        is_total ? "the total" : row->name, verdict_part_of_total(memory, changes, row->low),
        verdict_part_of_total(memory, changes, row->high), is_total ? "" : " of the old total",
        100 * job->options->gate.threshold, find_remedy(job, judged, row));
}

static diff_method choose_method(const comparison *job)
{
    const diff_options *options = job->options;
    bool has_spread = comparison_has_spread(job);
    diff_method method = {.is_paired = options->run, .drift = options->drift, .risk = DIFF_RISK};
    if (isnan(method.drift))
        method.drift = job->drifts && !has_spread ? DIFF_DEFAULT_DRIFT : 0;
    if (options->run && has_spread)
        method.risk = diff_risk_at_look(job->sides[OLD].count, !job->stopped_early);
    return method;
}

judgement verdict_judge(comparison *job)
{
    judgement judged = {.method = choose_method(job)};
    judged.changes = diff_make(job->sides, judged.method);

    judged.doubt = find_doubt(job);
    if (!comparison_has_gate(job))
        return judged;

    diff_gate gate = job->options->gate;
    const diff_row *worst = diff_worst_row(&judged.changes, gate);
    judged.verdict = diff_row_verdict(&judged.changes, worst, gate);
    const char *objection =
        judged.doubt ?: (judged.verdict == VERDICT_FAIL ? NULL : find_unrecorded_growth(job));
    if (objection) {
        judged.verdict = VERDICT_INCONCLUSIVE;
        judged.reason = objection;
    } else if (judged.verdict == VERDICT_FAIL) {
        judged.reason = explain_failure(job, &judged.changes, worst);
    } else if (judged.verdict == VERDICT_INCONCLUSIVE) {
        judged.reason = explain_indecision(job, &judged, worst);
    } else {
        judged.reason =
            arena_format(&job->memory, "growth past %g%% is ruled out", 100 * gate.threshold);
    }
    return judged;
}
