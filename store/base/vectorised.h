/* Code for AVX2, which is chosen at run time. */
#pragma once

#include <stdbool.h>
#include <stdlib.h> /* defines __GLIBC__ */

/* AVX2 marks a function that uses intrinsics. Its caller must ask cpu_has_avx2() first. */
#if defined(__x86_64__)
#define HAVE_AVX2_PATH 1
#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

static inline bool cpu_has_avx2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi");
}
#endif

/* Marks a function of plain loops, which is then compiled both with and without AVX2. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
	!defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
