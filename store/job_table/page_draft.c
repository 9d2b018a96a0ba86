#include "job_table/page_draft.h"

#include "db/codec/column.h"
#include "db/codec/pack.h"

void page_draft_release(struct page_draft *draft)
{
	for (enum job_column column = 0; column < TABLE_COLUMNS; column++)
		vec_release(&draft->values[column]);
	for (enum job_column column = 0; column < TABLE_TEXTS; column++)
		intern_release(&draft->dictionaries[column]);
	buf_release(&draft->ranges);
	vec_release(&draft->line_blocks);
}

static void add_range(struct page_draft *draft, size_t place, struct line_range range)
{
	put_int(&draft->ranges, (int64_t)(range.first - draft->before[place]));
	put_uint(&draft->ranges, range.count);
	draft->before[place] = range.first;
	for (uint64_t block = range.first >> LINE_BLOCK_SHIFT;
	     block << LINE_BLOCK_SHIFT < range.first + range.count; block++) {
		if (draft->blocks_before[place] != block + 1)
			vec_push(&draft->line_blocks, block);
		draft->blocks_before[place] = block + 1;
	}
}

/* Most texts are those of the row before, which is quicker to see than to look up. */
static int64_t code_of(struct page_draft *draft, enum job_column column, struct slice text)
{
	struct interner *dictionary = &draft->dictionaries[column];
	int64_t last = draft->rows ? *vec_last(&draft->values[column]) : -1;

	return last >= 0 && slice_eq(intern_text(dictionary, (uint32_t)last), text)
		       ? last
		       : intern(dictionary, text);
}

void page_draft_add(struct page_draft *draft, const struct job_row *row)
{
	for (enum job_column column = 0; column < TABLE_TEXTS; column++)
		vec_push(&draft->values[column], code_of(draft, column, row->texts[column]));
	for (enum job_column column = TABLE_TEXTS; column < TABLE_LINES; column++)
		vec_push(&draft->values[column], row->numbers[column]);
	vec_push(&draft->values[TABLE_LINES], (int64_t)row->line_ranges);
	for (size_t i = 0; i < row->line_ranges; i++)
		add_range(draft, MIN(i, RANGE_MEMORY - 1), row->lines[i]);
	draft->rows++;
}

static uint64_t common_unit(uint64_t unit, uint64_t value)
{
	while (unit != 1 && value) {
		uint64_t rest = unit % value;

		unit = value;
		value = rest;
	}
	return unit;
}

/* One half of each code. */
static void put_codes(struct buf *out, const uint64_t *codes, uint32_t count, unsigned shift)
{
	uint32_t halves[PAGE_LINES];
	AUTO_BUF coded = { 0 };

	for (uint32_t i = 0; i < count; i++)
		halves[i] = (uint32_t)(codes[i] >> shift);
	column_encode(&coded, halves, count);
	put_text(out, buf_slice(&coded));
}

static void put_numbers(struct buf *out, const int64_t *values, uint32_t rows)
{
	struct interval known = { INT64_MAX, INT64_MIN };
	uint64_t codes[PAGE_LINES];
	uint64_t unit = 0;

	for (uint32_t row = 0; row < rows; row++)
		if (values[row] != JOB_UNKNOWN)
			known = (struct interval){ MIN(known.first, values[row]),
						   MAX(known.last, values[row]) };

	uint64_t least = (uint64_t)known.first;

	for (uint32_t row = 0; row < rows && unit != 1; row++)
		if (values[row] != JOB_UNKNOWN)
			unit = common_unit((uint64_t)values[row] - least, unit);
	unit = MAX(unit, 1);

	bool is_wide = unit > UINT32_MAX || ((uint64_t)known.last - least) / unit >= UINT32_MAX;

	put_int(out, known.first);
	put_uint(out, unit);
	put_uint(out, is_wide);
	for (uint32_t done = 0, count; done < rows; done += count, values += count) {
		count = MIN(rows - done, PAGE_LINES);
		for (uint32_t i = 0; i < count; i++) {
			uint64_t above = (uint64_t)values[i] - least;

			codes[i] = values[i] == JOB_UNKNOWN ? 0
							    : (unit > 1 ? above / unit : above) + 1;
		}
		put_codes(out, codes, count, 0);
		if (is_wide)
			put_codes(out, codes, count, 32);
	}
}

