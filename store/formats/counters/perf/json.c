/* perf stat -j: an object on each line. */
#include "formats/counters/perf/row.h"
#include "text/json_scan.h"

/* perf writes bare numbers with the locale's decimal comma, which is no JSON. */
static struct slice with_points(struct slice line, struct buf *scratch)
{
	bool quoted = false;

	buf_set(scratch, line);
	for (size_t i = 1; i + 1 < line.len; i++) {
		if (line.ptr[i] == '\\')
			i++;
		else if (line.ptr[i] == '"')
			quoted = !quoted;
		else if (!quoted && line.ptr[i] == ',' && is_digit(line.ptr[i - 1]) &&
			 is_digit(line.ptr[i + 1]))
			scratch->at[i] = '.';
	}
	return buf_slice(scratch);
}

static void take_member(struct perf_row *row, struct slice key, struct slice text)
{
	static const char *const places[] = { "cpu",    "core",  "die",    "socket",
					      "thread", "cache", "cluster" };

	if (slice_eq(key, S("counter-value")))
		row->value = text;
	else if (slice_eq(key, S("unit")))
		row->unit = text;
	else if (slice_eq(key, S("event")))
		row->event = text;
	else if (slice_eq(key, S("cgroup")))
		row->cgroup = text;
	else if (slice_eq(key, S("pcnt-running")))
		row->running = text;
	else if (slice_eq(key, S("variance")))
		row->error = text;
	else if (slice_eq(key, S("interval")))
		row->interval = text;
	else if (slice_eq(key, S("node")))
		row->place = text, row->place_label = "numa_node";
	for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++)
		if (slice_eq(key, slice_of(places[i])))
			row->place = text, row->place_label = places[i];
}

bool perf_json_row(struct slice line, struct buf *scratch, struct perf_row *row)
{
	line = slice_trim(line);
	*row = (struct perf_row){ 0 };
	if (!slice_starts(line, S("{")) || !slice_find(line, S("-value\"")))
		return false;

	struct json_scan scan = json_open(with_points(line, scratch));

	for (struct json_value key, value; json_member(&scan, &key, &value);)
		take_member(row, key.text, value.text);
	row->decimal = perf_plain_mark(row->value);

	/* Every value has six decimals, also a count. */
	if (!slice_chop(&row->value, S(".000000")))
		slice_chop(&row->value, S(",000000"));
	return scan.done && row->value.len && row->event.len;
}
