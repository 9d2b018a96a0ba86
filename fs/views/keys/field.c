/* In status=500,502..504,code=7 a value after a comma belongs to the last name before it. */
#include "base/escape.h"
#include "fields/field_query.h"
#include "fs/views/fields.h"
#include "fs/views/keys/key.h"
#include "fs/views/keys/range.h"
#include "parse/number_read.h"

static bool read_end(struct slice escaped, struct number *out)
{
	AUTO_BUF text = { 0 };

	unescape_name(&text, escaped);
	return !text.len || number_read_plain(buf_slice(&text), out);
}

/* A value that is not a range of numbers, such as ../x, is matched as text. */
static int parse_value(struct slice name, struct slice value, struct query **out, struct error *err)
{
	struct number ends[2] = { 0 };
	AUTO_BUF text = { 0 };
	struct slice low;
	struct slice high;

	if (!range_split(value, &low, &high) || (!low.len && !high.len) ||
	    !read_end(low, &ends[0]) || !read_end(high, &ends[1])) {
		unescape_name(&text, value);
		*out = query_field_text(name, buf_slice(&text));
		return 0;
	}
	if (low.len && high.len && number_compare(ends[0], ends[1]) > 0)
		return error_set(err, EINVAL, "the range \"%.*s\" ends before it starts",
				 FMT(value));
	*out = query_field_range(name, low.len ? &ends[0] : NULL, high.len ? &ends[1] : NULL);
	return 0;
}

static int field_parse(UNUSED const struct node *dir, struct slice rest, struct query **out,
		       struct error *err)
{
	AUTO_DROP struct query *any = NULL;
	AUTO_BUF name = { 0 };
	bool takes_values = false; /* the last name came with one */

	for (bool more = true; more;) {
		struct slice item;
		struct slice escaped;
		struct query *one;

		more = slice_cut(&rest, ',', &item);

		struct slice value = item;
		bool has_both = slice_cut(&value, '=', &escaped);

		if (!escaped.len)
			return error_set(
				err, EINVAL,
				"by-field takes NAME, NAME=VALUE or NAME=A..B, and a comma means "
				"OR; write a comma itself as %%2C");
		if ((has_both || !takes_values) && is_field_comparison(item))
			return error_set(
				err, EINVAL,
				"by-field compares with NAME=3.. or NAME=..3, and not-field is "
				"its opposite; write < > ! in a name as %%3C %%3E %%21");
		if (has_both || !takes_values) {
			name.len = 0;
			unescape_name(&name, escaped);
			takes_values = has_both;
		}
		if (takes_values)
			TRY(parse_value(buf_slice(&name), has_both ? value : item, &one, err));
		else
			one = query_field_exists(buf_slice(&name));
		any = any ? query_or(any, one) : one;
	}
	*out = TAKE(any);
	return 0;
}

const struct key field_key = {
	.name = "field",
	.example = "status=500..599",
	.summary = "NAME=VALUE, a range of numbers, or NAME alone; see fields.tsv",
	.commas = COMMAS_LITERAL,
	.access = ACCESS_LINES,
	.parse = field_parse,
	.list = field_names_list,
};
