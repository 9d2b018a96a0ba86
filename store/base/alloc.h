/*
 * Memory, growing arrays and scope cleanup. Running out of memory ends the process with a message
 * and status 1, which loses nothing: a store changes only by whole batches.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define UNUSED __attribute__((unused))

/* For qsort() and vec_sort(). */
static inline int compare_u32(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

_Noreturn void out_of_memory(void);
void *xmalloc(size_t size) __attribute__((returns_nonnull, malloc));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
/* The bytes that this thread has asked of xmalloc(), xcalloc() and xrealloc(), freed or not. */
size_t bytes_allocated(void);
char *xstrdup(const char *text) __attribute__((returns_nonnull, malloc));
char *xconcat(const char *first, const char *second) __attribute__((returns_nonnull, malloc));
char *xprintf(const char *fmt, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* `AUTO(buf_release) struct buf out = { 0 };` calls buf_release(&out) when the scope ends. */
#define AUTO(release) __attribute__((cleanup(release)))

/* Defines FUNCTION_p, so that AUTO(FUNCTION_p) releases a pointer unless it is NULL. */
#define DEFINE_AUTO(type, function) \
	static inline void function##_p(__typeof__(type) **pointer) \
	{ \
		if (*pointer) \
			function(*pointer); \
	} \
	struct swallow_semicolon

void free_p(void *pointer);
#define AUTO_FREE AUTO(free_p)

/* Gives the pointer and sets its variable to NULL, so that the scope's cleanup leaves it alone. */
#define TAKE(p) \
	__extension__({ \
		__typeof__(p) taken_ = (p); \
		(p) = NULL; \
		taken_; \
	})

/* A growing array; zero is empty. `AUTO_FREE VEC(int) v = { 0 };` works, as `at` comes first. */
#define VEC(...) \
	struct { \
		__typeof__(__VA_ARGS__) *at; \
		size_t len, cap; \
	}

void *vec_grow(void *at, size_t *cap, size_t need, size_t size) __attribute__((returns_nonnull));

/* Makes room for `extra` more items. */
#define vec_reserve(v, extra) \
	((v)->at && (v)->cap - (v)->len >= (extra) \
		 ? (void)0 \
		 : (void)((v)->at = vec_grow((v)->at, &(v)->cap, (v)->len + (extra), \
					     sizeof(__typeof__(*(v)->at)))))
#define vec_push(v, ...) (vec_reserve(v, 1), (v)->at[(v)->len] = (__VA_ARGS__), (void)(v)->len++)
/* Gives back the room that is not in use. */
#define vec_trim(v) \
	((v)->len ? (void)((v)->at = xrealloc((v)->at, (v)->cap = (v)->len, \
					      sizeof(__typeof__(*(v)->at)))) \
		  : (void)0)
#define vec_last(v) (&(v)->at[(v)->len - 1])
#define vec_each(item, v) \
	for (__typeof__(*(v)->at) *item = (v)->at; (item) && (item) < (v)->at + (v)->len; (item)++)
#define vec_sort(v, compare) \
	((v)->len > 1 ? qsort((v)->at, (v)->len, sizeof(__typeof__(*(v)->at)), compare) : (void)0)
#define vec_release(v) (free((v)->at), (v)->at = NULL, (void)((v)->len = (v)->cap = 0))

/* Binary search: the first `i` below `count` for which `before` is false, or else `count`. */
#define partition_point(i, count, before) \
	__extension__({ \
		size_t low_ = 0; \
		for (size_t high_ = (count); low_ < high_;) { \
			size_t(i) = low_ + (high_ - low_) / 2; \
			if (before) \
				low_ = (i) + 1; \
			else \
				high_ = (i); \
		} \
		low_; \
	})
