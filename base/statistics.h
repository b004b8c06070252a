// base/statistics.h: sample statistics, and critical values for significance tests.
#pragma once

#include <stddef.h>

double mean_of(const double *values, size_t count); // 0 for none.
double variance_of(const double *values, size_t count); // Unbiased; 0 for fewer than two.
double median_of(double *values, size_t count); // Reorders them. There must be some.

// The x that |X| exceeds with this probability.
double normal_critical_value(double probability);
double student_critical_value(double probability, double degrees_of_freedom);
