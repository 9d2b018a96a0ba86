#include "facts/counter/value_index.h"

enum { FACT_BYTES = 16 << 10 };

struct block_range get_block_range(struct wire *w)
{
	struct block_range range;

	range.source = (uint32_t)get_uint(w);
	range.first = get_uint(w);
	range.last = get_uint(w);
	return range;
}

bool get_lead_time(struct wire *w, int64_t *time)
{
	if (!w->in.len)
		return false;
	*time = (int64_t)((uint64_t)*time + (uint64_t)get_int(w));
	return !w->bad;
}

uint32_t lead_hour(int64_t time)
{
	return (uint32_t)(MAX(time, 0) / MICROS / 3600);
}

bool sample_names_job(const struct sample *sample)
{
	return sample->job.len && !slice_eq(sample->job, S("0"));
}

bool sample_job_key(const struct sample *sample, struct job_key *key)
{
	struct slice rest = sample->job;
	struct job_id id;

	if (!job_id_take(&rest, &id) || (rest.len && *rest.ptr != '.'))
		return false;
	*key = job_key_of(&id);
	return true;
}

static void forget_times(struct lead_writer *w)
{
	vec_each(times, &w->times)
		buf_release(&times->bytes);
	w->times.len = 0;
}

void lead_writer_release(struct lead_writer *w)
{
	forget_times(w);
	vec_release(&w->times);
	intern_release(&w->keys);
	buf_release(&w->key);
}

static bool make_key(struct buf *out, const struct sample *sample, bool own_file)
{
	struct job_key job;

	out->len = 0;
	if (own_file || sample_names_job(sample)) {
		if (!sample_job_key(sample, &job))
			return false;
		buf_addc(out, FACT_JOB_VALUES);
		buf_add(out, job_key_slice(&job));
		buf_addc(out, (char)own_file);
	} else if (sample->time != TIME_NONE && sample->host.len &&
		   sample->host.len <= HOST_NAME_LIMIT) {
		buf_addc(out, FACT_HOST_VALUES);
		put_fixed(out, lead_hour(sample->time), HOUR_BYTES);
		buf_add(out, sample->host);
	}
	return out->len;
}

void lead_writer_add(struct lead_writer *w, const struct sample *sample, bool own_file)
{
	if (!make_key(&w->key, sample, own_file))
		return;
	if (!w->times.len || !slice_eq(intern_text(&w->keys, w->latest), buf_slice(&w->key)))
		w->latest = intern(&w->keys, buf_slice(&w->key));
	if (w->latest == w->times.len)
		vec_push(&w->times, (struct lead_times){ 0 });

	struct lead_times *times = &w->times.at[w->latest];

	if (own_file || (times->bytes.len && times->last == sample->time))
		return;
	put_int(&times->bytes, (int64_t)((uint64_t)sample->time - (uint64_t)times->last));
	times->last = sample->time;
}

/* Takes as many times as one fact should hold. `time` is the one before them. */
static void put_times(struct buf *out, struct wire *times, int64_t *time)
{
	uint64_t before = 0;

	while (out->len < FACT_BYTES && get_lead_time(times, time)) {
		put_int(out, (int64_t)((uint64_t)*time - before));
		before = (uint64_t)*time;
	}
}

void lead_writer_flush(struct lead_writer *w, struct block_range range, fact_emitter *emit,
		       void *context)
{
	AUTO_BUF value = { 0 };

	for (uint32_t i = 0; emit && i < w->times.len; i++) {
		struct slice key = intern_text(&w->keys, i);
		struct wire times = { buf_slice(&w->times.at[i].bytes) };
		int64_t time = 0;

		do {
			value.len = 0;
			put_uint(&value, range.source);
			put_uint(&value, range.first);
			put_uint(&value, range.last);
			put_times(&value, &times, &time);
			emit(context, (enum fact_table)key.ptr[0], slice_from(key, 1),
			     buf_slice(&value));
		} while (times.in.len);
	}
	if (w->times.len)
		intern_clear(&w->keys);
	forget_times(w);
}
