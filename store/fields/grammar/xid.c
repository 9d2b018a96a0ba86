/* `xid`, the number of a GPU's error in `NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off`. */
#include "fields/grammar/kind.h"

struct slice read_xid_field(struct field_walk *walk, struct slice text)
{
	const char *at = slice_find(text, S("NVRM: Xid ("));
	struct slice rest = at ? slice_between(at, slice_end(text)) : S("");
	struct slice device;
	size_t n = 0;

	if (!slice_cut(&rest, ')', &device) || !slice_skip(&rest, S(": ")))
		return text;
	while (n < rest.len && is_word(rest.ptr[n]))
		n++;
	field_found_plain(walk, S("xid"), slice_head(rest, n));
	return text;
}
