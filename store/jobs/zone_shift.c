/*
 * Notices an input that was read in the wrong time zone. It then has a job's submission, start and
 * end at times that differ from another input's by the same multiple of 15 minutes, to the second.
 * Its claims about the job are moved by that much, so that both describe one attempt. Nothing here
 * can tell which of the two is right: zone_advice.h tries to.
 */
#include "base/calendar.h"
#include "jobs/assemble.h"

#define STEP_MICROS ((int64_t)ZONE_STEP * MICROS)

/* Hourly dumps of a long job repeat the same few, so this is plenty. */
enum { MOST_MOMENTS = 64 };

/* A submission, start or end, as one claim tells it. */
struct job_moment {
	enum job_number event;
	int64_t time;
	const struct job_claim *held;
};

struct job_moments {
	size_t count;
	struct job_moment at[MOST_MOMENTS];
};

/* A log is one input through its rotations. Each dump is one, as each may have its own zone. */
static uint64_t input_of(const struct job_claim *held)
{
	return (uint64_t)held->author.source << 32 |
	       (held->claim.rank == RANK_LOG ? UINT32_MAX : held->author.file);
}

static void add_moment(struct job_moments *moments, struct job_moment moment)
{
	for (size_t i = 0; i < moments->count; i++)
		if (moments->at[i].event == moment.event && moments->at[i].time == moment.time &&
		    moments->at[i].held->claim.rank == moment.held->claim.rank)
			return;
	if (is_known(moment.time) && moments->count < MOST_MOMENTS)
		moments->at[moments->count++] = moment;
}

static void add_moments(struct job_moments *moments, const struct job_claim *held)
{
	enum claim_kind kind = held->claim.kind;
	enum job_number told = kind == CLAIM_SUBMITTED ? JOB_SUBMIT
			       : kind == CLAIM_STARTED ? JOB_START
						       : JOB_END;

	if (kind > CLAIM_MENTION && kind != CLAIM_KILL_REFUSED)
		add_moment(moments, (struct job_moment){ told, held->claim.time, held });
	for (enum job_number event = JOB_SUBMIT; kind == CLAIM_RECORD && event <= JOB_END; event++)
		add_moment(moments,
			   (struct job_moment){ event, held->claim.facts->numbers[event], held });
}

/* How far `a` is ahead of `b` if that is a zone's offset, which may be 0; else JOB_UNKNOWN. */
static int64_t offset_between(const struct job_moment *a, const struct job_moment *b)
{
	int64_t gap = a->time - b->time;

	if (a->event != b->event || llabs(gap) > (int64_t)DAY * MICROS - STEP_MICROS / 2)
		return JOB_UNKNOWN;

	int64_t offset = floor_div(gap + STEP_MICROS / 2, STEP_MICROS) * STEP_MICROS;
	const struct claim *x = &a->held->claim;
	const struct claim *y = &b->held->claim;

	return is_near(gap, offset) && may_be_equal(x->cluster, y->cluster) &&
			       may_be_same_user(x->facts, y->facts)
		       ? offset
		       : JOB_UNKNOWN;
}

/* Nearly all jobs stop here. */
static bool has_any_offset(const struct claims *claims)
{
	struct job_moments all;

	all.count = 0;
	vec_each(held, claims)
		add_moments(&all, held);
	for (size_t i = 0; i < all.count; i++) {
		for (size_t j = 0; j < i; j++) {
			int64_t offset = offset_between(&all.at[i], &all.at[j]);

			if (offset && is_known(offset))
				return true;
		}
	}
	return false;
}

/* What speaks for one offset between an input and those before it. */
struct offset_votes {
	int64_t offset;
	unsigned events; /* a bit for each event that has it */
	bool has_log, has_other_nodes;
	const struct job_claim *against;
};

static struct offset_votes count_votes(const struct job_moments *own,
				       const struct job_moments *settled, int64_t offset)
{
	struct offset_votes votes = { offset };

	for (const struct job_moment *a = own->at; a < own->at + own->count; a++) {
		for (const struct job_moment *b = settled->at; b < settled->at + settled->count;
		     b++) {
			const struct claim *x = &a->held->claim;
			const struct claim *y = &b->held->claim;

			if (offset_between(a, b) != offset)
				continue;
			votes.events |= 1U << a->event;
			votes.has_log |= x->kind != CLAIM_RECORD || y->kind != CLAIM_RECORD;
			votes.has_other_nodes |=
				a->event == JOB_START && !may_be_equal(x->facts->texts[JOB_NODES],
								       y->facts->texts[JOB_NODES]);
			votes.against = votes.against ? votes.against : b->held;
		}
	}
	return votes;
}

struct moment_span {
	unsigned events;
	int64_t first, last;
};

