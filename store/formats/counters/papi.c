/*
 * The JSON of PAPI's high-level interface, read token by token, as it can be of any length.
 *
 *   6.0.0: {"threads":[{"id":"0","regions":[{"NAME":{"EVENT":VALUE}}]}]}
 *   later:
 * {"threads":{"0":{"regions":{"0":{"name":"NAME","parent_region_id":"-1","EVENT":VALUE}}}}}
 *
 * VALUE is a number in quotes, or an object with the region's number beside intermediate readings.
 *
 * Each region of each thread is a sample, with the labels `thread` and `region`. A nested region
 * also has `parent`, whose counts include its own. `rank` is the number in a name such as
 * rank_000003.json, and in any other file `block` numbers the reports.
 */
#include "formats/counters/plain_value.h"
#include "text/json_scan.h"

enum {
	SURE = 97,
	STRAY_LINES = 3,
	DEPTH = 16,
	HELD_BYTES = 1 << 20,
	ANCESTORS = 1024,
	NAME_BYTES = 4096,
	OPENING_BYTES = 256,
};

/* What an open object or array is. */
enum papi_place { OTHER, ROOT, THREADS, THREAD, REGIONS, REGION, NAMED_REGION, READINGS };

struct level_open {
	enum papi_place place;
	bool array;
	uint64_t members;
};

struct papi_region {
	struct buf id, name, parent;
	uint64_t number;
	bool has_name, has_parent;
};

struct ancestor {
	char *id, *name;
};

struct papi {
	struct counters *writer;
	const struct window *window;
	struct sink *sink;
	size_t at; /* the current line in the window */

	struct level_open open[DEPTH];
	size_t depth; /* 0 between reports */
	bool has_key, has_total;
	bool recognised; /* the open report is surely PAPI's */
	struct buf key, event, scratch;

	bool own_file;
	uint64_t reports;
	struct buf rank, block, thread;
	struct papi_region region;
	struct buf held; /* line, name and text of values whose labels are still to come */
	VEC(struct ancestor) ancestors;
};

static bool is_opening_key(struct slice text)
{
	return slice_starts(text, S("\"papi_version\"")) ||
	       slice_starts(text, S("\"cpu in mhz\"")) ||
	       slice_starts(text, S("\"event_definitions\""));
}

static struct slice after_brace(struct slice line)
{
	line = without_bom(slice_trim(line));
	slice_skip(&line, S("{"));
	return slice_trim(line);
}

/* Whether the text starts with a report's first member, after the brace if that is there. */
static bool is_opening(struct slice text)
{
	text = after_brace(text);
	if (!text.len || *text.ptr != '"')
		return false;
	if (is_opening_key(text))
		return true;
	/* An indented report may start here; a member of that name alone yields nothing. */
	if (slice_eq(text, S("\"threads\":{")) || slice_eq(text, S("\"threads\": {")) ||
	    slice_eq(text, S("\"threads\":[")) || slice_eq(text, S("\"threads\": [")))
		return true;
	if (slice_starts(text, S("\"cpu_info\"")))
		return slice_find(slice_head(text, OPENING_BYTES), S("\"event_definitions\""));
	return slice_starts(text, S("\"threads\"")) &&
	       slice_find(slice_head(text, OPENING_BYTES), S("\"regions\""));
}

static int papi_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	struct slice line;

	for (int stray = 0; rest.len && stray <= STRAY_LINES; stray += slice_trim(line).len > 0) {
		rest = slice_trim(rest); /* or each blank line would pass over all the others */
		if (is_opening(rest))
			return is_opening_key(after_brace(rest)) ||
					       slice_find(rest, S("\"regions\""))
				       ? SURE
				       : 0;
		slice_cut(&rest, '\n', &line);
	}
	return 0;
}

static void *papi_open(UNUSED struct slice head, const struct file_info *file)
{
	struct papi *p = NEW(struct papi);
	struct slice name = slice_of(file->file_name);
	uint64_t rank = 0;

	p->writer = counters_new(file, "papi");
	p->own_file = slice_skip(&name, S("rank_")) && slice_take_u64(&name, &rank);
	if (p->own_file)
		buf_add_decimal(&p->rank, rank);
	return p;
}

static void pop_ancestor(struct papi *p)
{
	free(vec_last(&p->ancestors)->id);
	free(vec_last(&p->ancestors)->name);
	p->ancestors.len--;
}

static void forget_ancestors(struct papi *p)
{
	while (p->ancestors.len)
		pop_ancestor(p);
}

