#include "ingest/overlap/match.h"

enum {
	STRAYS_IN = 16, /* one line in so many of a stretch may be missing */
	TELLING_BYTES = 16,
};

void overlap_search_release(struct overlap_search *m)
{
	intern_release(&m->keys);
	vec_release(&m->stored_counts);
}

static uint64_t key_of(uint64_t hash, uint64_t seed)
{
	return slice_hash(number_key(&hash), seed);
}

static uint32_t number_of(const struct overlap_search *m, uint64_t key)
{
	return intern_find(&m->keys, number_key(&key));
}

static bool starts_unit(const struct overlap_search *m, size_t i)
{
	const struct keyed_line *lines = m->text->lines.at;

	if (m->kind == MATCH_LOG)
		return i < 2 || lines[i].seconds;
	while (i > m->header_lines && lines[i - 1].is_blank)
		i--;
	return i <= m->header_lines || lines[i - 1].ends_record;
}

/* With `is_plain`, a key is the text alone. */
static void make_keys(struct overlap_search *m, bool is_plain)
{
	uint64_t key = 0;

	intern_clear(&m->keys);
	for (size_t i = 0; i < m->text->lines.len; i++) {
		struct keyed_line *line = &m->text->lines.at[i];

		key = key_of(line->hash, is_plain                    ? 0
					 : m->kind == MATCH_COUNTERS ? line->seconds
					 : starts_unit(m, i)         ? 0
								     : key);
		line->key = intern(&m->keys, number_key(&(uint64_t){ key }));
		line->is_hit = false;
	}
	m->stored_counts.len = 0;
	while (m->stored_counts.len < intern_count(&m->keys))
		vec_push(&m->stored_counts, 0);
}

static bool ends_with_first_line(const struct overlap_search *m, struct slice stored)
{
	return m->kind == MATCH_LOG && m->first_line.len && slice_ends(stored, m->first_line);
}

struct key_tally {
	struct overlap_search *m;
	struct overlap_found *out;
	uint64_t key; /* of the last stored line, if the input has that; or 0 */
	uint32_t header_keys;
	uint64_t hits, misses_between, misses_after;
	bool has_cut_line;
};

static void count_key(void *context, const struct partner_line *line)
{
	struct key_tally *c = context;
	uint64_t hash = line_hash(line->text);
	uint64_t seed = c->m->kind == MATCH_COUNTERS ? line->seconds : c->key;
	uint32_t number = number_of(c->m, c->key = key_of(hash, seed));

	if (number == INTERN_NONE && seed)
		number = number_of(c->m, c->key = key_of(hash, 0));
	c->has_cut_line |= ends_with_first_line(c->m, line->text);
	if (number == INTERN_NONE) {
		c->key = 0;
		c->misses_after += !line->is_tail;
		if (line->is_tail)
			buf_set(&c->out->tail, line->text);
		return;
	}
	c->m->stored_counts.at[number]++;
	if (number < c->header_keys)
		return;
	c->misses_between += c->hits++ ? c->misses_after : 0;
	c->misses_after = 0;
}

static bool take_stored(struct overlap_search *m, const struct keyed_line *line)
{
	uint32_t *count = &m->stored_counts.at[line->key];

	return !line->is_repeat && *count && (*count)--;
}

static void mark_hits(struct overlap_search *m)
{
	struct keyed_line *lines = m->text->lines.at;

	for (size_t i = 0, start = 0; i < m->text->lines.len; i++) {
		if (m->kind != MATCH_RECORDS || i < m->header_lines) {
			lines[i].is_hit = (m->kind != MATCH_COUNTERS || lines[i].seconds) &&
					  take_stored(m, &lines[i]);
			continue;
		}
		start = starts_unit(m, i) ? i : start;
		if (start == i && lines[i].is_blank)
			lines[i].is_hit = i && lines[i - 1].is_hit;
		else if (lines[i].ends_record && take_stored(m, &lines[i]))
			while (start <= i)
				lines[start++].is_hit = true;
	}
}

static void describe_hits(const struct key_tally *c)
{
	const struct keyed_text *text = c->m->text;
	uint64_t misses_between = 0;
	uint64_t misses_after = 0;
	uint32_t key = 0;

	for (size_t i = c->m->header_lines; i < text->lines.len; i++) {
		const struct keyed_line *line = &text->lines.at[i];

		if (!line->is_hit) {
			misses_after += !line->is_repeat;
			continue;
		}
		c->out->is_varied |= c->out->hits && key != line->key;
		misses_between += c->out->hits++ ? misses_after : 0;
		misses_after = 0;
		key = line->key;
	}
	c->out->is_stretch = MAX(misses_between, c->misses_between) <= c->out->hits / STRAYS_IN &&
			     (!misses_after || !c->misses_after);
}

