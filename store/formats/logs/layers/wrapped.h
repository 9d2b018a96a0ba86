/*
 * A file whose lines have the same wrappers, such as a container's log, is read as if it had none.
 * wrappers_find() tells them from the file's head. Readers are then chosen and opened on that head
 * unwrapped, and get each line unwrapped. What they find is put together with what the wrappers
 * say, and made to refer to the line as it is stored.
 */
#pragma once

#include "formats/logs/layers/peel.h"

enum {
	/* What these wrap is all that one program printed. */
	RUNTIME_WRAPPERS = LAYER_CRI | LAYER_ENVELOPE | LAYER_POD | LAYER_TIMESTAMPS,
	/* These tell whose a line is. Readers of counters need them, and so they see them. */
	TASK_LABELS = LAYER_RANK | LAYER_NODE,
};

/* Which of RUNTIME_WRAPPERS, LAYER_COMPOSE and TASK_LABELS most lines of the head have. */
unsigned wrappers_find(const struct file_head *head);
/* Appends each line without the wrappers. */
void unwrap_lines(struct slice lines, unsigned wrappers, struct buf *out);

/* In place of the open(), parse() and read() of a plan's readers. The plan may lack a parser. */
void *wrapped_open(const struct reading_plan *plan, const struct reader *reader, struct slice head,
		   const struct file_info *file);
void wrapped_parse(const struct reading_plan *plan, const void *state, struct slice line,
		   struct line_info *info, struct sink *sink);
size_t wrapped_read(const struct reading_plan *plan, void *state, const struct window *window,
		    struct sink *sink);
