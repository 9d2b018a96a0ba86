/* Writes an entry of the binary journal as a line of JSON. Only for a build with libsystemd. */
#pragma once

#include "base/buf.h"

enum { LONGEST_FIELD = 1 << 20 }; /* a longer value, such as a core dump, is written as null */

struct sd_journal;

/* Zero is empty. */
struct journal_line {
	struct buf text;
	struct buf data; /* the entry's fields, which libsystemd gives only one at a time */
	VEC(struct journal_field {
		size_t start, name_len, len;
		bool is_written;
	}) fields;
};

void journal_line_release(struct journal_line *line);
/* Appends the current entry to line->text. Gives 1, or libsystemd's negative errno. */
int journal_line_write(struct journal_line *line, struct sd_journal *journal);
