/*
 * Scrapes of a Prometheus exporter, one after another.
 *
 * Series with the same labels and time stamp in one scrape are one sample. Counters are cumulative,
 * and so are the sums, counts and buckets of histograms and summaries. NaN, the infinities and
 * DCGM's codes for no value are missing.
 */
#include "formats/counters/embedded.h"
#include "formats/counters/monotonic_check.h"
#include "formats/counters/nvidia/dcgm.h"
#include "formats/counters/prometheus_line.h"
#include "parse/csv_row.h"

enum {
	SURE = 97,
	SERIES_PER_STRAY = 4,
	KEY_LIMIT = 1 << 18, /* in a table of keys; then it starts afresh */
	KEY_BYTES_LIMIT = 16 << 20,
};

static const char *const host_labels[] = { "Hostname", "hostname", "host",
					   "nodename", "node",     "instance" };
/* Prometheus's own `job` names a group of targets. */
static const char *const job_labels[] = { "hpc_job",    "jobid",       "job_id",   "slurm_job_id",
					  "slurmjobid", "slurm_jobid", "slurm_job" };

/* Maps keys to numbers, which start as 0. */
struct key_table {
	struct interner keys;
	VEC(uint64_t) values;
};

enum family_type { FAMILY_UNTYPED, FAMILY_GAUGE, FAMILY_COUNTER, FAMILY_DISTRIBUTION };

struct prometheus {
	struct counters *writer;
	struct sink *sink;
	struct series_line line;
	VEC(struct label_cell) labels;
	struct key_table types;   /* by the name of a family */
	struct key_table samples; /* of this scrape, by labels and time: their numbers */
	struct key_table seen;    /* in this scrape: types and series */
	struct monotonic_check monotonic;
	struct buf key;
	bool in_output;    /* among a program's lines, of which "step 5" looks like a series */
	struct buf family; /* then only those of the latest TYPE are read */
};

static void keys_clear(struct key_table *t)
{
	if (t->values.len)
		intern_clear(&t->keys);
	t->values.len = 0;
}

static uint64_t *keys_at(struct key_table *t, struct slice key)
{
	if (t->values.len >= KEY_LIMIT || t->keys.text.len >= KEY_BYTES_LIMIT)
		keys_clear(t);

	uint32_t id = intern(&t->keys, key);

	if (id == t->values.len)
		vec_push(&t->values, 0);
	return &t->values.at[id];
}

static void keys_release(struct key_table *t)
{
	intern_release(&t->keys);
	vec_release(&t->values);
}

static int prometheus_probe(const struct file_head *head, const struct file_info *file)
{
	struct slice rest = head->text;
	AUTO(series_line_release) struct series_line series = { 0 };
	bool marked = slice_ends(slice_of(file->file_name), S(".prom"));
	size_t good = 0;
	size_t strays = 0;
	struct slice line;

	if (!marked && !slice_has(rest, '#') && !slice_has(rest, '{'))
		return 0;
	while (strays <= good + SERIES_PER_STRAY && slice_next(&rest, '\n', &line)) {
		line = slice_trim(without_bom(line));
		if (slice_starts(line, S("# TYPE ")) || slice_starts(line, S("# HELP "))) {
			marked = true;
			good++;
		} else if (!line.len || *line.ptr == '#') {
			continue;
		} else if (series_line_read(&series, line)) {
			strays++;
		} else {
			marked |= series.labels.len > 0;
			good++;
		}
	}
	return marked && good && strays * SERIES_PER_STRAY <= good + SERIES_PER_STRAY - 2 ? SURE
											  : 0;
}

static void *prometheus_open(UNUSED struct slice head, const struct file_info *file)
{
	struct prometheus *p = NEW(struct prometheus);

	p->writer = counters_new(file, "prometheus");
	return p;
}

