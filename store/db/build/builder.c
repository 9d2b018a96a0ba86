#include "db/build/builder.h"

#include "base/simd.h"
#include "db/build/string_index.h"
#include "db/codec/column.h"
#include "db/codec/extents.h"
#include "db/codec/runs.h"
#include "db/segment/host_index.h"
#include "db/segment/key_table.h"
#include "text/templates/miner.h"

struct builder {
	struct chunk_writer out;
	struct interner headers, messages;
	struct patterns header_patterns, message_patterns;
	struct shapes shapes;
	struct indexer *indexer;
	VEC(uint32_t) kept_templates; /* of the first messages; 0 for one that is to be mined */
	VEC(struct extent) extents;
	struct buf scratch;
	size_t most_text; /* that the messages of an earlier segment had */
	uint32_t columns[STORED_COLUMNS][SEGMENT_LINES];
	uint8_t standings[SEGMENT_LINES];
};

struct builder *builder_new(void)
{
	struct builder *b = NEW(struct builder);

	b->indexer = indexer_new();
	return b;
}

void builder_free(struct builder *b)
{
	chunk_writer_release(&b->out);
	intern_release(&b->headers);
	intern_release(&b->messages);
	patterns_release(&b->header_patterns);
	patterns_release(&b->message_patterns);
	shapes_release(&b->shapes);
	indexer_free(b->indexer);
	vec_release(&b->extents);
	vec_release(&b->kept_templates);
	buf_release(&b->scratch);
	free(b);
}

bool builder_is_oversized(const struct builder *b)
{
	enum { LARGE = 2 << 20 };

	return b->most_text > LARGE && intern_bytes(&b->messages) < b->most_text / 4;
}

void builder_start(struct builder *b)
{
	struct segment *segment = &b->out.segment;

	*segment = (struct segment){ .encoder = ENCODER_REVISION,
				     .min_time = TIME_NONE,
				     .max_time = TIME_NONE };
	segment->salt = new_salt();
	vec_release(&b->out.hashes);
	b->out.value.len = b->extents.len = b->kept_templates.len = 0;
	b->most_text = MAX(b->most_text, intern_bytes(&b->messages));
	intern_clear(&b->headers);
	intern_clear(&b->messages);
	shapes_clear(&b->shapes);
	intern(&b->headers, S(""));
	b->messages.borrows = false;
}

void builder_borrow_lines(struct builder *b)
{
	b->messages.borrows = true;
}

static inline lane_flags printable_at(const char *at)
{
	return lanes_between(lanes_at(at), ' ', '~') | (lanes_at(at) == '\t');
}

/* Whether it is all printable ASCII and tabs. */
static inline bool is_printable(struct slice text)
{
	if (text.len < LANES) {
		for (size_t i = 0; i < text.len; i++)
			if ((text.ptr[i] < ' ' || text.ptr[i] > '~') && text.ptr[i] != '\t')
				return false;
		return true;
	}

	lane_flags printable = printable_at(text.ptr + text.len - LANES);

	for (size_t at = 0; at + LANES < text.len; at += LANES)
		printable &= printable_at(text.ptr + at);
	return !lanes_bits(~printable);
}

/*
 * A token must lie wholly in the header, a hole or the message. That is simple to be sure of in
 * printable ASCII, which also leaves control bytes free to mark the holes.
 */
static struct slice safe_header(struct slice line, uint32_t head_len)
{
	struct slice head = slice_head(line, MIN(head_len, LONGEST_HEADER));

	/* A blank after it saves the header its last word, which in syslog is the host. */
	if (head.len && head.len < MIN(line.len, LONGEST_HEADER) &&
	    (line.ptr[head.len] == ' ' || line.ptr[head.len] == '\t'))
		head.len++;
	while (head.len && head.len < line.len && is_word(head.ptr[head.len - 1]))
		head.len--;
	return slice_head(head, is_printable(head) ? head.len : 0);
}

static inline bool stands_alone(struct slice head, struct slice part)
{
	uintptr_t start = (uintptr_t)part.ptr - (uintptr_t)head.ptr;

	return part.len && start < head.len && part.len <= head.len - start &&
	       (!start || !is_word(head.ptr[start - 1])) &&
	       (start + part.len == head.len || !is_word(head.ptr[start + part.len]));
}

/* Some logs name the host twice. */
static struct slice host_again(struct slice head, struct slice host)
{
	const char *end = slice_end(head);

	for (const char *at = slice_end(host); (size_t)(end - at) >= host.len; at++) {
		at = memchr(at, *host.ptr, (size_t)(end - at));
		if (!at)
			break;

		struct slice again = { at, host.len };

		if (stands_alone(head, again) && slice_eq(again, host))
			return again;
	}
	return S("");
}

