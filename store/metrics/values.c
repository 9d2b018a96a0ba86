#include "metrics/values.h"

#include <math.h>

#include "base/cancel.h"
#include "db/catalog/source.h"
#include "facts/facts.h"
#include "metrics/choice.h"
#include "metrics/pmu_shares.h"
#include "parse/number_read.h"

enum { SOURCE_SHIFT = 48 };

struct sample_cell {
	const struct block_name *name;
	bool missing;
	struct slice reason;
	struct number number;
};

struct values {
	const struct snapshot *snapshot;
	const struct run *run;
	VEC(struct shared_range) ranges; /* of blocks */
	size_t next_range;
	size_t opened;       /* of its sources */
	bool counts_nested;  /* the choice is of regions, so no outer one has counted them */
	uint64_t block_line; /* in the key of the block in hand */
	bool whole;          /* all samples of this one belong to the run */
	uint32_t source;
	struct buf source_name;
	struct facts *facts;
	struct wire block; /* what is left of it */
	struct buf listed; /* its names as they are stored */
	VEC(struct block_name) names;
	struct column_block table; /* if it is stored by column, and has rows then */
	size_t row, next_row;
	/* Of the sample in hand. */
	VEC(struct sample_label) labels, notes;
	struct buf note_texts;
	VEC(struct sample_cell) cells; /* unless it is a row of `table` */
	size_t cell_count, next_cell;
	bool has_setting_columns, knows_shares;
	struct pmu_shares *shares; /* or NULL */
	struct value value;
};

/* Fills in the value's metric and number. */
static inline void read_cell(const struct values *v, size_t index, struct value *out)
{
	const struct value_columns *c = &v->table.columns;

	if (!c->rows) {
		const struct sample_cell *cell = &v->cells.at[index];

		out->metric = cell->name->metric;
		out->missing = cell->missing;
		out->reason = cell->reason;
		out->number = cell->number;
		return;
	}

	const struct packed_numbers *metric = &c->metrics.at[index];
	struct slice form = packed_text(c, &metric->forms, v->row);

	out->metric = v->names.at[metric->forms.name].metric;
	out->missing = form_is_missing(form);
	out->reason = out->missing ? form_reason(form) : S("");
	out->number.digits = packed_at(&metric->digits, v->row);
	out->number.exponent = out->missing ? 0 : form_exponent(form);
}

static inline const struct block_name *cell_name(const struct values *v, size_t index)
{
	const struct value_columns *c = &v->table.columns;

	return c->rows ? &v->names.at[c->metrics.at[index].forms.name] : v->cells.at[index].name;
}

/* Appends its number, unless that is missing. */
static void print_cell(const struct values *v, size_t index, struct buf *out)
{
	struct value cell;

	read_cell(v, index, &cell);
	if (!cell.missing)
		number_print(out, number_trim(cell.number));
}

struct number value_count(const struct value *value)
{
	double count = value->share < 1 ? round(number_real(value->number) * value->share) : NAN;

	return isfinite(count) ? number_near(count) : value->number;
}

static struct slice find_label(const struct value *value, struct slice name, unsigned passed_roles)
{
	for (size_t i = 0; i < value->label_count + value->note_count; i++)
		if (!(value->labels[i].role & passed_roles) &&
		    slice_eq(value->labels[i].name, name))
			return value->labels[i].text;
	return (struct slice){ 0 };
}

struct slice value_label(const struct value *value, struct slice name)
{
	return find_label(value, name, LABEL_OF_FILE);
}

struct slice value_any_label(const struct value *value, struct slice name)
{
	return find_label(value, name, 0);
}

struct slice value_label_or_column(const struct value *value, struct slice name, struct buf *room)
{
	struct slice text = value_any_label(value, name);

	if (text.ptr || !value->reader)
		return text;
	room->len = 0;
	for (size_t i = 0; i < value->reader->cell_count && !room->len; i++)
		if (slice_eq(cell_name(value->reader, i)->metric.name, name))
			print_cell(value->reader, i, room);
	return buf_slice(room);
}

double value_label_number(const struct value *value, struct slice name)
{
	struct slice text = slice_trim(value_label(value, name));
	struct number_reading reading;

	if (number_read(text, slice_has(text, ',') ? ',' : '.', &reading) != CELL_NUMBER)
		return NAN;
	return number_real(reading.number);
}

