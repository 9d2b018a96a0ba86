#include "ingest/overlap/repeats.h"

#include "ingest/overlap/match.h"
#include "ingest/source/candidates.h"

enum { LONGEST_TABLE_HEADER = 2 };

struct repeat_search {
	struct session *s;
	const struct incoming *a;
	const struct feed *feed;
	bool is_rewritten;
	struct repeated_lines *out;
	struct overlap_search matcher;
	struct id_list sources; /* to compare with; the input's own is the first, if it is stored */
};

static void search_release(struct repeat_search *r)
{
	overlap_search_release(&r->matcher);
	id_list_release(&r->sources);
}

void repeats_release(struct repeated_lines *r)
{
	keyed_text_release(&r->text);
	buf_release(&r->tail);
}

void repeats_sample(struct session *s, const struct incoming *a, const struct feed *feed,
		    struct repeated_lines *out)
{
	const struct target *target = feed->target;
	int year = feed->info.options->year;

	out->text.near = year ? civil_to_seconds(&(struct civil){ year, 7, 2 }) : feed->info.mtime;
	vec_each(file, &target->files)
		if (file->record.times.last != TIME_NONE && !file->in_flight)
			out->text.near = floor_div(file->record.times.last, MICROS);
	/* A job's own file overlaps no other's, and to try a reader with state takes time. */
	if (a->labels.job ? target->files.len > 1 || !feed->is_new
			  : feed_is_log(feed) || (s->snapshot->segments.len &&
						  feed->plan.format->kind == READS_COUNTERS))
		keyed_text_sample(&out->text, feed, buf_slice(&a->head));
}

int64_t repeats_first_time(const struct repeated_lines *r)
{
	int64_t first = TIME_NONE;

	vec_each(line, &r->text.lines)
		time_span_add(&first, &(int64_t){ TIME_NONE }, time_from_columns(line->seconds, 0));
	return first;
}

static size_t count_header_lines(const struct overlap_search *m)
{
	const struct keyed_line *lines = m->text->lines.at;
	size_t comments = 0;
	size_t count = 0;

	while (count < m->text->lines.len &&
	       !(m->kind == MATCH_RECORDS ? lines[count].ends_record : lines[count].seconds))
		count++;
	if (m->kind != MATCH_RECORDS || count <= LONGEST_TABLE_HEADER)
		return count;
	while (comments < count && lines[comments].is_comment)
		comments++;
	return comments; /* the others are the start of a record */
}

/* Equal lines in another source are the same ones only if they say where they come from. */
static int look_for_line(struct repeat_search *r, size_t from)
{
	const struct keyed_text *text = &r->out->text;

	for (size_t i = from; i < text->lines.len && !r->a->labels.job; i++)
		if (text->lines.at[i].seconds)
			return text->lines.at[i].has_host || r->a->labels.host
				       ? find_sources_with_line(r->s, text->lines.at[i].seconds,
								text->lines.at[i].hash, &r->sources)
				       : 0;
	return 0;
}

static int find_partners(struct repeat_search *r)
{
	add_source_once(r->s, r->feed->info.source, &r->sources);
	if (r->matcher.kind != MATCH_RECORDS)
		return look_for_line(r, 0);
	return input_is_pipe(r->a->in)
		       ? 0
		       : find_sources(r->s, series_of(r->a->in->real_path), &r->sources);
}

/* Whether it is worth reading the whole input, by its first lines. */
static int may_overlap(struct repeat_search *r)
{
	AUTO(partner_release) struct partner own = { 0 };
	int64_t first = repeats_first_time(r->out);

	if (!r->sources.ids.len || *vec_last(&r->sources.ids) != r->feed->info.source)
		return r->sources.ids.len > 0;
	TRY(partner_load(r->s, r->a, r->feed->info.source, false, &own));
	if (!own.has_files || r->matcher.kind == MATCH_RECORDS)
		return own.has_files;
	if (r->matcher.kind == MATCH_COUNTERS && own.last_time == TIME_NONE)
		return 0;
	/* A rewritten table loses its header even if all of its rows are new. */
	return first == TIME_NONE || first <= own.last_time ||
	       (r->is_rewritten && r->matcher.kind == MATCH_COUNTERS);
}

static int count_expired(struct session *s, const struct partner *p, uint64_t *count)
{
	for (uint32_t i = 0; p->source.live_lines < p->source.lines && i < p->counts.len; i++) {
		AUTO(expired_release) struct expired expired = { 0 };

		TRY(expired_get(s->snapshot, p->source.id, i, &expired, s->err));
		*count += expired.lines;
	}
	return 0;
}

/*
 * Marks as hits the lines that were stored and have expired. They come right before the first hit
 * or, if the source has no lines left, up to its last time.
 */
static void mark_expired(struct keyed_text *text, const struct partner *p, uint64_t expired,
			 struct overlap_found *match)
{
	struct keyed_line *lines = text->lines.at;
	uint32_t last = p->last.times.carry.seconds;
	size_t end = 0;

