#include "facts/counter/filter_block.h"

#include "facts/counter/value_columns.h"

#define UNLISTED UINT32_MAX

struct sifted_name {
	struct metric metric;
	uint32_t index; /* in the new block */
	struct stats stats;
};

struct sifting {
	struct wire in;
	VEC(struct sifted_name) names;
	size_t first_name;     /* of the block that `in` reads */
	uint64_t last_kept;    /* the line of the last sample that stayed */
	VEC(uint32_t) tallied; /* the names that have values, in order of the first */
	uint32_t listed_count;
	struct buf listed, samples;
	struct buf unpacked[2]; /* the samples of the blocks that are stored by column */
	struct sole host, job;
	struct lead_writer leads;
};

static void sifting_release(struct sifting *s)
{
	vec_release(&s->names);
	vec_release(&s->tallied);
	buf_release(&s->listed);
	buf_release(&s->samples);
	buf_release(&s->unpacked[0]);
	buf_release(&s->unpacked[1]);
	buf_release(&s->host.text);
	buf_release(&s->job.text);
	lead_writer_release(&s->leads);
}

/* Lists it in the new block. NULL if there is no such name. */
static struct sifted_name *use_name(struct sifting *s, uint64_t index)
{
	index += s->first_name;
	s->in.bad |= index >= s->names.len;
	if (s->in.bad)
		return NULL;

	struct sifted_name *name = &s->names.at[index];

	if (name->index == UNLISTED) {
		name->index = s->listed_count++;
		put_metric(&s->listed, name->metric);
	}
	return name;
}

static void sift_labels(struct sifting *s, bool stays)
{
	uint64_t count = get_uint(&s->in);

	if (stays)
		put_uint(&s->samples, count);
	for (; count && !s->in.bad; count--) {
		uint64_t index = get_uint(&s->in);
		struct slice text = get_text(&s->in);
		const struct sifted_name *name = stays ? use_name(s, index) : NULL;

		if (name) {
			put_uint(&s->samples, name->index);
			put_text(&s->samples, text);
		}
	}
}

static void sift_values(struct sifting *s, bool stays)
{
	uint64_t next_old = 0;
	int64_t next_new = 0;

	for (uint64_t tag; (tag = get_uint(&s->in)); next_old++) {
		bool missing = --tag % 2;
		struct slice reason = missing ? get_text(&s->in) : S("");
		struct number number = missing ? (struct number){ 0 } : get_number(&s->in);

		next_old += (uint64_t)unzigzag(tag / 2);

		struct sifted_name *name = stays ? use_name(s, next_old) : NULL;

		if (!name)
			continue;
		if (!name->stats.count && !name->stats.missing)
			vec_push(&s->tallied, (uint32_t)(name - s->names.at));
		put_uint(&s->samples, 1 + 2 * zigzag(name->index - next_new) + missing);
		next_new = (int64_t)name->index + 1;
		if (missing) {
			name->stats.missing++;
			put_text(&s->samples, reason);
		} else {
			stats_add(&name->stats, &number);
			put_number(&s->samples, number);
		}
	}
	if (stays)
		put_uint(&s->samples, 0);
}

static void take_names(struct sifting *s, struct buf *room)
{
	for (uint64_t n = get_uint(&s->in); n && !s->in.bad; n--)
		vec_push(&s->names, (struct sifted_name){ get_metric(&s->in), UNLISTED });
	if (samples_are_columns(s->in.in)) {
		s->in.bad |= !columns_to_samples(s->in.in, room);
		s->in.in = buf_slice(room);
	}
}

/* `in` is at the sample's labels. */
static void sift_sample(struct sifting *s, const struct sample *sample, bool stays)
{
	if (stays) {
		put_sample(&s->samples, sample, s->last_kept);
		s->last_kept = sample->line;
	}
	sift_labels(s, stays);
	sift_values(s, stays);
}

static void put_block(const struct sifting *s, struct buf *out)
{
	put_uint(out, s->listed_count);
	buf_add(out, buf_slice(&s->listed));
	buf_add(out, buf_slice(&s->samples));
}

static void emit_facts(struct sifting *s, const struct sample_filter *filter, struct slice key)
{
	AUTO_BUF fact = { 0 };
	struct wire place = { key };
	struct block_range range = { (uint32_t)get_fixed(&place, RUN_KEY_BYTES) };

	put_block(s, &fact);
	filter->emit(filter->context, FACT_VALUES, key, buf_slice(&fact));
	fact.len = 0;
	put_text(&fact, filter->format);
	put_sole(&fact, &s->host);
	put_sole(&fact, &s->job);
	vec_each(index, &s->tallied) {
		put_metric(&fact, s->names.at[*index].metric);
		put_stats(&fact, &s->names.at[*index].stats);
	}
	filter->emit(filter->context, FACT_RUN, key, buf_slice(&fact));
	range.first = range.last = get_fixed(&place, sizeof(uint64_t));
	lead_writer_flush(&s->leads, range, filter->emit, filter->context);
}

bool filter_block(const struct sample_filter *filter, struct slice key, struct slice block)
{
	AUTO(sifting_release) struct sifting s = { { block } };
	struct sample sample = { 0 };

	take_names(&s, s.unpacked);
	while (s.in.in.len && !s.in.bad) {
		get_sample(&s.in, &sample);

		bool stays = filter->stays(filter->context, &sample);

		if (stays) {
			sole_add(&s.host, sample.host);
			sole_add(&s.job, sample.job);
			lead_writer_add(&s.leads, &sample, filter->own_file);
		}
		sift_sample(&s, &sample, stays);
	}
	if (!s.in.bad && s.tallied.len)
		emit_facts(&s, filter, key);
	return !s.in.bad;
}

/* One of two blocks that are being joined, at the labels of its next sample. */
struct block_half {
	struct wire in;
	size_t first_name;
	struct sample sample;
	bool has_sample;
};

static void take_sample(struct sifting *s, struct block_half *half)
{
	half->has_sample = s->in.in.len && !s->in.bad;
	if (half->has_sample)
		get_sample(&s->in, &half->sample);
	half->in = s->in;
}

bool join_blocks(struct buf *block, struct slice more)
{
	AUTO(sifting_release) struct sifting s = { 0 };
	AUTO_BUF joined = { 0 };
	struct block_half halves[2] = { { { buf_slice(block) } }, { { more } } };

	for (struct block_half *half = halves; half < halves + 2; half++) {
		s.in = half->in;
		half->first_name = s.names.len;
		take_names(&s, &s.unpacked[half - halves]);
		take_sample(&s, half);
	}
	while (halves[0].has_sample || halves[1].has_sample) {
		struct block_half *half = &halves[!halves[0].has_sample ||
						  (halves[1].has_sample &&
						   halves[1].sample.line < halves[0].sample.line)];

		s.in = half->in;
		s.first_name = half->first_name;
		sift_sample(&s, &half->sample, true);
		take_sample(&s, half);
	}
	put_block(&s, &joined);
	buf_set(block, buf_slice(&joined));
	return !halves[0].in.bad && !halves[1].in.bad;
}