unsigned value_own_roles(const struct value *value)
{
	unsigned roles = 0;

	for (size_t i = 0; i < value->label_count + value->note_count; i++)
		roles |= value->labels[i].role & LABEL_OF_FILE ? 0 : value->labels[i].role;
	return roles;
}

void put_value_sample(struct buf *out, const struct value *value)
{
	put_uint(out, value->sample.number);
	put_uint(out, value->sample.line);
	put_int(out, value->sample.time);
	put_text(out, value->sample.host);
	put_text(out, value->sample.job);
	put_uint(out, value->label_count);
	put_uint(out, value->note_count);
	for (size_t i = 0; i < value->label_count + value->note_count; i++) {
		put_text(out, value->labels[i].name);
		put_text(out, value->labels[i].text);
		put_uint(out, value->labels[i].role);
	}
}

struct value get_value_sample(struct wire *w, sample_labels *labels)
{
	struct value value = { .share = 1, .starts_sample = true };

	value.sample.number = get_uint(w);
	value.sample.line = get_uint(w);
	value.sample.time = get_int(w);
	value.sample.host = get_text(w);
	value.sample.job = get_text(w);
	value.label_count = get_uint(w);
	value.note_count = get_uint(w);
	for (labels->len = 0; labels->len < value.label_count + value.note_count;) {
		struct slice name = get_text(w);
		struct slice text = get_text(w);

		vec_push(labels, (struct sample_label){ name, text, (unsigned)get_uint(w) });
	}
	value.labels = labels->at;
	return value;
}

unsigned column_block_roles(const struct column_block *block)
{
	unsigned roles = 0;

	vec_each(label, &block->columns.labels)
		if (!(block->names[label->name].as_label & LABEL_OF_FILE))
			roles |= block->names[label->name].as_label;
	vec_each(metric, &block->columns.metrics)
		roles |= block->names[metric->forms.name].as_column;
	return roles;
}

struct values *values_open(const struct snapshot *snapshot, const struct run *run)
{
	struct values *v = NEW(struct values);

	v->snapshot = snapshot;
	v->run = run;
	v->value.reader = v;
	v->counts_nested = choice_names_label(run->choice, S("region"));
	for (size_t i = 0; i < (run->share ? run->share->ranges.len : run->ranges.len); i++) {
		struct shared_range range =
			run->share ? run->share->ranges.at[i]
				   : (struct shared_range){ run->ranges.at[i], true };
		AUTO_FREE block_ranges parts = { 0 };

		choice_cut_range(run->choice, range.blocks, &parts);
		vec_each(part, &parts)
			vec_push(&v->ranges, (struct shared_range){ *part, range.whole });
	}
	return v;
}

static int open_range(struct values *v, struct block_range range, struct error *err)
{
	if (!v->opened || v->source != range.source) {
		TRY(source_name(v->snapshot, range.source, &v->source_name, err));
		v->source = range.source;
		v->table.number_offset = (uint64_t)v->opened++ << SOURCE_SHIFT;
	}
	v->value.source = buf_string(&v->source_name);
	if (v->facts)
		facts_close(v->facts);
	v->facts = facts_in_range(v->snapshot, FACT_VALUES, range);
	return 0;
}

static int next_block(struct values *v, struct fact *fact, struct error *err)
{
	int found = v->facts ? facts_next(v->facts, fact, err) : 0;

	while (!found && v->next_range < v->ranges.len) {
		struct shared_range range = v->ranges.at[v->next_range++];

		v->whole = range.whole;
		TRY(open_range(v, range.blocks, err));
		found = facts_next(v->facts, fact, err);
	}
	return found;
}

void values_close(struct values *values)
{
	if (values->facts)
		facts_close(values->facts);
	buf_release(&values->source_name);
	vec_release(&values->names);
	vec_release(&values->ranges);
	buf_release(&values->listed);
	vec_release(&values->labels);
	vec_release(&values->notes);
	buf_release(&values->note_texts);
	vec_release(&values->cells);
	value_columns_release(&values->table.columns);
	pmu_shares_free_p(&values->shares);
	free(values);
}

