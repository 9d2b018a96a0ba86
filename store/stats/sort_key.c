#include "stats/sort_key.h"

#include "parse/number_read.h"

void put_number_key(struct buf *key, struct number n)
{
	buf_addc(key, (char)(1 + COMPARE(n.digits, 0)));
	if (!n.digits)
		return;

	size_t start = key->len;

	/* Where the point lies, and then the digits without the zeros at their end. */
	buf_room(key, 4);
	key->len += 4;
	number_print(key, (struct number){ n.digits < 0 ? -n.digits : n.digits, 0 });

	size_t end = key->len;

	key->len = start;
	put_fixed(key, (uint64_t)((int64_t)(end - start) + n.exponent - INT32_MIN), 4);
	for (key->len = end; key->at[key->len - 1] == '0';)
		key->len--;
	buf_addc(key, '\0');
	for (size_t i = start; n.digits < 0 && i < key->len; i++)
		key->at[i] = (char)~key->at[i];
}

/* Puts each run of digits after its length, so that n2 sorts before n10. */
static void put_counted(struct buf *key, struct slice name)
{
	while (name.len) {
		struct slice digits = slice_take_digits(&name);

		if (!digits.len) {
			buf_add(key, slice_take(&name, 1));
			continue;
		}
		while (slice_skip(&digits, S("0")))
			continue;
		buf_addc(key, '0');
		buf_addc(key, (char)MIN(digits.len, UINT8_MAX));
		buf_add(key, digits);
	}
}

void put_name_key(struct buf *key, struct slice name)
{
	enum { NUMBER, TEXT, EMPTY };
	struct number n;

	if (number_read_plain(name, &n)) {
		buf_addc(key, NUMBER);
		put_number_key(key, n);
	} else {
		buf_addc(key, name.len ? TEXT : EMPTY);
		put_counted(key, name);
		buf_addc(key, '\0');
	}
	buf_add(key, name);
}
