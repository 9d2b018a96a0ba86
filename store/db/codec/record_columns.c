#include "db/codec/record_columns.h"

#include "base/per_thread.h"
#include "db/codec/limits.h"
#include "db/codec/number_list.h"
#include "db/codec/predicted.h"

enum { MOST_END_DIGITS = 9, DIGIT_COUNTS = 10, LARGEST_KEPT = 2 * MOST_PREDICTED };

static void *coder_new(void)
{
	return NEW(struct record_coder);
}

static void coder_free(void *object)
{
	struct record_coder *c = object;

	for (uint32_t i = 0; i < RECORD_COLUMNS; i++)
		vec_release(&c->columns[i].values);
	buf_release(&c->out);
	intern_release(&c->stems);
	vec_release(&c->stored_stems);
	free(c);
}

static struct per_thread thread_coder = { coder_new, coder_free };

struct record_coder *record_coder_start(bool is_packing)
{
	struct record_coder *c = per_thread_get(&thread_coder);
	size_t kept = 0;

	for (uint32_t i = 0; i < c->used; i++) {
		if (kept + c->columns[i].values.cap > (size_t)4 * LARGEST_KEPT)
			vec_release(&c->columns[i].values);
		kept += c->columns[i].values.cap;
		c->columns[i].values.len = c->columns[i].next = 0;
	}
	intern_clear(&c->stems);
	c->out.len = c->stored_stems.len = c->used = 0;
	c->in = (struct wire){ S("") };
	c->is_packing = is_packing;
	return c;
}

void record_coder_put(struct record_coder *c, struct buf *out)
{
	put_uint(out, intern_count(&c->stems));
	for (uint32_t i = 0; i < intern_count(&c->stems); i++)
		put_text(out, intern_text(&c->stems, i));
	for (uint32_t i = 0, next = 0; i < c->used; i++) {
		size_t count = c->columns[i].values.len;

		if (!count)
			continue;
		put_uint(out, i - next);
		put_uint(out, count);
		for (size_t done = 0; done < count; done += MOST_PREDICTED)
			number_list_put(out, c->columns[i].values.at + done,
					MIN(count - done, MOST_PREDICTED), true);
		next = i + 1;
	}
}

void record_coder_get(struct record_coder *c, struct wire in, size_t most)
{
	size_t left = 2 * most; /* no byte of a record makes more values */

	for (uint64_t stems = get_uint(&in); stems && !in.bad; stems--)
		vec_push(&c->stored_stems, get_text(&in));
	while (in.in.len && !in.bad) {
		uint64_t gap = get_uint(&in);
		uint64_t count = get_uint(&in);

		in.bad |= gap >= RECORD_COLUMNS - c->used || count > left;
		if (in.bad)
			break;
		c->used += (uint32_t)gap + 1;
		left -= count;

		struct record_column *column = &c->columns[c->used - 1];

		vec_reserve(&column->values, count);
		column->values.len = count;
		for (size_t done = 0; done < count && !in.bad; done += MOST_PREDICTED)
			number_list_get(&in, column->values.at + done,
					MIN(count - done, MOST_PREDICTED));
		if (in.bad)
			column->values.len = 0;
	}
	c->stored_stems.len = in.bad ? 0 : c->stored_stems.len;
	c->most = most;
	c->in.bad = in.bad;
}

void record_coder_add(struct record_coder *c, uint32_t column, uint64_t value)
{
	vec_push(&c->columns[column].values, value);
	c->used = MAX(c->used, column + 1);
}

uint64_t record_coder_take_number(struct record_coder *c, uint32_t column)
{
	const char *start = c->in.in.ptr;
	uint64_t value = get_uint(&c->in);

	/* One that is written with more bytes than it needs would not come back the same. */
	if (!c->in.bad && c->in.in.ptr > start + 1)
		c->in.bad = !c->in.in.ptr[-1] || (c->in.in.ptr == start + 10 && start[9] > 1);
	record_coder_add(c, column, value);
	return value;
}

__attribute__((noinline)) static void pack_text(struct record_coder *c, uint32_t column)
{
	size_t before = c->in.in.len;
	struct slice stem = get_text(&c->in);
	size_t prefix = before - c->in.in.len - stem.len;
	uint64_t number = 0;
	uint64_t digits = 0;

	c->in.bad |= prefix != (bit_width(stem.len | 1) + 6) / 7;
	for (uint64_t unit = 1;
	     stem.len && digits < MOST_END_DIGITS && is_digit(slice_end(stem)[-1]);
	     unit *= 10, digits++)
		number += unit * (uint64_t)(stem.ptr[--stem.len] - '0');
	record_coder_add(c, column, (uint64_t)intern(&c->stems, stem) * DIGIT_COUNTS + digits);
	if (digits)
		record_coder_add(c, column + 1, number);
}

static void unpack_text(struct record_coder *c, uint32_t column)
{
	uint64_t code = record_coder_next(c, column);
	size_t digits = code % DIGIT_COUNTS;
	uint32_t number = digits ? (uint32_t)record_coder_next(c, column + 1) : 0;

	c->in.bad |= code / DIGIT_COUNTS >= c->stored_stems.len || c->out.len > c->most;
	if (c->in.bad)
		return;

	struct slice stem = c->stored_stems.at[code / DIGIT_COUNTS];

	put_uint(&c->out, stem.len + digits);

	char *at = buf_room(&c->out, stem.len + TEXT_SLACK);

	if (stem.len <= TEXT_SLACK)
		memcpy(at, stem.ptr, TEXT_SLACK);
	else
		memcpy(at, stem.ptr, stem.len);
	at += stem.len;
	for (c->out.len += stem.len + digits; digits--; number /= 10)
		at[digits] = (char)('0' + number % 10);
}

void walk_text(struct record_coder *c, uint32_t column)
{
	if (c->is_packing)
		pack_text(c, column);
	else
		unpack_text(c, column);
}
