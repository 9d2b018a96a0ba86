#include "language/line_pieces.h"

#include "text/wordpiece/words.h"

enum { SLOTS = 4096, STRING_BYTES = 512 << 10, LONGEST_KEPT = 16 << 10 };
enum { HOST_SLOTS = 1 << 17, HOST_BYTES = 4 << 20 };
/* Known pieces are copied in whole steps, and both sides have room for that. */
enum { STEP = 32 };

/* The pieces of a string or a host, each followed by a space. */
struct known {
	uint32_t id_plus_one;
	uint32_t start;
	uint32_t len : 31, may_join : 1;
};

struct known_header {
	struct known known; /* without its holes */
	uint16_t hole_at[MAX_HOLES];
	char hole_kinds[MAX_HOLES];
	uint8_t holes;
};

/* A slot holds the latest string of the segment with such an id. */
struct known_strings {
	struct known_header headers[SLOTS];
	struct known messages[SLOTS];
};

bool header_may_join(struct slice header)
{
	return slice_ends(header, S("["));
}

bool host_may_join(struct slice host)
{
	size_t capitals = 0;

	for (size_t i = 0; i < host.len; i++) {
		if (host.ptr[i] == '[' || host.ptr[i] == ']')
			return true;
		capitals += host.ptr[i] >= 'A' && host.ptr[i] <= 'Z';
	}
	return capitals == host.len;
}

void line_pieces_release(struct line_pieces *p)
{
	wordpiece_free_p(&p->tokenizer);
	free(p->strings);
	free(p->hosts);
	buf_release(&p->string_texts);
	buf_release(&p->host_texts);
	buf_release(&p->line);
}

static void add_pieces(struct line_pieces *p, struct slice text, struct buf *out)
{
	size_t had = out->len;

	wordpiece_text(p->tokenizer, text, out);
	if (out->len > had)
		buf_addc(out, ' ');
}

static inline void add_known(const struct buf *texts, uint32_t start, uint32_t len, struct buf *out)
{
	const char *from = texts->at + start;
	char *to = buf_room(out, len + STEP);

	for (size_t done = 0; done < len; done += STEP)
		memcpy(to + done, from + done, STEP);
	out->len += len;
}

/* Describes what was added to `texts` since `start`. */
static struct known known_since(struct buf *texts, size_t start, uint32_t id, bool may_join)
{
	buf_room(texts, STEP);
	return (struct known){ id + 1, (uint32_t)start, (uint32_t)(texts->len - start), may_join };
}

static int remember_header(struct line_pieces *p, struct known_header *header, uint32_t id,
			   struct scan *scan, struct error *err)
{
	struct buf *texts = &p->string_texts;
	size_t start = texts->len;
	struct slice text;

	TRY(scan_string(scan, id, &text, err));

	const char *done = text.ptr;

	header->holes = 0;
	for (const char *at = done; at < slice_end(text) && header->holes < MAX_HOLES; at++) {
		if ((unsigned char)*at > HOLE_FRACTION)
			continue;
		add_pieces(p, slice_between(done, at), texts);
		header->hole_kinds[header->holes] = *at;
		header->hole_at[header->holes++] = (uint16_t)(texts->len - start);
		done = at + 1;
	}
	add_pieces(p, slice_between(done, slice_end(text)), texts);
	header->known = known_since(texts, start, id, header_may_join(text));
	return 0;
}

static int find_host(struct line_pieces *p, struct scan *scan, uint32_t line, struct known *out,
		     struct error *err)
{
	const struct interner *names = &scan->snapshot->hosts->names;
	uint32_t id;

	TRY(scan_value(scan, COLUMN_HOST, line, &id, err));
	if (!p->hosts || p->host_texts.len > HOST_BYTES) {
		free(p->hosts);
		p->hosts = xcalloc(MIN(intern_count(names), HOST_SLOTS), sizeof(*p->hosts));
		p->host_texts.len = 0;
	}

	struct known *host = &p->hosts[id % HOST_SLOTS];

	if (host->id_plus_one != id + 1) {
		struct slice name = intern_text(names, id);
		size_t start = p->host_texts.len;

		add_pieces(p, name, &p->host_texts);
		*host = known_since(&p->host_texts, start, id, host_may_join(name));
	}
	*out = *host;
	return 0;
}

/* A fraction is one word, and too seldom the same for the tokenizer's memory to help. */
static int add_fraction(struct line_pieces *p, struct scan *scan, uint32_t line, uint32_t flags,
			struct buf *out, struct error *err)
{
	char room[FRACTION_ROOM];
	uint32_t ids[WORD_MAX_CHARACTERS];
	uint32_t nanos;

	TRY(scan_value(scan, COLUMN_NANOS, line, &nanos, err));

	struct slice word = fraction_text(room, nanos, flags);

