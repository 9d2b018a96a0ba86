#include "formats/sample.h"

enum { FIRST_LINES = 4 };

bool head_sample_next(struct head_sample *sample, struct slice *line)
{
	while (slice_next(&sample->head, '\n', line)) {
		bool is_due = sample->passed >= sample->due || !sample->head.len;

		if (!line->len || *line->ptr == '#' || *line->ptr == '\r') {
			if (is_due)
				return true;
			continue;
		}
		sample->passed++;
		if (is_due) {
			sample->due = sample->passed;
			if (sample->passed > FIRST_LINES)
				sample->due += (sample->passed - 1 - FIRST_LINES) / 4;
			return true;
		}
	}
	return false;
}

bool head_shows(struct slice head, bool (*test)(struct slice line))
{
	struct head_sample sample = { head };

	for (struct slice line; head_sample_next(&sample, &line);)
		if (test(line))
			return true;
	return false;
}
