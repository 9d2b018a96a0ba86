#include "formats/file_head.h"

enum { FIRST_LINES = 4, USUAL_SAMPLE = 32, SHORT_BYTES = 4096 };

struct file_head file_head_of(struct slice text)
{
	struct file_head head = { text };
	size_t passed = 0;
	size_t due = 0;

	vec_reserve(&head.sample, USUAL_SAMPLE);
	vec_reserve(&head.few_lines, USUAL_SAMPLE);
	for (struct slice line; slice_next(&text, '\n', &line);) {
		bool is_due = passed >= due || !text.len;

		if (head.text.len < SHORT_BYTES)
			vec_push(&head.few_lines, output_line_of(line));
		if (is_due)
			vec_push(&head.sample, line);
		if (!line.len || *line.ptr == '#' || *line.ptr == '\r')
			continue;
		passed++;
		if (is_due)
			due = passed + (passed > FIRST_LINES ? (passed - 1 - FIRST_LINES) / 4 : 0);
	}
	return head;
}

void file_head_release(struct file_head *head)
{
	vec_release(&head->sample);
	vec_release(&head->few_lines);
}

bool head_shows(const struct file_head *head, bool (*test)(struct slice line))
{
	vec_each(line, &head->sample)
		if (test(*line))
			return true;
	return false;
}
