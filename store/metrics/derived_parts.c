#include "metrics/derived_parts.h"

#include "base/line.h"

/* In seconds. Shorter gaps than the first are those within one round of readings. */
#define SHORTEST_PAUSE 0.05
enum { SHORTEST_HOLE = 10, LONGEST_LONE_PAUSE = 3600, HOLE_IN_PAUSES = 10 };

void part_queue_release(struct part_queue *q)
{
	for (size_t i = 0; i < QUEUED_PARTS; i++) {
		buf_release(&q->ring[i].group);
		vec_release(&q->ring[i].readings);
	}
	buf_release(&q->stretch);
	buf_release(&q->lane);
}

static size_t shared_depths(struct slice a, struct slice b)
{
	struct wire left = { a };
	struct wire right = { b };
	size_t same = 0;

	while (left.in.len && right.in.len && slice_eq(get_text(&left), get_text(&right)))
		same++;
	return same;
}

static int peek_pair(struct part_queue *q, struct error *err)
{
	int found = sorter_next(q->sorted, &q->next.lane, &q->next.value, err);

	q->ended = found <= 0;
	if (found > 0) {
		q->next.order = chop_sample_order(&q->next.lane);
		q->next.shared = shared_depths(buf_slice(&q->lane), q->next.lane);
	}
	return found;
}

/* Takes the first sample of a pair's value, and gives the later ones. */
static struct slice take_first(struct sample_part *part, struct slice value)
{
	memcpy(&part->head, value.ptr, sizeof(part->head));

	size_t bytes = part->head.readings * sizeof(struct input_reading);

	part->readings.len = 0;
	vec_reserve(&part->readings, part->head.readings);
	part->readings.len = part->head.readings;
	memcpy(part->readings.at, value.ptr + sizeof(part->head), bytes);
	return slice_from(value, sizeof(part->head) + bytes);
}

static void follow_in_lane(struct part_queue *q, struct sample_part *part,
			   struct sample_order order)
{
	part->shared = sample_order_compare(order, q->latest) ? DEPTH_SAMPLE : DEPTH_COUNT;
	q->latest = order;
}

static void take_pair(struct part_queue *q, struct sample_part *part)
{
	size_t later_bytes = take_first(part, q->next.value).len;

	follow_in_lane(q, part, q->next.order);
	if (q->next.shared < DEPTH_SAMPLE) {
		part->shared = q->next.shared;
		buf_set(&q->lane, q->next.lane);
	}
	if (!part->shared)
		buf_set(&part->group, get_text(&(struct wire){ q->next.lane }));
	if (later_bytes) {
		buf_set(&q->stretch, q->next.value);
		q->stretch_order = q->next.order;
		q->later = slice_from(buf_slice(&q->stretch), q->stretch.len - later_bytes);
	}
	q->next.value.len = 0;
}

/* False if the stretch has no more samples, or if one that came late lies before its next. */
static bool take_later(struct part_queue *q, struct sample_part *part)
{
	struct later_sample sample;

	if (!q->later.len)
		return false;
	memcpy(&sample, q->later.ptr, offsetof(struct later_sample, values));

	struct sample_order order = order_like(q->stretch_order, &sample);
	const char *values = q->later.ptr + offsetof(struct later_sample, values);

	if (!q->ended && q->next.shared == DEPTH_SAMPLE &&
	    sample_order_compare(q->next.order, order) < 0)
		return false;
	take_first(part, buf_slice(&q->stretch));
	part->head.time = time_like(part->head.time, &sample);
	vec_each(reading, &part->readings)
		memcpy(&reading->value, values + reading->column * sizeof(double), sizeof(double));
	q->later = slice_from(q->later, later_sample_bytes(&part->head));
	follow_in_lane(q, part, order);
	return true;
}

int part_queue_next(struct part_queue *q, const struct sample_part **out, struct error *err)
{
	for (; q->filled - q->taken < QUEUED_PARTS - 1; q->filled++) {
		struct sample_part *part = &q->ring[q->filled % QUEUED_PARTS];

		if (!q->ended && !q->next.value.len)
			TRY(peek_pair(q, err));
		if (take_later(q, part))
			continue;
		if (q->ended)
			break;
		take_pair(q, part);
	}
	if (q->taken == q->filled)
		return 0;
	*out = &q->ring[q->taken++ % QUEUED_PARTS];
	return 1;
}

/* Gives how many gaps follow the part in its lane, up to NEIGHBOUR_GAPS. */
static size_t gaps_after(const struct part_queue *q, const struct sample_part *part, double *out)
{
	int64_t time = part->head.time;
	size_t count = 0;

	for (size_t at = q->taken - 1; at < q->filled && count < NEIGHBOUR_GAPS; at++) {
		const struct sample_part *next = &q->ring[at % QUEUED_PARTS];
		double seconds = ((double)next->head.time - (double)time) / MICROS;

		if (next->shared < DEPTH_SAMPLE)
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
