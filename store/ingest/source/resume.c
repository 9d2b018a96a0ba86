/* Recognises what is stored of a file, by its content alone. */
#include "ingest/session.h"
#include "ingest/source/expired_copy.h"

enum { FIRST_LINE_BYTES = 1024, STEP = 256 << 10 };

uint64_t first_line_hash(struct slice head)
{
	struct slice line;

	slice_cut(&head, '\n', &line);
	return slice_hash(slice_head(line, FIRST_LINE_BYTES), 0);
}

/* A file whose first line was not whole yet may be the start of anything, and the other way round.
 */
static bool may_be(const struct known_file *file, struct slice head)
{
	const struct source_file *record = &file->record;

	if (record->first_line_hash == first_line_hash(head))
		return true;
	return file->in_flight ? false : !record->lines || !slice_has(head, '\n');
}

/* An offset at which to compare hashes: where a file's lines end, or its tail. */
struct checkpoint {
	uint64_t offset;
	uint32_t index;
	bool tail;
};

static int compare_checkpoints(const void *a, const void *b)
{
	const struct checkpoint *x = a;
	const struct checkpoint *y = b;

	return x->offset != y->offset ? COMPARE(x->offset, y->offset) : COMPARE(y->tail, x->tail);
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
static void accept(struct compare_pass *p, const struct checkpoint *at,
		   const struct source_file *record, struct resume *out)
{
	*out = (struct resume){ .hash = p->at_line_end,
				.reach = { record->lines, record->bytes, record->hash },
				.index = at->index,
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
	struct slice head; /* what is left of it to compare */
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
static int is_older_copy(struct session *s, uint32_t index, struct slice head,
			 struct compare_pass *p)
{
	struct stored_text t = { .file = index, .head = head, .wanted = p->offset };
	AUTO_SOURCE source = { 0 };
	AUTO(expired_release) struct expired expired = { 0 };
	AUTO_SCAN scan = { s->snapshot };

	text_hash_start(&t.hash, 0);
	TRY(source_get(s->snapshot, s->target->source.id, &source, s->err));
	TRY(expired_get(s->snapshot, source.id, index, &expired, s->err));
	if (expired.lines)
		return is_expired_copy(s->snapshot, &source, index, &expired, p->in, s->err);

	int status = source_extents(&scan, &source, hash_extent, &t, s->err);

	buf_release(&t.line);
	TRY(status);
	return !t.wanted && text_hash_value(&t.hash) == text_hash_value(&p->hash);
}

static int compare(struct session *s, struct compare_pass *p, struct slice head, uint32_t floor,
		   struct resume *out)
{
	AUTO_FREE VEC(struct checkpoint) checkpoints = { 0 };

	for (uint32_t i = floor; i < s->target->files.len; i++) {
		const struct source_file *record = &s->target->files.at[i].record;

		if (!may_be(&s->target->files.at[i], head))
			continue;
		if (record->bytes)
			vec_push(&checkpoints, (struct checkpoint){ record->bytes, i, false });
		if (record->tail_bytes)
			vec_push(
				&checkpoints,
				(struct checkpoint){ record->bytes + record->tail_bytes, i, true });
	}
	vec_sort(&checkpoints, compare_checkpoints);
	vec_each(at, &checkpoints) {
		const struct source_file *record = &s->target->files.at[at->index].record;

		if (pass_to(p, at->offset)) {
			if (text_hash_value(&p->hash) ==
			    (at->tail ? record->tail_hash : record->hash))
				accept(p, at, record, out);
		} else {
			int older = is_older_copy(s, at->index, head, p);

			TRY(older);
			if (older)
				*out = (struct resume){ .index = UINT32_MAX, .complete = true };
		}
		if (out->complete)
			break;
	}
	return 0;
}

/* Goes on from the bookmark to where the store is, which another writer may have moved. */
static bool catch_up(struct compare_pass *p, const struct source_file *record,
		     const struct bookmark *mark, struct resume *out)
{
	struct checkpoint lines = { record->bytes, mark->resume.index, false };
	struct checkpoint tail = { record->bytes + record->tail_bytes, lines.index, true };

	if (pass_to(p, lines.offset) && text_hash_value(&p->hash) == record->hash) {
		accept(p, &lines, record, out);
		if (!record->tail_bytes)
			return true;
		if (pass_to(p, tail.offset)) {
			if (text_hash_value(&p->hash) == record->tail_hash)
				accept(p, &tail, record, out);
			return true;
		}
	}
	/* The other writer has seen more of it than there was when it was opened. */
	*out = (struct resume){ .index = UINT32_MAX, .complete = true };
	return p->offset < tail.offset && p->in->may_grow && !mark->is_one_way;
}

/* Gives 1 if the bookmark settles it. */
static int resume_marked(struct session *s, struct input *in, const struct bookmark *mark,
			 struct resume *out, struct error *problem)
{
	const struct resume *known = &mark->resume;
	struct compare_pass p = { known->hash, known->hash, in, problem,
				  .offset = known->reach.bytes };

	if (!known->reach.bytes || known->index >= s->target->files.len)
		return 0;
	if (s->target->files.at[known->index].in_flight)
		TRY(target_reload(s));

	bool found = input_rewind(in, p.offset, problem) >= 0 &&
		     catch_up(&p, &s->target->files.at[known->index].record, mark, out);

	buf_release(&p.ahead);
	if (!found && mark->is_one_way)
		*out = (struct resume){ known->hash, known->reach, UINT32_MAX };
	return found || mark->is_one_way;
}

int resume_find(struct session *s, struct input *in, struct slice head, const struct bookmark *mark,
		struct resume *out, struct error *problem)
{
	struct compare_pass p = { .in = in, .problem = problem };

	int marked = resume_marked(s, in, mark, out, problem);

	TRY(marked);
	if (marked)
		return problem->code && problem->code != ENODATA;
	*out = (struct resume){ .index = UINT32_MAX, .complete = !head.len };
	text_hash_start(&out->hash, 0);
	p.hash = p.at_line_end = out->hash;
	if (!head.len || !s->target->files.len)
		return 0;
	vec_each(file, &s->target->files) {
		if (file->in_flight && may_be(file, head)) {
			TRY(target_reload(s));
			break;
		}
	}
	if (input_rewind(in, 0, problem) < 0)
		return 1;

	int status = compare(s, &p, head, mark->floor, out);

	/* A replaced tail cannot be brought back, so its replacement must be sound. */
	if (status >= 0 && out->replaces_tail && in->is_decoded)
		while (pass_peek(&p))
			p.used = p.ahead.len;
	buf_release(&p.ahead);
	TRY(status);
	return problem->code && problem->code != ENODATA;
}
