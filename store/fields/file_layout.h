/* What a stored line's file says about its fields: the header of its table, or its --line-regex. */
#pragma once

#include "fields/grammar/grammar.h"
#include "query/lineset.h"

/* What one thread knows of the files that it has met. Set `snapshot`; the rest starts as zero. */
struct file_layouts {
	const struct snapshot *snapshot;
	/* Set on meeting a short table, whose next lines may show another header. */
	bool may_change;

	struct interner files; /* by extent_file_key() */
	VEC(struct file_layout {
		const struct file_tables *tables; /* NULL unless it is a table */
		uint32_t regex_plus_one;
	}) layouts;
	struct interner patterns;
	VEC(struct layout_regex {
		struct regex *regex;
		struct regex_run *run;
	}) regexes;
};

void file_layouts_release(struct file_layouts *layouts);

/* Sets `out` to those of some lines of the scan's segment whose files have a layout. */
int file_layouts_lines(struct file_layouts *layouts, struct scan *scan, const struct lineset *among,
		       struct lineset *out, struct error *err);
/* Gives the layout of a line, valid until the next call. It holds for all lines before *end. */
int file_layout_at(struct file_layouts *layouts, struct scan *scan, uint32_t line,
		   struct field_layout *out, uint32_t *end, struct error *err);
