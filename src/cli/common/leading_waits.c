#include "cli/common/leading_waits.h"

#include <stdio.h>

#include "base/macros.h"
#include "base/short_name.h"
#include "cli/common/next_command.h"
#include "cli/common/overview.h"
#include "cli/common/profile_fields.h"

/* Waits explain a run if they add up to this much of its length. */
static const double telling_share = 0.25;
/* A smaller reason or lock is not worth naming. */
static const double least_share = 0.1;

static double queued_ns(const recording *run)
{
    double sum = 0;
    array_each(thread, &run->threads)
        sum += thread->waits.queued_ns;
    return sum;
}

static bool build(const leading_waits *waits, profile *result, code_names *names, profile_view view)
{
    profile_free(result);
    return profile_build(result, names, &(profile_query){.view = view, .filter = waits->filter},
                         &(failure){""});
}

/* Where processes have several threads, the one that ran the most stands for them. */
static void choose_all_waits(leading_waits *waits, const recording *run)
{
    waits->filter.cost = COST_WAIT;
    if (run->threads.count <= run->processes.count)
        return;
    const recording_thread *busiest = run->threads.items;
    array_each(thread, &run->threads)
        busiest = thread->cpu_ns > busiest->cpu_ns ? thread : busiest;
    snprintf(waits->thread, sizeof waits->thread, "%d", busiest->tid);
    waits->filter.thread = waits->thread;
    waits->busiest = busiest;
}

/* Idle threads would bury the answer, so waits for work are taken only where nothing else explains
 * the run: neither threads that were blocked, nor a busy machine. */
bool leading_waits_choose(leading_waits *waits, code_names *names)
{
    const recording *run = names->run;
    const profile_cost *total = &waits->reasons.total;
    double telling_ns = telling_share * (double)run->duration_ns;
    double ranks = (double)MAX(run->ranks.count, 1);
    waits->filter = PROFILE_EVERYTHING;
    waits->filter.cost = COST_BLOCKED;
    if (!overview_waiting(&waits->locks.memory, run) ||
        !build(waits, &waits->reasons, names, VIEW_REASON))
        return false;
    if (total->cost < telling_ns * ranks) {
        choose_all_waits(waits, run);
        if (queued_ns(run) >= telling_ns * ranks ||
            !build(waits, &waits->reasons, names, VIEW_REASON) ||
            total->cost - total->counted < telling_ns * (waits->busiest ? 1 : ranks))
            return false;
    }
    return waits->leads = true;
}

void leading_waits_find(leading_waits *waits, input *opened, const lookup_options *lookup)
{
    if (!leading_waits_choose(waits, &opened->names))
        return;
    profile functions = {0};
    if (build(waits, &functions, &opened->names, VIEW_FUNCTION))
        own_lines_find(&waits->own, opened, lookup, &functions, &waits->filter);
    profile_free(&functions);
    build(waits, &waits->locks, waits->own.leads ? &waits->own.names : &opened->names, VIEW_LOCK);
}

void leading_waits_free(leading_waits *waits)
{
    profile_free(&waits->reasons);
    profile_free(&waits->locks);
    own_lines_free(&waits->own);
}

static const char *list_reasons(arena *memory, const profile *reasons)
{
    const char *list = "";
    array_each(row, &reasons->rows)
        if (row->self.cost >= least_share * reasons->total.cost)
            list = arena_format(memory, "%s%s%s %.0f%%", list, *list ? ", " : "", row->name,
                                100 * row->self.cost / reasons->total.cost);
    return list;
}

static void print_lock(arena *memory, const leading_waits *waits, printer to)
{
    const profile_row *lock = waits->locks.rows.items;
    if (!waits->locks.rows.count || lock->self.cost < least_share * waits->reasons.total.cost ||
        !lock->calls)
        return;
    print_line_to(to, "They waited %s for the lock %s; for %.0f%% of that, its holder was in %s.",
                  profile_cost_text(memory, waits->locks.cost, lock->self.cost),
                  table_printable(memory, lock->name), 100 * lock->calls->cost / lock->self.cost,
                  table_printable(memory, short_name_bare(memory, lock->calls->name)));
}

void leading_waits_print(const leading_waits *waits, size_t limit, printer to)
{
    arena memory = {0};
    const profile *reasons = &waits->reasons, *lines = &waits->own.lines;
    print_line_to(to, "%s", overview_waiting(&memory, reasons->run));
    print_line_to(to, "Its %s spent %s %s (sampled): %s.",
                  waits->filter.thread ? "busiest thread" : "threads",
                  profile_cost_text(&memory, reasons->cost, reasons->total.cost),
                  reasons->cost->weigh ? "blocked" : "waiting", list_reasons(&memory, reasons));
    print_lock(&memory, waits, to);
    if (waits->own.leads)
        profile_table_print(lines, LAYOUT_BRIEF, own_lines_worth_showing(lines, limit), to);
    arena_free(&memory);
}

const char *leading_waits_next(const leading_waits *waits, arena *memory)
{
    return arena_format(memory, "--cost %s%s%s %s", waits->reasons.cost->name,
                        waits->filter.thread ? " --thread " : "", waits->thread,
                        waits->own.leads ? NEXT_OWN_LINES : "--tree bottom-up");
}
