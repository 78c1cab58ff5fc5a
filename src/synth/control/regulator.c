#include "synth/control/regulator.h"

#include <math.h>

#include "synth/control/least_squares.h"

_Static_assert(METRIC_COUNT + 2 <= LEAST_SQUARES_MAX, "a row each, and two more");
_Static_assert((int)GENERATOR_COUNT <= LEAST_SQUARES_MAX, "a column each");

/* The plant's gain is near 1, so gains that add up to 1 would settle in one step. These stay stable
 * where the machine answers twice as strongly as its calibration. */
const pid_gains GAINS_FOR_TRIALS = {.proportional = 0.05, .integral = 0.85, .derivative = 0.01};
const pid_gains GAINS_FOR_STEERING = {.proportional = 0.1, .integral = 0.35, .derivative = 0.02};

/* Row weights in the least squares, where a metric's is about 1: that the shares add up to 1 is
 * nearly a hard constraint, and the penalty only breaks ties. */
static const double SHARES_WEIGHT = 300, PENALTY_WEIGHT = 0.003;
/* Keeps a loop from running away when its metric does not respond. */
static const double LARGEST_OFFSET = 50;

static bool is_wanted(const regulator *self, metric_id id)
{
    return !isnan(self->targets.of[id]);
}

double regulator_scale(const regulator *self, metric_id id)
{
    return fmax(self->targets.of[id], metrics[id].negligible / self->reach);
}

static double aim_of(const regulator *self, metric_id id)
{
    return self->targets.of[id] + self->offsets.of[id] * regulator_scale(self, id);
}

static void add_row(least_squares *problem, const plant *model, const double *values, double wanted,
                    double weight)
{
    for (int id = 0; id < GENERATOR_COUNT; id++)
        problem->matrix[id][problem->rows] = model->usable >> id & 1 ? values[id] * weight : 0;
    problem->wanted[problem->rows++] = wanted * weight;
}

static least_squares pose(const regulator *self)
{
    const plant *model = self->model;
    least_squares problem = {.columns = GENERATOR_COUNT};
    double values[GENERATOR_COUNT];
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        if (!is_wanted(self, id))
            continue;
        for (int i = 0; i < GENERATOR_COUNT; i++)
            values[i] = model->effects[i].of[id];
        add_row(&problem, model, values, aim_of(self, id) - model->constant.of[id],
                metrics[id].weight / regulator_scale(self, id));
    }
    add_row(&problem, model, model->penalty, 0, PENALTY_WEIGHT);
    for (int i = 0; i < GENERATOR_COUNT; i++)
        values[i] = 1;
    if (model->are_shares)
        add_row(&problem, model, values, 1, SHARES_WEIGHT);
    return problem;
}

void regulator_aim(regulator *self)
{
    least_squares problem = pose(self);
    double amounts[LEAST_SQUARES_MAX], sum = 0;
    least_squares_solve(&problem, amounts);
    for (int i = 0; i < GENERATOR_COUNT; i++)
        sum += amounts[i];
    self->expected = self->model->constant;
    for (int i = 0; i < GENERATOR_COUNT; i++) {
        self->amounts[i] = self->model->are_shares && sum > 0 ? amounts[i] / sum : amounts[i];
        for (metric_id id = 0; id < METRIC_COUNT && amounts[i] > 0; id++)
            self->expected.of[id] += self->amounts[i] * self->model->effects[i].of[id];
    }
}

static double error_of(const regulator *self, const metric_values *measured, metric_id id)
{
    return (self->targets.of[id] - measured->of[id]) / regulator_scale(self, id);
}

/* How far the solver already expected the mix to miss its aim. Feedback cannot correct that part of
 * the error, and subtracting it prevents integral windup. */
static double shortfall(const regulator *self, metric_id id)
{
    return (aim_of(self, id) - self->expected.of[id]) / regulator_scale(self, id);
}

/* A PID step in incremental (velocity) form: it adds to the last output, so no integral is
 * stored. */
void regulator_correct(regulator *self, const metric_values *measured)
{
    self->earlier[1] = self->earlier[0];
    self->earlier[0] = self->errors;
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        if (!is_wanted(self, id) || isnan(measured->of[id]))
            continue;
        double error = self->errors.of[id] = error_of(self, measured, id) - shortfall(self, id);
        double last = self->earlier[0].of[id], before = self->earlier[1].of[id];
        double offset = self->offsets.of[id] + self->gains.proportional * (error - last) +
                        self->gains.integral * error +
                        self->gains.derivative * (error - 2 * last + before);
        self->offsets.of[id] = fmax(-LARGEST_OFFSET, fmin(offset, LARGEST_OFFSET));
    }
    regulator_aim(self);
}

double regulator_distance(const regulator *self, const metric_values *measured)
{
    double squares = 0;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (is_wanted(self, id) && !isnan(measured->of[id]))
            squares += pow(metrics[id].weight * error_of(self, measured, id), 2);
    return sqrt(squares);
}

bool regulator_is_settled(const regulator *self, const metric_values *measured, double tolerance)
{
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        double error = is_wanted(self, id) ? error_of(self, measured, id) : 0;
        if (!metric_is_detail(id) && fabs(error) > tolerance &&
            fabs(error - shortfall(self, id)) > tolerance)
            return false;
    }
    return true;
}

metric_set regulator_out_of_reach(const regulator *self)
{
    metric_set set = 0;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        set |= (metric_set)(is_wanted(self, id) && fabs(shortfall(self, id)) > self->reach) << id;
    return set;
}