static void take_names(struct values *v, struct slice block)
{
	v->block = (struct wire){ block };
	/* Most blocks of a file have the same names. */
	if (v->listed.len && slice_skip(&v->block.in, buf_slice(&v->listed)))
		return;
	for (uint64_t n = get_uint(&v->block); n && !v->block.bad; n--)
		get_metric(&v->block);
	buf_set(&v->listed, slice_head(block, block.len - v->block.in.len));
	v->names.len = 0;
	v->has_setting_columns = false;

	struct wire w = { buf_slice(&v->listed) };

	for (uint64_t n = get_uint(&w); n && !w.bad; n--) {
		struct metric metric = get_metric(&w);

		vec_push(&v->names, (struct block_name){ metric, label_role_of(metric),
							 column_role_of(metric.name) });
		v->has_setting_columns |= vec_last(&v->names)->as_column;
	}
}

static const struct block_name *name_at(struct values *v, uint64_t index)
{
	static const struct block_name none;

	v->block.bad |= index >= v->names.len;
	return v->block.bad ? &none : &v->names.at[index];
}

/* A file's own label comes before one of that name which the user gave. */
static bool is_overruled(const struct values *v, const struct block_name *name)
{
	if (name->as_label & LABEL_OF_FILE)
		vec_each(label, &v->labels)
			if (slice_eq(label->name, name->metric.name))
				return true;
	return false;
}

static void add_label(struct values *v, const struct block_name *name, struct slice text)
{
	struct sample_label label = { name->metric.name, text, name->as_label };

	if (label.role & LABEL_NOTE)
		vec_push(&v->notes, label);
	else if (!is_overruled(v, name))
		vec_push(&v->labels, label);
}

static void take_labels(struct values *v)
{
	struct wire *w = &v->block;

	for (uint64_t n = get_uint(w); n && !w->bad; n--) {
		const struct block_name *name = name_at(v, get_uint(w));

		add_label(v, name, get_text(w));
	}
}

static void take_cells(struct values *v)
{
	struct wire *w = &v->block;
	uint64_t index = 0;

	v->cells.len = 0;
	for (uint64_t tag; (tag = get_uint(w)); index++) {
		index += (uint64_t)unzigzag(--tag / 2);

		struct sample_cell cell = { name_at(v, index), tag % 2, S("") };

		if (cell.missing)
			cell.reason = get_text(w);
		else
			cell.number = get_number(w);
		vec_push(&v->cells, cell);
	}
}

/* Columns such as `threads` are metrics, and tell rows apart as labels do. */
static void note_columns(struct values *v)
{
	size_t first = v->notes.len;

	v->note_texts.len = 0;
	for (size_t i = 0; v->has_setting_columns && i < v->cell_count; i++) {
		const struct block_name *name = cell_name(v, i);
		size_t start = v->note_texts.len;

		if (name->as_column)
			print_cell(v, i, &v->note_texts);
		if (v->note_texts.len > start)
			vec_push(&v->notes,
				 (struct sample_label){ name->metric.name,
							{ NULL, v->note_texts.len - start },
							name->as_column });
	}
	for (size_t i = first, at = 0; i < v->notes.len; at += v->notes.at[i++].text.len)
		v->notes.at[i].text.ptr = v->note_texts.at + at;
}

static struct block_range block_in_hand(const struct values *v)
{
	return (struct block_range){ v->source, v->block_line, v->block_line };
}

/* Completes the sample in hand. False if it is not the run's. */
static bool admit_sample(struct values *v)
{
	struct value *value = &v->value;

	value->sample.number += v->table.number_offset;
	if (!v->whole && !v->run->share->has(v->run->share, &value->sample))
		return false;
	note_columns(v);
	value->label_count = v->labels.len;
	value->note_count = v->notes.len;
	vec_each(note, &v->notes)
		vec_push(&v->labels, *note);
	value->labels = v->labels.at;

	struct slice parent = value_label(value, S("parent"));

	value->nested = parent.len && !slice_eq(parent, S("-1")) && !v->counts_nested;
	return !v->run->choice || v->table.is_whole ||
	       choice_admits(v->run->choice, block_in_hand(v), value);
}

const struct value *values_take_row(struct values *values, size_t row)
{
	const struct value_columns *c = &values->table.columns;

	values->row = row;
	values->value.sample = value_columns_sample(c, row);
	values->value.starts_sample = true;
	values->value.share = 1;
	values->labels.len = values->notes.len = 0;
	vec_each(label, &c->labels)
		add_label(values, &values->names.at[label->name], packed_text(c, label, row));
	values->next_cell = values->cell_count = c->metrics.len;
	return admit_sample(values) ? &values->value : NULL;
}

const struct value *values_take_cell(struct values *values, size_t column)
{
	read_cell(values, column, &values->value);
	return &values->value;
}

