#include "synth/control/search.h"

#include <math.h>
#include <string.h>

/* A case misleads when the first try missed, and the calibration alone would have come nearer. */
static bool has_misled(const regulator *loops, const metric_values *measured)
{
    metric_values unaided = *measured;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        unaided.of[id] -= loops->offsets.of[id] * regulator_scale(loops, id);
    return regulator_distance(loops, &unaided) < regulator_distance(loops, measured);
}

static bool is_for_targets(const solved_case *solved, const regulator *loops, double tolerance)
{
    return regulator_distance(loops, &solved->targets) <= tolerance;
}

solution search_solve(const search *self, const metric_values *targets)
{
    regulator loops = {self->model, GAINS_FOR_TRIALS, *targets, .reach = self->reach};
    const solved_case *nearest = self->cases ? cases_nearest(self->cases, targets) : NULL;
    if (nearest)
        loops.offsets = nearest->offsets;
    regulator_aim(&loops);

    solution best = {.reused_case = nearest};
    solved_case solved = {.targets = *targets};
    double least = INFINITY;
    for (bool is_settled = false; !is_settled && best.tries < self->max_tries;) {
        metric_values measured = self->try(self->context, loops.amounts);
        is_settled = regulator_is_settled(&loops, &measured, self->tolerance);
        if (!best.tries++ && nearest && !is_settled)
            best.replaced_case = has_misled(&loops, &measured);
        double distance = regulator_distance(&loops, &measured);
        bool is_best = distance < least || best.tries == 1;
        if (is_best) {
            least = distance;
            memcpy(best.amounts, loops.amounts, sizeof best.amounts);
            best.measured = measured;
            best.out_of_reach = regulator_out_of_reach(&loops);
            if (self->prefer)
                self->prefer(self->context);
        }
        regulator_correct(&loops, &measured);
        if (is_best)
            solved.offsets = loops.offsets;
    }
    if (self->cases) {
        bool is_outdated =
            nearest && (best.replaced_case || is_for_targets(nearest, &loops, self->tolerance));
        cases_retain(self->cases, &solved, is_outdated ? nearest : NULL);
    }
    return best;
}
