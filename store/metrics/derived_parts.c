#include "metrics/derived_parts.h"

#include "base/line.h"

/* In seconds. Shorter gaps than the first are those within one round of readings. */
#define SHORTEST_PAUSE 0.05
enum { SHORTEST_HOLE = 10, LONGEST_LONE_PAUSE = 3600, HOLE_IN_PAUSES = 10 };

void part_queue_release(struct part_queue *q)
{
	for (size_t i = 0; i < QUEUED_PARTS; i++)
		buf_release(&q->ring[i].bytes);
}

static void set_part(struct sample_part *part, struct slice key, struct slice value)
{
	buf_set(&part->bytes, key);
	buf_add(&part->bytes, slice_from(value, sizeof(part->head)));
	memcpy(&part->head, value.ptr, sizeof(part->head));

	struct wire w = { buf_slice(&part->bytes) };

	for (size_t i = 0; i < DEPTH_COUNT; i++)
		part->keys[i] = get_text(&w);
	part->readings = w.in;
}

int part_queue_next(struct part_queue *q, const struct sample_part **out, struct error *err)
{
	while (!q->ended && q->filled - q->taken < QUEUED_PARTS - 1) {
		struct slice key;
		struct slice value;
		int found = sorter_next(q->sorted, &key, &value, err);

		TRY(found);
		q->ended = !found;
		if (found)
			set_part(&q->ring[q->filled++ % QUEUED_PARTS], key, value);
	}
	if (q->taken == q->filled)
		return 0;
	*out = &q->ring[q->taken++ % QUEUED_PARTS];
	return 1;
}

size_t parts_share(const struct sample_part *a, const struct sample_part *b)
{
	size_t same = 0;

	while (same < DEPTH_COUNT && slice_eq(a->keys[same], b->keys[same]))
		same++;
	return same;
}

/* Gives how many gaps follow the part in its lane, up to NEIGHBOUR_GAPS. */
static size_t gaps_after(const struct part_queue *q, const struct sample_part *part, double *out)
{
	int64_t time = part->head.time;
	size_t count = 0;

	for (size_t at = q->taken - 1; at < q->filled && count < NEIGHBOUR_GAPS; at++) {
		const struct sample_part *next = &q->ring[at % QUEUED_PARTS];
		double seconds = ((double)next->head.time - (double)time) / MICROS;

		if (parts_share(part, next) < DEPTH_SAMPLE)
			break;
		if (seconds >= SHORTEST_PAUSE)
			out[count++] = seconds;
		time = MAX(time, next->head.time);
	}
	return count;
}

/* A hole is far longer than at least half of the gaps around it. */
static bool stands_out(const struct part_queue *q, const struct sample_part *part, double seconds)
{
	double around[2 * NEIGHBOUR_GAPS];
	size_t count = MIN(q->gaps, NEIGHBOUR_GAPS);
	size_t shorter = 0;

	memcpy(around, q->recent, sizeof(q->recent));
	count += gaps_after(q, part, around + count);
	for (size_t i = 0; i < count; i++)
		shorter += around[i] * HOLE_IN_PAUSES < seconds;
	return count ? 2 * shorter >= count : seconds > LONGEST_LONE_PAUSE;
}

bool part_queue_is_hole(struct part_queue *q, const struct sample_part *part, double seconds)
{
	bool is_hole = seconds > SHORTEST_HOLE && stands_out(q, part, seconds);

	if (seconds >= SHORTEST_PAUSE)
		q->recent[q->gaps++ % NEIGHBOUR_GAPS] = seconds;
	return is_hole;
}
