#include "union/compare_files.h"

#include "db/catalog/origin.h"
#include "ingest/options.h"

/* The logs of two nodes that started in the same second may have this many lines in common. */
enum { LONGEST_BANNER = 16 };

/* Goes through the live lines of a file. Set the first three; the rest starts as zero. */
struct file_walk {
	struct scan *scan;
	struct buf *text;
	struct held_file *file;
	uint64_t from;    /* the union's number for the next line to look at */
	uint64_t foreign; /* the lines that the source's other files have had since its first */
	const struct extent *extent;

	uint32_t line;    /* in the scan's segment */
	int64_t position; /* rises by 1 with each line of the file, also those that are gone */
	int64_t time;     /* its own, or TIME_NONE */
	bool has_no_time; /* not even that of an earlier line */
};

void file_comparer_release(struct file_comparer *c)
{
	for (int i = 0; i < 2; i++) {
		scan_release(&c->scans[i]);
		buf_release(&c->texts[i]);
	}
	vec_release(&c->hidden.ranges);
}

static int note_place(struct scan *scan, const struct extent *extent, void *context,
		      struct error *err)
{
	const struct held_source *source = context;

	if (extent->file >= source->own.files.len)
		return segment_damaged(scan->snapshot->store, scan->segment, err);

	struct file_place *place = &source->places[extent->file];

	for (struct range rest = { extent->start, extent->start + extent->count }, run;
	     snapshot_next_live(scan->snapshot, scan->segment, &rest, &run);) {
		if (!place->live_lines)
			place->first_line = scan->segment->id + run.start;
		place->last_line = scan->segment->id + run.end - 1;
		place->live_lines += run.end - run.start;
	}
	return 0;
}

static const struct file_place *place_of(const struct held_file *file)
{
	return &file->source->places[file->index];
}

static int walk_start(struct file_comparer *c, int side, struct held_file *file,
		      struct file_walk *out, struct error *err)
{
	struct held_source *source = file->source;
	uint64_t shift = source->member->first_line;

	if (!source->places) {
		source->places = xcalloc(source->own.files.len, sizeof(*source->places));
		TRY(source_extents(&c->scans[side],
				   &(struct source){ source->id,
						     .first_line = source->own.first_line + shift,
						     .last_line = source->own.last_line + shift },
				   note_place, source, err));
	}
	*out = (struct file_walk){ &c->scans[side], &c->texts[side], file,
				   place_of(file)->first_line };
	return 0;
}

/* Turns to the extent that holds w->from. */
static int walk_reach(struct file_walk *w, struct error *err)
{
	const struct snapshot *all = w->scan->snapshot;

	if (w->extent && w->from < w->scan->segment->id + w->extent->start + w->extent->count)
		return 0;
	if (!w->extent || w->extent == vec_last(&w->scan->extents)) {
		scan_segment(w->scan, all->segments.at[snapshot_find(all, w->from)]);
		TRY(scan_extent_of(w->scan, (uint32_t)(w->from - w->scan->segment->id), &w->extent,
				   err));
	} else {
		w->extent++;
	}
	return 0;
}

static int walk_read_time(struct file_walk *w, struct error *err)
{
	uint32_t flags;

	TRY(scan_value(w->scan, COLUMN_FLAGS, w->line, &flags, err));
	TRY(scan_time(w->scan, w->line, &w->time, err));
	w->has_no_time = w->time == TIME_NONE;
	w->time = flags & FLAG_BORROWED_TIME ? TIME_NONE : w->time;
	return 1;
}

/* 1 and the next line, or 0. */
static int walk_next(struct file_walk *w, struct error *err)
{
	while (place_of(w->file)->live_lines && w->from <= place_of(w->file)->last_line) {
		TRY(walk_reach(w, err));

		const struct extent *e = w->extent;
		uint64_t first = w->scan->segment->id;

		if (e->source != w->file->source->id || e->file != w->file->index) {
			w->foreign += e->source == w->file->source->id ? e->count : 0;
			w->from = first + e->start + e->count;
			continue;
		}
		w->line = (uint32_t)(w->from++ - first);
		w->position = (int64_t)(e->number + w->line - e->start - w->foreign);
		if (!snapshot_is_dead(w->scan->snapshot, first, w->line))
			return walk_read_time(w, err);
	}
	return 0;
}

static int walk_to_first_time(struct file_walk *w, struct error *err)
{
	int found;

	while ((found = walk_next(w, err)) > 0 && w->time == TIME_NONE)
		continue;
	return found;
}

/* Gives the line without its LF. */
static int walk_text(struct file_walk *w, struct slice *out, struct error *err)
{
	w->text->len = 0;
	TRY(scan_line(w->scan, w->line, w->text, err));
	*out = slice_head(buf_slice(w->text), w->text->len - 1);
	return 0;
}