struct holes {
	struct {
		struct slice text;
		char mark;
	} at[MAX_HOLES];
	size_t count;
};

/* Keeps them in order, and refuses one that overlaps another. */
static inline bool add_hole(struct holes *holes, struct slice text, char mark)
{
	size_t i = holes->count;

	for (size_t j = 0; j < holes->count; j++)
		if (text.ptr < slice_end(holes->at[j].text) &&
		    holes->at[j].text.ptr < slice_end(text))
			return false;
	for (; i && holes->at[i - 1].text.ptr > text.ptr; i--)
		holes->at[i] = holes->at[i - 1];
	holes->at[i].text = text;
	holes->at[i].mark = mark;
	holes->count++;
	return true;
}

/* Returns the flags that describe the hole, or 0 if there is none. */
static uint32_t cut_fraction(struct slice head, struct slice digits, struct holes *holes,
			     uint32_t *nanos)
{
	struct slice token = { digits.ptr, digits.len + 1 };
	uint32_t flags = (uint32_t)digits.len << FLAG_DIGITS_SHIFT;
	uint64_t value;

	if (!digits.len || digits.len > 9)
		return 0;
	if (stands_alone(head, token) && token.ptr[digits.len] == 'Z')
		flags |= FLAG_ZULU;
	else if (stands_alone(head, digits))
		token = digits;
	else
		return 0;
	if (!slice_to_u64(digits, &value) || !add_hole(holes, token, HOLE_FRACTION))
		return 0;
	*nanos = (uint32_t)value * fraction_unit((uint32_t)digits.len);
	return flags;
}

/* Writes the header with marks for its holes, which makes it no longer, and sets the flags. */
static struct slice cut_holes(struct builder *b, uint32_t line, struct slice head,
			      const struct line_split *splits, char *room)
{
	struct holes holes = { 0 };
	uint32_t flags = 0;
	const char *done = head.ptr;
	char *end = room;

	if (stands_alone(head, splits->host)) {
		struct slice again = host_again(head, splits->host);

		add_hole(&holes, splits->host, HOLE_HOST);
		if (again.len)
			add_hole(&holes, again, HOLE_HOST);
		flags |= FLAG_HOST_IN_TEXT;
	}
	flags |= cut_fraction(head, splits->fraction, &holes, &b->columns[COLUMN_NANOS][line]);
	b->columns[COLUMN_FLAGS][line] = flags;

	for (size_t i = 0; i < holes.count; i++) {
		end = mempcpy(end, done, (size_t)(holes.at[i].text.ptr - done));
		*end++ = holes.at[i].mark;
		done = slice_end(holes.at[i].text);
	}
	if (head.len)
		end = mempcpy(end, done, (size_t)(slice_end(head) - done));
	return slice_between(room, end);
}

/* A line keeps its template, unless that is 0, so a message that had two is stored twice. */
static uint32_t add_message(struct builder *b, struct slice text, uint32_t template)
{
	uint32_t message = intern(&b->messages, text);
	uint32_t kept = message < b->kept_templates.len ? b->kept_templates.at[message] : 0;

	if (template && kept && kept != template)
		message = intern_again(&b->messages, text);
	while (b->kept_templates.len <= message)
		vec_push(&b->kept_templates, 0);
	b->kept_templates.at[message] = template ? template : kept;
	return message;
}

void builder_add(struct builder *b, const struct slice *lines, const struct line_split *splits,
		 uint32_t count)
{
	struct slice headers[LINE_GROUP];
	struct slice messages[LINE_GROUP];
	uint32_t first = b->out.segment.lines;
	bool has_templates = false;

	b->scratch.len = 0;

	char *room = buf_room(&b->scratch, (size_t)LINE_GROUP * LONGEST_HEADER);

	for (uint32_t i = 0; i < count; i++) {
		struct slice head = slice_head(safe_header(lines[i], splits[i].head_len),
					       splits[i].is_final ? splits[i].head_len : SIZE_MAX);

		b->out.segment.bytes += lines[i].len + 1;
		b->columns[COLUMN_LENGTH][first + i] = (uint32_t)lines[i].len + 1;
		b->standings[first + i] =
			(uint8_t)standing_of(splits[i].head_len > 0, splits[i].level);
		headers[i] = cut_holes(b, first + i, head, &splits[i], room);
		messages[i] = slice_from(lines[i], head.len);
		room += headers[i].len;
		has_templates |= splits[i].template != 0;
	}
	intern_many(&b->headers, headers, count, &b->columns[COLUMN_HEADER][first]);
	if (!has_templates)
		intern_many(&b->messages, messages, count, &b->columns[COLUMN_MESSAGE][first]);
	for (uint32_t i = 0; has_templates && i < count; i++) {
		bool is_same = lines[i].len - messages[i].len == splits[i].template_head_len;

		b->columns[COLUMN_MESSAGE][first + i] =
			add_message(b, messages[i], is_same ? splits[i].template : 0);
	}
	b->out.segment.lines += count;
}