	if (flags & FLAG_ZULU)
		room[word.len - 1] = 'z';
	vocabulary_spell(p->vocabulary, ids, vocabulary_cut(p->vocabulary, word, ids), out);
	return 0;
}

/* 1, or 0 with nothing added if the line must be tokenized whole. */
static int add_header(struct line_pieces *p, struct scan *scan, uint32_t line, struct buf *out,
		      struct error *err)
{
	struct known host = { 0 };
	uint32_t id;
	uint32_t flags;
	uint32_t done = 0;

	TRY(scan_value(scan, COLUMN_HEADER, line, &id, err));
	if (!id)
		return 1;

	struct known_header *header = &p->strings->headers[id % SLOTS];

	if (header->known.id_plus_one != id + 1)
		TRY(remember_header(p, header, id, scan, err));
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	if (flags & FLAG_HOST_IN_TEXT)
		TRY(find_host(p, scan, line, &host, err));
	if (header->known.may_join || host.may_join)
		return 0;
	for (unsigned i = 0; i < header->holes; done = header->hole_at[i++]) {
		add_known(&p->string_texts, header->known.start + done, header->hole_at[i] - done,
			  out);
		if (header->hole_kinds[i] == HOLE_HOST)
			add_known(&p->host_texts, host.start, host.len, out);
		else
			TRY(add_fraction(p, scan, line, flags, out, err));
	}
	add_known(&p->string_texts, header->known.start + done, header->known.len - done, out);
	return 1;
}

/* Spells out the messages that are not known, from this line's on. */
static int spell_ahead(struct line_pieces *p, struct scan *scan, const struct lineset *set,
		       uint32_t first, struct error *err)
{
	uint32_t page = first / PAGE_LINES;
	struct range lines = { first, MIN(first + BATCH_LINES, (page + 1) * PAGE_LINES) };
	struct slice texts[BATCH_LINES];
	uint32_t ids[BATCH_LINES];
	uint32_t places[BATCH_LINES];
	const uint32_t *values;
	int count = 0;

	p->spelled = (struct range){ 0 };
	memset(p->messages, 0, sizeof(p->messages));
	TRY(scan_page(scan, COLUMN_MESSAGE, page, &values, err));
	for (uint32_t line = first; line < lines.end; line = lineset_next(set, line + 1)) {
		uint32_t id = ids[count] = values[line % PAGE_LINES];

		places[count] = line - first;
		count += p->strings->messages[id % SLOTS].id_plus_one != id + 1;
	}
	TRY(scan_messages(scan, ids, count, texts, err));
	for (int i = 0; i < count; i++)
		p->messages[places[i]] = texts[i];
	p->spelled = lines;
	return 0;
}

static int add_message(struct line_pieces *p, struct scan *scan, const struct lineset *set,
		       uint32_t line, struct buf *out, struct error *err)
{
	struct slice text;
	uint32_t id;

	TRY(scan_value(scan, COLUMN_MESSAGE, line, &id, err));

	struct known *message = &p->strings->messages[id % SLOTS];

	if (message->id_plus_one != id + 1) {
		if (line < p->spelled.start || line >= p->spelled.end)
			TRY(spell_ahead(p, scan, set, line, err));
		text = p->messages[line - p->spelled.start];
		if (text.len)
			text.len--;
		else
			TRY(scan_message(scan, id, &text, err));
		if (text.len > LONGEST_KEPT) {
			add_pieces(p, text, out);
			return 0;
		}

		size_t start = p->string_texts.len;

		add_pieces(p, text, &p->string_texts);
		*message = known_since(&p->string_texts, start, id, false);
	}
	add_known(&p->string_texts, message->start, message->len, out);
	return 0;
}

static void prepare(struct line_pieces *p, struct vocabulary *vocabulary,
		    const struct segment *segment)
{
	if (!p->tokenizer) {
		p->vocabulary = vocabulary;
		p->tokenizer = wordpiece_new(vocabulary);
		p->strings = xmalloc(sizeof(*p->strings));
	}
	if (p->segment == segment && p->string_texts.len <= STRING_BYTES)
		return;
	memset(p->strings, 0, sizeof(*p->strings));
	p->string_texts.len = 0;
	p->segment = segment;
	p->spelled = (struct range){ 0 };
}

int line_pieces_write(struct line_pieces *p, struct vocabulary *vocabulary, struct scan *scan,
		      const struct lineset *set, uint32_t line, struct buf *out, struct error *err)
{
	size_t had = out->len;

	prepare(p, vocabulary, scan->segment);

	int apart = add_header(p, scan, line, out, err);

	TRY(apart);
	if (apart) {
		TRY(add_message(p, scan, set, line, out, err));
	} else {
		p->line.len = 0;
		TRY(scan_line(scan, line, &p->line, err));
		add_pieces(p, buf_slice(&p->line), out);
	}
	out->len -= out->len > had;
	buf_addc(out, '\n');
	return 0;
}
