/* What logging libraries call a line's time, host, level, message and program. */
#pragma once

#include "base/slice.h"

enum field_role {
	ROLE_TIME,
	ROLE_HOST,
	ROLE_LEVEL,
	ROLE_MESSAGE,
	ROLE_PROGRAM,
	ROLE_PID,
	ROLE_PARENT
};

/* What a level field's numbers mean. */
enum level_scale {
	SCALE_USUAL, /* syslog's up to 7, bunyan's and pino's up to 60, and then Monolog's */
	SCALE_NONE,
	SCALE_SYSLOG,
	SCALE_PYTHON,
	SCALE_OPENTELEMETRY,
};

struct field_name {
	const char *name;
	enum field_role role;
	bool vague; /* it often means something else, so it does not make a file a log */
	enum level_scale scale;
};

/*
 * The row for a key, whatever its case and punctuation, or NULL. `parent` is the row of the object
 * that holds it, or NULL. Of two rows with one role, the earlier is the better.
 */
const struct field_name *field_named(const struct field_name *parent, struct slice key);
