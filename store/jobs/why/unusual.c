#include "jobs/why/unusual.h"

#include "base/calendar.h"
#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "db/segment/line_stamps.h"
#include "jobs/nodes.h"
#include "jobs/why/job_line_set.h"
#include "language/normal_scores.h"
#include "language/normal_wording.h"
#include "query/host_query.h"
#include "query/removal_mtime.h"

enum {
	/* Warnings and worse have as many again, so that a flood of chatter hides none. */
	WINDOW_LINES = 10000,
	HISTORY_LINES = 50000,
	HISTORY_S = 7 * DAY,
	MOST_WORDINGS = 2000,
	RARE_SHARE = 20, /* below warning, a wording is at most one line in so many */
	DUMP_S = 2,      /* the kernel's report of one kill lasts about this long */
	MOST_READ = 50,
};

struct template_sighting {
	uint64_t line; /* the store's number for it */
	int64_t time;
	uint32_t host, severity;
};

struct unusual_wording {
	struct template_sighting best; /* the most severe, then the latest */
	uint64_t lines;
	int64_t batch_time;  /* the latest behind those lines */
	int64_t usual_since; /* the first batch that brought it in the history, or 0 */
};

struct template_survey {
	struct scan *scan;
	VEC(uint32_t) hosts;
	struct interner texts;
	VEC(struct unusual_wording) wordings;
	size_t still_new;
	VEC(struct template_sighting) kills;
	VEC(int64_t) arrivals; /* the batch time of each line of the window and the history */
	int64_t kill_arrival;  /* the latest among the kills */
	bool cut_short;        /* by a limit, so that any line may have pushed out another */
	struct buf text;
	struct lineset read;   /* the messages of the scan's segment that history has seen */
	uint32_t *wording_ids; /* of those messages */
};

/* One walk over the nodes' lines, from the last to arrive. */
struct unusual_walk {
	int (*visit)(struct template_survey *s, uint32_t line, enum level level, struct error *err);
	size_t left[2]; /* by whether they are warnings or worse */
};

static void survey_release(struct template_survey *s)
{
	vec_release(&s->hosts);
	intern_release(&s->texts);
	vec_release(&s->wordings);
	vec_release(&s->kills);
	vec_release(&s->arrivals);
	free(s->wording_ids);
	buf_release(&s->text);
}

static int add_host(uint32_t host, void *context, UNUSED struct error *err)
{
	vec_push(&((struct template_survey *)context)->hosts, host);
	return 0;
}

static int sight(struct scan *scan, uint32_t line, struct template_sighting *out, struct error *err)
{
	TRY(scan_time(scan, line, &out->time, err));
	out->line = scan->segment->id + line;
	return scan_value(scan, COLUMN_HOST, line, &out->host, err);
}

static int compare_sightings(const struct template_sighting *a, const struct template_sighting *b)
{
	return a->severity != b->severity ? COMPARE(b->severity, a->severity)
					  : COMPARE(b->time, a->time);
}

static void add_sighting(struct template_survey *s, const struct template_sighting *seen)
{
	struct slice text = buf_slice(&s->text);
	uint32_t id = intern_find(&s->texts, text);
	size_t room = seen->severity >= LEVEL_WARNING ? 2 * MOST_WORDINGS : MOST_WORDINGS;

	if (id == INTERN_NONE && s->wordings.len >= room) {
		s->cut_short = true;
		return;
	}
	if (id == INTERN_NONE) {
		id = intern(&s->texts, text);
		vec_push(&s->wordings, (struct unusual_wording){ *seen });
		s->still_new++;
	}
	if (compare_sightings(seen, &s->wordings.at[id].best) < 0)
		s->wordings.at[id].best = *seen;
	s->wordings.at[id].lines++;
	s->wordings.at[id].batch_time = MAX(s->wordings.at[id].batch_time, *vec_last(&s->arrivals));
}

static int count_line(struct template_survey *s, uint32_t line, struct error *err)
{
	vec_push(&s->arrivals, 0);
	return line_batch_time(s->scan->snapshot->store, s->scan->segment, line,
			       vec_last(&s->arrivals), err);
}

