#include "upkeep/expiry.h"

#include "base/cancel.h"
#include "db/catalog/source.h"
#include "db/segment/line_stamps.h"
#include "jobs/job.h"

/* Some lines of a job's own file. */
struct job_stretch {
	uint64_t line;
	int64_t mtime, job_end; /* the end may be TIME_NONE */
	uint32_t source, file;
};

struct job_stretches {
	VEC(struct job_stretch) list;
};

void expiry_release(struct expiry *expiry)
{
	vec_release(&expiry->job_files);
	id_list_release(&expiry->empty_sources);
}

/*
 * When the job ended, or TIME_NONE. One that waits for its next attempt has not ended. A record in
 * a user's own file does not count, or it could remove another user's output.
 */
static int64_t end_of(const struct job *job)
{
	enum job_state state = job->facts.state;
	bool goes_on = state && (!state_is_finished(state) || state == STATE_REQUEUED);

	return goes_on || !job_is_known_to_site(job) ? TIME_NONE : job->facts.numbers[JOB_END];
}

static int note_job(const struct job *job, void *context, UNUSED struct error *err)
{
	struct job_stretches *stretches = context;

	vec_each(held, &job->claims)
		if (claim_is_file(&held->claim))
			vec_push(&stretches->list,
				 (struct job_stretch){ held->line, held->claim.time, end_of(job) });
	return 0;
}

static int by_line(const void *a, const void *b)
{
	return COMPARE(((const struct job_stretch *)a)->line,
		       ((const struct job_stretch *)b)->line);
}

static int by_file(const void *left, const void *right)
{
	const struct job_stretch *a = left, *b = right;

	if (a->source != b->source)
		return COMPARE(a->source, b->source);
	return a->file != b->file ? COMPARE(a->file, b->file) : by_line(a, b);
}

static int find_files(const struct snapshot *snapshot, struct job_stretches *stretches,
		      struct error *err)
{
	AUTO_SCAN scan = { snapshot };
	const struct extent *extent;

	vec_sort(&stretches->list, by_line);
	vec_each(stretch, &stretches->list) {
		scan_segment(&scan, snapshot->segments.at[snapshot_find(snapshot, stretch->line)]);
		TRY(scan_extent_of(&scan, (uint32_t)(stretch->line - scan.segment->id), &extent,
				   err));
		stretch->source = extent->source;
		stretch->file = extent->file;
	}
	vec_sort(&stretches->list, by_file);
	return 0;
}

/*
 * 1 if the file whose last lines these are expires. An mtime after the job's end is mostly that of
 * a copy. But if the file's own times are as late, it is from a later job that has no record yet.
 */
static int file_expires(const struct snapshot *snapshot, const struct job_stretch *last,
			int64_t before, struct source *source, struct error *err)
{
	struct source_file file;

	if (last->job_end >= before)
		return 0;
	if (last->mtime < before || last->job_end == TIME_NONE)
		return last->mtime < before;
	TRY(source_get(snapshot, last->source, source, err));
	TRY(source_file_get(snapshot, source, last->file, &file, err));
	return file.times.last < before;
}

/*
 * Like a claim, the file goes to the latest job that had begun by its mtime, or else to the first.
 */
static int note_owner(const struct job *job, void *context, UNUSED struct error *err)
{
	struct job_stretch *file = context;

	if (!job->incarnation || job->first_time <= file->mtime)
		file->job_end = end_of(job);
	return 0;
}

/*
 * 1 if the source is a job's empty file that expires. Such a file has no claim, but it has the
 * job's key as its tag.
 */
static int empty_file_expires(const struct snapshot *snapshot, const struct source *source,
			      int64_t before, struct error *err)
{
	/* An empty file has no origin either, so the time of its ingest stands for its mtime. */
	struct job_stretch file = { .mtime = source->batch_time * MICROS, .job_end = TIME_NONE };
	struct job_key key;

	if (source->lines || !source_is_listed(source) || source->tag.len != JOB_KEY_BYTES)
		return 0;
	memcpy(key.bytes, source->tag.at, JOB_KEY_BYTES);
	TRY(jobs_at(snapshot, &key, note_owner, &file, err));
	return (file.job_end == TIME_NONE ? file.mtime : file.job_end) < before;
}

static int find_empty_files(const struct snapshot *snapshot, struct expiry *expiry,
			    struct error *err)
{
	AUTO_SOURCE source = { 0 };

	for (uint32_t id = 0; snapshot->keys[BY_TAG] && id < snapshot->source_count; id++) {
		TRY(source_get(snapshot, id, &source, err));

		int expires = empty_file_expires(snapshot, &source, expiry->before, err);

		TRY(expires);
		if (expires)
			vec_push(&expiry->empty_sources.ids, id);
	}
	return 0;
}

