#include "db/segment/line_stamps.h"

#include "db/codec/runs.h"
#include "db/snapshot/volume.h"

static void steps_add(struct line_steps *steps, uint32_t line, uint64_t value)
{
	if (!steps->list.len || vec_last(&steps->list)->value != value)
		vec_push(&steps->list, (struct line_step){ line, value });
}

static void steps_write(const struct line_steps *steps, struct chunk_writer *out,
			enum section_id id)
{
	AUTO_BUF bytes = { 0 };
	struct line_step last = { 0 };

	vec_each(step, &steps->list) {
		put_uint(&bytes, step->start - last.start);
		put_uint(&bytes, step->value - last.value);
		last = *step;
	}
	chunk_add(out, id, buf_slice(&bytes), false);
	chunk_end_section(out, id);
}

void stamp_writer_release(struct stamp_writer *w)
{
	vec_release(&w->serials.list);
	vec_release(&w->batches.list);
	vec_release(&w->rereads.list);
}

void stamps_add(struct stamp_writer *w, uint32_t line, const struct line_stamp *stamp)
{
	steps_add(&w->serials, line, stamp->serial - line);
	steps_add(&w->batches, line, (uint64_t)stamp->batch_time);
	steps_add(&w->rereads, line, (uint64_t)stamp->reread_time);
}

void stamps_write(const struct stamp_writer *w, struct chunk_writer *out)
{
	out->segment.serial = w->serials.list.at[0].value;
	vec_each(step, &w->batches.list)
		out->segment.batch_time = MAX(out->segment.batch_time, (int64_t)step->value);
	if (w->batches.list.len > 1)
		steps_write(&w->batches, out, SECTION_BATCHES);
	if (w->serials.list.len > 1)
		steps_write(&w->serials, out, SECTION_SERIALS);
	if (w->rereads.list.len > 1 || w->rereads.list.at[0].value)
		steps_write(&w->rereads, out, SECTION_REREADS);
}

static void steps_free(void *object)
{
	vec_release(&((struct line_steps *)object)->list);
	free(object);
}

static int steps_get(struct store *store, const struct segment *segment, enum section_id id,
		     const struct line_steps **out, struct error *err)
{
	struct chunk_key storage;
	struct slice key = chunk_key(&storage, segment, id, 0);

	*out = cache_get(store_cache(store), key);
	if (*out)
		return 0;

	AUTO_DROP struct line_steps *steps = NEW(struct line_steps);
	AUTO_BUF bytes = { 0 };

	shared_init(&steps->shared, steps_free);
	TRY(chunk_read(store, segment, id, 0, &bytes, err));

	struct wire in = { buf_slice(&bytes) };

	for (struct line_step step = { 0 }; in.in.len; vec_push(&steps->list, step)) {
		uint64_t lines = get_uint(&in);

		in.bad |= lines >= segment->lines - step.start || !lines != !steps->list.len;
		step = (struct line_step){ step.start + (uint32_t)lines,
					   step.value + get_uint(&in) };
	}
	if (in.bad || !steps->list.len)
		return segment_damaged(store, segment, err);
	cache_put(store_cache(store), key, steps, steps->list.cap * sizeof(struct line_step));
	*out = TAKE(steps);
	return 0;
}

static const struct line_step *step_at(const struct line_steps *steps, uint32_t line)
{
	return &steps->list
			.at[partition_point(i, steps->list.len, steps->list.at[i].start <= line) -
			    1];
}

/* Leaves *value alone if the segment lacks the section. */
static int value_at(struct store *store, const struct segment *segment, enum section_id id,
		    uint32_t line, uint64_t *value, struct error *err)
{
	AUTO_DROP const struct line_steps *steps = NULL;

	if (!segment->sections[id].chunks)
		return 0;
	TRY(steps_get(store, segment, id, &steps, err));
	*value = step_at(steps, line)->value;
	return 0;
}

int line_batch_time(struct store *store, const struct segment *segment, uint32_t line, int64_t *out,
		    struct error *err)
{
	uint64_t time = (uint64_t)segment->batch_time;

