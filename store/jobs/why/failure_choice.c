/* Chooses the root among the findings that failure.c has kept. */
#include "jobs/why/failure.h"

struct root_choice {
	const struct failure_tracker *t;
	struct work_done end; /* of the file, or of the work before it was told to stop */
	const struct output_finding *error, *consequence, *teardown; /* NULL unless near the end */
};

/* From the last of a run to a later point; 0 if that is not later. */
static uint64_t work_after(const struct output_finding *run, struct work_done point)
{
	return point.weight - MIN(point.weight, run->last.weight);
}

static const struct output_finding *if_near_end(const struct root_choice *c, enum finding_kind kind,
						uint64_t distance)
{
	const struct output_finding *run = &c->t->found[kind];

	return run->role && work_after(run, c->end) <= distance ? run : NULL;
}

static bool comes_just_before(const struct output_finding *run, const struct output_finding *later,
			      uint64_t distance)
{
	return run && run->order < later->order && work_after(run, later->first) <= distance;
}

/* Whether the job ended with a consequence or a teardown that this fatal error can explain. */
static bool leads_to_end(const struct root_choice *c, const struct output_finding *fatal)
{
	const struct output_finding *sign = c->consequence ? c->consequence : c->teardown;

	if (!sign || sign->last.weight < fatal->first.weight)
		return false;
	if (fatal->rank != NO_RANK && work_after(fatal, sign->first) > SAME_FAILURE)
		return left_rank_dead(fatal);
	return sign->first.lines <= fatal->last.lines + lines_until_stall(c->t);
}

static bool was_stopped(const struct root_choice *c)
{
	return c->t->ending.cause > CAUSE_RUNNING && !c->t->ending.has_failed;
}

/* Before a stop, a few more lines may be those of the next program, which then ran in silence. */
static bool is_last_word(const struct root_choice *c, const struct output_finding *fatal)
{
	if (was_stopped(c) && fatal->rank == NO_RANK &&
	    (c->end.lines > fatal->last.lines + ADJACENT || fatal->cause == CAUSE_MISSING_SOFTWARE))
		return false;
	return work_after(fatal, c->end) <= SAME_FAILURE;
}

/* The latest run of this kind, unless the job went on from it. */
static const struct output_finding *unsurvived(const struct root_choice *c, enum finding_kind kind)
{
	const struct output_finding *fatal = &c->t->found[kind];

	if (!fatal->role)
		return NULL;
	if (is_last_word(c, fatal) || leads_to_end(c, fatal))
		return fatal;
	if (!c->t->ending.has_failed)
		return left_rank_dead(fatal) && c->t->found[FOUND_STOP].cause &&
				       c->end.lines <= fatal->last.lines + lines_until_stall(c->t)
			       ? fatal
			       : NULL;
	if (left_rank_dead(fatal))
		return fatal;
	return !c->consequence && work_after(fatal, c->end) <= FAR ? fatal : NULL;
}

/* Of a fatal error and a crash, the earlier, unless the job went on from it to the later. */
static const struct output_finding *first_fatal(const struct root_choice *c)
{
	const struct output_finding *fatal = unsurvived(c, FOUND_FATAL);
	const struct output_finding *crash = unsurvived(c, FOUND_CRASH);

	if (!fatal || !crash)
		return fatal ? fatal : crash;

	const struct output_finding *earlier = fatal->order < crash->order ? fatal : crash;
	const struct output_finding *later = earlier == fatal ? crash : fatal;

	return left_rank_dead(earlier) || comes_just_before(earlier, later, 2 * SAME_FAILURE)
		       ? earlier
		       : later;
}

/* Whether the error just before a fatal one gives the reason that this one lacks. */
static bool explains_fatal(const struct output_finding *error, const struct output_finding *fatal)
{
	if (!comes_just_before(error, fatal, ADJACENT) || !cause_is_specific(error->cause) ||
	    error->is_setup || error->cause == fatal->cause)
		return false;
	if (fatal->cause == CAUSE_GPU_ERROR)
		return error->cause == CAUSE_GPU_MEMORY;
	if (fatal->cause == CAUSE_MISSING_FILE)
		return error->cause != CAUSE_NUMERICAL;
	if (cause_is_specific(fatal->cause) && fatal->cause != CAUSE_CRASH)
		return false;
	return !fatal->is_exception || cause_is_grave(error->cause) ||
	       error->cause == CAUSE_MISSING_SOFTWARE;
}

