#include "formats/sample.h"

enum { FIRST_LINES = 6, FULL_WEIGHT = 8 };

bool head_sample_next(struct head_sample *sample, struct slice *line)
{
	struct slice rest = slice_from(sample->head, sample->offset);

	if (sample->taken >= FIRST_LINES * FULL_WEIGHT) {
		rest = slice_from(sample->head, sample->offset + sample->offset / 4);
		slice_cut(&rest, '\n', line);
	}
	if (!slice_next(&rest, '\n', line))
		return false;
	sample->offset = sample->head.len - rest.len;
	sample->taken += line->len && !is_space(*line->ptr) ? FULL_WEIGHT : 1;
	return true;
}

bool head_shows(struct slice head, bool (*test)(struct slice line))
{
	struct head_sample sample = { head };

	for (struct slice line; head_sample_next(&sample, &line);)
		if (test(line))
			return true;
	return false;
}