static bool take_sample(struct values *v)
{
	if (v->table.columns.rows)
		return values_take_row(v, v->next_row++);
	get_sample(&v->block, &v->value.sample);
	v->labels.len = v->notes.len = 0;
	take_labels(v);
	take_cells(v);
	v->cell_count = v->cells.len;
	return admit_sample(v);
}

static void start_block(struct values *v, const struct fact *fact)
{
	struct value_columns *c = &v->table.columns;

	v->block_line =
		get_fixed(&(struct wire){ slice_from(fact->key, RUN_KEY_BYTES) }, sizeof(uint64_t));
	v->value.sample.line = c->rows = v->next_row = 0;
	v->table.is_whole = false;
	take_names(v, fact->value);
	if (!samples_are_columns(v->block.in))
		return;
	v->block = (struct wire){ S(""), !value_columns_read(c, v->block.in) };
	vec_each(label, &c->labels)
		name_at(v, label->name);
	vec_each(metric, &c->metrics)
		name_at(v, metric->forms.name);
	v->table.names = v->names.at;
	v->table.bytes = fact->value;
	v->table.listed = buf_slice(&v->listed);
	if (v->block.bad || !v->whole ||
	    !choice_treats_alike(v->run->choice, block_in_hand(v), &v->table))
		return;
	v->table.is_whole = values_take_row(v, 0);
	v->next_row = v->table.is_whole ? 0 : c->rows;
}

/* 1 if the block in hand has another sample, after going to the next block if need be. */
static int reach_sample(struct values *v, struct error *err)
{
	while (!v->block.bad && !v->block.in.len && v->next_row == v->table.columns.rows) {
		struct fact fact;
		int found = next_block(v, &fact, err);

		if (found <= 0)
			return found;
		start_block(v, &fact);
	}
	return v->block.bad
		       ? error_set(err, EIO, "the store is damaged: a run's values are unreadable")
		       : 1;
}

static int next_value(struct values *v, struct error *err)
{
	while (v->next_cell == v->cell_count) {
		int found = reach_sample(v, err);

		if (found <= 0)
			return found;

		bool is_admitted = take_sample(v);

		v->next_cell = is_admitted && !v->block.bad ? 0 : v->cell_count;
	}
	v->value.starts_sample = !v->next_cell;
	values_take_cell(v, v->next_cell++);
	return 1;
}

/* A count's share depends on those that follow it, so this reads the run once before. */
static int find_shares(struct values *v, struct error *err)
{
	v->knows_shares = true;
	v->shares = pmu_shares_new(v->run);
	if (!v->shares)
		return 0;

	AUTO(values_close_p) struct values *ahead = values_open(v->snapshot, v->run);
	int found;

	while ((found = next_value(ahead, err)) > 0)
		pmu_shares_add(v->shares, &ahead->value);
	return found;
}

int values_next(struct values *values, const struct value **out, struct error *err)
{
	if (!values->knows_shares)
		TRY(find_shares(values, err));

	int found = next_value(values, err);

	*out = &values->value;
	values->value.share = found > 0 && values->shares ? pmu_share(values->shares, *out) : 1;
	return found;
}

int values_next_sample(struct values *values, const struct value **out, struct error *err)
{
	values->next_cell = values->cell_count;
	return values_next(values, out, err);
}

int values_peek_block(struct values *values, const struct column_block **out, struct error *err)
{
	if (!values->knows_shares)
		TRY(find_shares(values, err));
	if (values->shares || values->next_cell < values->cell_count)
		return 0;

	int found = reach_sample(values, err);

	*out = &values->table;
	return found > 0 ? values->table.columns.rows && !values->next_row : found;
}

void values_skip_block(struct values *values)
{
	values->next_row = values->table.columns.rows;
}

int values_each(const struct snapshot *snapshot, const struct run *run, block_visitor *visit_block,
		value_visitor *visit, void *context, struct error *err)
{
	AUTO(values_close_p) struct values *values = values_open(snapshot, run);
	const struct column_block *block;
	const struct value *value;

	for (;;) {
		int status = values_peek_block(values, &block, err);

		if (status > 0)
			status = visit_block(values, block, context, err);
		TRY(status);
		if (status) {
			values_skip_block(values);
			TRY(cancel_check(err));
			continue;
		}
		status = values_next(values, &value, err);
		if (status <= 0)
			return status;
		TRY(visit(value, context, err));
	}
}

const char *values_source(const struct values *values)
{
	return values->value.source;
}
