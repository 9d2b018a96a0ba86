#include "metrics/sweep.h"

#include <math.h>

#include "metrics/repeats.h"
#include "parse/number_read.h"

enum { MOST_TEXTS = 1000 }; /* a column with more is a result */
enum { RECENT_LABELS = 1024 };

/* A label or a column that may be a setting. */
struct candidate {
	bool is_known, is_given;
	uint64_t samples;
	uint32_t texts, recurring; /* the latter are at several points */
	bool differs;              /* at one point */
	bool has_words;
	double least, most;
	double ratio; /* to the point's amount, or NaN if that varies */
};

struct sweep {
	const struct snapshot *snapshot;
	struct slice label;
	uint64_t samples;
	struct interner points, run_names, names;
	VEC(enum sweep_run) runs;
	VEC(struct candidate) candidates; /* for each name */
	struct interner texts, visits;    /* by candidate and text; by candidate and point */
	VEC(uint32_t) text_points;        /* where each was first, or INTERN_NONE once it recurs */
	VEC(uint32_t) visit_texts;        /* the first of each */
	uint64_t recent[RECENT_LABELS];   /* hashes of labels at points that need no second look */
	/* Of the run in hand. */
	enum sweep_run kind;
	struct slice run;
	struct interner
		columns; /* of numbers that may be settings, though their names do not say */
	struct buf value, room, key, settings, serials, others;
};

double sweep_amount(struct slice value)
{
	struct number n;

	return number_read_plain(value, &n) && n.digits > 0 ? number_real(n) : NAN;
}

void sweep_free(struct sweep *s)
{
	struct interner *tables[] = { &s->points, &s->run_names, &s->names,
				      &s->texts,  &s->visits,    &s->columns };
	struct buf *bufs[] = {
		&s->value, &s->room, &s->key, &s->settings, &s->serials, &s->others
	};

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		intern_release(tables[i]);
	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_release(bufs[i]);
	vec_release(&s->runs);
	vec_release(&s->candidates);
	vec_release(&s->text_points);
	vec_release(&s->visit_texts);
	free(s);
}

static bool is_flat(unsigned roles)
{
	return !(roles & ~(LABEL_CASE | LABEL_REPEAT | LABEL_LANE | LABEL_NOTE));
}

/* The labels of a trace's rows, or of a profile's, describe parts of one measurement. */
static bool has_own_settings(const struct sweep *s, const struct value *value)
{
	return s->kind == SWEEP_BY_ROW ||
	       (s->kind == SWEEP_TABLE && value->sample.time == TIME_NONE &&
		is_flat(value_own_roles(value)));
}

static bool may_be_setting(const struct sweep *s, const struct value *value,
			   const struct sample_label *label)
{
	return label->role & LABEL_CASE && label->text.len && !slice_eq(label->name, s->label) &&
	       (label->role & LABEL_OF_FILE || has_own_settings(s, value));
}

static bool has_setting_columns(const struct sweep *s, const struct value *value)
{
	return s->kind == SWEEP_BY_ROW && is_flat(value_own_roles(value));
}

static uint32_t intern_pair(struct sweep *s, struct interner *in, uint32_t id, struct slice text)
{
	s->key.len = 0;
	put_uint(&s->key, id);
	buf_add(&s->key, text);
	return intern(in, buf_slice(&s->key));
}

static void add_text(struct candidate *c, struct slice text)
{
	struct number n;
	bool is_number = number_read_plain(text, &n);
	double real = is_number ? number_real(n) : NAN;

	c->texts++;
	c->has_words |= !is_number;
	c->least = fmin(c->least, real);
	c->most = real == floor(real) ? fmax(c->most, real) : INFINITY;
}

static void note_label(struct sweep *s, struct sample_label label, uint32_t point)
{
	uint32_t id = intern(&s->names, label.name);
	struct slice value = intern_text(&s->points, point);

	if (id == s->candidates.len)
		vec_push(&s->candidates,
			 (struct candidate){
				 column_role_of(label.name) & LABEL_CASE, .least = INFINITY,
				 .ratio = sweep_amount(label.text) / sweep_amount(value) });

	struct candidate *c = &s->candidates.at[id];

	c->samples++;
	c->is_given |= label.role & LABEL_OF_FILE;
	if (c->texts > MOST_TEXTS)
		return;

	uint64_t seen = slice_hash(label.text, (uint64_t)id << 32 | point);
	uint64_t *recent = &s->recent[seen % RECENT_LABELS];

	if (*recent == seen)
		return;
	*recent = seen;

	uint32_t text = intern_pair(s, &s->texts, id, label.text);

	if (text == s->text_points.len) {
		vec_push(&s->text_points, point);
		add_text(c, label.text);
	} else if (s->text_points.at[text] != point && s->text_points.at[text] != INTERN_NONE) {
		s->text_points.at[text] = INTERN_NONE;
		c->recurring++;
	}

	uint32_t visit = intern_pair(s, &s->visits, id, value);

	if (visit == s->visit_texts.len)
		vec_push(&s->visit_texts, text);
	c->differs |= s->visit_texts.at[visit] != text;
	if (!isnan(c->ratio) &&
	    !(fabs(sweep_amount(label.text) / sweep_amount(value) / c->ratio - 1) < 1e-9))
		c->ratio = NAN;
}