/* Whether a vague fatal error only follows from a timeout, a kill or an abort before it. */
static bool follows_from(const struct output_finding *fatal,
			 const struct output_finding *consequence)
{
	if (!comes_just_before(consequence, fatal, SAME_FAILURE) ||
	    consequence->cause == CAUSE_NETWORK)
		return false;
	if (fatal->cause == CAUSE_CRASH)
		return consequence->cause != CAUSE_MEMORY;
	return cause_is_specific(consequence->cause) &&
	       (fatal->cause == CAUSE_NETWORK || fatal->cause == CAUSE_PROGRAM_ERROR) &&
	       (fatal->rank == NO_RANK || fatal->rank == consequence->rank ||
		consequence->rank == NO_RANK);
}

/* Whether an error that a program may survive is what led to the end. */
static bool error_ends_it(const struct root_choice *c, const struct output_finding *error)
{
	const struct output_finding *sign = c->consequence ? c->consequence : c->teardown;
	bool is_known = cause_is_specific(error->cause);
	uint64_t reach = !is_known                      ? SAME_FAILURE
			 : cause_is_grave(error->cause) ? 4 * NEARBY
							: NEARBY;

	if (c->consequence && c->consequence->cause == CAUSE_COLLECTIVE_TIMEOUT)
		return (cause_is_grave(error->cause) || error->cause == CAUSE_NETWORK) &&
		       comes_just_before(error, sign, 2 * SAME_FAILURE);
	if (c->consequence && c->consequence->cause == CAUSE_MEMORY)
		return cause_is_grave(error->cause) && comes_just_before(error, sign, ADJACENT);
	if (c->consequence && c->consequence->cause == CAUSE_NETWORK)
		return is_known && work_after(error, sign->first) <= SAME_FAILURE;
	if (c->consequence && c->consequence->cause == CAUSE_CRASH)
		return comes_just_before(error, sign, is_known ? SAME_FAILURE : ADJACENT);
	if (c->t->ending.has_failed)
		return work_after(error, sign ? sign->first : c->end) <=
		       (sign ? reach : MAX(reach, NEARBY));
	if (sign)
		return work_after(error, sign->first) <= ADJACENT;
	if (work_after(error, c->end) > ADJACENT / 2 || error->is_setup)
		return false;
	if (was_stopped(c))
		return cause_is_grave(error->cause);
	/* After a long run, these are more often remarks than its end. */
	return is_known && (error->first.weight <= SAME_FAILURE ||
			    (error->cause != CAUSE_NUMERICAL && error->cause != CAUSE_NETWORK));
}

static enum proof take(struct failure *out, const struct output_finding *root, enum proof proof)
{
	out->root = *root;
	return proof;
}

static enum proof take_error(struct failure *out, const struct output_finding *error)
{
	return take(out, error,
		    cause_is_specific(error->cause) ? PROOF_KNOWN_ERROR : PROOF_SOME_ERROR);
}

/* A missed file or a mere hint counts only as the last thing that a failed program said. */
static const struct output_finding *last_remark(const struct root_choice *c)
{
	const struct output_finding *sign = c->consequence ? c->consequence : c->teardown;
	struct work_done end = sign ? sign->first : c->end;
	const struct output_finding *chore = &c->t->found[FOUND_CHORE];
	const struct output_finding *hint = &c->t->found[FOUND_HINT];
	bool has_chore = chore->role && work_after(chore, end) <= SAME_FAILURE &&
			 (!sign || chore->order < sign->order);

	if (hint->role && work_after(hint, end) <= PROGRESS_WEIGHT &&
	    (!has_chore || (hint->order < chore->order && cause_is_specific(hint->cause))))
		return hint;
	return has_chore ? chore : NULL;
}

static enum proof choose_without_fatal(const struct root_choice *c, struct failure *out)
{
	const struct output_finding *remark = last_remark(c);

	if (c->error && error_ends_it(c, c->error)) {
		/* A known reason may stand just before or after the announcement of an error. */
		if (!cause_is_specific(c->error->cause) && remark && !remark->is_chore &&
		    cause_is_specific(remark->cause) && work_after(remark, c->error->first) <= 2 &&
		    work_after(c->error, remark->first) <= 2) {
			out->related = *c->error;
			return take(out, remark, PROOF_SOME_ERROR);
		}
		return take_error(out, c->error);
	}
	if (c->consequence && cause_is_specific(c->consequence->cause))
		return c->t->ending.has_failed || c->consequence->is_exception ||
				       c->consequence->cause == CAUSE_COLLECTIVE_TIMEOUT ||
				       (c->consequence->cause != CAUSE_NETWORK &&
					work_after(c->consequence, c->end) <= ADJACENT)
			       ? take(out, c->consequence, PROOF_CONSEQUENCE)
			       : PROOF_NONE;
	if (remark && c->t->ending.has_failed)
		return take(out, remark, c->consequence ? PROOF_SOME_ERROR : PROOF_HINT);
	if (c->consequence && (c->t->ending.has_failed || c->teardown))
		return take(out, c->consequence, PROOF_GAVE_UP);
	return PROOF_NONE;
}