int expiry_plan(const struct snapshot *snapshot, int64_t before, struct expiry *out,
		struct error *err)
{
	AUTO_FREE struct job_stretches stretches = { 0 };
	AUTO_SOURCE source = { 0 };

	*out = (struct expiry){ before, snapshot->next_serial, snapshot->reread_time };
	TRY(jobs_each(snapshot, note_job, &stretches, err));
	TRY(find_files(snapshot, &stretches, err));
	vec_each(stretch, &stretches.list) {
		if (stretch < vec_last(&stretches.list) && stretch[1].source == stretch->source &&
		    stretch[1].file == stretch->file)
			continue;

		int expires = file_expires(snapshot, stretch, before, &source, err);

		TRY(expires);
		vec_push(&out->job_files,
			 (struct job_file){ stretch->source, stretch->file, expires });
	}
	return find_empty_files(snapshot, out, err);
}

/* NULL if the file is no job's. */
static const struct job_file *job_file_of(const struct expiry *expiry, uint32_t source,
					  uint32_t file)
{
	const struct job_file *at = expiry->job_files.at;
	size_t n = partition_point(i, expiry->job_files.len,
				   at[i].source < source ||
					   (at[i].source == source && at[i].file < file));

	return n < expiry->job_files.len && at[n].source == source && at[n].file == file ? at + n
											 : NULL;
}

static bool has_old_lines(const struct expiry *expiry, const struct segment *segment)
{
	return segment->min_time != TIME_NONE && segment->min_time < expiry->before;
}

static int add_old_lines(const struct expiry *expiry, struct scan *scan, struct range lines,
			 struct lineset *out, struct error *err)
{
	if (!scan->segment->untimed && scan->segment->max_time < expiry->before) {
		lineset_add_range(out, lines.start, lines.end);
		return 0;
	}
	for (uint32_t line = lines.start; line < lines.end; line++) {
		int64_t time;

		TRY(scan_time(scan, line, &time, err));
		if (time != TIME_NONE && time < expiry->before)
			lineset_add(out, line);
	}
	return 0;
}

static int add_extent(const struct expiry *expiry, struct scan *scan, const struct extent *extent,
		      struct lineset *out, struct error *err)
{
	const struct job_file *own = job_file_of(expiry, extent->source, extent->file);

	if (own ? !own->expires : !has_old_lines(expiry, scan->segment))
		return 0;
	for (struct range rest = { extent->start, extent->start + extent->count }, run;
	     snapshot_next_live(scan->snapshot, scan->segment, &rest, &run);) {
		if (own)
			lineset_add_range(out, run.start, run.end);
		else
			TRY(add_old_lines(expiry, scan, run, out, err));
	}
	return 0;
}

/* Lines that came after the plan are the last ones. */
static int spare_newcomers(const struct expiry *expiry, const struct scan *scan,
			   struct lineset *set, struct error *err)
{
	for (uint32_t line = scan->segment->lines; line--; lineset_remove(set, line)) {
		uint64_t serial;

		TRY(line_serial(scan->snapshot->store, scan->segment, line, &serial, err));
		if (serial < expiry->next_serial)
			break;
	}
	return 0;
}

int expiry_lines(const struct expiry *expiry, struct scan *scan, struct lineset *out,
		 struct error *err)
{
	const struct segment *segment = scan->segment;
	bool may_have_job_files = expiry->job_files.len && segment_may_name_jobs(segment);

	lineset_none(out, segment);
	if (!may_have_job_files && !has_old_lines(expiry, segment))
		return 0;
	TRY(cancel_check(err));
	TRY(scan_extents(scan, err));
	vec_each(extent, &scan->extents)
		TRY(add_extent(expiry, scan, extent, out, err));
	return spare_newcomers(expiry, scan, out, err);
}

/* 1 if no file of the source has a time or a job. */
static int is_untimed(const struct expiry *expiry, const struct snapshot *snapshot,
		      const struct source *source, struct error *err)
{
	for (uint32_t index = 0; index < source->files.len; index++) {
		struct source_file file;

		TRY(source_file_get(snapshot, source, index, &file, err));
		if (file.times.first != TIME_NONE || job_file_of(expiry, source->id, index))
			return 0;
	}
	return 1;
}

int expiry_count_untimed(const struct expiry *expiry, const struct snapshot *snapshot,
			 struct untimed_sources *out, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	for (uint32_t id = 0; id < snapshot->source_count; id++) {
		TRY(source_get(snapshot, id, &source, err));
		/* A table whose rows have all expired is not one of them. */
		if (!source.live_lines || source.live_lines < source.lines)
			continue;

		int untimed = is_untimed(expiry, snapshot, &source, err);

		TRY(untimed);
		out->sources += untimed;
		out->lines += untimed ? source.live_lines : 0;
	}
	return 0;
}