static int visit_window(struct template_survey *s, uint32_t line, enum level level,
			struct error *err)
{
	struct template_sighting seen = { .severity = severity_of(level) };
	struct wording_key key;
	struct slice message;

	TRY(sight(s->scan, line, &seen, err));
	TRY(wording_key_of(s->scan, line, &key, err));
	TRY(scan_message(s->scan, key.message, &message, err));
	if (slice_find(message, S("oom-kill")) || slice_find(message, S("oom_reaper")) ||
	    slice_find(message, S("ut of memory: Kill"))) {
		vec_push(&s->kills, seen);
		TRY(count_line(s, line, err));
		s->kill_arrival = MAX(s->kill_arrival, *vec_last(&s->arrivals));
		return 0;
	}

	int claimed = job_line_set_has(s->scan->snapshot, seen.line, err);

	if (claimed)
		return claimed;
	TRY(count_line(s, line, err));
	TRY(wording_by_key(s->scan, key, &s->text, err));
	if (s->text.len)
		add_sighting(s, &seen);
	return 0;
}

static int visit_history(struct template_survey *s, uint32_t line, UNUSED enum level level,
			 struct error *err)
{
	struct wording_key key;
	uint32_t id;

	TRY(count_line(s, line, err));
	TRY(wording_key_of(s->scan, line, &key, err));
	if (!key.host && lineset_has(&s->read, key.message)) {
		id = s->wording_ids[key.message];
	} else {
		TRY(wording_by_key(s->scan, key, &s->text, err));
		id = intern_find(&s->texts, buf_slice(&s->text));
	}
	if (!key.host) {
		lineset_add(&s->read, key.message);
		s->wording_ids[key.message] = id;
	}
	if (id != INTERN_NONE) {
		int64_t *since = &s->wordings.at[id].usual_since;

		s->still_new -= !*since;
		*since = MIN(*since ? *since : INT64_MAX, *vec_last(&s->arrivals));
	}
	return 0;
}

static int walk_segment(struct template_survey *s, struct unusual_walk *walk,
			const struct query *query, struct error *err)
{
	const struct segment *segment = s->scan->segment;
	AUTO(search_release) struct search search = { query }; /* one cannot go backwards */
	struct lineset set;

	lineset_all(&set, segment);

	int any = search_keep(&search, s->scan, &set, err);

	if (any <= 0)
		return any;
	memset(s->read.words, 0, sizeof(s->read.words));
	for (uint32_t line = segment->lines; line--;) {
		uint32_t flags;

		if (!lineset_has(&set, line))
			continue;
		TRY(scan_value(s->scan, COLUMN_FLAGS, line, &flags, err));

		enum level level = flags & FLAG_LEVEL;
		size_t *left = &walk->left[level >= LEVEL_WARNING];

		if (!*left || level == LEVEL_DEBUG ||
		    snapshot_is_dead(s->scan->snapshot, segment->id, line))
			continue;
		s->cut_short |= !--*left;
		TRY(walk->visit(s, line, level, err));
	}
	return 0;
}

static bool may_serve(const struct unusual_walk *walk, const struct segment *segment,
		      struct interval when)
{
	const uint32_t *lines = segment->level_lines;

	return segment->max_time >= when.first && segment->min_time <= when.last &&
	       (walk->left[0] || (walk->left[1] && (lines[LEVEL_WARNING] || lines[LEVEL_ERROR] ||
						    lines[LEVEL_FATAL])));
}

static struct query *query_nodes(const struct template_survey *s, struct interval when)
{
	struct host_interval *stays = xcalloc(s->hosts.len, sizeof(*stays));

	for (size_t i = 0; i < s->hosts.len; i++)
		stays[i] = (struct host_interval){ s->hosts.at[i], when };
	return query_host_intervals(stays, s->hosts.len);
}

static int walk_nodes(struct template_survey *s, struct unusual_walk walk, struct interval when,
		      struct error *err)
{
	const struct snapshot *snapshot = s->scan->snapshot;
	AUTO_DROP struct query *query = query_nodes(s, when);