static bool walk_is_at_fragment(const struct file_walk *w)
{
	const struct source_file *record = &w->file->record;

	return record->tail_bytes &&
	       record->tail_line == w->from - 1 - w->file->source->member->first_line;
}

/* What a pass over two files has found. */
struct file_match {
	struct hidden_lines hidden;
	uint64_t lines[2];     /* that it would hide of each */
	uint64_t timed, named; /* equal lines with a time of their own; and with a host too */
	bool has_parted;       /* it stopped at lines that differ */
	bool has_other_times;  /* equal lines were given different times */
};

static void note_repeat(struct file_match *m, const struct file_walk *walks, int side,
			bool is_replaced)
{
	hide_lines(&m->hidden, walks[side].from - 1, 1, is_replaced);
	m->lines[side]++;
}

/* For two lines at the same position. walks[0] is the file that stays. */
static int match_lines(struct file_match *m, struct file_walk *walks, bool is_known_equal,
		       struct error *err)
{
	struct slice texts[2] = { S(""), S("") };
	uint32_t host;

	for (int side = 0; side < 2 && !is_known_equal; side++)
		TRY(walk_text(&walks[side], &texts[side], err));
	if (slice_eq(texts[0], texts[1])) {
		TRY(scan_value(walks->scan, COLUMN_HOST, walks->line, &host, err));
		m->timed += walks->time != TIME_NONE;
		m->named += walks->time != TIME_NONE && host;
		m->has_other_times |= walks[0].time != walks[1].time &&
				      walks[0].time != TIME_NONE && walks[1].time != TIME_NONE;
		note_repeat(m, walks, 1, false);
		return 0;
	}
	for (int side = 0; side < 2; side++) {
		if (walk_is_at_fragment(&walks[side]) && slice_starts(texts[!side], texts[side])) {
			note_repeat(m, walks, side, true);
			return 0;
		}
	}
	/* The header of a dump that starts later stands against one of the other's rows. */
	m->has_parted = walks[0].has_no_time == walks[1].has_no_time;
	return 0;
}

static bool have_same_hashes(const struct source_file *a, const struct source_file *b)
{
	return a->bytes == b->bytes && a->hash == b->hash && a->tail_bytes == b->tail_bytes &&
	       a->tail_hash == b->tail_hash;
}

/* A line of files[1] stands against that of files[0] whose position is greater by `shift`. */
static int match_files(struct file_comparer *c, struct held_file *const *files, int64_t shift,
		       bool is_known_equal, struct file_match *m, struct error *err)
{
	struct file_walk walks[2];
	int more = 1;

	for (int side = 0; side < 2 && more > 0; side++) {
		TRY(walk_start(c, side, files[side], &walks[side], err));
		more = walk_next(&walks[side], err);
	}
	while (more > 0 && !m->has_parted) {
		int order = COMPARE(walks[0].position, walks[1].position + shift);

		TRY(order ? 0 : match_lines(m, walks, is_known_equal, err));
		if (order <= 0)
			more = walk_next(&walks[0], err);
		if (order >= 0 && more > 0)
			more = walk_next(&walks[1], err);
	}
	return MIN(more, 0);
}

static bool is_same_option(const char *a, const char *b)
{
	return !strcmp(a ? a : "", b ? b : "");
}

static bool have_same_path(const struct held_file *a, const struct held_file *b)
{
	return !strcmp(a->source->own.identity, b->source->own.identity);
}

/* 1 unless the user gave the files to different jobs, hosts or clusters. */
static int options_agree(struct held_file *const *files, struct error *err)
{
	AUTO_ORIGIN first = { 0 };
	AUTO_ORIGIN second = { 0 };

	for (int side = 0; side < 2; side++)
		TRY(origin_get(files[side]->source->member->snapshot, &files[side]->source->own,
			       files[side]->index, side ? &second : &first, err));

	AUTO_FREE struct read_options *a = options_decode(buf_slice(&first.options));
	AUTO_FREE struct read_options *b = options_decode(buf_slice(&second.options));

	return is_same_option(a->job, b->job) && is_same_option(a->host, b->host) &&
	       is_same_option(a->cluster, b->cluster) &&
	       (have_same_path(files[0], files[1]) || !(*a->patterns || *b->patterns));
}

static int refuse(struct held_file *const *files, const char *fault, const char *cure,
		  struct error *err)
{
	const struct member *a = files[0]->source->member;
	const struct member *b = files[1]->source->member;

	return error_set(err, EINVAL, "%s and %s both have lines of %s, %s; leave one out, or %s",
			 store_path(MIN(a, b)->store), store_path(MAX(a, b)->store),
			 files[1]->source->own.name, fault, cure);
}