static struct moment_span span_of(const struct job_moments *moments)
{
	struct moment_span span = { 0, TIME_NONE, TIME_NONE };

	for (size_t i = 0; i < moments->count; i++) {
		span.events |= 1U << moments->at[i].event;
		time_span_add(&span.first, &span.last, moments->at[i].time);
	}
	return span;
}

/*
 * Two records must agree in all three times, as they may also be two attempts or two jobs. A log
 * may have only one time to compare, which counts if the log makes no sense where it stands.
 */
static bool is_convincing(const struct offset_votes *votes, struct moment_span own,
			  struct moment_span settled)
{
	int events = __builtin_popcount(votes->events);

	if (votes->has_other_nodes || !events)
		return false;
	if (!votes->has_log)
		return events == 3;
	return events > 1 || (votes->events == (own.events & settled.events) &&
			      (own.last < settled.first || own.first > settled.last));
}

/* Its offset is 0 if there is none, or if any time agrees as it is. */
static struct offset_votes find_offset(const struct job_moments *own,
				       const struct job_moments *settled)
{
	struct offset_votes best = { 0 };

	if (count_votes(own, settled, 0).events)
		return best;
	for (size_t i = 0; i < own->count; i++) {
		for (size_t j = 0; j < settled->count; j++) {
			int64_t offset = offset_between(&own->at[i], &settled->at[j]);

			if (!is_known(offset) || offset == best.offset)
				continue;

			struct offset_votes votes = count_votes(own, settled, offset);

			if (__builtin_popcount(votes.events) > __builtin_popcount(best.events) &&
			    is_convincing(&votes, span_of(own), span_of(settled)))
				best = votes;
		}
	}
	return best;
}

static void move_claim(struct job_claim *held, int64_t offset, uint64_t to, struct arena *arena)
{
	struct job_facts *facts = arena_alloc(arena, sizeof(*facts));

	*facts = *held->claim.facts;
	for (enum job_number event = 0; event < JOB_NUMBERS; event++)
		if (job_number_is_time(event) && is_known(facts->numbers[event]))
			facts->numbers[event] -= offset;
	held->claim.facts = facts;
	held->claim.time -= offset;
	held->zone_shift += (int32_t)(offset / MICROS);
	held->shifted_to = to;
}

/* The claims of one input, with the best of them. */
struct input_claims {
	uint64_t input;
	const struct job_claim *best;
	int events;
};

struct inputs {
	VEC(struct input_claims) list;
};

static void gather_moments(const struct claims *claims, uint64_t input, struct job_moments *out)
{
	vec_each(held, claims)
		if (input_of(held) == input)
			add_moments(out, held);
}

/* The first keeps its times. */
static int by_precedence(const void *left, const void *right)
{
	const struct input_claims *a = left, *b = right;
	int order = COMPARE(a->best->weight, b->best->weight);

	if (!order)
		order = COMPARE(a->best->claim.rank, b->best->claim.rank);
	if (!order)
		order = COMPARE(b->events, a->events);
	return order ? order : job_claim_compare(a->best, b->best);
}

static void list_inputs(const struct claims *claims, struct inputs *out)
{
	vec_each(held, claims) {
		struct job_moments own = { 0 };
		bool is_listed = claim_is_file(&held->claim);

		vec_each(input, &out->list)
			is_listed |= input->input == input_of(held);
		if (is_listed)
			continue;
		gather_moments(claims, input_of(held), &own);
		vec_push(&out->list,
			 (struct input_claims){ input_of(held), held,
						__builtin_popcount(span_of(&own).events) });
	}
	vec_sort(&out->list, by_precedence);
}

bool undo_zone_shifts(struct claims *claims, struct arena *arena)
{
	bool any = false;

	/* A task's claims come together from two keys, and those of one may have been moved. */
	vec_each(held, claims) {
		any |= held->zone_shift != 0;
		if (held->zone_shift)
			move_claim(held, (int64_t)-held->zone_shift * MICROS, 0, arena);
	}
	if (claims->len < 2 || !has_any_offset(claims))
		return any;

	AUTO_FREE struct inputs inputs = { 0 };
	struct job_moments settled = { 0 };

	list_inputs(claims, &inputs);
	vec_each(input, &inputs.list) {
		struct job_moments own = { 0 };

		gather_moments(claims, input->input, &own);

		struct offset_votes votes = find_offset(&own, &settled);

		vec_each(held, claims)
			if (votes.offset && input_of(held) == input->input &&
			    held->claim.time != TIME_NONE && !claim_is_file(&held->claim))
				move_claim(held, votes.offset, votes.against->line, arena);
		any |= votes.offset != 0;
		gather_moments(claims, input->input, &settled);
	}
	return any;
}
