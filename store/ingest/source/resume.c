#include "ingest/source/resume.h"

#include "ingest/decode/journal.h"
#include "ingest/source/expired_copy.h"
#include "ingest/source/target.h"

enum { STEP = 256 << 10 };

struct bookmark *bookmark_new(void)
{
	struct bookmark *mark = aligned_alloc(_Alignof(struct bookmark), sizeof(*mark));

	if (!mark)
		out_of_memory();
	*mark = (struct bookmark){ 0 };
	return mark;
}

void bookmark_free(struct bookmark *mark)
{
	shared_drop(mark->feed);
	buf_release(&mark->held);
	free(mark);
}

/* At the start of a new file. */
static void resume_start(struct resume *out)
{
	*out = (struct resume){ .source = NO_SOURCE, .index = NO_FILE };
	text_hash_start(&out->hash, 0);
}

/* An offset at which to compare hashes: where a file's lines end, or its tail. */
struct checkpoint {
	uint64_t offset;
	const struct file_candidate *file;
	bool tail;
};

static int compare_checkpoints(const void *a, const void *b)
{
	const struct checkpoint *x = a;
	const struct checkpoint *y = b;

	if (x->offset != y->offset)
		return COMPARE(x->offset, y->offset);
	if (x->file->is_near != y->file->is_near)
		return COMPARE(y->file->is_near, x->file->is_near);
	return x->tail != y->tail ? COMPARE(y->tail, x->tail) : COMPARE(y->file, x->file);
}

struct compare_pass {
	struct text_hash hash;
	struct text_hash at_line_end; /* the hash at the last LF before a checkpoint */
	struct input *in;
	struct error *problem;
	struct buf ahead;
	size_t used;
	uint64_t offset;
	bool ended;
};

/* Whether there is another byte, in ahead.at[used]. */
static bool pass_peek(struct compare_pass *p)
{
	if (p->used == p->ahead.len && !p->ended) {
		p->used = p->ahead.len = 0;

		ssize_t n = input_read(p->in, buf_room(&p->ahead, STEP), STEP, p->problem);

		p->ended = n <= 0;
		p->ahead.len = n > 0 ? (size_t)n : 0;
	}
	return p->used < p->ahead.len;
}

static bool pass_to(struct compare_pass *p, uint64_t offset)
{
	while (p->offset < offset && pass_peek(p)) {
		size_t n = MIN(p->ahead.len - p->used, offset - p->offset);
		const char *at = p->ahead.at + p->used;
		const char *newline = memrchr(at, '\n', n);
		size_t lines = newline ? (size_t)(newline + 1 - at) : 0;

		text_hash_add(&p->hash, (struct slice){ at, lines });
		if (newline)
			p->at_line_end = p->hash;
		text_hash_add(&p->hash, (struct slice){ at + lines, n - lines });
		p->used += n;
		p->offset += n;
	}
	return p->offset == offset;
}

/* The input holds all that is stored of this file, up to the checkpoint. */
static void accept(struct compare_pass *p, const struct checkpoint *at, struct resume *out)
{
	const struct source_file *record = &at->file->record;

	*out = (struct resume){ .hash = p->at_line_end,
				.reach = { record->lines, record->bytes, record->hash },
				.source = at->file->source,
				.index = at->file->index,
				.likeness = at->file->weighing.likeness,
				.complete = !pass_peek(p) };
	if (out->complete) {
		out->reach.tail_bytes = record->tail_bytes;
		out->reach.tail_hash = record->tail_hash;
	} else if (at->tail && p->ahead.at[p->used] == '\n') {
		/* The line is stored as it is, and lacked only its LF. */
		out->hash = p->hash;
		text_hash_add(&out->hash, (struct slice){ "\n", 1 });
		out->reach = (struct reach){ record->lines + 1, at->offset + 1,
					     text_hash_value(&out->hash) };
	} else {
		out->replaces_tail = at->tail;
	}
}

struct stored_text {
	struct text_hash hash;
	uint32_t file;
	struct slice head; /* the part of the input's head that is not yet compared */
	uint64_t wanted;
	struct buf line;
};

static int hash_extent(struct scan *scan, const struct extent *extent, void *context,
		       struct error *err)
{
	struct stored_text *t = context;

