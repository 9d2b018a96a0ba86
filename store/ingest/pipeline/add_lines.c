#include "ingest/pipeline/add_lines.h"

/* Lines that were supplied, and that the reader is not done with. */
struct waiting_lines {
	struct buf text;
	VEC(struct waiting_line {
		struct supplied_line about;
		size_t end; /* in the text */
	}) list;
	size_t old; /* how many of the first are the supply's header */
	bool has_last;
};

static void waiting_release(struct waiting_lines *w)
{
	buf_release(&w->text);
	vec_release(&w->list);
}

/* Asks for `least` lines, and then up to `most` for as long as their text is below `bytes`. */
static int top_up(struct waiting_lines *w, const struct line_supply *supply, size_t least,
		  size_t most, size_t bytes, struct error *err)
{
	while (!w->has_last &&
	       (w->list.len < least || (w->list.len < most && w->text.len < bytes))) {
		struct supplied_line about = { 0 };

		TRY(supply->next(supply->context, &w->text, &about, err));
		vec_push(&w->list, (struct waiting_line){ about, w->text.len });
		w->has_last = about.is_last;
	}
	return 0;
}

/* The lines after a window. They are read only on demand, as in a rebuild they may lie far away. */
struct supplied_lookahead {
	struct lookahead lookahead;
	struct waiting_lines *waiting;
	const struct line_supply *supply;
	size_t first;        /* among the waiting lines */
	struct arena copies; /* as their text moves when more are supplied */
	struct error *err;
	int status;
};

static bool get_ahead(struct lookahead *self, size_t n, struct slice *line)
{
	struct supplied_lookahead *a = (struct supplied_lookahead *)self;
	const struct waiting_lines *w = a->waiting;
	size_t at = a->first + n;

	if (a->status >= 0)
		a->status = top_up(a->waiting, a->supply, at + 1, 0, 0, a->err);
	if (at >= w->list.len)
		return false;
	*line = arena_copy(&a->copies, slice_between(w->text.at + w->list.at[at - 1].end,
						     w->text.at + w->list.at[at].end));
	line->len--;
	return true;
}

/* Lays the first lines out after the batch's own, where a reader can see them. */
static void lay_out(const struct waiting_lines *w, size_t count, struct batch *batch)
{
	char *text =
		memcpy(batch->text.at + batch->text.len, w->text.at, w->list.at[count - 1].end);

	for (size_t i = 0, start = 0; i < count; start = w->list.at[i++].end)
		batch->lines[batch->count + i] =
			(struct slice){ text + start, w->list.at[i].end - start - 1 };
}

static void take(struct waiting_lines *w, size_t count, struct batch *batch, struct feed *feed,
		 const struct reach *reach)
{
	size_t bytes = w->list.at[count - 1].end;
	size_t old = MIN(w->old, count);

	memmove(batch->lines + batch->count, batch->lines + batch->count + old,
		(count - old) * sizeof(*batch->lines));
	memmove(batch->infos + batch->count, batch->infos + batch->count + old,
		(count - old) * sizeof(*batch->infos));
	w->old -= old;
	for (size_t i = old; i < count; i++) {
		const struct supplied_line *about = &w->list.at[i].about;
		struct file_part *part = batch_part(batch, feed, about->number, reach);

		if (batch->was)
			batch->was[batch->count] = about->was;
		part->ends_in_tail = about->is_tail;
		part->last = about->is_last;
		part->count++;
		batch->count++;
	}
	batch->text.len += bytes;
	buf_consume(&w->text, bytes);
	w->list.len -= count;
	memmove(w->list.at, w->list.at + count, w->list.len * sizeof(*w->list.at));
	vec_each(line, &w->list)
		line->end -= bytes;
}

int feed_add_lines(struct pipeline *p, struct feed *feed, const struct line_supply *supply,
		   uint64_t wanted, uint64_t *taken, struct error *err)
{
	AUTO(waiting_release) struct waiting_lines w = { 0 };
	size_t limit = pipeline_batch_bytes(p);

	buf_add(&w.text, supply->header);
	for (struct slice rest = supply->header, line; slice_next(&rest, '\n', &line); w.old++)
		vec_push(&w.list, (struct waiting_line){ .end = w.text.len - rest.len });

	size_t least = w.old + 1; /* lines that the next window must have */
	size_t more = 1;          /* and by how many it grows if the reader is still not done */

	for (*taken = 0; *taken < wanted && (w.list.len || !w.has_last);) {
		struct batch *batch = pipeline_batch(p);
		size_t room = SEGMENT_LINES - batch->count;
		size_t bytes = limit - MIN(limit, batch->text.len + batch->deferred_bytes);

		TRY(top_up(&w, supply, MIN(least, SEGMENT_LINES),
			   MIN(wanted - *taken + w.old, room), bytes, err));
		if (!batch->text.len)
			batch_reserve(batch, MAX(limit + limit / 8, w.text.len));
		if (batch->count && (!bytes || w.list.len > room ||
				     w.text.len > batch->text.cap - batch->text.len)) {
			TRY(pipeline_submit(p, batch->text.len, err));
			continue;
		}

		/* A last line without LF has a window of its own, as when it was first read. */
		size_t count = w.list.len - (vec_last(&w.list)->about.is_tail && w.list.len > 1 &&
					     least < w.list.len);
		/*
		 * The file's end makes a reader take all, so lines ahead are first shown without
		 * it.
		 */
		bool may_end = count <= wanted - *taken + w.old || least > count;
		struct supplied_lookahead ahead = { { get_ahead }, &w, supply, count, .err = err };
		struct offer offer = { (uint32_t)count,
				       w.old,
				       w.list.at[w.old].about.number - w.old,
				       w.list.at[count - 1].about.is_last && may_end,
				       count == SEGMENT_LINES || w.text.len > LINE_LIMIT,
				       &ahead.lookahead };

		lay_out(&w, count, batch);

		size_t done = batch_offer(
			batch, batch_part(batch, feed, offer.first_number + w.old, &supply->reach),
			&offer);

		arena_release(&ahead.copies);
		TRY(ahead.status);
		*taken += done - MIN(done, w.old);
		if (done)
			take(&w, done, batch, feed, &supply->reach);
		more = done ? 1 : 2 * more;
		least = count - done + more;
	}
	return 0;
}
