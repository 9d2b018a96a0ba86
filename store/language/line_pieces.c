#include "language/line_pieces.h"

#include "text/wordpiece/words.h"

enum { SLOTS = 4096, KEPT_BYTES = 512 << 10, LONGEST_KEPT = 16 << 10 };

/* The pieces of a string or a host, each followed by a space. A header's leave out its holes. */
struct known_part {
	uint32_t id_plus_one;
	uint32_t start, len; /* in `texts` */
	uint16_t hole_at[MAX_HOLES];
	char hole_kinds[MAX_HOLES];
	uint8_t holes;
	bool may_join;
};

/* A slot holds the latest part with such an id. */
struct known_parts {
	struct known_part headers[SLOTS], messages[SLOTS], hosts[SLOTS];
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
	free(p->known);
	buf_release(&p->texts);
	buf_release(&p->line);
}

static void add_pieces(struct line_pieces *p, struct slice text, struct buf *out)
{
	size_t had = out->len;

	wordpiece_text(p->tokenizer, text, out);
	if (out->len > had)
		buf_addc(out, ' ');
}

static void add_known(const struct line_pieces *p, const struct known_part *part, uint32_t from,
		      uint32_t to, struct buf *out)
{
	if (to > from)
		buf_add(out, (struct slice){ p->texts.at + part->start + from, to - from });
}

static void remember(struct line_pieces *p, struct known_part *part, uint32_t id, struct slice text)
{
	*part = (struct known_part){ id + 1, (uint32_t)p->texts.len };
	add_pieces(p, text, &p->texts);
	part->len = (uint32_t)p->texts.len - part->start;
}

static int remember_header(struct line_pieces *p, struct known_part *part, uint32_t id,
			   struct scan *scan, struct error *err)
{
	const struct block *block;

	TRY(scan_block_of(scan, id, &block, err));

	struct slice header = block_string(block, id - block->first);
	const char *done = header.ptr;

	*part = (struct known_part){ id + 1, (uint32_t)p->texts.len,
				     .may_join = header_may_join(header) };
	for (const char *at = done; at < slice_end(header) && part->holes < MAX_HOLES; at++) {
		if ((unsigned char)*at > HOLE_FRACTION)
			continue;
		add_pieces(p, slice_between(done, at), &p->texts);
		part->hole_kinds[part->holes] = *at;
		part->hole_at[part->holes++] = (uint16_t)(p->texts.len - part->start);
		done = at + 1;
	}
	add_pieces(p, slice_between(done, slice_end(header)), &p->texts);
	part->len = (uint32_t)p->texts.len - part->start;
	return 0;
}

static int find_host(struct line_pieces *p, struct scan *scan, uint32_t line,
		     const struct known_part **out, struct error *err)
{
	uint32_t id;

	TRY(scan_value(scan, COLUMN_HOST, line, &id, err));

	struct known_part *host = &p->known->hosts[id % SLOTS];

	if (host->id_plus_one != id + 1) {
		struct slice name = intern_text(&scan->snapshot->hosts->names, id);

		remember(p, host, id, name);
		host->may_join = host_may_join(name);
	}
	*out = host;
	return 0;
}

static int add_fraction(struct line_pieces *p, struct scan *scan, uint32_t line, uint32_t flags,
			struct buf *out, struct error *err)
{
	char room[FRACTION_ROOM];
	uint32_t ids[WORD_MAX_CHARACTERS];
	uint32_t nanos;

	TRY(scan_value(scan, COLUMN_NANOS, line, &nanos, err));

	struct slice word = fraction_text(room, nanos, flags);

	/* It is one word, of digits and perhaps a Z, and seldom comes again. */
	if (flags & FLAG_ZULU)
		room[word.len - 1] = 'z';
	vocabulary_spell(p->vocabulary, ids, vocabulary_cut(p->vocabulary, word, ids), out);
	return 0;
}

/* 1, or 0 with nothing added if the line must be tokenized whole. */
static int add_header(struct line_pieces *p, struct scan *scan, uint32_t line, struct buf *out,
		      struct error *err)
{
	static const struct known_part no_host;
	const struct known_part *host = &no_host;
	uint32_t id;
	uint32_t flags;
	uint32_t done = 0;

	TRY(scan_value(scan, COLUMN_HEADER, line, &id, err));
	if (!id)
		return 1;

	struct known_part *header = &p->known->headers[id % SLOTS];

	if (header->id_plus_one != id + 1)
		TRY(remember_header(p, header, id, scan, err));
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	if (flags & FLAG_HOST_IN_TEXT)
		TRY(find_host(p, scan, line, &host, err));
	if (header->may_join || host->may_join)
		return 0;
	for (unsigned i = 0; i < header->holes; done = header->hole_at[i++]) {
		add_known(p, header, done, header->hole_at[i], out);
		if (header->hole_kinds[i] == HOLE_HOST)
			add_known(p, host, 0, host->len, out);
		else
			TRY(add_fraction(p, scan, line, flags, out, err));
	}
	add_known(p, header, done, header->len, out);
	return 1;
}

static int add_message(struct line_pieces *p, struct scan *scan, uint32_t line, struct buf *out,
		       struct error *err)
{
	struct slice text;
	uint32_t id;

	TRY(scan_value(scan, COLUMN_MESSAGE, line, &id, err));

	struct known_part *message = &p->known->messages[id % SLOTS];

	if (message->id_plus_one != id + 1) {
		TRY(scan_message(scan, id, &text, err));
		if (text.len > LONGEST_KEPT) {
			add_pieces(p, text, out);
			return 0;
		}
		remember(p, message, id, text);
	}
	add_known(p, message, 0, message->len, out);
	return 0;
}

static void prepare(struct line_pieces *p, struct vocabulary *vocabulary,
		    const struct segment *segment)
{
	if (!p->tokenizer) {
		p->vocabulary = vocabulary;
		p->tokenizer = wordpiece_new(vocabulary);
		p->known = xmalloc(sizeof(*p->known));
	}
	if (p->segment == segment && p->texts.len <= KEPT_BYTES)
		return;
	memset(p->known, 0, sizeof(*p->known));
	p->texts.len = 0;
	p->segment = segment;
}

int line_pieces_write(struct line_pieces *p, struct vocabulary *vocabulary, struct scan *scan,
		      uint32_t line, struct buf *out, struct error *err)
{
	size_t had = out->len;

	prepare(p, vocabulary, scan->segment);

	int apart = add_header(p, scan, line, out, err);

	TRY(apart);
	if (apart) {
		TRY(add_message(p, scan, line, out, err));
	} else {
		p->line.len = 0;
		TRY(scan_line(scan, line, &p->line, err));
		add_pieces(p, buf_slice(&p->line), out);
	}
	out->len -= out->len > had;
	buf_addc(out, '\n');
	return 0;
}