	for (uint32_t i = 0; i < extent->count && extent->file == t->file; i++) {
		if (snapshot_is_dead(scan->snapshot, scan->segment->id, extent->start + i))
			continue;
		t->line.len = 0;
		TRY(scan_line(scan, extent->start + i, &t->line, err));

		struct slice text = slice_head(buf_slice(&t->line), t->wanted);

		if (!slice_skip(&t->head, slice_head(text, t->head.len)))
			return 1;
		text_hash_add(&t->hash, text);
		t->wanted -= text.len;
		if (!t->wanted)
			return 1;
	}
	return 0;
}

/* Whether the whole input is the start of a stored file: an older copy of it, or a cut one. */
static int is_older_copy(struct session *s, const struct incoming *a,
			 const struct file_candidate *file, struct compare_pass *p)
{
	struct stored_text t = { .file = file->index,
				 .head = buf_slice(&a->head),
				 .wanted = p->offset };
	AUTO_SOURCE source = { 0 };
	AUTO(expired_release) struct expired expired = { 0 };
	AUTO_SCAN scan = { s->snapshot };
	struct slice rest = t.head;
	struct slice line;

	/* A table's first line alone is a header, which says nothing about whose start it is. */
	slice_cut(&rest, '\n', &line);
	if (!rest.len && file->source != a->source && file->weighing.likeness != SAME_INODE &&
	    !holds_log(&file->record))
		return 0;
	text_hash_start(&t.hash, 0);
	TRY(source_get(s->snapshot, file->source, &source, s->err));
	TRY(expired_get(s->snapshot, source.id, file->index, &expired, s->err));
	if (expired.lines)
		return is_expired_copy(s->snapshot, &source, file->index, &expired, p->in, s->err);

	int status = source_extents(&scan, &source, hash_extent, &t, s->err);

	buf_release(&t.line);
	TRY(status);
	return !t.wanted && text_hash_value(&t.hash) == text_hash_value(&p->hash);
}

/* Takes the likeliest file whose text agrees, and of those the one that has most of the input. */
static int compare(struct session *s, const struct incoming *a,
		   const struct file_candidates *candidates, struct compare_pass *p,
		   struct resume *out)
{
	AUTO_FREE VEC(struct checkpoint) checkpoints = { 0 };
	uint64_t agreed = 0;

	vec_each(file, &candidates->list) {
		const struct source_file *record = &file->record;

		if (record->bytes)
			vec_push(&checkpoints, (struct checkpoint){ record->bytes, file, false });
		if (record->tail_bytes)
			vec_push(&checkpoints,
				 (struct checkpoint){ record->bytes + record->tail_bytes, file,
						      true });
	}
	vec_sort(&checkpoints, compare_checkpoints);
	vec_each(at, &checkpoints) {
		const struct source_file *record = &at->file->record;
		enum likeness likeness = at->file->weighing.likeness;

		if (likeness < out->likeness ||
		    (likeness == out->likeness && (out->complete || at->offset == agreed)))
			continue;
		if (!pass_to(p, at->offset)) {
			int older = at->file->weighing.may_be_cut ? is_older_copy(s, a, at->file, p)
								  : 0;

			TRY(older);
			if (older)
				*out = (struct resume){ .source = at->file->source,
							.index = NO_FILE,
							.likeness = likeness,
							.complete = true };
		} else if (text_hash_value(&p->hash) ==
				   (at->tail ? record->tail_hash : record->hash) &&
			   (!at->file->weighing.needs_growth || pass_peek(p))) {
			accept(p, at, out);
			agreed = at->offset;
		}
	}
	return 0;
}

/* Goes on from the bookmark to where the store is, which another writer may have moved. */
static bool catch_up(struct compare_pass *p, const struct file_candidate *file, bool is_one_way,
		     struct resume *out)
{
	const struct source_file *record = &file->record;
	struct checkpoint lines = { record->bytes, file, false };
	struct checkpoint tail = { record->bytes + record->tail_bytes, file, true };

