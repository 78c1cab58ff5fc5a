/* How many standard errors chance exceeds, in either direction, with the probability `risk`. */
#pragma once

double quantile_normal(double risk);

/* For a standard error that was estimated with this many degrees of freedom, at least 1. */
double quantile_student(double risk, unsigned freedom);
