/* Takes each input through its steps: find its source, what is stored of it and its format. */
#include <sched.h>

#include "base/ration.h"
#include "ingest/attribute.h"
#include "ingest/session.h"

enum {
	HEAD_BYTES = 64 << 10,
	DEFAULT_MOST_THREADS = 16,
	/* A worker needs about three times its batch. */
	ALL_BATCHES = 32 << 20,
	LARGEST_BATCH = 12 << 20,
	SMALLEST_BATCH = 1 << 20,
	/* The more workers, the less of the heap is left for unusually large indexes. */
	LARGEST_RATION = 240 << 20,
	SMALLEST_RATION = 32 << 20,
};

static void feed_free(void *object)
{
	struct feed *feed = object;

	if (feed->parser_state)
		feed->plan.parser->close(feed->parser_state);
	if (feed->recorder_state)
		feed->plan.recorder->close(feed->recorder_state);
	shared_drop(feed->target);
	free(feed->path);
	free(feed->file_name);
	free(feed->pattern_path);
	free(feed);
}

/* At least two lines, if there are two. */
static void read_head(struct input *in, struct buf *head, struct error *problem)
{
	for (int newlines = 0;
	     head->len < HEAD_BYTES || (newlines < 2 && head->len < LINE_LIMIT);) {
		ssize_t n = input_read(in, buf_room(head, HEAD_BYTES), HEAD_BYTES, problem);
		struct slice added = { head->at + head->len, n > 0 ? (size_t)n : 0 };
		struct slice line;

		if (n <= 0)
			return;
		head->len += added.len;
		while (newlines < 2 && slice_cut(&added, '\n', &line))
			newlines++;
	}
}

static void open_reader(struct feed *feed, struct buf *head)
{
	const char *newline = head->len ? memrchr(head->at, '\n', head->len) : NULL;

	if (newline && head->len >= HEAD_BYTES)
		head->len = (size_t)(newline + 1 - head->at);
	else if (head->len && head->at[head->len - 1] != '\n')
		buf_addc(head, '\n');
	feed->plan = reader_plan(buf_slice(head), &feed->info);
	if (feed->plan.parser && feed->plan.parser->open)
		feed->parser_state = feed->plan.parser->open(buf_slice(head), &feed->info);
	if (feed->plan.recorder && feed->plan.recorder->open)
		feed->recorder_state = feed->plan.recorder->open(buf_slice(head), &feed->info);
}

/* The file's own name, even under --name, in its directory if it has one. */
static char *pattern_path(const struct input *in)
{
	const char *slash = *in->identity == '/' ? strrchr(in->identity, '/') : NULL;

	return xprintf("%.*s%s", slash ? (int)(slash + 1 - in->identity) : 0, in->identity,
		       in->file_name);
}

static struct feed *feed_new(struct session *s, const struct input *in, struct buf *head,
			     const struct resume *resume)
{
	struct feed *feed = NEW(struct feed);
	struct target *target = s->target;

	shared_init(&feed->shared, feed_free);
	feed->target = shared_hold(target);
	feed->index = resume->index;
	feed->path = xstrdup(in->path);
	feed->file_name = xstrdup(in->file_name);
	feed->info = (struct file_info){ target->source.id, target->source.name, feed->file_name,
					 &s->options->read };
	feed->mtime = floor_div(in->mtime, MICROS);
	feed->pattern_path = pattern_path(in);
	pattern_match(s->options->read.patterns, slice_of(feed->pattern_path), &feed->info.name);
	attribute_file(&feed->info);
	feed->is_new = resume->index == UINT32_MAX && !resume->complete;
	if (feed->is_new) {
		feed->index = (uint32_t)target->files.len;
		vec_push(&target->files,
			 (struct known_file){
				 .record.times = { .first = TIME_NONE, .last = TIME_NONE } });
	}
	if (feed->index != UINT32_MAX) {
		struct known_file *file = &target->files.at[feed->index];

		file->record.first_line_hash = first_line_hash(buf_slice(head));
		file->in_flight = true;
		feed->record = file->record;
		feed->times = file->record.times;
	}
	if (resume->replaces_tail) {
		feed->replaces_tail = true;
		feed->times.untimed -= feed->times.last_untimed;
		feed->kills_tail = source_file_has_tail(s->snapshot, &feed->record);
		if (feed->record.tail_number == target->lines)
			target->lines--; /* the whole line gets the number of its start */
	}
	if (!resume->complete)
		open_reader(feed, head);
	return feed;
}

struct withdrawal {
	struct writer *writer;
	uint64_t after; /* the source's last line that stays */
	uint64_t lines, bytes;
};

static int withdraw_extent(struct scan *scan, const struct extent *extent, void *context,
			   struct error *err)
{
	struct withdrawal *w = context;

	for (uint32_t i = 0, length; i < extent->count; i++) {
		if (extent->number + i <= w->after ||
		    snapshot_is_dead(scan->snapshot, scan->segment->id, extent->start + i))
			continue;
		TRY(scan_value(scan, COLUMN_LENGTH, extent->start + i, &length, err));
		writer_kill(w->writer, scan->segment->id + extent->start + i, 1);
		w->lines++;
		w->bytes += length;
	}
	return 0;
}

