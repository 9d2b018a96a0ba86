#include "job_table/page.h"

#include "base/vectorised.h"
#include "db/codec/column.h"
#include "db/codec/pack.h"

static void page_bytes_free(void *object)
{
	spool_release(&((struct page_bytes *)object)->spool);
	free(object);
}

struct page_bytes *page_bytes_new(void)
{
	struct page_bytes *bytes = NEW(struct page_bytes);

	shared_init(&bytes->shared, page_bytes_free);
	return bytes;
}

static void job_page_free(void *object)
{
	struct job_page *page = object;

	shared_drop(page->bytes);
	vec_release(&page->line_blocks);
	free(page);
}

struct job_page *job_page_new(const struct page_bytes *bytes)
{
	struct job_page *page = NEW(struct job_page);

	shared_init(&page->shared, job_page_free);
	page->bytes = shared_hold(bytes);
	return page;
}

static uint64_t size_before(const struct job_page *page, enum job_column end)
{
	uint64_t size = 0;

	for (enum job_column column = 0; column < end; column++)
		size += page->columns[column].size;
	return size;
}

uint64_t job_page_size(const struct job_page *page)
{
	return size_before(page, TABLE_COLUMNS);
}

bool job_page_may_name(const struct job_page *page, uint64_t first_line, uint64_t end_line)
{
	const uint64_t *blocks = page->line_blocks.at;
	size_t next = partition_point(i, page->line_blocks.len,
				      blocks[i] < first_line >> LINE_BLOCK_SHIFT);

	return next < page->line_blocks.len && blocks[next] << LINE_BLOCK_SHIFT < end_line;
}

void job_rows_release(struct job_rows *rows)
{
	for (enum job_column column = 0; column < TABLE_COLUMNS; column++)
		free(rows->at[column]);
	for (enum job_column column = 0; column < TABLE_TEXTS; column++) {
		buf_release(&rows->dictionaries[column].bytes);
		vec_release(&rows->dictionaries[column].texts);
	}
	vec_release(&rows->lines);
	buf_release(&rows->coded);
	buf_release(&rows->scratch);
}

static void get_codes(struct wire *in, uint32_t *codes, uint32_t count)
{
	struct slice coded = get_text(in);

	in->bad =
		in->bad || !column_decode(coded, codes, (struct page_part){ count, { 0, count } });
}

VECTORISED static void widen(int64_t *restrict values, const uint32_t *restrict codes,
			     uint32_t count, uint64_t least, uint32_t unit)
{
	for (uint32_t i = 0; i < count; i++)
		values[i] =
			codes[i] ? (int64_t)(least + (uint64_t)(codes[i] - 1) * unit) : JOB_UNKNOWN;
}

static void get_numbers(struct wire *in, int64_t *values, uint32_t rows)
{
	uint32_t low[PAGE_LINES + COLUMN_SLACK];
	uint32_t high[PAGE_LINES + COLUMN_SLACK];
	uint64_t least = (uint64_t)get_int(in);
	uint64_t unit = get_uint(in);
	bool is_wide = get_uint(in);

	for (uint32_t done = 0, count; done < rows; done += count, values += count) {
		count = MIN(rows - done, PAGE_LINES);
		get_codes(in, low, count);
		if (is_wide)
			get_codes(in, high, count);
		if (in->bad)
			return;
		if (!is_wide)
			widen(values, low, count, least, (uint32_t)unit);
		for (uint32_t i = 0; is_wide && i < count; i++) {
			uint64_t code = (uint64_t)high[i] << 32 | low[i];

			values[i] = code ? (int64_t)(least + (code - 1) * unit) : JOB_UNKNOWN;
		}
	}
}

static void get_dictionary(struct wire *in, struct page_dictionary *dictionary)
{
	dictionary->bytes.len = dictionary->texts.len = 0;
	pack_get(in, &dictionary->bytes);

	struct wire texts = { buf_slice(&dictionary->bytes) };

	while (texts.in.len)
		vec_push(&dictionary->texts, get_text(&texts));
	in->bad |= texts.bad;
}

