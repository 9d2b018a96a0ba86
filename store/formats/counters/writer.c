#include "formats/counters/writer.h"

#include "facts/counter/value_columns.h"
#include "facts/counter/value_index.h"
#include "formats/counters/line_marks.h"

enum { FACT_BYTES = 32 << 10, NAME_SHARE = 8 };
/* Once a block of so many samples has fitted columns, the file is a long table. */
enum { COLUMN_ROWS = 64, COLUMN_BLOCK_BYTES = 256 << 10 };

struct name_state {
	struct stats stats; /* since the last statistics */
	uint64_t block;     /* the last one that listed it */
	uint32_t index;     /* there */
};

struct counters {
	uint32_t source;
	const char *format;
	struct slice file_host;             /* for samples that name none */
	struct buf file_job;                /* for all samples */
	VEC(struct label_cell) file_labels; /* likewise */
	struct interner names;              /* each as put_metric() writes it */
	VEC(struct name_state) states;

	const struct window *window;
	struct sink *sink;
	size_t last_index; /* of the latest sample */

	uint64_t block; /* counts from 1 */
	struct buf listed, samples;
	uint32_t listed_count, sample_count;
	bool has_columns;
	uint64_t line;      /* of the block's latest sample */
	int64_t next_index; /* the name that its next value most likely has */

	VEC(uint32_t) tallied;
	struct sole host, job;
	struct lead_writer leads;
	struct block_range blocks; /* since the last statistics; `first` is 0 if there is none */
	struct buf fact;
	struct line_marks marks;
};

struct counters *counters_new(const struct file_info *file, const char *format)
{
	struct counters *c = NEW(struct counters);
	AUTO_FREE label_list labels = { 0 };

	*c = (struct counters){ .source = file->source, .format = format, .block = 1 };
	c->file_host = file->name.host;
	if (file->options && file->options->host)
		c->file_host = slice_of(file->options->host);
	if (file->has_job)
		job_id_print(&c->file_job, &file->job);
	file_find_labels(file, &labels);
	vec_each(label, &labels) {
		uint32_t name =
			counters_name(c, (struct metric){ label->name, .flags = METRIC_OF_FILE });

		vec_push(&c->file_labels, (struct label_cell){ name, label->text });
	}
	return c;
}

void counters_free(struct counters *c)
{
	intern_release(&c->names);
	vec_release(&c->states);
	buf_release(&c->listed);
	buf_release(&c->samples);
	vec_release(&c->tallied);
	buf_release(&c->host.text);
	buf_release(&c->job.text);
	buf_release(&c->file_job);
	vec_release(&c->file_labels);
	lead_writer_release(&c->leads);
	buf_release(&c->fact);
	line_marks_release(&c->marks);
	free(c);
}

uint32_t counters_name(struct counters *c, struct metric metric)
{
	c->fact.len = 0;
	put_metric(&c->fact, metric);

	uint32_t id = intern(&c->names, buf_slice(&c->fact));

	if (id == c->states.len)
		vec_push(&c->states, (struct name_state){ 0 });
	return id;
}

static void emit(struct counters *c, enum fact_table table)
{
	AUTO_BUF key = { 0 };

	put_run_key(&key, c->source);
	put_fixed(&key, c->window->first_number + c->last_index, sizeof(uint64_t));
	sink_line(c->sink, c->last_index);
	sink_fact(c->sink, table, buf_slice(&key), buf_slice(&c->fact));
}

static void flush_block(struct counters *c)
{
	if (!c->samples.len)
		return;
	c->fact.len = 0;
	put_uint(&c->fact, c->listed_count);
	buf_add(&c->fact, buf_slice(&c->listed));
	put_uint(&c->samples, 0);

	bool is_long =
		c->has_columns || (c->sample_count >= COLUMN_ROWS && c->samples.len >= FACT_BYTES);

	c->has_columns = is_long && samples_to_columns(buf_slice(&c->samples), &c->fact);
	if (!c->has_columns)
		buf_add(&c->fact, buf_slice(&c->samples));
	emit(c, FACT_VALUES);
	c->listed.len = c->samples.len = 0;
	c->listed_count = c->sample_count = 0;
	c->line = 0;
	c->block++;
}

static void flush_stats(struct counters *c)
{
	for (size_t i = 0; i < c->tallied.len;) {
		c->fact.len = 0;
		put_text(&c->fact, slice_of(c->format));
		put_sole(&c->fact, &c->host);
		put_sole(&c->fact, &c->job);
		for (size_t limit = c->fact.len + FACT_BYTES;
		     i < c->tallied.len && c->fact.len < limit; i++) {
			struct stats *stats = &c->states.at[c->tallied.at[i]].stats;

			buf_add(&c->fact, intern_text(&c->names, c->tallied.at[i]));
			put_stats(&c->fact, stats);
			*stats = (struct stats){ 0 };
		}
		emit(c, FACT_RUN);
	}
	c->tallied.len = c->host.text.len = c->job.text.len = 0;
	c->host.several = c->job.several = false;
}