	if (pass_to(p, lines.offset) && text_hash_value(&p->hash) == record->hash) {
		accept(p, &lines, out);
		if (!record->tail_bytes)
			return true;
		if (pass_to(p, tail.offset)) {
			if (text_hash_value(&p->hash) == record->tail_hash)
				accept(p, &tail, out);
			return true;
		}
	}
	/* The other writer has seen more of it than there was when it was opened. */
	*out = (struct resume){
		.source = file->source, .index = NO_FILE, .likeness = SAME_INODE, .complete = true
	};
	return p->offset < tail.offset && p->in->may_grow && !is_one_way;
}

/* Gives 1 if the bookmark settles it. */
static int resume_marked(struct session *s, const struct incoming *a, const struct bookmark *mark,
			 struct resume *out)
{
	const struct resume *known = &mark->resume;
	struct compare_pass p = { known->hash, known->hash, a->in, a->problem,
				  .offset = known->reach.bytes };
	AUTO_STORED_FILE file = { .index = known->index };

	if (!known->reach.bytes || known->index == NO_FILE || stream_is_journal(a->in->stream))
		return 0;
	if (file_is_pending(s, known->source, known->index))
		TRY(session_drain(s));
	TRY(source_get(s->snapshot, known->source, &file.source, s->err));

	bool found = !file.source.forgotten && known->index < file.source.files.len;

	TRY(found ? stored_file_load(s, &file) : 0);
	if (found) {
		struct weighing weighing = weigh(s, a, &file);
		struct file_candidate marked = { known->source,
						 known->index,
						 file.record,
						 { MAX(weighing.likeness, LIKE_A_COPY) } };

		found = input_rewind(a->in, p.offset, a->problem) >= 0 &&
			catch_up(&p, &marked, mark->is_one_way, out);
	}
	buf_release(&p.ahead);
	/* Two pipes began alike. This one cannot go back, and goes on as a file of its own. */
	if (!found && mark->is_one_way)
		*out = (struct resume){ known->hash, known->reach, NO_SOURCE, NO_FILE };
	return found || mark->is_one_way;
}

static int resume_journal(struct session *s, const struct incoming *a,
			  const struct file_candidates *candidates, struct resume *out)
{
	const struct file_candidate *best = candidates->list.at;
	AUTO_STORED_FILE file = { 0 };

	vec_each(candidate, &candidates->list)
		if (candidate->weighing.likeness > best->weighing.likeness)
			best = candidate;
	file.index = best->index;
	TRY(source_get(s->snapshot, best->source, &file.source, s->err));
	TRY(stored_file_load(s, &file));
	buf_set(a->cursor, buf_slice(&file.origin.cursor));

	const struct source_file *record = &best->record;
	int more =
		journal_resume(a->in->stream, record->lines, record->bytes, a->cursor, a->problem);

	*out = (struct resume){ .reach = { record->lines, record->bytes, record->hash },
				.source = best->source,
				.index = best->index,
				.likeness = best->weighing.likeness,
				.complete = more <= 0 };
	text_hash_start(&out->hash, record->bytes);
	return 0;
}

static int resume_unmarked(struct session *s, const struct incoming *a, struct resume *out)
{
	AUTO(file_candidates_release) struct file_candidates candidates = { 0 };
	struct compare_pass p = { .in = a->in, .problem = a->problem };

	resume_start(out);
	out->complete = !a->head.len;
	p.hash = p.at_line_end = out->hash;
	TRY(a->head.len ? file_candidates_find(s, a, &candidates) : 0);
	if (!candidates.list.len || input_rewind(a->in, 0, a->problem) < 0)
		return 0;

	int status = stream_is_journal(a->in->stream) ? resume_journal(s, a, &candidates, out)
						      : compare(s, a, &candidates, &p, out);

	/* A replaced tail cannot be brought back, so its replacement must be sound. */
	if (status >= 0 && out->replaces_tail && a->in->is_decoded)
		while (pass_peek(&p))
			p.used = p.ahead.len;
	buf_release(&p.ahead);
	TRY(status);
	if (out->source == NO_SOURCE || !file_is_pending(s, out->source, out->index))
		return 0;
	TRY(session_drain(s));
	return resume_unmarked(s, a, out);
}

int resume_find(struct session *s, const struct incoming *a, const struct bookmark *mark,
		struct resume *out)
{
	int marked = resume_marked(s, a, mark, out);

	TRY(marked);
	TRY(marked ? 0 : resume_unmarked(s, a, out));
	return a->problem->code && a->problem->code != ENODATA;
}
