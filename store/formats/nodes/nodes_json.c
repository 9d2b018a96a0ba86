/*
 * `scontrol show node --json` and `sinfo --json`: a snapshot, as one document with a list of nodes
 * or of groups of them. It is read token by token, so it may have any size and layout.
 */
#include "formats/nodes/values.h"
#include "text/json_scan.h"

enum { SURE = 99, PREAMBLE_LINES = 5 };
/* The document is at depth 1, its list at 2, and an entry of that at 3. */
enum { ENTRY_DEPTH = 3, KEY_DEPTHS = 5 };

enum node_member { MEMBER_NODES, MEMBER_STATE, MEMBER_REASON, MEMBER_SINCE, MEMBER_ALIVE };

/* By their keys in an entry. A time is a number in older versions, and an object in newer ones. */
static const struct {
	const char *key, *inner_key;
	enum node_member member;
} members[] = {
	{ "name", "", MEMBER_NODES },
	{ "nodes", "nodes", MEMBER_NODES },
	{ "state", "", MEMBER_STATE },
	{ "state_flags", "", MEMBER_STATE },
	{ "node", "state", MEMBER_STATE },
	{ "reason", "", MEMBER_REASON },
	{ "reason", "description", MEMBER_REASON },
	{ "reason", "time", MEMBER_SINCE },
	{ "reason_changed_at", "", MEMBER_SINCE },
	{ "reason_changed_at", "number", MEMBER_SINCE },
	{ "last_busy", "", MEMBER_ALIVE },
	{ "last_busy", "number", MEMBER_ALIVE },
};

struct nodes_json_reader {
	const struct file_info *file;
	int64_t date; /* on the last line that had only a date */
	size_t depth;
	struct buf keys[KEY_DEPTHS];        /* the latest at each depth */
	struct buf texts[MEMBER_ALIVE + 1]; /* of the entry in hand */
	struct buf scratch;
};

static bool is_in_list(const struct nodes_json_reader *r)
{
	struct slice key = buf_slice(&r->keys[1]);

	return slice_eq(key, S("nodes")) || slice_eq(key, S("sinfo"));
}

/* The items of a list are joined as Slurm's tables join them. */
static void take_value(struct nodes_json_reader *r, struct json_value value)
{
	struct slice inner = r->depth > ENTRY_DEPTH ? buf_slice(&r->keys[ENTRY_DEPTH + 1]) : S("");

	for (size_t i = 0; value.kind != JSON_KIND_NULL && i < COUNT_OF(members); i++) {
		struct buf *text = &r->texts[members[i].member];

		if (!slice_eq(buf_slice(&r->keys[ENTRY_DEPTH]), slice_of(members[i].key)) ||
		    !slice_eq(inner, slice_of(members[i].inner_key)))
			continue;
		if (text->len)
			buf_addc(text, members[i].member == MEMBER_STATE ? '+' : ',');
		buf_add(text, json_unescape(value.text, &r->scratch));
	}
}

static void end_entry(struct nodes_json_reader *r, struct sink *sink)
{
	struct node_report report = node_report_of_snapshot(r->file, r->date);

	report.nodes = buf_slice(&r->texts[MEMBER_NODES]);
	if (is_node_list(report.nodes) &&
	    node_state_read(buf_slice(&r->texts[MEMBER_STATE]), &report)) {
		bool is_out = report.kind == REPORT_OUT;

		report.reason = is_out ? buf_slice(&r->texts[MEMBER_REASON]) : S("");
		/* It is 0 if it was never set. */
		node_time_read(buf_slice(&r->texts[is_out ? MEMBER_SINCE : MEMBER_ALIVE]), NULL,
			       &report.since);
		node_report_emit(sink, &report);
	} else if (report.nodes.len) {
		sink_warn(sink, "the entry that ends here has no known state, or malformed names");
	}
}

static void read_line(struct nodes_json_reader *r, struct slice line, struct sink *sink)
{
	struct json_value value;

	for (enum json_token token; (token = json_take_token(&line, &value));) {
		if (token == JSON_OPEN && ++r->depth < KEY_DEPTHS)
			r->keys[r->depth].len = 0;
		for (size_t i = 0;
		     token == JSON_OPEN && r->depth == ENTRY_DEPTH && i <= MEMBER_ALIVE; i++)
			r->texts[i].len = 0;
		if (token == JSON_KEY && r->depth < KEY_DEPTHS)
			buf_set(&r->keys[r->depth], value.text);
		if (token == JSON_SCALAR && r->depth >= ENTRY_DEPTH && is_in_list(r))
			take_value(r, value);
		if (token == JSON_CLOSE && r->depth && r->depth-- == ENTRY_DEPTH && is_in_list(r))
			end_entry(r, sink);
	}
}

static size_t nodes_json_read(void *state, const struct window *window, struct sink *sink)
{
	struct nodes_json_reader *r = state;

	for (size_t i = 0; i < window->count; i++) {
		struct slice line = line_content(window->lines[i]);

		sink_line(sink, i);
		if (r->depth || slice_starts(slice_trim(line), S("{")))
			read_line(r, line, sink);
		else if (date_line_read(line) != TIME_NONE)
			r->date = date_line_read(line);
		node_line_describe(&window->infos[i], r->date, S(""));
	}
	if (window->last && window->count && r->depth)
		sink_warn(sink, "the JSON is cut short, so nodes may be missing");
	return window->count;
}

static int nodes_json_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	struct slice line;

	for (int n = 0; n < PREAMBLE_LINES && slice_next(&rest, '\n', &line); n++) {
		if (!slice_starts(slice_trim(line_content(line)), S("{")))
			continue;

		bool has_nodes = slice_find(head->text, S("\"nodes\""));

		return has_nodes && (slice_find(head->text, S("\"reason_changed_at\"")) ||
				     (slice_find(head->text, S("\"sinfo\"")) &&
				      slice_find(head->text, S("\"hostnames\""))))
			       ? SURE
			       : 0;
	}
	return 0;
}

static void *nodes_json_open(UNUSED struct slice head, const struct file_info *file)
{
	struct nodes_json_reader *r = NEW(struct nodes_json_reader);

	*r = (struct nodes_json_reader){ file, TIME_NONE };
	return r;
}

static void nodes_json_close(void *state)
{
	struct nodes_json_reader *r = state;

	for (size_t i = 0; i < COUNT_OF(r->keys); i++)
		buf_release(&r->keys[i]);
	for (size_t i = 0; i < COUNT_OF(r->texts); i++)
		buf_release(&r->texts[i]);
	buf_release(&r->scratch);
	free(r);
}

const struct reader nodes_json_reader = {
	.name = "nodes-json",
	.summary = "`scontrol show node --json` and `sinfo --json`",
	.kind = READS_RECORDS,
	.has_only_results = true,
	.probe = nodes_json_probe,
	.open = nodes_json_open,
	.close = nodes_json_close,
	.read = nodes_json_read,
};