static void prometheus_close(void *state)
{
	struct prometheus *p = state;

	counters_free(p->writer);
	series_line_release(&p->line);
	vec_release(&p->labels);
	keys_release(&p->types);
	keys_release(&p->samples);
	keys_release(&p->seen);
	monotonic_release(&p->monotonic);
	buf_release(&p->key);
	buf_release(&p->family);
	free(p);
}

/* Nothing comes twice in one scrape, so a key that comes again begins the next scrape. */
static void note_in_scrape(struct prometheus *p, struct slice key)
{
	if (!(*keys_at(&p->seen, key))++)
		return;
	keys_clear(&p->seen);
	keys_clear(&p->samples);
	*keys_at(&p->seen, key) = 1;
}

static void read_comment(struct prometheus *p, size_t at, struct slice line)
{
	struct slice type = line;
	struct slice name;

	if (!slice_skip(&type, S("# TYPE ")) || !slice_cut(&type, ' ', &name))
		return;
	counters_header(p->writer, at);
	note_in_scrape(p, line);
	if (slice_skip(&name, S("\"")))
		slice_chop(&name, S("\""));
	buf_set(&p->family, name);
	type = slice_trim(type);
	if (slice_eq(type, S("counter")))
		*keys_at(&p->types, name) = FAMILY_COUNTER;
	else if (slice_eq(type, S("histogram")) || slice_eq(type, S("summary")))
		*keys_at(&p->types, name) = FAMILY_DISTRIBUTION;
	else if (slice_eq(type, S("gauge")))
		*keys_at(&p->types, name) = FAMILY_GAUGE;
}

/* Where no type is given, the convention holds that a counter's name ends in _total. */
static bool is_cumulative(struct prometheus *p, struct slice name)
{
	uint64_t type = *keys_at(&p->types, name);

	if (type != FAMILY_UNTYPED)
		return type == FAMILY_COUNTER;
	if (slice_chop(&name, S("_sum")) || slice_chop(&name, S("_count")) ||
	    slice_chop(&name, S("_bucket")))
		return *keys_at(&p->types, name) == FAMILY_DISTRIBUTION;
	return slice_ends(name, S("_total"));
}

static bool is_dcgm_blank(const struct series_line *s)
{
	return slice_eq_nocase(slice_head(s->name, strlen("dcgm_")), S("dcgm_")) &&
	       dcgm_is_blank(s->number);
}

static struct slice without_port(struct slice address)
{
	const char *colon = memrchr(address.ptr, ':', address.len);
	uint64_t port;

	if (!colon || !slice_to_u64(slice_between(colon + 1, slice_end(address)), &port))
		return address;
	return slice_between(address.ptr, colon);
}

/* A `node` that is a number is a NUMA node. */
static struct slice find_host(const struct series_line *s)
{
	uint64_t number;

	for (size_t i = 0; i < COUNT_OF(host_labels); i++) {
		struct slice text = series_line_label(s, host_labels[i]);

		if (text.len && !slice_to_u64(text, &number))
			return without_port(text);
	}
	return S("");
}

static struct slice find_job(const struct series_line *s)
{
	if (slice_eq(series_line_label(s, "manager"), S("slurm")) &&
	    series_line_label(s, "uuid").len)
		return series_line_label(s, "uuid");
	for (size_t i = 0; i < COUNT_OF(job_labels); i++) {
		struct slice text = series_line_label(s, job_labels[i]);

		if (text.len && is_digit(*text.ptr) && !slice_eq(text, S("0")))
			return text;
	}
	return S("");
}

static bool is_same_text(struct slice a, struct slice b)
{
	return a.ptr == b.ptr && a.len == b.len;
}

/*
 * Makes the labels, less the one that gave the host, and a key of all of them and the time. The
 * job's stays, since two jobs on one host have counters of their own.
 */
