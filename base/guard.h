// base/guard.h: scope guards, and the attributes that every module uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_USE __attribute__((warn_unused_result))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

// Lets AUTO(destroy) guard a pointer. The destructor must accept NULL.
#define DEFINE_AUTO(type, destroy)                          \
	static inline void auto_##destroy(typeof(type) *at) \
	{                                                   \
		destroy(*at);                               \
	}                                                   \
	struct swallow_semicolon
#define AUTO(destroy) __attribute__((cleanup(auto_##destroy), unused))

// Guards a struct held by value, whose destructor takes its address.
#define SCOPED(deinit) __attribute__((cleanup(deinit), unused))

// Disarms a pointer's guard: whoever receives the value owns it.
#define TAKE(pointer)                               \
	({                                          \
		typeof(pointer) taken_ = (pointer); \
		(pointer) = NULL;                   \
		taken_;                             \
	})