	TRY(value_at(store, segment, SECTION_BATCHES, line, &time, err));
	*out = (int64_t)time;
	return 0;
}

static int raise_to_latest(struct store *store, const struct segment *segment, enum section_id id,
			   struct slice runs, int64_t *latest, struct error *err)
{
	AUTO_DROP const struct line_steps *steps = NULL;
	struct wire in = { runs };

	TRY(steps_get(store, segment, id, &steps, err));
	for (struct range run = { 0 }; get_run(&in, &run, segment->lines);)
		for (const struct line_step *step = step_at(steps, run.start);
		     step <= vec_last(&steps->list) && step->start < run.end; step++)
			*latest = MAX(*latest, (int64_t)step->value);
	return 0;
}

int lines_latest_batch(struct store *store, const struct segment *segment, struct slice runs,
		       int64_t *latest, struct error *err)
{
	if (segment->sections[SECTION_BATCHES].chunks)
		return raise_to_latest(store, segment, SECTION_BATCHES, runs, latest, err);
	*latest = runs.len ? MAX(*latest, segment->batch_time) : *latest;
	return 0;
}

int lines_latest_reread(struct store *store, const struct segment *segment, struct slice runs,
			int64_t *latest, struct error *err)
{
	return segment->sections[SECTION_REREADS].chunks
		       ? raise_to_latest(store, segment, SECTION_REREADS, runs, latest, err)
		       : 0;
}

static uint64_t serial_shift(const struct segment *segment)
{
	return segment->member ? segment->member->serial_shift : 0;
}

int line_serial(struct store *store, const struct segment *segment, uint32_t line, uint64_t *out,
		struct error *err)
{
	*out = segment->serial;
	TRY(value_at(store, segment, SECTION_SERIALS, line, out, err));
	*out += serial_shift(segment) + line;
	return 0;
}

int lines_in_sequence(struct store *store, const struct segment *segment, struct range *lines,
		      uint64_t *serial, struct error *err)
{
	AUTO_DROP const struct line_steps *steps = NULL;

	*serial = segment->serial;
	if (segment->sections[SECTION_SERIALS].chunks) {
		TRY(steps_get(store, segment, SECTION_SERIALS, &steps, err));

		const struct line_step *step = step_at(steps, lines->start);

		*serial = step->value;
		if (step < vec_last(&steps->list))
			lines->end = MIN(lines->end, step[1].start);
	}
	*serial += serial_shift(segment) + lines->start;
	return 0;
}

int line_stamp_get(struct store *store, const struct segment *segment, uint32_t line,
		   struct line_stamp *out, struct error *err)
{
	uint64_t reread = 0;

	TRY(value_at(store, segment, SECTION_REREADS, line, &reread, err));
	out->reread_time = (int64_t)reread;
	TRY(line_batch_time(store, segment, line, &out->batch_time, err));
	return line_serial(store, segment, line, &out->serial, err);
}

/* A run counts as scramble(end) - scramble(start), so two that touch add up to their union. */
static inline uint64_t scramble(uint64_t x)
{
	x = (x ^ x >> 32) * 0x9e3779b97f4a7c15;
	x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
	return x ^ x >> 32;
}

int lines_digest(struct store *store, const struct segment *segment, struct slice runs,
		 uint64_t *digest, struct error *err)
{
	AUTO_DROP const struct line_steps *steps = NULL;
	const struct line_step only = { 0, segment->serial };
	const struct line_step *step = &only;
	const struct line_step *last = &only;
	uint64_t shift = serial_shift(segment);
	struct wire in = { runs };

	if (segment->sections[SECTION_SERIALS].chunks) {
		TRY(steps_get(store, segment, SECTION_SERIALS, &steps, err));
		step = steps->list.at;
		last = vec_last(&steps->list);
	}
	for (struct range run = { 0 }; get_run(&in, &run, segment->lines);) {
		for (uint32_t start = run.start, end; start < run.end; start = end) {
			while (step < last && step[1].start <= start)
				step++;
			end = step < last ? MIN(step[1].start, run.end) : run.end;
			*digest += scramble(shift + step->value + end) -
				   scramble(shift + step->value + start);
		}
	}
	return 0;
}
