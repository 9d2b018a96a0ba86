#include "db/codec/number_list.h"

#include "db/codec/predicted.h"

enum { FEWEST_PREDICTED = 24, LIST_SLACK = 16 };

/* A list is expanded to whole bytes, which are quicker to write. */
static uint32_t expanded_width(uint64_t width)
{
	return (uint32_t)(width + 7) & ~7U;
}

size_t number_list_put(struct buf *out, const uint64_t *values, size_t count)
{
	struct bit_writer w = { out };
	AUTO_BUF predicted = { 0 };
	uint64_t least = values[0];
	uint64_t most = values[0];

	for (size_t i = 1; i < count; i++) {
		least = MIN(least, values[i]);
		most = MAX(most, values[i]);
	}

	unsigned width = bit_width(most - least);
	size_t packed = count * width / 8;
	/* It must save a sixth or two bits a value, and at least three quarters of a bit. */
	size_t saving = MAX(MIN(packed / 6, count / 4), count * 3 / 32);
	bool is_predicted = count >= FEWEST_PREDICTED && packed > saving &&
			    predicted_put(&predicted, values, count, packed - saving);

	put_uint(out, width << 1 | is_predicted);
	put_uint(out, least);
	if (is_predicted) {
		put_text(out, buf_slice(&predicted));
		return predicted.len;
	}
	for (size_t i = 0; width && i < count; i++)
		put_wide_bits(&w, values[i] - least, width);
	end_bits(&w);
	return (count * width + 7) / 8;
}

struct number_list number_list_head(struct wire *in, size_t count)
{
	uint64_t head = get_uint(in);
	uint32_t width = (uint32_t)MIN(head >> 1, 64);
	struct number_list list = { .base = get_uint(in), .mask = low_bits(width), .width = width };

	list.is_predicted = head & 1;
	list.body_size = list.is_predicted ? get_uint(in) : (count * width + 7) / 8;
	if (list.is_predicted)
		list.width = expanded_width(width);
	in->bad |= head >> 1 > 64;
	return list;
}

size_t number_list_room(const struct number_list *list, size_t count)
{
	return list->is_predicted ? count * list->width / 8 + LIST_SLACK : 0;
}

bool number_list_expand(struct number_list *list, const char *body, size_t count, char *room)
{
	AUTO_FREE uint64_t *values = xmalloc(count * sizeof(*values));
	const uint64_t base = list->base;
	const size_t bytes = list->width / 8;

	if (!predicted_get((struct slice){ body, list->body_size }, values, count))
		return false;
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		memcpy(room + i * bytes, &(uint64_t){ htole64(values[i] - base) },
		       sizeof(uint64_t));
	list->bits = room;
	return true;
}

void number_list_get(struct wire *in, uint64_t *values, size_t count)
{
	struct number_list list = number_list_head(in, count);
	struct slice body = get_bytes(in, list.body_size);

	if (in->bad)
		return;
	if (list.is_predicted) {
		in->bad = !predicted_get(body, values, count);
		return;
	}
	list.bits = body.ptr;
	for (size_t i = 0; !list.width && i < count; i++)
		values[i] = list.base;
	for (size_t i = 0; list.width && i < count; i++)
		values[i] = number_list_at(&list, i);
}