static void note_columns(struct sweep *s, const struct value *value, uint32_t point)
{
	for (uint32_t i = 0; i < intern_count(&s->columns); i++) {
		struct slice name = intern_text(&s->columns, i);
		uint32_t id = intern_find(&s->names, name);

		if (id != INTERN_NONE && s->candidates.at[id].texts > MOST_TEXTS)
			continue;

		struct slice text = value_label_or_column(value, name, &s->room);

		if (text.len)
			note_label(s, (struct sample_label){ name, text }, point);
	}
}

static void hold_run(struct sweep *s, const struct run *run, enum sweep_run kind)
{
	s->kind = kind;
	s->run = slice_of(run->name);
	intern_clear(&s->columns);
	for (size_t i = 0; s->kind == SWEEP_BY_ROW && i < run->stats.len; i++) {
		struct metric metric = run_metric(run, i);

		if (!slice_eq(metric.name, s->label) && column_may_be_setting(metric))
			intern(&s->columns, metric.name);
	}
}

static enum sweep_run kind_of(const struct sweep *s, const struct run *run,
			      const struct value *first)
{
	if (!run_is_timed_table(run))
		return SWEEP_WHOLE;
	return value_any_label(first, s->label).ptr && !value_label(first, s->label).ptr
		       ? SWEEP_TABLE
		       : SWEEP_BY_ROW;
}

static int survey_run(const struct run *run, void *context, struct error *err)
{
	struct sweep *s = context;
	AUTO(values_close_p) struct values *values = values_open(s->snapshot, run);
	const struct value *value;
	int found;

	s->kind = SWEEP_ABSENT;
	while ((found = values_next_sample(values, &value, err)) > 0) {
		struct slice text = value_label_or_column(value, s->label, &s->value);

		if (!text.len)
			continue;
		if (s->kind == SWEEP_ABSENT)
			hold_run(s, run, kind_of(s, run, value));

		uint32_t point = intern(&s->points, text);

		if (point == MOST_SWEEP_POINTS)
			return error_set(err, EFBIG, "%.*s has more than 1,000 values; try per/",
					 FMT(s->label));
		s->samples++;
		if (s->kind == SWEEP_BY_ROW)
			note_label(s, (struct sample_label){ S("run"), s->run }, point);
		for (size_t i = 0; i < value->label_count + value->note_count; i++)
			if (may_be_setting(s, value, &value->labels[i]))
				note_label(s, value->labels[i], point);
		if (has_setting_columns(s, value))
			note_columns(s, value, point);
	}
	if (intern(&s->run_names, slice_of(run->name)) == s->runs.len)
		vec_push(&s->runs, s->kind);
	return found;
}

int sweep_survey(struct value_scope scope, struct slice label, struct sweep **out,
		 struct error *err)
{
	AUTO(sweep_free_p) struct sweep *s = NEW(struct sweep);

	s->snapshot = scope.snapshot;
	s->label = label;
	TRY(scope_runs_each(scope, survey_run, s, err));
	*out = TAKE(s);
	return 0;
}

enum sweep_run sweep_enter(struct sweep *s, const struct run *run)
{
	uint32_t id = intern_find(&s->run_names, slice_of(run->name));

	hold_run(s, run, id == INTERN_NONE ? SWEEP_ABSENT : s->runs.at[id]);
	return s->kind;
}

static bool is_setting(const struct sweep *s, struct slice name, const struct candidate *c)
{
	bool all_have = c->samples == s->samples;

	if (all_have && c->texts == 1)
		return false;
	if (c->is_known)
		return !all_have || isnan(c->ratio) || slice_eq_nocase(name, S("size"));
	if (c->is_given && c->has_words)
		return true;
	return (c->differs || !all_have) && c->texts <= MOST_TEXTS && 2 * c->recurring >= c->texts;
}

static bool is_serial(const struct candidate *c)
{
	return c->is_given && !c->is_known && c->texts > 1 && (c->least == 0 || c->least == 1) &&
	       c->most - c->least + 1 == c->texts;
}

/* By candidate, so that the order of a file's labels does not matter. */
static void put_settings(struct sweep *s, const struct value *value)
{
	for (uint32_t id = 0; id < s->candidates.len; id++) {
		const struct candidate *c = &s->candidates.at[id];
		struct slice name = intern_text(&s->names, id);
		struct slice text =
			s->kind == SWEEP_BY_ROW && slice_eq(name, S("run")) ? s->run : S("");

		if (!is_setting(s, name, c))
			continue;
		for (size_t i = 0; i < value->label_count + value->note_count; i++)
			if (slice_eq(value->labels[i].name, name) &&
			    may_be_setting(s, value, &value->labels[i]))
				text = value->labels[i].text;
		if (!text.len && intern_find(&s->columns, name) != INTERN_NONE &&
		    has_setting_columns(s, value))
			text = value_label_or_column(value, name, &s->room);
		if (text.len)
			put_label(is_serial(c) ? &s->serials : &s->settings, name, text);
	}
}

struct sweep_place sweep_locate(struct sweep *s, const struct value *value)
{
	s->settings.len = s->serials.len = s->others.len = 0;
	put_settings(s, value);
	if (s->kind == SWEEP_BY_ROW) {
		put_label(&s->others, S("job"), value->sample.job);
		for (size_t i = 0; i < value->label_count + value->note_count; i++)
			if (may_be_setting(s, value, &value->labels[i]))
				put_label(&s->others, value->labels[i].name, value->labels[i].text);
	}
	return (struct sweep_place){ value_label_or_column(value, s->label, &s->value),
				     buf_slice(&s->settings), buf_slice(&s->serials),
				     buf_slice(&s->others) };
}
