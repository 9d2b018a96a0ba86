#include "metrics/repeats.h"

#include "metrics/catalogue.h"

enum { MOST_SUBJECTS = 1 << 18 };

/* A command, or the labels of a row, in the stream of one host and rank. */
struct repeated_subject {
	uint32_t ordinal; /* among those of its stream */
	uint32_t repeats;
	uint64_t latest; /* a hash of where its latest repeat is */
};

void repeat_finder_release(struct repeat_finder *f)
{
	buf_release(&f->case_key);
	buf_release(&f->repeat_key);
	intern_release(&f->streams);
	intern_release(&f->subjects);
	vec_release(&f->subject_counts);
	vec_release(&f->states);
	buf_release(&f->key);
}

bool column_may_be_setting(struct metric column)
{
	AUTO_QUANTITY q = { 0 };

	catalogue_identify(column, &q);
	return !column_role_of(column.name) && !q.additive && q.kind != QUANTITY_RATIO &&
	       q.kind != QUANTITY_POWER;
}

bool run_is_timed_table(const struct run *run)
{
	AUTO_QUANTITY q = { 0 };

	if (!slice_eq(buf_slice(&run->format), S("table")))
		return false;
	for (size_t i = 0; q.kind != QUANTITY_TIME && i < run->stats.len; i++)
		catalogue_identify(run_metric(run, i), &q);
	return q.kind == QUANTITY_TIME;
}

/* Rows may differ after all by a column that is no known kind of result. */
void repeat_finder_enter(struct repeat_finder *f, const struct run *run)
{
	f->rows_are_runs = false;
	f->rows_repeat = run_is_timed_table(run);
	for (size_t i = 0; f->rows_repeat && i < run->stats.len; i++)
		f->rows_repeat = !column_may_be_setting(run_metric(run, i));
}

static void put_labels(struct buf *out, const struct value *value, unsigned roles)
{
	for (size_t i = 0; i < value->label_count + value->note_count; i++) {
		if (value->labels[i].role & roles) {
			put_text(out, value->labels[i].name);
			put_text(out, value->labels[i].text);
		}
	}
}

/* `f->key` holds the stream, and `place` differs from one repeat to the next. */
static const struct repeated_subject *count_repeat(struct repeat_finder *f, struct slice subject,
						   uint64_t place)
{
	static const struct repeated_subject uncounted;
	size_t stream_bytes = f->key.len;

	buf_add(&f->key, subject);

	uint32_t id = intern_find(&f->subjects, buf_slice(&f->key));

	if (id == INTERN_NONE && f->states.len == MOST_SUBJECTS)
		return &uncounted;
	if (id == INTERN_NONE) {
		uint32_t stream = intern(&f->streams, slice_head(buf_slice(&f->key), stream_bytes));

		if (stream == f->subject_counts.len)
			vec_push(&f->subject_counts, 0);
		id = intern(&f->subjects, buf_slice(&f->key));
		vec_push(&f->states, (struct repeated_subject){ f->subject_counts.at[stream]++ });
	}

	struct repeated_subject *state = &f->states.at[id];

	state->repeats += !state->repeats || state->latest != place;
	state->latest = place;
	return state;
}

/* The case is the command's place in the script, as hosts may run different ones side by side. */
static void place_report(struct repeat_finder *f, const struct value *value, struct slice command)
{
	struct slice source = slice_of(value->source);

	put_text(&f->key, value_any_label(value, S("rank")));

	const struct repeated_subject *subject =
		count_repeat(f, command.len ? command : source,
			     slice_hash(value_label(value, S("block")), slice_hash(source, 0)));

	put_uint(&f->case_key, subject->ordinal);
	put_uint(&f->repeat_key, subject->repeats);
}

/* `roles` are those of the labels that the file itself gave. */
static bool counts_rows(const struct repeat_finder *f, unsigned roles, bool has_time)
{
	return (f->rows_are_runs || (f->rows_repeat && roles & LABEL_CASE && !has_time)) &&
	       !(roles & ~(LABEL_CASE | LABEL_LANE | LABEL_NOTE));
}

bool repeat_finder_may_count(const struct repeat_finder *f, const struct column_block *block)
{
	unsigned roles = column_block_roles(block);

	/* A column such as `seed` tells its rows apart only where it is not empty. */
	vec_each(metric, &block->columns.metrics)
		roles &= ~(block->names[metric->forms.name].as_column & LABEL_REPEAT);
	return counts_rows(f, roles, value_columns_have_times(&block->columns));
}

static bool is_result_row(const struct repeat_finder *f, const struct value *value)
{
	return (f->rows_repeat || f->rows_are_runs) &&
	       counts_rows(f, value_own_roles(value), value->sample.time != TIME_NONE);
}

void repeat_finder_place(struct repeat_finder *f, const struct value *value, bool is_monitor)
{
	struct slice command = value_label(value, S("command"));
	bool is_report = command.ptr && value_label(value, S("block")).ptr && value->note_count;

	f->case_key.len = f->repeat_key.len = f->key.len = 0;
	put_text(&f->case_key, value->sample.job);
	put_labels(&f->case_key, value, is_monitor ? 0 : LABEL_CASE);
	put_labels(&f->repeat_key, value, LABEL_REPEAT);
	if (is_report || is_result_row(f, value)) {
		put_text(&f->key, buf_slice(&f->case_key));
		put_text(&f->key, buf_slice(&f->repeat_key));
		put_text(&f->key, value->sample.host);
	}
	if (is_report) {
		place_report(f, value, command);
	} else if (f->key.len) {
		uint64_t row = slice_hash(slice_of(value->source), value->sample.number);

		put_labels(&f->key, value, LABEL_LANE);
		put_uint(&f->repeat_key, count_repeat(f, S(""), row)->repeats);
	}
	put_uint(&f->case_key, f->repeat_key.len > 0);
}