static void papi_close(void *state)
{
	struct papi *p = state;
	struct buf *texts[] = { &p->key,         &p->event,        &p->scratch, &p->rank,
				&p->block,       &p->thread,       &p->held,    &p->region.id,
				&p->region.name, &p->region.parent };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buf_release(texts[i]);
	forget_ancestors(p);
	vec_release(&p->ancestors);
	counters_free(p->writer);
	free(p);
}

static void write_held(struct papi *p)
{
	const struct sample_label labels[] = {
		{ S("block"), buf_slice(&p->block) },
		{ S("rank"), buf_slice(&p->rank) },
		{ S("thread"), buf_slice(&p->thread) },
		{ S("region"), buf_slice(&p->region.name) },
		{ S("parent"), buf_slice(&p->region.parent) },
	};

	for (struct slice rest = buf_slice(&p->held); rest.len;) {
		struct sample sample = { .number = p->region.number, .time = TIME_NONE };
		struct json_value name;
		struct json_value text;

		slice_take_u64(&rest, &sample.line);
		json_take(&rest, &name);
		json_take(&rest, &text);
		plain_sample(p->writer, p->at, &sample, labels, COUNT_OF(labels));

		struct metric metric = { json_unescape(name.text, &p->scratch) };

		metric.flags = slice_eq(metric.name, S("cycles")) ? METRIC_WALL_CYCLES : 0;
		plain_value(p->writer, p->sink, metric, text.text);
	}
	p->held.len = 0;
}

/* Both texts are as JSON writes them. */
static void add_value(struct papi *p, struct slice name, struct slice text)
{
	buf_add_decimal(&p->held, p->window->first_number + p->at);
	buf_addc(&p->held, '"');
	buf_add(&p->held, name);
	buf_adds(&p->held, "\"\"");
	buf_add(&p->held, text);
	buf_addc(&p->held, '"');
	if ((p->region.has_name && p->region.has_parent) || p->held.len > HELD_BYTES)
		write_held(p);
}

/* Regions are listed as they began, so a parent is the previous region or one of its ancestors. */
static void set_parent(struct papi *p, struct slice id)
{
	while (p->ancestors.len && !slice_eq(slice_of(vec_last(&p->ancestors)->id), id))
		pop_ancestor(p);
	if (p->ancestors.len)
		buf_set(&p->region.parent, slice_of(vec_last(&p->ancestors)->name));
	else if (!slice_eq(id, S("-1")))
		buf_set(&p->region.parent, id);
	p->region.has_parent = true;
}

static void set_name(struct papi *p, struct slice name)
{
	buf_set(&p->region.name, slice_head(json_unescape(name, &p->scratch), NAME_BYTES));
	p->region.has_name = true;
}

static void begin_region(struct papi *p)
{
	struct papi_region *r = &p->region;

	r->name.len = r->parent.len = 0;
	r->has_name = r->has_parent = false;
	r->number = MAX(r->number + 1, sample_number(p->window->first_number + p->at, 0));
}

static void end_region(struct papi *p)
{
	write_held(p);
	if (p->ancestors.len < ANCESTORS && p->region.name.len)
		vec_push(&p->ancestors, (struct ancestor){ slice_dup(buf_slice(&p->region.id)),
							   slice_dup(buf_slice(&p->region.name)) });
}

/* A member is known by its key, an element by its position. */
static void set_identity(struct papi *p, const struct level_open *outer, struct buf *out)
{
	out->len = 0;
	if (outer->array)
		buf_add_decimal(out, outer->members);
	else
		buf_add(out, slice_head(buf_slice(&p->key), NAME_BYTES));
}

static enum papi_place enter(struct papi *p, const struct level_open *outer)
{
	struct slice key = buf_slice(&p->key);

	switch (outer->place) {
	case ROOT:
		return slice_eq(key, S("threads")) ? THREADS : OTHER;
	case THREADS:
		set_identity(p, outer, &p->thread);
		forget_ancestors(p);
		return THREAD;
	case THREAD:
		return slice_eq(key, S("regions")) ? REGIONS : OTHER;
	case REGIONS:
		set_identity(p, outer, &p->region.id);
		begin_region(p);
		p->recognised = true;
		return REGION;
	case REGION:
	case NAMED_REGION:
		if (outer->place == REGION && outer[-1].array && !outer->members) {
			set_name(p, key);
			p->region.has_parent = true;
			return NAMED_REGION;
		}
		buf_set(&p->event, key);
		p->has_total = false;
		return READINGS;
	default:
		return OTHER;
	}
}