	for (size_t i = snapshot->segments.len; i--;) {
		if (!may_serve(&walk, snapshot->segments.at[i], when))
			continue;
		TRY(cancel_check(err));
		scan_segment(s->scan, snapshot->segments.at[i]);
		TRY(walk_segment(s, &walk, query, err));
		if (walk.visit == visit_history && !s->still_new)
			break;
	}
	return 0;
}

/* The kernel's report of a kill lists the victim and every other task, and names no job. */
static bool is_near_kill(const struct template_survey *s, const struct template_sighting *seen)
{
	vec_each(kill, &s->kills)
		if (kill->host == seen->host &&
		    llabs(kill->time - seen->time) <= (int64_t)DUMP_S * MICROS)
			return true;
	return false;
}

static int most_unusual_first(const void *left, const void *right)
{
	const struct unusual_wording *a = left;
	const struct unusual_wording *b = right;
	int order = compare_sightings(&a->best, &b->best);

	return order ? order : COMPARE(a->best.line, b->best.line);
}

static int earliest_first(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Whether it is worth quoting. Raises *since to the latest batch that had a say in that. */
static bool is_unusual(const struct template_survey *s, const struct unusual_wording *wording,
		       int64_t *since)
{
	uint64_t needed = wording->best.severity < LEVEL_WARNING ? wording->lines * RARE_SHARE : 0;

	if (wording->usual_since) {
		*since = MAX(*since, wording->usual_since);
		return false;
	}
	*since = MAX(*since, MAX(wording->batch_time, s->kill_arrival));
	if (is_near_kill(s, &wording->best) || needed > s->arrivals.len)
		return false;
	if (needed)
		*since = MAX(*since, s->arrivals.at[needed - 1]);
	return true;
}

static int choose(struct template_survey *s, struct evidence *e, const struct job *job,
		  struct unusual *out, struct error *err)
{
	int64_t since = 0;
	size_t read = 0;

	vec_sort(&s->arrivals, earliest_first);
	vec_sort(&s->wordings, most_unusual_first);
	vec_each(wording, &s->wordings) {
		struct clue *clue;

		if (out->count == MOST_UNUSUAL || read == MOST_READ)
			break;
		if (!is_unusual(s, wording, &since))
			continue;
		TRY(evidence_read(e, wording->best.line, FROM_NODE, &clue, err));
		read++;
		if (clue->fault.kind == FAULT_OOM_KILL ||
		    names_other_job(clue->text, job->id.number, job->raw_id))
			continue;
		out->clues[out->count++] = clue;
		/* The wordings after the last quote can only change how many there are. */
		mtime_note_batch(s->cut_short ? *vec_last(&s->arrivals) : since);
	}
	return 0;
}

int evidence_unusual(struct evidence *e, const struct job *job, struct unusual *out,
		     struct error *err)
{
	AUTO(survey_release) struct template_survey s = { &e->scan };
	struct interval window;

	if (!attempt_window(&job->facts, &window.first, &window.last))
		return 0;
	window.last += FAULT_GRACE;
	TRY(nodes_each_host(e->scan.snapshot, job->facts.texts[JOB_NODES], add_host, &s, err));
	if (!s.hosts.len)
		return 0;
	TRY(walk_nodes(&s, (struct unusual_walk){ visit_window, { WINDOW_LINES, WINDOW_LINES } },
		       window, err));

	struct interval before = { window.first - (int64_t)HISTORY_S * MICROS, window.first - 1 };

	if (!s.still_new)
		return 0;
	s.wording_ids = xrealloc(NULL, SEGMENT_LINES, sizeof(*s.wording_ids));
	TRY(walk_nodes(&s, (struct unusual_walk){ visit_history, { HISTORY_LINES, HISTORY_LINES } },
		       before, err));
	TRY(choose(&s, e, job, out, err));
	return out->count ? mtime_note_removals(e->scan.snapshot,
						&(struct removal_scope){ before.first }, err)
			  : 0;
}
