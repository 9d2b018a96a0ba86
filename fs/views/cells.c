#include "fs/views/cells.h"

#include "base/escape.h"
#include "base/line.h"
#include "base/zone.h"

void put_text_cell(struct buf *out, struct slice text)
{
	if (text.len)
		escape_cell(out, text);
	else
		buf_adds(out, "NA");
	buf_addc(out, '\t');
}

void put_time_cell(struct buf *out, int64_t time)
{
	if (time != TIME_NONE)
		time_print(out, time);
	else
		buf_adds(out, "NA");
	buf_addc(out, '\t');
}

void put_integer_cell(struct buf *out, int64_t value)
{
	if (value == INT64_MIN) {
		buf_adds(out, "NA");
	} else {
		buf_adds(out, value < 0 ? "-" : "");
		buf_add_decimal(out, (uint64_t)llabs(value));
	}
	buf_addc(out, '\t');
}

void put_fraction_cell(struct buf *out, int64_t parts, int64_t whole)
{
	put_integer_cell(out, parts < 0 ? INT64_MIN : parts / whole);
	if (parts < 0 || !(parts % whole))
		return;
	out->at[out->len - 1] = '.';
	while (parts %= whole) {
		whole /= 10;
		buf_addc(out, (char)('0' + parts / whole));
	}
	buf_addc(out, '\t');
}
