#include "machine/membench/kernels.h"

#include <string.h>

// Two vectors in each iteration, since Arm's only non-temporal store takes a pair.
#define DEFINE_LOOP(set, kernel, STORE, FORMULA)                                               \
	TARGET_##set static void set##_##kernel(double *out, const double *x, const double *y, \
						size_t count)                                  \
	{                                                                                      \
		const set##_vector *xs = (const void *)x, *ys = (const void *)y;               \
		const size_t width = sizeof(*xs) / sizeof(*x);                                 \
                                                                                               \
		(void)ys;                                                                      \
		for (size_t i = 0; i < count / width; i += 2)                                  \
			STORE(set, out + i * width, FORMULA(xs[i], ys[i]),                     \
			      FORMULA(xs[i + 1], ys[i + 1]));                                  \
		FINISH_STORES();                                                               \
	}

#define COPY(x, y) (x)
#define SCALE(x, y) (KERNEL_SCALAR * (x))
#define ADD(x, y) ((x) + (y))
#define TRIAD(x, y) ((x) + KERNEL_SCALAR * (y))

// Volatile, or the copy would become a call of memcpy, which chooses its own kind of store.
#define ORDINARY(set, to, first, second)               \
	(((volatile set##_vector *)(to))[0] = (first), \
	 ((volatile set##_vector *)(to))[1] = (second))
#define NON_TEMPORAL(set, to, first, second) set##_stream(to, first, second)

#define DEFINE_SET(set)                                                              \
	DEFINE_LOOP(set, copy, ORDINARY, COPY)                                       \
	DEFINE_LOOP(set, scale, ORDINARY, SCALE)                                     \
	DEFINE_LOOP(set, add, ORDINARY, ADD)                                         \
	DEFINE_LOOP(set, triad, ORDINARY, TRIAD)                                     \
	DEFINE_LOOP(set, copy_nt, NON_TEMPORAL, COPY)                                \
	DEFINE_LOOP(set, scale_nt, NON_TEMPORAL, SCALE)                              \
	DEFINE_LOOP(set, add_nt, NON_TEMPORAL, ADD)                                  \
	DEFINE_LOOP(set, triad_nt, NON_TEMPORAL, TRIAD)                              \
	static const struct kernel_set set##_set = {                                 \
		#set,                                                                \
		{ { set##_copy, set##_scale, set##_add, set##_triad },               \
		  { set##_copy_nt, set##_scale_nt, set##_add_nt, set##_triad_nt } }, \
	}

#if defined(__x86_64__)
#include <immintrin.h>

#define SET_NAMES "avx512, avx or sse2"
#define FINISH_STORES _mm_sfence
#define TARGET_avx512 __attribute__((target("avx512f")))
#define TARGET_avx __attribute__((target("avx,fma")))
#define TARGET_sse2

typedef __m512d avx512_vector;
typedef __m256d avx_vector;
typedef __m128d sse2_vector;

TARGET_avx512 static inline void avx512_stream(double *to, __m512d first, __m512d second)
{
	_mm512_stream_pd(to, first);
	_mm512_stream_pd(to + 8, second);
}

TARGET_avx static inline void avx_stream(double *to, __m256d first, __m256d second)
{
	_mm256_stream_pd(to, first);
	_mm256_stream_pd(to + 4, second);
}

static inline void sse2_stream(double *to, __m128d first, __m128d second)
{
	_mm_stream_pd(to, first);
	_mm_stream_pd(to + 2, second);
}

DEFINE_SET(avx512);
DEFINE_SET(avx);
DEFINE_SET(sse2);

static const struct kernel_set *const sets[] = { &avx512_set, &avx_set, &sse2_set };

static bool runs_here(const struct kernel_set *set)
{
	if (set == &avx512_set)
		return __builtin_cpu_supports("avx512f");
	if (set == &avx_set)
		return __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma");
	return true;
}
#else
#include <arm_neon.h>

#define SET_NAMES "neon"
#define FINISH_STORES __sync_synchronize
#define TARGET_neon

typedef float64x2_t neon_vector;

static inline void neon_stream(double *to, float64x2_t first, float64x2_t second)
{
	__asm__ volatile("stnp %q1, %q2, [%0]" : : "r"(to), "w"(first), "w"(second) : "memory");
}

DEFINE_SET(neon);

static const struct kernel_set *const sets[] = { &neon_set };

static bool runs_here(const struct kernel_set *set)
{
	return set == &neon_set;
}
#endif

struct error *kernels_choose(const char *name, const struct kernel_set **out)
{
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (name && strcmp(name, sets[i]->name) != 0)
			continue;
		*out = sets[i];
		if (runs_here(sets[i]))
			return NULL;
		if (name)
			return error_new("this CPU cannot run the %s loops; leave out --vector",
					 name);
	}
	return error_usage("there are no loops for '%s'; choose " SET_NAMES, name);
}

const char *kernel_name(enum kernel kernel)
{
	static const char *const names[] = { "copy", "scale", "add", "triad" };

	return names[kernel];
}

const char *stores_name(enum stores stores)
{
	return stores == STORES_ORDINARY ? "ordinary" : "non-temporal";
}
