#include "metrics/values.h"

#include <math.h>

#include "db/catalog/source.h"
#include "facts/facts.h"
#include "metrics/choice.h"
#include "metrics/pmu_shares.h"
#include "parse/number_read.h"

enum { SOURCE_SHIFT = 48 };

/* A metric or the name of a label, in the block in hand. */
struct block_name {
	struct metric metric;
	unsigned as_label, as_column; /* its roles */
};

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
	/* Of the sample in hand. */
	VEC(struct sample_label) labels, notes;
	struct buf note_texts;
	VEC(struct sample_cell) cells;
	size_t next_cell;
	bool knows_shares;
	struct pmu_shares *shares; /* or NULL */
	struct value value;
};

struct number value_count(const struct value *value)
{
	double count = value->share < 1 ? round(number_real(value->number) * value->share) : NAN;

	return isfinite(count) ? number_near(count) : value->number;
}

struct slice value_label(const struct value *value, struct slice name)
{
	for (size_t i = 0; i < value->label_count + value->note_count; i++)
		if (slice_eq(value->labels[i].name, name))
			return value->labels[i].text;
	return (struct slice){ 0 };
}

struct slice value_label_or_column(const struct value *value, struct slice name, struct buf *room)
{
	struct slice text = value_label(value, name);

	if (text.ptr || !value->reader)
		return text;
	room->len = 0;
	vec_each(cell, &value->reader->cells)
		if (!room->len && !cell->missing && slice_eq(cell->name->metric.name, name))
			number_print(room, number_trim(cell->number));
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
		v->opened++;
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
	pmu_shares_free_p(&values->shares);
	free(values);
}

static void start_block(struct values *v, struct slice block)
{
	v->block = (struct wire){ block };
	v->value.sample.line = 0;
	/* Most blocks of a file have the same names. */
	if (v->listed.len && slice_skip(&v->block.in, buf_slice(&v->listed)))
		return;
	for (uint64_t n = get_uint(&v->block); n && !v->block.bad; n--)
		get_metric(&v->block);
	buf_set(&v->listed, slice_head(block, block.len - v->block.in.len));
	v->names.len = 0;

	struct wire w = { buf_slice(&v->listed) };

	for (uint64_t n = get_uint(&w); n && !w.bad; n--) {
		struct metric metric = get_metric(&w);

		vec_push(&v->names, (struct block_name){ metric, label_role_of(metric),
							 column_role_of(metric.name) });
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

static void take_labels(struct values *v)
{
	struct wire *w = &v->block;

	v->labels.len = v->notes.len = 0;
	for (uint64_t n = get_uint(w); n && !w->bad; n--) {
		const struct block_name *name = name_at(v, get_uint(w));
		struct sample_label label = { name->metric.name, get_text(w), name->as_label };

		if (label.role & LABEL_NOTE)
			vec_push(&v->notes, label);
		else if (!is_overruled(v, name))
			vec_push(&v->labels, label);
	}
}

static void take_cells(struct values *v)
{
	struct wire *w = &v->block;
	uint64_t index = 0;

	v->cells.len = v->next_cell = 0;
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
	vec_each(cell, &v->cells) {
		size_t start = v->note_texts.len;

		if (!cell->name->as_column || cell->missing)
			continue;
		number_print(&v->note_texts, number_trim(cell->number));
		vec_push(&v->notes, (struct sample_label){ cell->name->metric.name,
							   { NULL, v->note_texts.len - start },
							   cell->name->as_column });
	}
	for (size_t i = first, at = 0; i < v->notes.len; at += v->notes.at[i++].text.len)
		v->notes.at[i].text.ptr = v->note_texts.at + at;
}

/* False if the next sample is not the run's. */
static bool take_sample(struct values *v)
{
	struct value *value = &v->value;

	get_sample(&v->block, &value->sample);
	value->sample.number += (uint64_t)(v->opened - 1) << SOURCE_SHIFT;
	take_labels(v);
	take_cells(v);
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
	return !v->run->choice ||
	       choice_admits(v->run->choice,
			     (struct block_range){ v->source, v->block_line, v->block_line },
			     value);
}

static int next_value(struct values *v, struct error *err)
{
	struct value *value = &v->value;

	while (v->next_cell == v->cells.len) {
		if (!v->block.in.len) {
			struct fact fact;
			int found = next_block(v, &fact, err);

			if (found <= 0)
				return found;
			v->block_line =
				get_fixed(&(struct wire){ slice_from(fact.key, RUN_KEY_BYTES) },
					  sizeof(uint64_t));
			start_block(v, fact.value);
		}
		if (!take_sample(v))
			v->cells.len = 0;
		if (v->block.bad)
			return error_set(err, EIO,
					 "the store is damaged: a run's values are unreadable");
	}
	value->starts_sample = !v->next_cell;

	const struct sample_cell *cell = &v->cells.at[v->next_cell++];

	value->metric = cell->name->metric;
	value->missing = cell->missing;
	value->reason = cell->reason;
	value->number = cell->number;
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