int match_by_keys(struct session *s, struct overlap_search *m, const struct partner *p,
		  struct overlap_found *out)
{
	struct keyed_line *lines = m->text->lines.at;
	struct key_tally c = { m, out };
	int64_t earliest = UINT32_MAX;

	make_keys(m, false);
	for (size_t i = 0; i < m->text->lines.len; i++) {
		if (i < m->header_lines)
			c.header_keys = MAX(c.header_keys, lines[i].key + 1);
		if (lines[i].seconds)
			earliest = MIN(earliest, lines[i].seconds);
	}
	/* A day covers a change of zone, and the lines of an entry that began earlier. */
	earliest = m->kind == MATCH_RECORDS ? 0 : MAX(earliest - DAY, 0);
	TRY(partner_walk(s, p, (struct partner_start){ earliest * MICROS }, count_key, &c));
	mark_hits(m);
	if (c.has_cut_line && m->text->lines.len > 1 && lines[1].is_hit)
		lines[0].is_hit = true;
	describe_hits(&c);
	return 0;
}

/*
 * Knuth, Morris and Pratt's search for the input's lines in the stored ones. The first line may
 * have been cut, so it looks for the rest, and then at the stored line before that.
 */
struct order_search {
	struct overlap_search *m;
	struct overlap_found *out;
	const struct keyed_line *rest;
	size_t count, matched; /* of the rest */
	uint32_t *fallback;    /* for each length of a match, the next shorter one that holds too */
	VEC(bool) fits_first;  /* for each stored line so far */
	uint64_t last_hash;
};

static size_t extend(const struct order_search *o, size_t matched, uint64_t hash)
{
	while (matched && (matched == o->count || o->rest[matched].hash != hash))
		matched = o->fallback[matched];
	return matched + (o->count && o->rest[matched].hash == hash);
}

static bool first_line_fits(const struct order_search *o)
{
	return o->matched < o->fits_first.len &&
	       o->fits_first.at[o->fits_first.len - o->matched - 1];
}

static void search_line(void *context, const struct partner_line *line)
{
	struct order_search *o = context;
	uint64_t hash = line_hash(line->text);
	uint32_t number = number_of(o->m, key_of(hash, 0));

	if (o->matched == o->count && first_line_fits(o))
		return;
	if (number != INTERN_NONE && hash != o->last_hash)
		o->m->stored_counts.at[number]++;
	o->last_hash = hash;
	if (line->is_tail && number == INTERN_NONE) {
		buf_set(&o->out->tail, line->text);
		return;
	}
	vec_push(&o->fits_first,
		 hash == o->rest[-1].hash || ends_with_first_line(o->m, line->text));
	o->matched = extend(o, o->matched, hash);
}

int match_by_order(struct session *s, struct overlap_search *m, const struct partner *p,
		   struct overlap_found *out)
{
	struct keyed_line *lines = m->text->lines.at;
	size_t count = m->text->lines.len;
	AUTO_FREE uint32_t *fallback = xcalloc(count, sizeof(*fallback));
	struct order_search o = { m, out, lines + 1, count - 1, .fallback = fallback };
	uint64_t back = MIN(count + p->last.lines + 1, p->source.lines);

	make_keys(m, true);
	for (size_t i = 1; i < o.count; i++)
		fallback[i + 1] = (uint32_t)extend(&o, fallback[i], o.rest[i].hash);

	int status = partner_walk(s, p, (struct partner_start){ .number = p->source.lines - back },
				  search_line, &o);

	while (o.matched && !first_line_fits(&o))
		o.matched = fallback[o.matched];
	out->hits = o.matched + first_line_fits(&o);
	vec_release(&o.fits_first);
	/*
	 * An input that repeats all of the last file, from its first line, was written again, and
	 * its lines are new.
	 */
	if (out->hits >= p->last.lines && p->last.first_line_hash == first_line_hash(m->first_line))
		return status;
	/*
	 * Output that repeats itself would match anywhere. So the overlap counts only if one of its
	 * lines is stored in just one place.
	 */
	for (size_t i = 0; i < out->hits; i++) {
		lines[i].is_hit = true;
		out->is_varied |= m->stored_counts.at[lines[i].key] == 1 &&
				  (lines[0].hash != lines[out->hits - 1].hash ||
				   (out->hits == 1 && m->first_line.len >= TELLING_BYTES));
	}
	return status;
}
