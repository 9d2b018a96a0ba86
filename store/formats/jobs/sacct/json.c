/* The reader of sacct --json. It holds one job at a time, so a file may have any size. */
#include "formats/jobs/sacct/json_job.h"
#include "text/json_scan.h"

enum { SURE = 99, JOB_BYTES = 32 << 20 };

struct json_jobs {
	const struct file_info *file;
	bool bare; /* as jq leaves them: a list of jobs, or one after another */

	size_t depth;            /* of the brackets that are open around the jobs */
	bool after_key, in_list; /* of "jobs" */

	/* The job that is being gathered. */
	size_t job_depth; /* of its own open brackets; 0 between jobs */
	bool indented, too_large;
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

static int sacct_json_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	enum { TITLES = 5 };
	struct slice rest = head->text;
	struct slice line;

	for (int n = 0; n < TITLES && slice_next(&rest, '\n', &line); n++)
		if (starts_json(line))
			return has_key(head->text, S("\"allocation_nodes\"")) &&
					       has_key(head->text, S("\"derived_exit_code\""))
				       ? SURE
			       : has_key(head->text, S("\"job_id\"")) &&
					       has_key(head->text, S("\"submission\""))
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

	if (s->too_large) {
		sink_warn(sink, "the job that ends here has over %d MiB, and makes no record",
			  JOB_BYTES >> 20);
		return;
	}

	int64_t latest = sacct_json_job(sink, s->file, buf_slice(&s->text), lines);

	for (size_t i = index + 1 - MIN(lines, index + 1); i <= index && latest != TIME_NONE; i++)
		window->infos[i].stamp = (struct stamp){ latest / MICROS, 0, STAMP_UTC };
}

/* Takes what lies between jobs. Returns the brace that starts the next one, or NULL. */
static const char *find_job(struct json_jobs *s, struct slice *in)
{
	struct json_value value;

	for (enum json_token token; (token = json_take_token(in, &value));) {
		if (token == JSON_OPEN) {
			if (value.kind == JSON_KIND_OBJECT &&
			    (s->bare || (s->in_list && s->depth == 2)))
				return value.text.ptr;
			if (s->depth++ == 1)
				s->in_list = s->after_key && value.kind == JSON_KIND_ARRAY;
		} else if (token == JSON_CLOSE && s->depth) {
			s->depth--;
		}
		s->after_key = token == JSON_KEY && slice_eq(value.text, S("jobs"));
	}
	return NULL;
}

static void read_line(struct json_jobs *s, const struct window *window, size_t index,
		      struct sink *sink)
{
	struct slice line = window->lines[index];
	struct slice rest = line;

	do {
		const char *from = rest.ptr;

		if (!s->job_depth) {
			from = find_job(s, &rest);
			if (!from)
				return;
			s->job_depth = 1;
			s->indented = is_space(*line.ptr);
			s->too_large = false;
			s->first_number = window->first_number + index;
			s->text.len = 0;
		}

		bool ends = json_skip_nested(&rest, &s->job_depth);

		/* A job that goes on takes the LF with it. */
		gather(s, slice_between(from, rest.ptr + !ends));
		if (ends)
			end_job(s, window, index, sink);
	} while (rest.len);
}

static void give_up(struct json_jobs *s, struct sink *sink)
{
	sink_warn(sink, "the JSON is cut short%s",
		  s->job_depth ? ", so its last job makes no record" : "");
	s->in_list = false;
	s->depth = s->job_depth = 0;
}

/* A job that the window cuts is read again from the next, so that all its lines get its time. */
static size_t lines_done(struct json_jobs *s, const struct window *window)
{
	enum { MOST_HELD = 30000 }; /* lines, which must fit into a window with room to spare */

	if (!s->job_depth || s->first_number < window->first_number ||
	    window->first_number + window->count - s->first_number > MOST_HELD)
		return window->count;

	size_t first = s->first_number - window->first_number;

	if (!slice_eq(slice_trim(window->lines[first]), S("{")))
		return window->count;
	s->job_depth = 0;
	return first;
}

static size_t sacct_json_read(void *state, const struct window *window, struct sink *sink)
{
	struct json_jobs *s = state;

	for (size_t i = 0; i < window->count; i++) {
		sink_line(sink, i);
		/* Another dump starts. */
		if (s->job_depth && s->indented && slice_starts(window->lines[i], S("{")))
			give_up(s, sink);
		if (s->job_depth || s->depth || starts_json(window->lines[i]))
			read_line(s, window, i, sink);
	}
	if (!window->last)
		return lines_done(s, window);
	if ((s->job_depth || s->depth) && window->count)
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
