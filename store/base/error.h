/*
 * A failure is described once, where most is known, and travels up as a negative errno. Only the
 * edge prints it, through escape_terminal(), as the text may quote the user's input.
 */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <string.h>

struct error {
	int code;
	char text[1024];
};

void error_format(struct error *err, int code, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));

static inline int error_negative(int code)
{
	int negative = -code;

	return negative < 0 ? negative : -EIO;
}

/* Describes a failure and gives -code, for `return error_set(err, EINVAL, "...")`. */
#define error_set(err, number, ...) \
	(error_format(err, number, __VA_ARGS__), error_negative((err)->code))

/* The same for an errno about a file: "PATH: No such file or directory". */
#define error_at_path(err, number, path) error_set(err, number, "%s: %s", path, strerror(number))

/* Returns from the calling function if `call` gives a negative result. */
#define TRY(call) \
	do { \
		int tried_ = (call); \
		if (tried_ < 0) \
			return tried_; \
	} while (0)