static enum proof choose_root(const struct root_choice *c, struct failure *out)
{
	uint64_t reach = c->t->ending.has_failed ? NEARBY : SAME_FAILURE;
	const struct output_finding *memory = if_near_end(
		c, FOUND_OVER_MEMORY, c->t->ending.cause == CAUSE_MEMORY ? UINT64_MAX : reach);
	const struct output_finding *fatal = first_fatal(c);

	if (memory && (c->t->ending.cause == CAUSE_MEMORY ||
		       !(fatal && work_after(memory, fatal->first) > SAME_FAILURE)))
		return take(out, memory, PROOF_OVER_MEMORY);
	/* After much more work, another error ended it. */
	if (fatal && c->error && !left_rank_dead(fatal) &&
	    work_after(fatal, c->error->first) > NEARBY &&
	    work_after(c->error, c->end) <= ADJACENT && error_ends_it(c, c->error))
		fatal = NULL;
	if (!fatal || follows_from(fatal, c->consequence)) {
		enum proof proof = choose_without_fatal(c, out);

		if (proof || !fatal)
			return proof;
	}

	const struct output_finding *hint = &c->t->found[FOUND_HINT];
	const struct output_finding *before = c->error;

	if (!comes_just_before(before, fatal, ADJACENT) && hint->role && !fatal->is_exception &&
	    comes_just_before(hint, fatal, 2))
		before = hint;
	if (explains_fatal(before, fatal) && (before != hint || fatal->cause != CAUSE_CRASH)) {
		out->related = *fatal;
		return take(out, before, PROOF_FATAL);
	}
	if (fatal->cause != CAUSE_CRASH && c->t->replaced.role)
		out->related = c->t->replaced;
	else if (before &&
		 comes_just_before(before, fatal,
				   before->cause == fatal->cause ? SAME_FAILURE : ADJACENT))
		out->related = *before;
	return take(out, fatal, fatal->cause == CAUSE_CRASH ? PROOF_CRASH : PROOF_FATAL);
}

/* Whether a script printed no more than an epilogue after a launcher had reported a failure. */
static bool only_wound_up(const struct failure_tracker *t)
{
	const struct output_finding *teardown = &t->found[FOUND_TEARDOWN];
	uint64_t lines = t->now.lines - teardown->last.lines;

	return teardown->role && lines <= NEARBY && work_after(teardown, t->now) == lines;
}

struct failure failure_choose(const struct failure_tracker *t)
{
	const struct output_finding *stop = &t->found[FOUND_STOP];
	uint64_t reach = t->ending.has_failed ? 2 * NEARBY : SAME_FAILURE;
	struct root_choice c = { t, t->now };
	struct failure out = { 0 };

	/* A step that was stopped has no bearing on a job that then completed. */
	if (failure_is_stopping(t) && (stop->cause || t->ending.cause != CAUSE_NONE)) {
		out.stop = *stop;
		c.end = t->ending.has_failed ? c.end : stop->first;
	}
	c.error = if_near_end(&c, FOUND_ERROR, UINT64_MAX);
	c.consequence = if_near_end(&c, FOUND_CONSEQUENCE, reach);
	c.teardown = if_near_end(&c, FOUND_TEARDOWN, reach);
	if (!c.teardown && t->ending.cause == CAUSE_NONE && only_wound_up(t))
		c.teardown = &t->found[FOUND_TEARDOWN];
	out.proof = choose_root(&c, &out);
	if (c.consequence)
		out.consequence = *c.consequence;
	if (c.teardown)
		out.teardown = *c.teardown;
	for (const struct output_finding *run = t->found;
	     !out.proof && run <= &t->found[FOUND_ERROR]; run++)
		if (run->order > out.survived.order)
			out.survived = *run;
	memcpy(out.last_words, t->last_words, sizeof(out.last_words));
	return out;
}
