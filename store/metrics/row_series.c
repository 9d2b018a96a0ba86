/* Feeds a derivation the rows of a long table as series: see derived_table.h. */
#include "metrics/derived_table.h"

enum { MOST_SERIES = 1 << 17, MOST_KEPT_READINGS = 1 << 19 };

struct row_series {
	uint32_t first_track;
	uint8_t track_count;
	/* The rows of one that found no room for its tracks are all fed in full. */
	enum { SERIES_TRACKED, SERIES_UNTRACKED, SERIES_UNWANTED } state;
};

struct series_start {
	struct table_feed *feed;
	struct row_series *series;
};

static inline struct real_cell cell_at(const struct table_feed *f, size_t column, size_t row)
{
	const struct packed_numbers *numbers = used_numbers(f, column);
	struct slice form = packed_text(&f->block->columns, &numbers->forms, row);

	if (form_is_missing(form))
		return (struct real_cell){ NAN, 1, form_reason(form) };

	struct number n = { packed_at(&numbers->digits, row), form_exponent(form) };

	return (struct real_cell){ quantity_real(&f->columns.at[column].use.quantity, n), 1 };
}

static int add_first_part(const struct part_draft *part, void *context, struct error *err)
{
	struct series_start *start = context;
	struct part_writer *parts = &start->feed->derivation->parts;
	struct part_draft track = *part;

	track.head.columns = (uint8_t)start->feed->columns.len;
	if (start->series->state == SERIES_TRACKED && part_writer_add_track(parts, &track))
		start->series->track_count++;
	else
		start->series->state = SERIES_UNTRACKED;
	return part_writer_add(parts, part, err);
}

static int add_in_full(struct table_feed *f, struct row_series *series, size_t row,
		       struct error *err)
{
	int is_wanted = table_feed_start_sample(f, values_take_row(f->values, row), err);

	if (is_wanted <= 0) {
		series->state = SERIES_UNWANTED;
		return is_wanted;
	}
	for (size_t i = 0; i < f->columns.len; i++) {
		struct real_cell cell = cell_at(f, i, row);

		derivation_add_cell(f->derivation, &f->columns.at[i].use, &cell);
	}
	return derivation_hand_over(f->derivation, add_first_part,
				    &(struct series_start){ f, series }, err);
}

static int add_to_tracks(struct table_feed *f, const struct row_series *series, size_t row,
			 struct error *err)
{
	struct derivation *d = f->derivation;
	struct later_sample sample;

	sample.time = packed_at(&f->block->columns.times, row);
	sample.number = f->block->number_offset + value_columns_number(&f->block->columns, row);
	for (size_t i = 0; i < f->columns.len; i++) {
		const struct metric_use *use = &f->columns.at[i].use;
		struct real_cell cell = cell_at(f, i, row);

		for (size_t k = 0; k < use->term_count; k++)
			derived_missing_note(&d->histories[use->terms[k]], cell.real, cell.reason);
		sample.values[i] = usable_real(cell.real);
	}
	for (size_t i = 0; i < series->track_count; i++)
		TRY(part_writer_extend(&d->parts, series->first_track + i, &sample, err));
	return 0;
}

int row_series_add(series_list *list, struct table_feed *f, struct error *err)
{
	const struct part_writer *parts = &f->derivation->parts;

	table_feed_group(f, SIZE_MAX);
	/* A value that is missing may give no reading at all. */
	for (size_t i = 0; i < f->columns.len; i++)
		row_groups_by_gaps(&f->groups, &f->block->columns, used_numbers(f, i));
	vec_each(row, &f->rows) {
		uint32_t id = row_groups_find(&f->groups, row_hash(&f->groups, *row));
		bool is_new = id == list->len;

		if (is_new)
			vec_push(list, (struct row_series){ (uint32_t)parts->tracks.len });
		if (is_new || list->at[id].state == SERIES_UNTRACKED)
			TRY(add_in_full(f, &list->at[id], *row, err));
		else if (list->at[id].state == SERIES_TRACKED)
			TRY(add_to_tracks(f, &list->at[id], *row, err));
	}
	return MAX(list->len, parts->tracks.len) > MOST_SERIES ||
			       parts->readings.len > MOST_KEPT_READINGS
		       ? row_series_flush(list, f, err)
		       : 0;
}

int row_series_flush(series_list *list, struct table_feed *f, struct error *err)
{
	if (!list->len)
		return 0;
	list->len = 0;
	row_groups_clear(&f->groups);
	return part_writer_end_tracks(&f->derivation->parts, err);
}
