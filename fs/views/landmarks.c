#include "fs/views/landmarks.h"

enum { LEAST_STEP = 128, MOST_BYTES = 4 << 20 };

static size_t per_span(const struct landmarks *l)
{
	return SEGMENT_LINES / l->step;
}

size_t landmarks_cost(const struct landmarks *l, size_t spans)
{
	return l->step ? spans * per_span(l) * sizeof(*l->offsets) : 0;
}

struct landmarks landmarks_for(const struct selection *selection)
{
	struct landmarks l = { LEAST_STEP };

	while (l.step < SEGMENT_LINES && landmarks_cost(&l, selection->spans.len) > MOST_BYTES)
		l.step *= 2;
	l.offsets = xcalloc(selection->spans.len * per_span(&l) + 1, sizeof(*l.offsets));
	return l;
}

void landmarks_note(struct landmarks *l, size_t span, const struct lineset *set, uint32_t page,
		    const uint32_t *sizes, uint64_t offset)
{
	uint32_t start = page * PAGE_LINES;
	uint64_t end = offset + lineset_sum_page(set, start, sizes);

	for (uint32_t line = start; line < start + PAGE_LINES; line += LEAST_STEP)
		if (line % l->step == 0)
			l->offsets[span * per_span(l) + line / l->step] =
				end - lineset_sum_page(set, line, sizes);
}

void landmarks_copy(struct landmarks *l, const struct landmarks *from, size_t first, size_t count)
{
	if (l->step)
		memcpy(l->offsets + first * per_span(l), from->offsets + first * per_span(l),
		       landmarks_cost(l, count));
}

struct landmark landmark_before(const struct landmarks *l, size_t span, uint64_t offset)
{
	const uint64_t *offsets = l->offsets + span * per_span(l);

	/* A page without selected lines has left zeros. */
	for (size_t i = per_span(l); i--;)
		if (offsets[i] && offsets[i] <= offset)
			return (struct landmark){ (uint32_t)i * l->step, offsets[i] };
	return (struct landmark){ 0 };
}
