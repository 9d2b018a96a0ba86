/*
 * A template's count is taken to follow a negative binomial distribution: a Poisson distribution
 * whose rate itself varies. The surprise of a count is its deviance. No rate is taken to be very
 * steady, so among common messages the size of a change counts and not the number of lines.
 */
#include "language/changes.h"

#include <math.h>

#include "base/cancel.h"
#include "base/parallel_for.h"
#include "db/catalog/templates.h"
#include "language/novelty.h"
#include "query/group_counts.h"

#define WEEK ((int64_t)7 * DAY * MICROS)
/* The square of a rate's mean over its variance, at most: it may always swing by about a third. */
#define STEADIEST 10.0
/* Chance gives this to about one template in 3,000. */
#define LEAST_SURPRISE 13.0
/* What a template that was never seen is taken to have had in the week. */
#define UNSEEN_LINES 0.25
/* A rank counts doublings of surprise. Each doubling of the lines gained or lost adds this. */
#define SIZE_RANK 0.2
/* A new template loses up to so much rank if its novelty is below this. */
#define VARIANT_RANK 8.0
#define QUITE_NOVEL 0.7

enum { MOST_COUNTS = 8 << 20 };

/* The lines of the week before, by template and slot of time. */
struct baseline {
	struct selection *selection;
	int64_t start, end, slot_width;
	int64_t watched; /* how long the selection was, which is compared with it */
	size_t slots;
	_Atomic uint32_t *counts;
	struct scan scans[PARALLEL_THREADS];
};

static void baseline_release(struct baseline *b)
{
	shared_drop(b->selection);
	free(b->counts);
	for (size_t i = 0; i < PARALLEL_THREADS; i++)
		scan_release(&b->scans[i]);
}

static int select_between(const struct snapshot *snapshot, const struct query *query,
			  struct interval interval, struct selection **out, struct error *err)
{
	AUTO_DROP struct query *both = query_and(shared_hold(query), query_time(interval));

	return selection_run(both, snapshot, NULL, out, err);
}

/* Of all the store's lines in the interval. */
static int total_between(const struct snapshot *snapshot, struct interval interval,
			 struct group_count *out, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	TRY(select_between(snapshot, NULL, interval, &selection, err));
	return group_counts_total(selection, out, err);
}

/*
 * How long the selection was watched: its period, but only as far as the store reaches, since a
 * period such as today is not over.
 */
static int watched_time(const struct change_question *q, const struct group_count *total,
			int64_t start, int64_t *out, struct error *err)
{
	const struct snapshot *snapshot = q->selection->snapshot;
	int64_t end = vec_last(&q->times)->last;
	struct group_count any;

	if (q->times.at->first > 0)
		start = q->times.at->first;
	if (end >= (int64_t)UINT32_MAX * MICROS && total->lines) {
		end = total->last;
	} else {
		end = MIN(end, (int64_t)UINT32_MAX * MICROS);
		TRY(total_between(snapshot, (struct interval){ start, end + (int64_t)DAY * MICROS },
				  &any, err));
		end = MIN(end, MAX(any.last, start));
	}
	*out = MAX(intervals_cover(&q->times, start, end + 1), (int64_t)MICROS);
	return 0;
}

static int count_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct baseline *b = context;
	struct scan *scan = &b->scans[member];
	struct lineset set;

	scan->snapshot = b->selection->snapshot;
	TRY(selection_span(b->selection, span, scan, &set, err));
	lineset_each(line, &set) {
		uint32_t id;
		uint32_t seconds;

		TRY(scan_template(scan, line, &id, err));
		TRY(scan_value(scan, COLUMN_SECONDS, line, &seconds, err));

		size_t slot = (size_t)((b->end - (int64_t)seconds * MICROS) / b->slot_width);

		atomic_fetch_add_explicit(&b->counts[id * b->slots + MIN(slot, b->slots - 1)], 1,
					  memory_order_relaxed);
	}
	return 0;
}

/* A log that began within the week is not taken to have been silent before. */
static int count_baseline(struct baseline *b, struct error *err)
{
	size_t templates = b->selection->snapshot->template_count + 1;
	struct group_count total;

	TRY(group_counts_total(b->selection, &total, err));
	if (total.lines) {
		int64_t known = b->end - total.first;

		b->start =
			b->end - MIN(MAX(known + known / (int64_t)total.lines, b->watched), WEEK);
	}

	int64_t width = MIN(MAX(b->watched, (int64_t)HOUR * MICROS), (int64_t)DAY * MICROS);

	b->slots = (size_t)((b->end - b->start + width / 2) / width);
	b->slots = MAX(MIN(b->slots, MOST_COUNTS / templates), 1);
	b->slot_width = (b->end - b->start) / (int64_t)b->slots;
	b->counts = xcalloc(templates * b->slots, sizeof(*b->counts));
	return parallel_for(0, b->selection->spans.len, count_span, b, err);
}

static double deviance(double lines, double expected, double steadiness)
{
	return 2 * ((lines > 0 ? lines * log(lines / expected) : 0) -
		    (lines + steadiness) * log((lines + steadiness) / (expected + steadiness)));
}

/*
 * Sets the row's kind, expectation and rank from its earlier counts. Returns false if chance
 * explains the change.
 */
static bool judge(const struct baseline *b, const _Atomic uint32_t *counts,
		  struct template_change *row)
{
	double share = (double)b->watched / (double)(b->end - b->start);
	double slots = (double)b->slots;
	double lines = (double)row->lines;
	double sum = 0;
	double squares = 0;

	for (size_t slot = 0; slot < b->slots; slot++) {
		double count = counts[slot];

		sum += count;
		squares += count * count;
	}