/* A checksum comes last, when lines that it does not vouch for may be committed already. */
static int withdraw(struct session *s, const struct feed *feed, struct source_file before,
		    uint64_t last_good)
{
	struct withdrawal w = { s->writer, last_good };

	TRY(target_reload(s));

	struct source *source = &s->target->source;
	AUTO_SCAN scan = { s->snapshot };

	TRY(source_extents(&scan, source, withdraw_extent, &w, s->err));
	if (w.lines) {
		source->lines = last_good;
		source->live_lines -= w.lines;
		writer_put_file(s->writer, source->id, feed->index, &before);
		writer_put_source(s->writer, source, true);
		TRY(writer_commit(s->writer, s->err));
	}
	s->report->lines -= w.lines;
	s->report->bytes -= w.bytes;
	return session_drain(s);
}

static bool is_unchanged(const struct target *target, const struct input *in)
{
	vec_each(file, &target->files)
		if (in->version && file->record.version == in->version)
			return true;
	return false;
}

static int store_file(struct session *s, struct input *in, struct buf *head, struct error *problem)
{
	struct ingest_report *report = s->report;
	struct resume resume;
	int unreadable = resume_find(s, in, buf_slice(head), &resume, problem);

	if (unreadable)
		return unreadable;

	bool empty = !head->len;
	AUTO_DROP struct feed *feed = feed_new(s, in, head, &resume);
	struct source_file before = feed->record;
	uint64_t last_good = s->target->lines;

	if (resume.replaces_tail)
		before.tail_bytes = 0; /* it is gone by the time there is something to withdraw */
	if (feed->is_new && !s->options->read.year) {
		report->progress.paused = true;
		feed->first_year = survey_first_year(in, feed, buf_slice(head));
		report->progress.paused = false;
	}
	TRY(feed_pump(s, in, feed, &resume, problem));
	if (problem->code == EBADMSG)
		return withdraw(s, feed, before, last_good);
	if (s->target->lines > last_good)
		report->files_added++;
	else if (!problem->code)
		(*(empty ? &report->files_empty : &report->files_known))++;
	return 0;
}

static int visit_file(void *context, struct input *in)
{
	struct session *s = context;
	struct error problem = { 0 };
	AUTO_BUF head = { 0 };

	read_head(in, &head, &problem);
	if (!problem.code || (problem.code == ENODATA && head.len)) {
		TRY(target_find(s, in));
		if (is_unchanged(s->target, in))
			s->report->files_known++;
		else
			TRY(store_file(s, in, &head, &problem));
	}
	if (problem.code)
		report_say(s->report, SEVERITY_FAILURE, "%s%s", problem.text,
			   problem.code == EBADMSG ? "; none of it is stored"
			   : problem.code == ENODATA && head.len
				   ? "; the part before the cut is stored"
				   : "");
	return 0;
}

static void visit_skipped(void *context, bool failed, const char *message)
{
	struct session *s = context;

	s->report->files_skipped += !failed;
	report_say(s->report, failed ? SEVERITY_FAILURE : SEVERITY_NOTICE, "%s", message);
}

static void visit_added(void *context, const char *path, const char *argument)
{
	const struct session *s = context;

	report_say(s->report, SEVERITY_NOTICE, "%s: also read, for the titles of the pages in %s",
		   path, argument);
}

static bool visit_known(void *context, const char *identity)
{
	return target_exists(context, identity);
}

static bool visit_is_pattern(void *context, const char *file_name)
{
	const struct session *s = context;

	return pattern_match(s->options->read.patterns, slice_of(file_name),
			     &(struct name_parts){ 0 });
}

static unsigned default_threads(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return DEFAULT_MOST_THREADS; /* it fails on machines with more than 1,024 */
	return (unsigned)MIN(CPU_COUNT(&cpus), DEFAULT_MOST_THREADS);
}

static void session_release(struct session *s)
{
	if (s->pipeline)
		pipeline_free(s->pipeline);
	if (s->writer)
		writer_close(s->writer);
	shared_drop(s->target);
	shared_drop(s->snapshot);
	intern_release(&s->identities);
	intern_release(&s->names);
}

int ingest_run(struct store *store, char *const *paths, size_t count,
	       const struct ingest_options *options, struct ingest_report *report,
	       struct error *err)
{
	AUTO(session_release)
	struct session s = { store, options, report, err, options->batch_bytes };
	unsigned threads = options->threads ? options->threads : default_threads();
	const struct input_visitor visitor = {
		.context = &s,
		.file = visit_file,
		.skipped = visit_skipped,
		.added = visit_added,
		.known = visit_known,
		.is_pattern = visit_is_pattern,
		.name = options->name,
		.store = store_path(store),
		.progress = &report->progress,
	};
	int status = writer_open(store, false, &s.writer, err);

	if (status == -EAGAIN) {
		report_say(report, SEVERITY_NOTICE, "%s: waiting for another ingest to finish",
			   store_path(store));
		status = writer_open(store, true, &s.writer, err);
	}
	TRY(status);
	if (!s.batch_bytes)
		s.batch_bytes = MAX(MIN(ALL_BATCHES / threads, LARGEST_BATCH), SMALLEST_BATCH);
	ration_set(MAX(LARGEST_RATION / threads, SMALLEST_RATION));
	s.pipeline = pipeline_new(s.writer, threads, report);
	TRY(session_drain(&s));
	TRY(input_walk(paths, count, &visitor));
	return pipeline_drain(s.pipeline, err);
}