static void put_dictionary(struct buf *out, const struct interner *dictionary)
{
	AUTO_BUF texts = { 0 };

	for (uint32_t id = 0; id < intern_count(dictionary); id++)
		put_text(&texts, intern_text(dictionary, id));
	pack_put(out, buf_slice(&texts), false);
}

/* From the last column on, so that each base is still whole when it is needed. */
static void take_off_bases(struct page_draft *draft)
{
	for (enum job_column column = TABLE_COLUMNS; column--;) {
		const int64_t *base = draft->values[column_base(column)].at;
		int64_t *values = draft->values[column].at;

		for (uint32_t row = 0; base != values && row < draft->rows; row++)
			if (values[row] != JOB_UNKNOWN && base[row] != JOB_UNKNOWN)
				values[row] -= base[row];
	}
}

static void describe_row(struct job_page *page, const struct page_draft *draft, uint32_t row)
{
	int64_t flags = draft->values[TABLE_FLAGS].at[row];

	for (enum job_column column = TABLE_SUBMIT; column <= TABLE_HEARD; column++) {
		int64_t time = draft->values[column].at[row];

		if (column == TABLE_START)
			time = began_at(time, draft->values[TABLE_END].at[row],
					draft->values[TABLE_ELAPSED].at[row]);
		if (time != JOB_UNKNOWN)
			page->times = (struct interval){ MIN(page->times.first, time),
							 MAX(page->times.last, time) };
	}
	page->has_open_ends |=
		flags & ROW_IS_ATTEMPT && draft->values[TABLE_END].at[row] == JOB_UNKNOWN &&
		!state_is_finished((enum job_state)draft->values[TABLE_STATE].at[row]);
	page->batch_time = MAX(page->batch_time, draft->values[TABLE_BATCH].at[row]);
	page->jobs += (flags & (ROW_IS_LAST | ROW_IS_PARENT)) == ROW_IS_LAST;
}

static void describe(struct job_page *page, struct page_draft *draft)
{
	page->rows = draft->rows;
	page->first_number = (uint64_t)draft->values[TABLE_NUMBER].at[0];
	page->last_number = (uint64_t)*vec_last(&draft->values[TABLE_NUMBER]);
	page->times = (struct interval){ INT64_MAX, INT64_MIN };
	for (uint32_t row = 0; row < draft->rows; row++)
		describe_row(page, draft, row);
	vec_sort(&draft->line_blocks, compare_u64);
	vec_each(block, &draft->line_blocks)
		if (!page->line_blocks.len || *block != *vec_last(&page->line_blocks))
			vec_push(&page->line_blocks, *block);
}

struct job_page *page_draft_finish(struct page_draft *draft, struct page_bytes *bytes)
{
	struct job_page *page = job_page_new(bytes);
	struct buf *out = &bytes->spool.tail;

	describe(page, draft);
	take_off_bases(draft);
	page->offset = spool_size(&bytes->spool);
	for (enum job_column column = 0; column < TABLE_COLUMNS; column++) {
		size_t start = out->len;

		put_numbers(out, draft->values[column].at, draft->rows);
		if (column < TABLE_TEXTS)
			put_dictionary(out, &draft->dictionaries[column]);
		if (column == TABLE_LINES)
			pack_put(out, buf_slice(&draft->ranges), false);
		page->columns[column].size = (uint32_t)(out->len - start);
		page->columns[column].checksum =
			slice_hash(slice_from(buf_slice(out), start), column);
	}
	page_draft_release(draft);
	*draft = (struct page_draft){ 0 };
	return page;
}