	double mean = sum / slots;
	double variance = slots > 1 ? (squares - sum * mean) / (slots - 1) : 0;
	double steadiness = variance > mean
				    ? mean * mean / (variance - mean) * fmax(share * slots, 1)
				    : STEADIEST;
	double surprise =
		deviance(lines, fmax(sum, UNSEEN_LINES) * share, fmin(steadiness, STEADIEST));

	/* One line is missed if it came like clockwork, as that of a nightly backup does. */
	if (!row->lines && slots >= 5 && variance < mean / 10 && share * slots > 0.98)
		surprise = fmax(surprise, LEAST_SURPRISE);
	row->expected = sum * share;
	row->kind = sum == 0 ? CHANGE_NEW : lines > row->expected ? CHANGE_MORE : CHANGE_LESS;
	row->rank = log2(1 + surprise + (row->kind == CHANGE_NEW ? LEAST_SURPRISE : 0)) +
		    SIZE_RANK * log2(1 + fabs(lines - row->expected));
	return row->kind == CHANGE_NEW ? row->lines > 0 : surprise >= LEAST_SURPRISE;
}

/*
 * Templates with the same words are twins, such as the kernel's lines before and after its clock
 * has filled its brackets. Lines that only moved from one twin to another are no change. This adds
 * each template's counts to those of its first twin.
 */
static void drop_moves_between_twins(struct baseline *b, const struct templates *templates,
				     const struct group_table *now,
				     struct template_changes *changes)
{
	AUTO(novelty_release) struct novelty wordings = { 0 };
	AUTO_FREE uint32_t *firsts = xcalloc(now->len, sizeof(*firsts)); /* by wording */
	AUTO_FREE uint32_t *twins = xcalloc(now->len, sizeof(*twins));
	AUTO_FREE uint64_t *lines = xcalloc(now->len, sizeof(*lines));
	size_t kept = 0;

	for (uint32_t id = 1; id < now->len; id++) {
		uint32_t *first = &firsts[novelty_wording(&wordings, template_text(templates, id))];

		twins[id] = *first = *first ? *first : id;
		lines[*first] += now->at[id].lines;
		for (size_t slot = 0; *first != id && slot < b->slots; slot++)
			b->counts[*first * b->slots + slot] += b->counts[id * b->slots + slot];
	}
	vec_each(row, &changes->rows) {
		struct template_change all = { .lines = lines[twins[row->id]] };

		if (judge(b, &b->counts[twins[row->id] * b->slots], &all))
			changes->rows.at[kept++] = *row;
	}
	changes->rows.len = kept;
}

/* A template that differs from a known one by a user's name or a flag is little news. */
static int rank_by_novelty(const struct baseline *b, const struct templates *templates,
			   struct template_changes *changes, struct error *err)
{
	const struct snapshot *snapshot = b->selection->snapshot;
	AUTO(novelty_release) struct novelty known = { 0 };

	for (uint32_t id = 1; id <= snapshot->template_count; id++) {
		size_t slot = 0;

		while (slot < b->slots && !b->counts[id * b->slots + slot])
			slot++;
		if (slot < b->slots)
			novelty_learn(&known, template_text(templates, id));
		TRY(cancel_check(err));
	}
	vec_each(row, &changes->rows)
		if (row->kind == CHANGE_NEW)
			row->rank -=
				VARIANT_RANK *
				fmax(1 - novelty_of(&known, template_text(templates, row->id)) /
						     QUITE_NOVEL,
				     0);
	return 0;
}

static int highest_rank_first(const void *left, const void *right)
{
	const struct template_change *a = left;
	const struct template_change *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->id, b->id);
}

static int compare(const struct selection *selection, struct baseline *b,
		   struct template_changes *out, struct error *err)
{
	AUTO_GROUP_COUNTS groups = { GROUP_BY_TEMPLATE | GROUP_WITH_TIMES };
	AUTO_DROP const struct templates *templates = NULL;

	TRY(count_baseline(b, err));
	TRY(group_counts_run(&groups, selection, err));
	for (uint32_t id = 1; id < groups.templates.len; id++) {
		const struct group_count *now = &groups.templates.at[id];
		struct template_change row = { .id = id, now->lines, .first = now->first };

		/* Lines without a time have no week before. */
		if ((!now->lines || now->first != TIME_NONE) &&
		    judge(b, &b->counts[id * b->slots], &row))
			vec_push(&out->rows, row);
	}
	if (!out->rows.len)
		return 0;
	TRY(templates_get(selection->snapshot, &templates, err));
	drop_moves_between_twins(b, templates, &groups.templates, out);
	TRY(changes_add_details(selection, out, err));
	TRY(rank_by_novelty(b, templates, out, err));
	vec_sort(&out->rows, highest_rank_first);
	return 0;
}

int changes_find(const struct change_question *q, struct template_changes *out, struct error *err)
{
	const struct snapshot *snapshot = q->selection->snapshot;
	AUTO(baseline_release) struct baseline b = { 0 };
	struct group_count total;
	struct group_count any;

	TRY(group_counts_total(q->selection, &total, err));
	b.end = total.first != TIME_NONE ? total.first : q->times.len ? q->times.at->first : 0;
	if (b.end <= 0 || !q->times.len)
		return 0;
	b.start = b.end - WEEK;

	struct interval week = { b.start, b.end - 1 };

	TRY(select_between(snapshot, q->timeless, week, &b.selection, err));
	out->earlier_lines = b.selection->total.lines_end;
	if (!out->earlier_lines) {
		if (q->needs_earlier_lines)
			return 0;
		TRY(total_between(snapshot, week, &any, err));
		if (!any.lines)
			return 0;
	}
	TRY(watched_time(q, &total, b.end, &b.watched, err));
	return compare(q->selection, &b, out, err);
}