	while (end < text->lines.len &&
	       (match->hits ? !(lines[end].is_hit && lines[end].seconds)
			    : !p->source.live_lines && lines[end].seconds <= last))
		end++;
	for (size_t i = end - MIN(end, expired); i < end; i++) {
		match->hits += lines[i].seconds && !lines[i].is_hit;
		lines[i].is_hit = true;
	}
}

/* Gives 1 if the hits are repeats. */
static int find_hits(struct repeat_search *r, const struct partner *p, bool is_own,
		     struct overlap_found *match)
{
	struct overlap_search *m = &r->matcher;
	/* A job's output that is written anew is another attempt's, or a corrected one. */
	bool is_timed =
		m->header_lines < m->text->lines.len && !(m->kind == MATCH_LOG && r->a->labels.job);

	TRY(is_timed || m->kind != MATCH_LOG ? match_by_keys(r->s, m, p, match) : 0);
	if (is_own && r->is_rewritten && is_timed && m->kind != MATCH_RECORDS) {
		uint64_t expired = 0;

		TRY(count_expired(r->s, p, &expired));
		mark_expired(m->text, p, expired, match);
	}
	if (m->kind == MATCH_LOG && !match->hits) {
		if (!is_own)
			return 0;
		TRY(match_by_order(r->s, m, p, match));
		return match->is_varied;
	}
	if (m->kind == MATCH_COUNTERS && !is_timed)
		return 0;
	return (is_own && r->is_rewritten) || m->kind == MATCH_RECORDS ||
	       journal_entry_cursor(m->first_line).len ||
	       (m->kind == MATCH_COUNTERS && m->text->first_host) ||
	       (match->is_stretch && (match->is_varied || r->out->count));
}

/* A table's header is stored once for a file that is rewritten, and else once for each file. */
static void take_header(struct repeat_search *r, bool is_own)
{
	struct keyed_line *lines = r->out->text.lines.at;
	bool goes_on = is_own && r->is_rewritten;

	for (size_t i = 0; r->matcher.kind != MATCH_LOG && i < r->matcher.header_lines; i++) {
		lines[i].is_hit = goes_on = goes_on && (!i || lines[i].is_hit);
		r->out->header_lines += goes_on;
	}
}

static int compare_with(struct repeat_search *r, uint32_t id)
{
	AUTO(partner_release) struct partner p = { 0 };
	struct keyed_text *text = &r->out->text;
	bool is_own = id == r->feed->info.source;
	struct overlap_found match = { 0 };
	size_t end = 0;

	TRY(partner_load(r->s, r->a, id, r->matcher.kind != MATCH_LOG && r->matcher.header_lines,
			 &p));

	int found = p.has_files ? find_hits(r, &p, is_own, &match) : 0;

	if (found > 0 && is_own && r->feed->is_new) {
		buf_set(&r->out->tail, buf_slice(&match.tail));
		r->out->tail_line = p.last.tail_line;
	}
	buf_release(&match.tail);
	if (found <= 0)
		return found;
	take_header(r, is_own);
	for (size_t i = 0; i < text->lines.len; i++) {
		struct keyed_line *line = &text->lines.at[i];

		r->out->count += line->is_hit && !line->is_repeat;
		line->is_repeat |= line->is_hit;
		end = line->is_hit ? i + 1 : end;
	}
	/* Another source, such as the next dump, may have the lines after the last hit. */
	return r->matcher.kind == MATCH_RECORDS ? 0 : look_for_line(r, end);
}

/* Records that are parts of one document cannot be left out of it. */
static bool is_document(const struct repeat_search *r)
{
	struct slice start = slice_trim(without_bom(buf_slice(&r->a->head)));

	return r->matcher.kind == MATCH_RECORDS && !r->out->text.lines.at[0].ends_record &&
	       (slice_starts(start, S("{")) || slice_starts(start, S("[")));
}

int repeats_find(struct session *s, const struct incoming *a, const struct feed *feed,
		 bool is_rewritten, struct repeated_lines *out)
{
	enum reader_kind kind = feed->plan.format->kind;
	AUTO(search_release)
	struct repeat_search r = { s, a, feed, is_rewritten, out, { &out->text } };
	struct slice head = buf_slice(&a->head);

	if (kind == READS_MANUAL || feed->plan.format->has_only_results)
		return 0;
	r.matcher.kind = kind == READS_RECORDS    ? MATCH_RECORDS
			 : kind == READS_COUNTERS ? MATCH_COUNTERS
						  : MATCH_LOG;
	TRY(find_partners(&r));

	int may = may_overlap(&r);

	if (may <= 0)
		return may;
	/* What cannot be read at all fails again when it is stored, and is then reported. */
	if (keyed_text_read(&out->text, feed, head, a->in, a->problem) < 0)
		return a->problem->code == EINTR || a->problem->code == ESTALE;
	if (!out->text.lines.len || is_document(&r))
		return 0;
	r.matcher.header_lines = count_header_lines(&r.matcher);
	slice_cut(&head, '\n', &r.matcher.first_line);
	for (size_t i = 0; i < r.sources.ids.len && out->count < out->text.lines.len; i++)
		TRY(compare_with(&r, r.sources.ids.at[i]));
	return 0;
}
