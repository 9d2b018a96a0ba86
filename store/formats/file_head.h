/*
 * The start of a file, as probes see it. Every file is shown to every reader, and all but one must
 * find that it is not theirs, so that has to be cheap: most look only at a sample of the lines.
 */
#pragma once

#include "base/alloc.h"
#include "base/slice.h"
#include "parse/rank_label.h"

/* A line of a program's output, which a launcher may have labelled with the task that printed it.
 */
struct output_line {
	struct slice text;
	struct slice unlabelled; /* the same if it has no label */
	bool has_rank;
};

static inline struct output_line output_line_of(struct slice text)
{
	struct slice rest = text;
	struct rank_label label = rank_label_take(&rest);

	return (struct output_line){ text, slice_from(text, label.text.len), label.rank.len };
}

struct file_head {
	/* Whole lines, each with its LF: about 64 KiB, and at least two if there are two. */
	struct slice text;
	/*
	 * The first nine, then lines that lie further and further apart, and the last: some twenty.
	 * A stretch is sure to be met if it has a quarter as many lines as precede it. Blank lines
	 * and comments do not count, as any number of them may stand above a table.
	 */
	VEC(struct slice) sample;
	VEC(struct output_line) few_lines; /* all of a text below 4 KiB; otherwise none */
};

/* It borrows the text. */
struct file_head file_head_of(struct slice text);
void file_head_release(struct file_head *head);
#define AUTO_HEAD AUTO(file_head_release) struct file_head

/* Whether a line of the sample passes the test. */
bool head_shows(const struct file_head *head, bool (*test)(struct slice line));