/* Job records are left to be merged when they are read, as those of any two dumps are. */
static bool would_count_twice(struct held_file *const *files, const struct file_match *m)
{
	return m->has_parted && !files[0]->has_job_records &&
	       (m->named || (m->timed > LONGEST_BANNER && have_same_path(files[0], files[1])));
}

static int refuse_parted(struct held_file *const *files, struct error *err)
{
	return refuse(files, "but the files differ after those, so what they share cannot be told",
		      "take the source out of one with `tallyfs forget --source`", err);
}

/* Hides what a pass has found, if the files agree to the end of one. */
static int accept(struct file_comparer *c, struct held_file *const *files,
		  const struct file_match *m, struct error *err)
{
	/* Under two paths, only a time and a host make equal lines the same. */
	if (!have_same_path(files[0], files[1]) && (!m->named || m->named < m->timed))
		return 0;
	if (m->has_other_times)
		return refuse(files, "but were read with different zones or years",
			      "correct one with `tallyfs rebuild --source NAME --tz ZONE`", err);
	vec_each(range, &m->hidden.ranges)
		vec_push(&c->hidden.ranges, *range);
	for (int side = 0; side < 2; side++) {
		files[side]->source->has_lost |= m->lines[side] > 0;
		files[side]->is_hidden |= m->lines[side] == place_of(files[side])->live_lines;
	}
	return 0;
}

static bool is_whole(const struct held_file *file)
{
	return place_of(file)->live_lines == file->record.lines + !!file->record.tail_bytes;
}

int compare_from_start(struct file_comparer *c, struct held_file *a, struct held_file *b,
		       struct error *err)
{
	bool a_stays = source_prevails(a->source, b->source);
	struct held_file *const files[] = { a_stays ? a : b, a_stays ? b : a };
	bool has_same_text = have_same_hashes(&a->record, &b->record);
	AUTO_FREE struct file_match m = { 0 };
	struct file_walk walks[2];

	if (a->record.times.first == TIME_NONE &&
	    (!have_same_path(a, b) ||
	     (a->record.lines == b->record.lines && a->record.hash != b->record.hash)))
		return 0;

	int found = options_agree(files, err);

	for (int side = 0; side < 2 && found > 0; side++) {
		TRY(walk_start(c, side, files[side], &walks[side], err));
		found = walk_next(&walks[side], err);
	}
	if (found <= 0)
		return found;
	TRY(match_files(c, files, walks[0].position - walks[1].position,
			has_same_text && is_whole(a) && is_whole(b), &m, err));
	if (would_count_twice(files, &m))
		return refuse_parted(files, err);
	return m.has_parted ? 0 : accept(c, files, &m, err);
}

struct shifts {
	VEC(int64_t) list;
};

/* How far the later file's first timed line is from each line of the earlier that equals it. */
static int find_shifts(struct file_comparer *c, struct held_file *earlier, struct held_file *later,
		       struct shifts *out, struct error *err)
{
	struct file_walk anchor;
	struct file_walk walk;
	struct slice wanted;
	struct slice text;

	TRY(walk_start(c, 0, earlier, &walk, err));
	TRY(walk_start(c, 1, later, &anchor, err));

	int found = walk_to_first_time(&anchor, err);

	TRY(found > 0 ? walk_text(&anchor, &wanted, err) : 0);
	while (found > 0 && (found = walk_next(&walk, err)) > 0) {
		if (walk.time != anchor.time)
			continue;
		TRY(walk_text(&walk, &text, err));
		if (slice_eq(text, wanted))
			vec_push(&out->list, walk.position - anchor.position);
	}
	return found;
}

int compare_from_first_time(struct file_comparer *c, struct held_file *earlier,
			    struct held_file *later, struct error *err)
{
	bool earlier_stays = source_prevails(earlier->source, later->source);
	struct held_file *const files[] = { earlier_stays ? earlier : later,
					    earlier_stays ? later : earlier };
	AUTO_FREE struct shifts shifts = { 0 };
	bool is_doubtful = false;
	int agree = options_agree(files, err);

	if (agree <= 0)
		return agree;
	TRY(find_shifts(c, earlier, later, &shifts, err));
	vec_each(shift, &shifts.list) {
		AUTO_FREE struct file_match m = { 0 };

		TRY(match_files(c, files, earlier_stays ? *shift : -*shift, false, &m, err));
		if (!m.has_parted)
			return accept(c, files, &m, err);
		is_doubtful |= would_count_twice(files, &m);
	}
	return is_doubtful ? refuse_parted(files, err) : 0;
}

int file_first_host(struct file_comparer *c, struct held_file *file, uint32_t *host,
		    struct error *err)
{
	struct file_walk walk;

	*host = 0;
	TRY(walk_start(c, 0, file, &walk, err));

	int found = walk_to_first_time(&walk, err);

	return found > 0 ? scan_value(walk.scan, COLUMN_HOST, walk.line, host, err) : found;
}
