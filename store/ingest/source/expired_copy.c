#include "ingest/source/expired_copy.h"

#include "ingest/decode/line_reader.h"

/* Any but UNDECIDED ends the walk over the stored lines. */
enum copy_verdict { UNDECIDED, SAME, OTHER };

struct copy_comparison {
	struct line_reader lines;
	const struct expired *expired;
	uint32_t file;
	struct buf stored;
	size_t marks;    /* that were met */
	uint64_t number; /* of the last line that was met, or 0 */
	uint64_t gaps;   /* how many lines of the source before it were neither stored nor marked */
	uint64_t skipped; /* lines of the input that were taken for those */
};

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
	for (struct slice line; (line = line_reader_next(&c->lines)).len;) {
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
		verdict = !line_reader_next(&c->lines).len ? SAME : may_skip(c) ? UNDECIDED : OTHER;
	return verdict;
}

int is_expired_copy(const struct snapshot *snapshot, const struct source *source, uint32_t file,
		    const struct expired *expired, struct input *in, struct error *err)
{
	struct copy_comparison c = { { in }, expired, file };
	AUTO_SCAN scan = { snapshot };

	TRY(input_rewind(in, 0, err));

	int verdict = source_extents(&scan, source, meet_extent, &c, err);

	if (verdict == UNDECIDED)
		verdict = (int)meet_end(&c);
	line_reader_release(&c.lines);
	buf_release(&c.stored);
	TRY(verdict);
	return verdict == SAME && line_reader_is_sound(&c.lines);
}
