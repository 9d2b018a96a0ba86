#include "db/codec/number_list.h"

#include "base/vectorised.h"
#include "db/codec/predicted.h"

enum { FEWEST_PREDICTED = 24, LIST_SLACK = 16 };

/* A list is expanded to 1, 2, 4 or 8 bytes a value, which are quicker to write. */
static uint32_t expanded_width(uint32_t width)
{
	return width <= 8 ? 8 : 1U << bit_width(width - 1);
}

struct list_size number_list_put(struct buf *out, const uint64_t *values, size_t count,
				 bool may_predict)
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
	bool is_predicted = may_predict && count >= FEWEST_PREDICTED && packed > saving &&
			    predicted_put(&predicted, values, count, packed - saving);

	put_uint(out, width << 1 | is_predicted);
	put_uint(out, least);
	if (is_predicted) {
		put_text(out, buf_slice(&predicted));
		return (struct list_size){ predicted.len, packed - predicted.len };
	}
	for (size_t i = 0; width && i < count; i++)
		put_wide_bits(&w, values[i] - least, width);
	end_bits(&w);
	return (struct list_size){ (count * width + 7) / 8 };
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

VECTORISED static void narrow(const struct number_list *list, const uint64_t *restrict values,
			      size_t count, void *restrict room)
{
	const uint64_t base = list->base;

	if (list->width == 8)
		for (size_t i = 0; i < count; i++)
			((uint8_t *)room)[i] = (uint8_t)(values[i] - base);
	else if (list->width == 16)
		for (size_t i = 0; i < count; i++)
			((uint16_t *)room)[i] = htole16((uint16_t)(values[i] - base));
	else if (list->width == 32)
		for (size_t i = 0; i < count; i++)
			((uint32_t *)room)[i] = htole32((uint32_t)(values[i] - base));
	else
		for (size_t i = 0; i < count; i++)
			((uint64_t *)room)[i] = htole64(values[i] - base);
}

bool number_list_expand(struct number_list *list, const char *body, size_t count, uint64_t *values,
			void *room)
{
	if (!predicted_get((struct slice){ body, list->body_size }, values, count))
		return false;
	narrow(list, values, count, room);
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
