#include "base/statistics.h"

#include <math.h>

#include "base/vector.h"

enum {
	MAX_TERMS = 500,
	BISECTIONS = 30
};

double mean_of(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return count ? sum / count : 0;
}

double variance_of(const double *values, size_t count)
{
	double mean = mean_of(values, count), sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (values[i] - mean) * (values[i] - mean);
	return count > 1 ? sum / (count - 1) : 0;
}

static int compare_reals(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_reals);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22).
static double incomplete_beta(double x, double a, double b)
{
	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(1 - x, b, a); // Where the fraction converges quickly.

	// Each is the ratio of successive numerators or denominators of the convergents.
	double numerators = 1, denominators = INFINITY, fraction = 1;

	for (int term = 1; term <= MAX_TERMS; term++) {
		int m = term / 2;
		double top = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
		double coefficient = top * x / ((a + term - 1) * (a + term));

		numerators = 1 + coefficient / numerators;
		denominators = 1 + coefficient / denominators;
		fraction *= numerators / denominators;
		if (fabs(numerators / denominators - 1) < 1e-14)
			break;
	}
	double log_beta = lgamma(a) + lgamma(b) - lgamma(a + b);

	return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

static double two_tails(double x, double degrees)
{
	if (isinf(degrees))
		return erfc(x / M_SQRT2);
	return incomplete_beta(degrees / (degrees + x * x), degrees / 2, 0.5);
}

double student_critical_value(double probability, double degrees_of_freedom)
{
	double low = 0, high = 1;

	while (two_tails(high, degrees_of_freedom) > probability)
		high *= 2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (two_tails(middle, degrees_of_freedom) > probability)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double normal_critical_value(double probability)
{
	return student_critical_value(probability, INFINITY);
}