void builder_end_lines(struct builder *b)
{
	buf_room(&b->messages.text, TEXT_SLACK);
	shapes_find(&b->shapes, &b->messages, b->kept_templates.at, b->kept_templates.len);
	shapes_count(&b->shapes, b->columns[COLUMN_MESSAGE], b->standings, b->out.segment.lines);
}

struct shapes *builder_shapes(struct builder *b)
{
	return &b->shapes;
}

uint32_t builder_template(const struct builder *b, uint32_t line)
{
	uint32_t message = b->message_patterns.order.at[b->columns[COLUMN_MESSAGE][line]];

	return b->shapes.templates.at[b->shapes.of_message.at[message]];
}

static void write_columns(struct builder *b)
{
	const struct segment *segment = &b->out.segment;

	for (enum column c = 0; c < STORED_COLUMNS; c++) {
		for (uint32_t page = 0; page < segment_pages(segment); page++) {
			b->scratch.len = 0;
			column_encode(&b->scratch, &b->columns[c][(size_t)page * PAGE_LINES],
				      segment_page_lines(segment, page));
			chunk_add(&b->out, SECTION_COLUMNS + c, buf_slice(&b->scratch), true);
		}
		chunk_end_section(&b->out, SECTION_COLUMNS + c);
	}
}

int builder_queue_fact(struct sorter *facts, enum fact_table table, uint32_t line, struct slice key,
		       struct slice value, struct error *err)
{
	AUTO_BUF pair = { 0 };

	buf_room(&pair, key.len + value.len + 16);
	buf_addc(&pair, (char)table);
	buf_add(&pair, key);
	put_uint(&pair, line);
	buf_add(&pair, value);
	return sorter_add(facts, slice_head(buf_slice(&pair), key.len + 1),
			  slice_from(buf_slice(&pair), key.len + 1), err);
}

int builder_write_facts(struct chunk_writer *out, struct sorter *facts, struct error *err)
{
	struct slice key;
	struct slice value;
	int found = sorter_next(facts, &key, &value, err);

	while (found > 0) {
		enum fact_table id = (enum fact_table)key.ptr[0];
		struct table_writer table = { out, SECTION_FACTS + id };

		out->segment.facts[id].min = key_bound_of(slice_from(key, 1), 0);
		do {
			out->segment.facts[id].max = key_bound_of(slice_from(key, 1), 0);
			table_add(&table, slice_from(key, 1), value);
			found = sorter_next(facts, &key, &value, err);
		} while (found > 0 && key.ptr[0] == (char)id);
		table_finish(&table);
	}
	return found;
}

/* Gives a column's strings their new numbers, and notes the pages that use each. */
static void renumber(uint32_t *column, uint32_t lines, const struct patterns *patterns,
		     uint64_t *pages)
{
	_Static_assert(SEGMENT_LINES / PAGE_LINES <= 64, "a bit for each page");
	for (uint32_t i = 0; i < lines; i++) {
		column[i] = patterns->places.at[column[i]];
		pages[column[i]] |= (uint64_t)1 << i / PAGE_LINES;
	}
}

static void find_patterns(struct patterns *patterns, struct interner *strings,
			  const uint32_t *kinds, const uint32_t *likenesses)
{
	buf_room(&strings->text, TEXT_SLACK);
	patterns_find(patterns, strings, kinds, likenesses);
}

/* Also settles the order in which messages are stored. */
static void write_templates(struct builder *b)
{
	AUTO_FREE uint32_t *places = xcalloc(intern_count(&b->messages), sizeof(*places));

	shapes_write_list(&b->shapes, &b->out, places);
	find_patterns(&b->message_patterns, &b->messages, places,
		      b->shapes.likenesses.len ? b->shapes.likenesses.at : NULL);
	shapes_write_places(&b->shapes, places, b->message_patterns.order.at, &b->out);
}