static void gather_labels(struct prometheus *p, const struct sample *sample)
{
	p->labels.len = p->key.len = 0;
	vec_each(label, &p->line.labels) {
		uint32_t id = counters_name(p->writer, (struct metric){ label->name });

		put_uint(&p->key, id);
		put_text(&p->key, label->text);
		if (!is_same_text(label->text, sample->host))
			vec_push(&p->labels, (struct label_cell){ id, label->text });
	}
	put_int(&p->key, sample->time);
}

static uint64_t number_sample(struct prometheus *p, const struct sample *sample)
{
	size_t sample_bytes = p->key.len;

	buf_add(&p->key, p->line.name);
	note_in_scrape(p, buf_slice(&p->key));

	uint64_t *number = keys_at(&p->samples, slice_head(buf_slice(&p->key), sample_bytes));

	if (!*number)
		*number = sample_number(sample->line, 0);
	return *number;
}

static void check_rise(struct prometheus *p, const struct sample *sample, uint32_t id)
{
	monotonic_sample(&p->monotonic, sample->host, p->labels.at, p->labels.len);
	monotonic_check(&p->monotonic, p->sink, id, p->line.name, p->line.number);
}

static void write_series(struct prometheus *p, size_t at, uint64_t line_number)
{
	const struct series_line *s = &p->line;
	struct sample sample = { 0, line_number, s->time, find_host(s), find_job(s) };
	struct metric metric = { s->name, S(""),
				 is_cumulative(p, s->name) ? METRIC_CUMULATIVE : 0 };
	uint32_t id = counters_name(p->writer, metric);

	gather_labels(p, &sample);
	sample.number = number_sample(p, &sample);
	counters_sample(p->writer, at, &sample, p->labels.at, p->labels.len);
	if (s->missing || is_dcgm_blank(s)) {
		counters_missing(p->writer, id, s->value);
		return;
	}
	counters_number(p->writer, id, &s->number);
	if (metric.flags && s->number.digits < 0)
		sink_warn(p->sink, "%.*s: the count %.*s is negative", FMT(s->name), FMT(s->value));
	else if (metric.flags)
		check_rise(p, &sample, id);
}

static bool is_of_family(struct slice line, struct slice family)
{
	if (!family.len || !slice_skip(&line, family) || !line.len)
		return false;
	return slice_has(S("{_ \t"), *line.ptr);
}

static void read_line(struct prometheus *p, const struct window *window, size_t at)
{
	struct slice line = slice_trim(without_bom(window->lines[at]));

	if (!line.len || *line.ptr == '#') {
		read_comment(p, at, line);
		return;
	}
	if (p->in_output && !is_of_family(line, buf_slice(&p->family)))
		return;

	const char *fault = series_line_read(&p->line, line);

	if (!fault) {
		write_series(p, at, window->first_number + at);
		return;
	}
	sink_line(p->sink, at);
	sink_warn(p->sink, "%s; the line is not counted", fault);
}

static size_t prometheus_read(void *state, const struct window *window, struct sink *sink)
{
	struct prometheus *p = state;

	p->sink = sink;
	counters_begin(p->writer, window, sink);
	for (size_t at = 0; at < window->count; at++)
		read_line(p, window, at);
	counters_end(p->writer);
	return window->count;
}

const struct reader prometheus_reader = {
	.name = "prometheus",
	.summary = "Prometheus's text format, as exporters serve it",
	.kind = READS_COUNTERS,
	.probe = prometheus_probe,
	.open = prometheus_open,
	.close = prometheus_close,
	.read = prometheus_read,
};

static bool in_output_begins(const struct output_line *line)
{
	return slice_starts(line->text, S("# TYPE "));
}

static void *in_output_open(struct slice head, const struct file_info *file)
{
	struct prometheus *p = prometheus_open(head, file);

	p->in_output = true;
	return p;
}

const struct reader prometheus_in_output = {
	.open = in_output_open,
	.close = prometheus_close,
	.read = prometheus_read,
	.begins = in_output_begins,
};