static void emit_lead(void *sink, enum fact_table table, struct slice key, struct slice value)
{
	sink_fact(sink, table, key, value);
}

static void flush_leads(struct counters *c)
{
	if (!c->blocks.first)
		return;
	c->blocks.source = c->source;
	sink_line(c->sink, c->last_index);
	lead_writer_flush(&c->leads, c->blocks, c->tallied.len ? emit_lead : NULL, c->sink);
	c->blocks = (struct block_range){ 0 };
}

void counters_begin(struct counters *c, const struct window *window, struct sink *sink)
{
	c->window = window;
	c->sink = sink;
}

void counters_end(struct counters *c)
{
	flush_block(c);
	flush_leads(c);
	flush_stats(c);
}

static uint32_t index_in_block(struct counters *c, uint32_t id)
{
	struct name_state *state = &c->states.at[id];

	if (state->block != c->block) {
		state->block = c->block;
		state->index = c->listed_count++;
		buf_add(&c->listed, intern_text(&c->names, id));
	}
	return state->index;
}

/* Fills in what the file tells about the sample. */
static struct sample place_sample(struct counters *c, size_t last_index,
				  const struct sample *sample)
{
	uint64_t line = c->window->first_number + last_index;
	struct sample placed = *sample;

	if (!sample->host.len)
		placed.host = c->file_host;
	if (c->file_job.len)
		placed.job = buf_slice(&c->file_job);
	c->blocks.first = c->blocks.first ? MIN(c->blocks.first, line) : line;
	c->blocks.last = MAX(c->blocks.last, line);
	lead_writer_add(&c->leads, &placed, c->file_job.len);
	return placed;
}

void counters_header(struct counters *c, size_t index)
{
	if (c->window->infos)
		c->window->infos[index].is_timeless = true;
}

void counters_event(struct counters *c, size_t last_index, const struct sample *sample)
{
	if (c->window->infos)
		mark_lines(&c->marks, c->window, last_index, sample);
}

static void put_labels(struct counters *c, const struct label_cell *labels, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		put_uint(&c->samples, index_in_block(c, labels[i].name));
		put_text(&c->samples, labels[i].text);
	}
}

void counters_sample(struct counters *c, size_t last_index, const struct sample *sample,
		     const struct label_cell *labels, size_t label_count)
{
	/*
	 * A file's last line may be cut short and replaced later. Its facts then go, so they must
	 * not cover any other line.
	 */
	if (c->window->last && last_index + 1 == c->window->count && last_index != c->last_index)
		counters_end(c);
	/* In a wide table, blocks grow so that the names stay a small part of them. */
	if (c->samples.len >= MAX(c->has_columns ? COLUMN_BLOCK_BYTES : FACT_BYTES,
				  c->listed.len * NAME_SHARE) &&
	    last_index != c->last_index) /* a line is the key of only one block */
		flush_block(c);
	if (c->samples.len)
		put_uint(&c->samples, 0);

	struct sample placed = place_sample(c, last_index, sample);

	counters_event(c, last_index, sample);
	put_sample(&c->samples, &placed, c->line);
	put_uint(&c->samples, label_count + c->file_labels.len);
	put_labels(c, labels, label_count);
	put_labels(c, c->file_labels.at, c->file_labels.len);
	sole_add(&c->host, placed.host);
	sole_add(&c->job, placed.job);
	c->sample_count++;
	c->line = sample->line;
	c->next_index = 0;
	c->last_index = last_index;
	sink_line(c->sink, last_index);
}

static inline struct stats *start_value(struct counters *c, uint32_t metric, bool missing)
{
	struct stats *stats = &c->states.at[metric].stats;
	int64_t index = index_in_block(c, metric);

	put_uint(&c->samples, 1 + 2 * zigzag(index - c->next_index) + missing);
	c->next_index = index + 1;
	if (!stats->count && !stats->missing)
		vec_push(&c->tallied, metric);
	return stats;
}

void counters_number(struct counters *c, uint32_t metric, const struct number *number)
{
	stats_add(start_value(c, metric, false), number);
	put_number(&c->samples, *number);
}

void counters_missing(struct counters *c, uint32_t metric, struct slice reason)
{
	start_value(c, metric, true)->missing++;
	put_text(&c->samples, reason);
}
