/* The reader of sacct --json. It holds one job at a time, so a file may have any size. */
#include "formats/jobs/sacct/json_job.h"
#include "parse/csv_row.h"

enum { SURE = 99, JOB_BYTES = 32 << 20 };

struct json_jobs {
	const struct file_info *file;
	bool bare; /* as jq leaves them: a list of jobs, or one after another */

	size_t depth;
	bool after_key, in_list; /* of "jobs" */

	/* The job that is being gathered. */
	bool in_job, indented, too_large;
	size_t job_depth;
	uint64_t first_number;
	struct buf text;
};

static bool has_key(struct slice head, struct slice key)
{
	const char *at = slice_find(head, key);

	return at && slice_starts(slice_trim(slice_between(at + key.len, slice_end(head))), S(":"));
}

static bool starts_json(struct slice line)
{
	line = slice_trim(without_bom(line));
	return slice_starts(line, S("{")) || slice_starts(line, S("[{")) || slice_eq(line, S("["));
}

static int sacct_json_probe(struct slice head, UNUSED const struct file_info *file)
{
	enum { TITLES = 5 };
	struct slice rest = head;
	struct slice line;

	for (int n = 0; n < TITLES && slice_next(&rest, '\n', &line); n++)
		if (starts_json(line))
			return has_key(head, S("\"allocation_nodes\"")) &&
					       has_key(head, S("\"derived_exit_code\""))
				       ? SURE
			       : has_key(head, S("\"job_id\"")) &&
					       has_key(head, S("\"submission\""))
				       ? SURE
				       : 0;
	return 0;
}

static void *sacct_json_open(struct slice head, const struct file_info *file)
{
	struct json_jobs *s = NEW(struct json_jobs);

	s->file = file;
	s->bare = !has_key(head, S("\"jobs\""));
	return s;
}

static void sacct_json_close(void *state)
{
	struct json_jobs *s = state;

	buf_release(&s->text);
	free(s);
}

static void gather(struct json_jobs *s, struct slice text)
{
	s->too_large |= s->text.len + text.len > JOB_BYTES;
	if (!s->too_large)
		buf_add(&s->text, text);
}

static void end_job(struct json_jobs *s, const struct window *window, size_t index,
		    struct sink *sink)
{
	uint32_t lines = (uint32_t)(window->first_number + index - s->first_number + 1);

	s->in_job = false;
	if (s->too_large) {
		sink_warn(sink, "the job that ends here has over %d MiB, and makes no record",
			  JOB_BYTES >> 20);
		return;
	}

	int64_t latest = sacct_json_job(sink, s->file, buf_slice(&s->text), lines);

	for (size_t i = index + 1 - MIN(lines, index + 1); i <= index && latest != TIME_NONE; i++)
		window->infos[i].stamp = (struct stamp){ latest / MICROS, 0, STAMP_UTC };
}

/* The closing quote of the string that starts at `at`. A string never goes past its line. */
static const char *string_end(const char *at, const char *end)
{
	for (at++; at < end && *at != '"'; at++)
		at += *at == '\\' && at + 1 < end;
	return at < end ? at : end - 1;
}

/* Steps inside a bracket, and returns whether that starts a job. */
static bool enter(struct json_jobs *s, char bracket)
{
	bool starts = !s->in_job && bracket == '{' && (s->bare || (s->in_list && s->depth == 2));

	if (s->depth == 1)
		s->in_list = s->after_key && bracket == '[';
	if (starts) {
		s->in_job = true;
		s->too_large = false;
		s->job_depth = s->depth;
		s->text.len = 0;
	}
	s->depth++;
	return starts;
}

static void read_line(struct json_jobs *s, const struct window *window, size_t index,
		      struct sink *sink)
{
	struct slice line = window->lines[index];
	const char *end = slice_end(line);
	const char *from = line.ptr;

	for (const char *at = line.ptr; at < end; at++) {
		if (*at == '"') {
			const char *start = at;

			at = string_end(at, end);
			s->after_key =
				s->depth == 1 && slice_eq(slice_between(start, at), S("\"jobs"));
		} else if ((*at == '{' || *at == '[') && enter(s, *at)) {
			from = at;
			s->first_number = window->first_number + index;
			s->indented = is_space(*line.ptr);
		} else if ((*at == '}' || *at == ']') && s->depth && --s->depth == s->job_depth &&
			   s->in_job) {
			gather(s, slice_between(from, at + 1));
			end_job(s, window, index, sink);
		}
	}
	if (s->in_job)
		gather(s, slice_between(from, end + 1));
}

static void give_up(struct json_jobs *s, struct sink *sink)
{
	sink_warn(sink, "the JSON is cut short%s",
		  s->in_job ? ", so its last job makes no record" : "");
	s->in_job = s->in_list = false;
	s->depth = 0;
}

/* A job that the window cuts is read again from the next, so that all its lines get its time. */
static size_t lines_done(struct json_jobs *s, const struct window *window)
{
	if (!s->in_job || s->first_number <= window->first_number)
		return window->count;

	size_t first = s->first_number - window->first_number;

	if (!slice_eq(slice_trim(window->lines[first]), S("{")))
		return window->count;
	s->in_job = false;
	s->depth = s->job_depth;
	return first;
}

static size_t sacct_json_read(void *state, const struct window *window, struct sink *sink)
{
	struct json_jobs *s = state;

	for (size_t i = 0; i < window->count; i++) {
		sink_line(sink, i);
		/* Another dump starts. */
		if (s->in_job && s->indented && slice_starts(window->lines[i], S("{")))
			give_up(s, sink);
		if (s->depth || starts_json(window->lines[i]))
			read_line(s, window, i, sink);
	}
	if (!window->last)
		return lines_done(s, window);
	if (s->depth && window->count)
		give_up(s, sink);
	return window->count;
}

const struct reader sacct_json_reader = {
	.name = "sacct-json",
	.summary = "Slurm's sacct --json",
	.kind = READS_RECORDS,
	.probe = sacct_json_probe,
	.open = sacct_json_open,
	.close = sacct_json_close,
	.read = sacct_json_read,
};
