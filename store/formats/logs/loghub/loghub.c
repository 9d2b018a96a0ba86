#include "formats/logs/loghub/loghub.h"

bool loghub_take_prefix(struct slice *in, struct line_info *info)
{
	enum { DATE_LENGTH = sizeof(" 2005.06.03") - 1 };
	struct slice rest = *in;
	struct slice word;
	uint64_t epoch;

	/* The label is mostly a dash, and some copies have none. */
	if (!slice_skip(&rest, S("- ")) && rest.len && !is_digit(*rest.ptr))
		slice_cut(&rest, ' ', &word);
	if (!slice_take_u64(&rest, &epoch) || epoch > INT64_MAX || rest.len < DATE_LENGTH ||
	    rest.ptr[0] != ' ' || rest.ptr[5] != '.' || rest.ptr[8] != '.')
		return false;
	info->stamp = (struct stamp){ (int64_t)epoch, 0, STAMP_UTC };
	*in = slice_from(rest, DATE_LENGTH + 1);
	/* A name at the very end may have been cut. */
	if (slice_cut(in, ' ', &word))
		info->host = word;
	return true;
}
