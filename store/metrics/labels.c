#include "metrics/labels.h"

/* In quotes, as in CSV, if it could be taken for the end of a name or a label. */
static void put_part(struct buf *out, struct slice text, char end)
{
	bool quoted = slice_has(text, ',') || slice_has(text, '"') || slice_has(text, end);

	if (quoted)
		buf_addc(out, '"');
	for (size_t i = 0; i < text.len; i++) {
		if (text.ptr[i] == '"')
			buf_addc(out, '"');
		buf_addc(out, text.ptr[i]);
	}
	if (quoted)
		buf_addc(out, '"');
}

void put_label(struct buf *out, struct slice name, struct slice text)
{
	if (out->len)
		buf_addc(out, ',');
	put_part(out, name, '=');
	buf_addc(out, '=');
	put_part(out, text, ',');
}
