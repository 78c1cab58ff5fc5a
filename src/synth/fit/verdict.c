#include "synth/fit/verdict.h"

#include <math.h>

void verdict_add(verdict *self, metric_id id, double weight, double target, double achieved,
                 bool is_out_of_reach)
{
    if (isnan(target))
        return;
    self->slices++;
    self->weight += weight;
    self->targets += weight * target;
    if (isnan(achieved))
        return;
    double allowed = fmax(target * meter_kinds[self->meter].reach, metrics[id].negligible);
    self->measured++;
    self->out_of_reach += is_out_of_reach && fabs(achieved - target) > allowed;
    self->measured_weight += weight;
    self->measured_targets += weight * target;
    self->achieved += weight * achieved;
    self->errors += weight * fabs(achieved - target);
    self->allowed += weight * allowed;
}

bool verdict_is_matched(const verdict *self)
{
    return self->measured && self->errors <= self->allowed;
}