static void take_scalar(struct papi *p, enum papi_place place, struct slice text)
{
	struct slice key = buf_slice(&p->key);

	if (place == THREAD && slice_eq(key, S("id"))) {
		buf_set(&p->thread, slice_head(text, NAME_BYTES));
	} else if (place == REGION && slice_eq(key, S("name"))) {
		set_name(p, text);
	} else if (place == REGION && slice_eq(key, S("parent_region_id"))) {
		set_parent(p, text);
	} else if (place == REGION || place == NAMED_REGION) {
		add_value(p, key, text);
	} else if (place == READINGS &&
		   (slice_eq(key, S("region_value")) || slice_eq(key, S("total")))) {
		add_value(p, buf_slice(&p->event), text);
		p->has_total = true;
	}
}

static bool take_closer(struct papi *p, bool array)
{
	const struct level_open *inner = &p->open[p->depth - 1];

	if (inner->array != array || p->has_key)
		return false;
	if (inner->place == READINGS && !p->has_total)
		add_value(p, buf_slice(&p->event), S(""));
	if (inner->place == REGION)
		end_region(p);
	if (--p->depth)
		p->open[p->depth - 1].members++;
	return true;
}

static bool take_opener(struct papi *p, bool array)
{
	const struct level_open *outer = &p->open[p->depth - 1];

	if (p->depth == DEPTH || outer->array == p->has_key)
		return false;
	p->open[p->depth] = (struct level_open){ enter(p, outer), array };
	p->depth++;
	p->has_key = false;
	return true;
}

/* A key is told by its place, since its colon may be on the next line. */
static bool take_word(struct papi *p, struct json_value value, bool ends_line)
{
	struct level_open *inner = &p->open[p->depth - 1];

	if (!inner->array && !p->has_key) {
		buf_set(&p->key, value.text);
		p->has_key = true;
		return value.kind == JSON_KIND_STRING;
	}
	/* A bare number at the very end may have lost digits. */
	if (value.kind != JSON_KIND_STRING && ends_line && p->window->last &&
	    p->at + 1 == p->window->count)
		return false;
	if (!inner->array)
		take_scalar(p, inner->place, value.text);
	inner->members++;
	p->has_key = false;
	return true;
}

static bool take_token(struct papi *p, struct slice *in)
{
	struct json_value value;

	switch (json_take_token(in, &value)) {
	case JSON_END:
		return true;
	case JSON_OPEN:
		return take_opener(p, value.kind == JSON_KIND_ARRAY);
	case JSON_CLOSE:
		return take_closer(p, value.kind == JSON_KIND_ARRAY);
	case JSON_BAD:
		return false;
	default:
		return take_word(p, value, !in->len);
	}
}

static void abandon(struct papi *p, const char *fault)
{
	sink_line(p->sink, p->at);
	if (p->recognised)
		sink_warn(p->sink,
			  "PAPI's report %s; only the whole values before this point are counted",
			  fault);
	p->depth = p->held.len = 0;
}

static void begin_report(struct papi *p)
{
	p->open[0] = (struct level_open){ ROOT };
	p->depth = 1;
	p->has_key = false;
	p->block.len = 0;
	if (++p->reports > 1 || !p->own_file)
		buf_add_decimal(&p->block, p->reports);
}

/* A program's line in the midst of a report, such as `step 3` or `[rank 1] done`. */
static bool is_foreign(struct slice line)
{
	if (slice_skip(&line, S("[")))
		line = slice_trim(line);
	return line.len && !slice_has(S("\"{}],"), *line.ptr);
}

static void read_line(struct papi *p, struct slice line)
{
	line = slice_trim(line);
	if (p->depth > 1 && is_opening(line))
		abandon(p, "is cut short by another");
	if (!p->depth) {
		if (!is_opening(line))
			return;
		begin_report(p);
		line = after_brace(line);
		p->recognised = is_opening_key(line);
	}
	if (is_foreign(line))
		return;
	while (line.len && p->depth)
		if (!take_token(p, &line))
			abandon(p, "is cut short or is not valid JSON");
}

static size_t papi_read(void *state, const struct window *window, struct sink *sink)
{
	struct papi *p = state;

	p->window = window;
	p->sink = sink;
	counters_begin(p->writer, window, sink);
	for (size_t at = 0; at < window->count; at++) {
		p->at = at;
		read_line(p, window->lines[at]);
	}
	if (window->last && window->count && p->depth)
		abandon(p, "is cut short");
	counters_end(p->writer);
	return window->count;
}

static bool papi_begins(const struct output_line *line)
{
	return is_opening(line->text);
}

const struct reader papi_reader = {
	.name = "papi",
	.summary = "the JSON of PAPI's high-level interface",
	.kind = READS_COUNTERS,
	.probe = papi_probe,
	.open = papi_open,
	.close = papi_close,
	.read = papi_read,
	.begins = papi_begins,
};
