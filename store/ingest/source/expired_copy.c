#include "ingest/source/expired_copy.h"

enum { STEP = 256 << 10 };

/* Any but UNDECIDED ends the walk over the stored lines. */
enum copy_verdict { UNDECIDED, SAME, OTHER };

struct copy_comparison {
	struct input *in;
	const struct expired *expired;
	uint32_t file;
	struct buf ahead, stored;
	size_t used;
	bool failed;
	size_t marks;    /* that were met */
	uint64_t number; /* of the last line that was met, or 0 */
	uint64_t gaps;   /* how many lines of the source before it were neither stored nor marked */
	uint64_t skipped; /* lines of the input that were taken for those */
};

/* With its LF, unless it is the last. Empty at the end. */
static struct slice next_line(struct copy_comparison *c)
{
	struct error problem;

	for (size_t searched = 0;;) {
		struct slice rest = slice_from(buf_slice(&c->ahead), c->used);
		const char *newline =
			searched < rest.len ? memchr(rest.ptr + searched, '\n', rest.len - searched)
					    : NULL;

		if (newline) {
			c->used += (size_t)(newline + 1 - rest.ptr);
			return slice_between(rest.ptr, newline + 1);
		}
		searched = rest.len;
		buf_consume(&c->ahead, c->used);
		c->used = 0;

		ssize_t n = input_read(c->in, buf_room(&c->ahead, STEP), STEP, &problem);

		c->failed |= searched > LINE_LIMIT || (n < 0 && problem.code != ENODATA);
		if (n <= 0 || c->failed) {
			c->used = c->ahead.len;
			return buf_slice(&c->ahead);
		}
		c->ahead.len += (size_t)n;
	}
}

static bool may_skip(struct copy_comparison *c)
{
	return ++c->skipped <= MIN(c->gaps, c->expired->lines);
}

/* Reads on to the line of this number: the marked one, or else c->stored. */
static enum copy_verdict meet(struct copy_comparison *c, uint64_t number,
			      const struct expired_mark *mark)
{
	c->gaps += c->number && number > c->number ? number - c->number - 1 : 0;
	c->number = number;
	for (struct slice line; (line = next_line(c)).len;) {
		bool whole = slice_ends(line, S("\n"));

		/* Part of a marked line cannot be checked, so an earlier one must vouch for it. */
		if (mark ? (whole ? expired_hash(line) == mark->hash : c->marks > 0)
			 : slice_starts(buf_slice(&c->stored), line))
			return UNDECIDED;
		if (!may_skip(c))
			return OTHER;
	}
	return SAME;
}

static enum copy_verdict meet_marks(struct copy_comparison *c, uint64_t before)
{
	const struct expired_mark *marks = c->expired->marks.at;
	enum copy_verdict verdict = UNDECIDED;

	for (; !verdict && c->marks < c->expired->marks.len && marks[c->marks].number < before;
	     c->marks++)
		verdict = meet(c, marks[c->marks].number, &marks[c->marks]);
	return verdict;
}

static int meet_extent(struct scan *scan, const struct extent *extent, void *context,
		       struct error *err)
{
	struct copy_comparison *c = context;
	enum copy_verdict verdict = UNDECIDED;

	for (uint32_t i = 0; !verdict && i < extent->count && extent->file == c->file; i++) {
		if (snapshot_is_dead(scan->snapshot, scan->segment->id, extent->start + i))
			continue;
		c->stored.len = 0;
		TRY(scan_line(scan, extent->start + i, &c->stored, err));
		verdict = meet_marks(c, extent->number + i);
		verdict = verdict ? verdict : meet(c, extent->number + i, NULL);
	}
	return (int)verdict;
}

static enum copy_verdict meet_end(struct copy_comparison *c)
{
	enum copy_verdict verdict = meet_marks(c, UINT64_MAX);

	c->gaps = UINT64_MAX;
	while (!verdict)
		verdict = !next_line(c).len ? SAME : may_skip(c) ? UNDECIDED : OTHER;
	return verdict;
}

int is_expired_copy(const struct snapshot *snapshot, const struct source *source, uint32_t file,
		    const struct expired *expired, struct input *in, struct error *err)
{
	struct copy_comparison c = { in, expired, file };
	AUTO_SCAN scan = { snapshot };

	TRY(input_rewind(in, 0, err));

	int verdict = source_extents(&scan, source, meet_extent, &c, err);

	if (verdict == UNDECIDED)
		verdict = (int)meet_end(&c);
	buf_release(&c.ahead);
	buf_release(&c.stored);
	TRY(verdict);
	return verdict == SAME && !c.failed;
}