static void write_text(struct builder *b)
{
	struct segment *segment = &b->out.segment;

	segment->headers = intern_count(&b->headers);
	segment->messages = intern_count(&b->messages);

	AUTO_FREE uint64_t *pages = xcalloc(segment->headers + segment->messages, sizeof(*pages));

	find_patterns(&b->header_patterns, &b->headers, NULL, NULL);
	renumber(b->columns[COLUMN_HEADER], segment->lines, &b->header_patterns, pages);
	renumber(b->columns[COLUMN_MESSAGE], segment->lines, &b->message_patterns,
		 pages + segment->headers);
	indexer_write(b->indexer, &b->out, (struct strings){ &b->headers, &b->header_patterns },
		      (struct strings){ &b->messages, &b->message_patterns }, pages);
}

void builder_set(struct builder *b, uint32_t line, const struct line_meaning *meaning)
{
	uint32_t *flags = &b->columns[COLUMN_FLAGS][line];

	*flags |= meaning->level | (meaning->borrowed_time ? FLAG_BORROWED_TIME : 0);
	if (!(*flags & FLAG_DIGITS))
		b->columns[COLUMN_NANOS][line] = meaning->nanos;
	b->columns[COLUMN_SECONDS][line] = meaning->seconds;
	b->columns[COLUMN_HOST][line] = meaning->host;
}

uint32_t builder_header(struct builder *b, struct slice text)
{
	return intern(&b->headers, text);
}

uint32_t builder_message(struct builder *b, struct slice text, uint32_t template)
{
	uint32_t message = add_message(b, text, template);

	if (message == b->shapes.templates.len)
		shapes_add_settled(&b->shapes, template);
	return message;
}

void builder_copy(struct builder *b, const uint32_t *columns)
{
	uint32_t line = b->out.segment.lines++;

	for (enum column c = 0; c < STORED_COLUMNS; c++)
		b->columns[c][line] = columns[c];
	b->out.segment.bytes += columns[COLUMN_LENGTH];
	b->shapes.lines.at[columns[COLUMN_MESSAGE]]++;
}

void builder_add_extent(struct builder *b, const struct extent *extent)
{
	struct extent *last = b->extents.len ? vec_last(&b->extents) : NULL;

	if (last && last->source == extent->source && last->file == extent->file &&
	    last->number + last->count == extent->number)
		last->count += extent->count;
	else
		vec_push(&b->extents, *extent);
}

static void write_extents(struct builder *b)
{
	struct extent_coder coder = { 0 };

	b->scratch.len = 0;
	vec_each(extent, &b->extents)
		put_extent(&coder, &b->scratch, extent);
	chunk_add(&b->out, SECTION_EXTENTS, buf_slice(&b->scratch), false);
	chunk_end_section(&b->out, SECTION_EXTENTS);
}

static void write_page_times(struct builder *b)
{
	const struct segment *segment = &b->out.segment;

	b->scratch.len = 0;
	for (uint32_t page = 0; page < segment_pages(segment); page++) {
		const uint32_t *seconds = &b->columns[COLUMN_SECONDS][(size_t)page * PAGE_LINES];
		uint32_t before_first = UINT32_MAX; /* which puts lines with no time last */
		uint32_t last = 0;

		for (uint32_t i = 0, n = segment_page_lines(segment, page); i < n; i++) {
			before_first = MIN(before_first, seconds[i] - 1);
			last = MAX(last, seconds[i]);
		}
		put_uint(&b->scratch, last);
		put_uint(&b->scratch, last - (before_first + 1));
	}
	chunk_add(&b->out, SECTION_PAGE_TIMES, buf_slice(&b->scratch), true);
	chunk_end_section(&b->out, SECTION_PAGE_TIMES);
}

static void add_up(struct builder *b)
{
	struct segment *segment = &b->out.segment;

	for (uint32_t i = 0; i < segment->lines; i++) {
		uint32_t flags = b->columns[COLUMN_FLAGS][i];
		int64_t time = time_from_columns(b->columns[COLUMN_SECONDS][i],
						 b->columns[COLUMN_NANOS][i]);

		segment->level_lines[flags & FLAG_LEVEL]++;
		segment->fraction_widths |= fraction_width_bit(flags);
		segment->untimed += time == TIME_NONE;
		time_span_add(&segment->min_time, &segment->max_time, time);
	}
	for (uint32_t header = 1; header < segment->headers; header++)
		segment->fraction_widths |=
			header_end_bit(slice_end(intern_text(&b->headers, header))[-1]);
}

int builder_finish(struct builder *b, struct sorter *facts, struct chunk_writer **out,
		   struct error *err)
{
	write_templates(b);
	write_text(b);
	write_columns(b);
	host_index_write(&b->out, b->columns[COLUMN_HOST]);
	write_page_times(b);
	write_extents(b);
	add_up(b);
	*out = &b->out;
	return builder_write_facts(&b->out, facts, err);
}
