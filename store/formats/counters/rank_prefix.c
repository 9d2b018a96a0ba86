#include "formats/counters/rank_prefix.h"

struct slice rank_prefix_take(struct slice *line)
{
	struct slice rest = *line;
	uint64_t number;

	while (slice_skip(&rest, S(" ")))
		;

	bool bracketed = slice_skip(&rest, S("["));
	const char *start = rest.ptr;

	if (!slice_take_u64(&rest, &number))
		return S("");

	bool tagged = bracketed && slice_skip(&rest, S(","));

	start = tagged ? rest.ptr : start;
	if (tagged && !slice_take_u64(&rest, &number))
		return S("");

	struct slice rank = slice_between(start, rest.ptr);
	bool found = slice_skip(&rest, bracketed ? S("] ") : S(": "));

	if (tagged)
		found = slice_skip(&rest, S("]<stdout>:")) || slice_skip(&rest, S("]<stderr>:"));
	if (!found || (!bracketed && slice_starts(rest, S(":"))))
		return S("");
	while (rank.len > 1 && slice_skip(&rank, S("0")))
		;
	*line = rest;
	return rank;
}
