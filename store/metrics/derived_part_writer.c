#include "metrics/derived_part_writer.h"

enum { STRETCH_BYTES = 16 << 10, MOST_WAITING_BYTES = 8 << 20, MOST_LANE_BYTES = 12 << 20 };

struct part_lane {
	struct sample_order latest; /* in any of its stretches so far */
	/* The stretch that is being gathered, as the sorter's value; or nothing. */
	struct buf stretch;
	struct sample_order first;
	size_t track;
};

struct part_track {
	uint32_t lane;
	struct sample_order order;
	struct part_head head;
	size_t first_reading;
};

void part_writer_release(struct part_writer *w)
{
	vec_each(lane, &w->lanes)
		buf_release(&lane->stretch);
	sorter_free_p(&w->sorter);
	intern_release(&w->lane_keys);
	vec_release(&w->lanes);
	vec_release(&w->tracks);
	vec_release(&w->readings);
	buf_release(&w->key);
	buf_release(&w->value);
	w->sorter = NULL;
}

static int add_pair(struct part_writer *w, struct slice lane, struct sample_order order,
		    struct slice value, struct error *err)
{
	buf_set(&w->key, lane);
	put_sample_order(&w->key, order);
	return sorter_add(w->sorter, buf_slice(&w->key), value, err);
}

static void add_bytes(struct buf *out, const void *bytes, size_t count)
{
	buf_add(out, (struct slice){ bytes, count });
}

int part_writer_add(struct part_writer *w, const struct part_draft *part, struct error *err)
{
	w->value.len = 0;
	add_bytes(&w->value, &part->head, sizeof(part->head));
	add_bytes(&w->value, part->readings, part->head.readings * sizeof(*part->readings));
	return add_pair(w, part->lane, part->order, buf_slice(&w->value), err);
}

bool part_writer_add_track(struct part_writer *w, const struct part_draft *part)
{
	bool has_room =
		w->lane_keys.text.len + w->lanes.len * sizeof(struct part_lane) < MOST_LANE_BYTES;
	uint32_t lane = has_room ? intern(&w->lane_keys, part->lane)
				 : intern_find(&w->lane_keys, part->lane);

	if (lane == INTERN_NONE)
		return false;
	if (lane == w->lanes.len)
		vec_push(&w->lanes, (struct part_lane){ { TIME_NONE } });
	vec_push(&w->tracks, (struct part_track){ lane, part->order, part->head, w->readings.len });
	for (size_t i = 0; i < part->head.readings; i++)
		vec_push(&w->readings, part->readings[i]);
	return true;
}

static int end_stretch(struct part_writer *w, uint32_t id, struct error *err)
{
	struct part_lane *lane = &w->lanes.at[id];
	AUTO_BUF stretch = lane->stretch;

	if (!stretch.len)
		return 0;
	lane->stretch = (struct buf){ 0 };
	w->waiting_bytes -= stretch.cap;
	return add_pair(w, intern_text(&w->lane_keys, id), lane->first, buf_slice(&stretch), err);
}

static int end_stretches(struct part_writer *w, struct error *err)
{
	vec_each(track, &w->tracks)
		TRY(end_stretch(w, track->lane, err));
	return 0;
}

/* Writes the sample in full, as the first of a pair. */
static void put_first(const struct part_writer *w, const struct part_track *track,
		      const struct later_sample *sample, struct buf *out)
{
	struct part_head head = track->head;

	head.time = time_like(head.time, sample);
	add_bytes(out, &head, sizeof(head));
	for (size_t i = 0; i < head.readings; i++) {
		struct input_reading reading = w->readings.at[track->first_reading + i];

		reading.value = sample->values[reading.column];
		add_bytes(out, &reading, sizeof(reading));
	}
}

int part_writer_extend(struct part_writer *w, size_t track, const struct later_sample *sample,
		       struct error *err)
{
	const struct part_track *t = &w->tracks.at[track];
	struct part_lane *lane = &w->lanes.at[t->lane];
	struct sample_order order = order_like(t->order, sample);

	if (sample_order_compare(order, lane->latest) <= 0) {
		w->value.len = 0;
		put_first(w, t, sample, &w->value);
		return add_pair(w, intern_text(&w->lane_keys, t->lane), order, buf_slice(&w->value),
				err);
	}
	if (lane->track != track || lane->stretch.len + sizeof(*sample) > STRETCH_BYTES)
		TRY(end_stretch(w, t->lane, err));
	w->waiting_bytes -= lane->stretch.cap;
	if (lane->stretch.len) {
		add_bytes(&lane->stretch, sample, later_sample_bytes(&t->head));
	} else {
		lane->first = order;
		lane->track = track;
		put_first(w, t, sample, &lane->stretch);
	}
	lane->latest = order;
	w->waiting_bytes += lane->stretch.cap;
	return w->waiting_bytes > MOST_WAITING_BYTES ? end_stretches(w, err) : 0;
}

int part_writer_end_tracks(struct part_writer *w, struct error *err)
{
	TRY(end_stretches(w, err));
	w->tracks.len = w->readings.len = 0;
	return 0;
}