/* Turns each row's number of ranges into where they end. */
static void get_lines(struct wire *in, struct job_rows *rows)
{
	int64_t *ends = rows->at[TABLE_LINES];
	uint64_t before[RANGE_MEMORY] = { 0 };

	rows->scratch.len = rows->lines.len = 0;
	vec_reserve(&rows->lines, 1);
	pack_get(in, &rows->scratch);

	struct wire ranges = { buf_slice(&rows->scratch) };

	for (uint32_t row = 0; row < rows->page->rows; row++) {
		for (int64_t i = 0; i < ends[row] && !ranges.bad; i++) {
			uint64_t *first = &before[MIN(i, RANGE_MEMORY - 1)];

			*first += (uint64_t)get_int(&ranges);
			vec_push(&rows->lines,
				 (struct line_range){ *first, (uint32_t)get_uint(&ranges) });
		}
		ends[row] = (int64_t)rows->lines.len;
	}
	in->bad |= ranges.bad;
}

VECTORISED static void add_base(int64_t *restrict values, const int64_t *restrict base,
				uint32_t rows)
{
	for (uint32_t row = 0; row < rows; row++)
		values[row] +=
			values[row] != JOB_UNKNOWN && base[row] != JOB_UNKNOWN ? base[row] : 0;
}

static int load_column(struct job_rows *rows, enum job_column column, struct error *err)
{
	const struct job_page *page = rows->page;
	size_t size = page->columns[column].size;
	struct wire in = { { buf_room(&rows->coded, size + TEXT_SLACK), size } };

	TRY(spool_read(&page->bytes->spool, page->offset + size_before(page, column),
		       rows->coded.at, size, err));
	if (rows->room[column] < page->rows)
		rows->at[column] = xrealloc(rows->at[column], rows->room[column] = page->rows,
					    sizeof(int64_t));
	in.bad = slice_hash(in.in, column) != page->columns[column].checksum;
	if (!in.bad)
		get_numbers(&in, rows->at[column], page->rows);
	if (!in.bad && column < TABLE_TEXTS)
		get_dictionary(&in, &rows->dictionaries[column]);
	if (!in.bad && column == TABLE_LINES)
		get_lines(&in, rows);
	if (in.bad)
		return error_set(
			err, EIO,
			"the store's table of jobs is damaged; `tallyfs check --repair` makes it "
			"anew, and nothing is lost");
	if (column_base(column) != column)
		add_base(rows->at[column], rows->at[column_base(column)], page->rows);
	return 0;
}

int job_rows_load(struct job_rows *rows, const struct job_page *page, uint64_t columns,
		  struct error *err)
{
	if (rows->page != page)
		rows->loaded = 0;
	rows->page = page;
	for (enum job_column column = TABLE_COLUMNS; column--;)
		if (columns & COLUMN(column))
			columns |= COLUMN(column_base(column));
	for (enum job_column column = 0; column < TABLE_COLUMNS; column++) {
		if (!(columns & ~rows->loaded & COLUMN(column)))
			continue;
		TRY(load_column(rows, column, err));
		rows->loaded |= COLUMN(column);
	}
	return 0;
}

void row_add_name(const struct job_rows *rows, uint32_t row, struct buf *out)
{
	buf_add_decimal(out, (uint64_t)rows->at[TABLE_NUMBER][row]);
	buf_add(out, row_text(rows, TABLE_SUFFIX, row));
}

struct job_row row_whole(const struct job_rows *rows, uint32_t row)
{
	struct line_ranges lines = row_lines(rows, row);
	struct job_row whole = { .lines = lines.at, .line_ranges = lines.len };

	for (enum job_column column = 0; column < TABLE_TEXTS; column++)
		whole.texts[column] = row_text(rows, column, row);
	for (enum job_column column = TABLE_TEXTS; column < TABLE_COLUMNS; column++)
		whole.numbers[column] = rows->at[column][row];
	return whole;
}
