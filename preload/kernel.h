// preload/kernel.h: system calls made without the C library. They leave errno alone, are no
// cancellation points, and cannot be intercepted by a sanitizer or by another preloaded library.
#pragma once

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

// KERNEL(close, fd) gives the result, or minus the errno. Pointers need a cast to long.
#define KERNEL(name, ...) kernel_call(SYS_##name, (const long[6]){ __VA_ARGS__ })

static inline long kernel_call(long number, const long arguments[6])
{
#ifdef __x86_64__
	register long fourth __asm__("r10") = arguments[3];
	register long fifth __asm__("r8") = arguments[4];
	register long sixth __asm__("r9") = arguments[5];

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
			   "r"(fifth), "r"(sixth)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long call __asm__("x8") = number;
	register long first __asm__("x0") = arguments[0];
	register long second __asm__("x1") = arguments[1];
	register long third __asm__("x2") = arguments[2];
	register long fourth __asm__("x3") = arguments[3];
	register long fifth __asm__("x4") = arguments[4];
	register long sixth __asm__("x5") = arguments[5];

	__asm__ volatile("svc 0"
			 : "+r"(first)
			 : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
			 : "memory");
	return first;
#endif
}

static inline uint64_t kernel_clock(clockid_t clock)
{
	struct timespec now = { 0 };

	KERNEL(clock_gettime, clock, (long)&now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

// Turns a result into what a function of the C library would give, and sets errno as it would.
static inline long libc_result(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}
