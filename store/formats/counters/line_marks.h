/* Gives the lines of a file of counters the time and the host of their samples. */
#pragma once

#include "base/intern.h"
#include "facts/counter/value.h"
#include "formats/reader.h"

/* The state for one file. It starts as zero, and must outlive the parsing of the file's lines. */
struct line_marks {
	bool has_times;        /* some sample had one */
	uint64_t line;         /* where the latest sample ended */
	struct slice host;     /* the latest that a sample named, in `copies` */
	struct interner hosts; /* numbers the copies, which never move */
	VEC(char *) copies;
};

void line_marks_release(struct line_marks *marks);
/* Marks the lines of a sample that ends on the window's line `last_index`. */
void mark_lines(struct line_marks *marks, const struct window *window, size_t last_index,
		const struct sample *sample);
