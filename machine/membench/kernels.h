// machine/membench/kernels.h: STREAM's four loops, for each vector instruction set.
#pragma once

#include "base/error.h"

#define KERNEL_SCALAR 3.0

enum kernel {
	KERNEL_COPY, // out = x
	KERNEL_SCALE, // out = scalar * x
	KERNEL_ADD, // out = x + y
	KERNEL_TRIAD, // out = x + scalar * y
	KERNEL_COUNT,
};

enum stores {
	STORES_ORDINARY,
	STORES_NON_TEMPORAL,
	STORES_COUNT,
};

// The arrays must start on a cache line, and hold a multiple of 128 bytes.
typedef void kernel_loop(double *out, const double *x, const double *y, size_t count);

struct kernel_set {
	const char *name;
	kernel_loop *loops[STORES_COUNT][KERNEL_COUNT];
};

// The set of this name, or for NULL the widest that this CPU runs.
MUST_USE struct error *kernels_choose(const char *name, const struct kernel_set **out);
const char *kernel_name(enum kernel kernel);
const char *stores_name(enum stores stores);
