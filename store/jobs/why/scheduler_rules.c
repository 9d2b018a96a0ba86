/* The rules that put the scheduler's decision into words. */
#include <inttypes.h>

#include "base/hostlist.h"
#include "jobs/why/inquiry.h"
#include "jobs/why/phrases.h"

enum {
	LAUNCH_IO_SIGNAL = 53, /* the low bits of Slurm's code for "could not connect IO" */
	LAUNCH_S = 60,         /* a launch that fails ends the job within this */
	KILL_S = 300,          /* and so does a request to kill it */
	LIMIT_SLACK_S = 120,   /* the scheduler may end a job so long before its time limit */
};

static const char output_advice[] =
	"creating the directory of its output file before it is submitted";

static bool reason_is(const struct inquiry *q, const char *reason)
{
	return slice_starts(q->facts->texts[JOB_REASON], slice_of(reason));
}

/* The same, for a reason that the verdict then rests on. */
static bool go_by_reason(struct inquiry *q, const char *reason)
{
	if (!reason_is(q, reason))
		return false;
	go_by_text(q, JOB_REASON);
	return true;
}

/* LSF's and PBS's words for how a job ended. */
static bool reason_is_outcome(const struct inquiry *q)
{
	return reason_is(q, "TERM_") || reason_is(q, "JOB_EXEC_");
}

/* Slurm also ends a job as TIMEOUT at limits that are not the job's own. */
static bool blame_other_limit(struct inquiry *q)
{
	if (cite_pattern(q, PATTERN_GROUP_LIMIT))
		return blame(q, "it reached a limit on the time that its account or QOS may use");
	if (cite_pattern(q, PATTERN_RESERVATION_END))
		return blame(q, "its reservation ended");
	if (cite_pattern(q, PATTERN_INACTIVE) || go_by_reason(q, "InactiveLimit"))
		return blame(q,
			     "its srun or salloc stopped answering, so it reached InactiveLimit");
	return false;
}

bool rule_time_limit(struct inquiry *q)
{
	int64_t limit = q->numbers[JOB_TIME_LIMIT];
	int64_t elapsed = q->numbers[JOB_ELAPSED];

	if (blame_other_limit(q))
		return true;
	cite_pattern(q, PATTERN_TIME_LIMIT);
	if (reason_is(q, "TERM_CPULIMIT") || reason_is(q, "TERM_WINDOW") ||
	    slice_ends(q->facts->texts[JOB_REASON], S("_CPUT")))
		return false;
	if (limit > 0 && elapsed >= 0 && elapsed + LIMIT_SLACK_S < limit && !reason_is_outcome(q))
		return blame(q, "it reached a time limit, though not its own of %s",
			     human_duration((uint64_t)limit).text);
	advise(q, "a longer time limit, or checkpoints from which a second job can go on");
	blame(q, "it reached its time limit");
	return limit <= 0 || blame(q, " of %s", human_duration((uint64_t)limit).text);
}

bool rule_deadline(struct inquiry *q)
{
	cite_pattern(q, PATTERN_DEADLINE);
	return blame(q, "it could not finish before its deadline");
}

bool rule_preempted(struct inquiry *q)
{
	if (q->state != STATE_PREEMPTED && !first_clue(&q->logs, PATTERN_PREEMPTED))
		return false;
	cite_pattern(q, PATTERN_PREEMPTED);
	return blame(q, "it was preempted to make room for another job");
}

bool rule_dependency(struct inquiry *q)
{
	struct slice needed = q->facts->texts[JOB_DEPENDENCY];

	if (attempt_ran(q->facts) ||
	    !(cite_pattern(q, PATTERN_DEPENDENCY) || reason_is(q, "DependencyNeverSatisfied") ||
	      (q->state == STATE_CANCELLED &&
	       slice_find(q->facts->texts[JOB_REASON], S("of dependency")))))
		return false;
	if (!first_clue(&q->logs, PATTERN_DEPENDENCY))
		go_by_text(q, JOB_REASON);
	go_by_text(q, JOB_DEPENDENCY);
	return blame(q, "its dependency %.*s%scan never be satisfied", BRIEF(needed),
		     needed.len ? " " : "");
}

bool rule_bad_output(struct inquiry *q)
{
	struct clue *clue = first_clue(&q->logs, PATTERN_BAD_OUTPUT);
	struct slice path = q->facts->texts[JOB_STDOUT];

	if (clue && is_near_end(q, clue->time, LAUNCH_S)) {
		advise(q, output_advice);
		cite(q, clue);
		return blame(q, "its output file could not be opened: %.*s",
			     BRIEF(slice_between(slice_end(clue->mark), slice_end(clue->text))));
	}
	if (q->numbers[JOB_SIGNAL] != LAUNCH_IO_SIGNAL)
		return false;
	go_by_number(q, JOB_SIGNAL);
	advise(q, output_advice);
	note(q, "Slurm records signal 53 when it cannot set up a job's input and output.");
	return blame(q, "probably its output file %.*s%scould not be opened", BRIEF(path),
		     path.len ? " " : "");
}

bool rule_launch_failure(struct inquiry *q)
{
	struct clue *clue = last_clue(&q->logs, PATTERN_LAUNCH_FAILURE);

	if (!(clue && is_near_end(q, clue->time, LAUNCH_S)) &&
	    !(go_by_reason(q, "JobLaunchFailure") && !signal_phrase(q->numbers[JOB_SIGNAL])))
		return false;
	cite_pattern(q, PATTERN_LAUNCH_FAILURE);

	struct slice node = clue ? word_after(clue->text, " on node(s)=") : S("");

	/* `slurmd error running JobId=77 on node(s)=cn07: ...` */
	if (slice_chop(&node, S(":")) && !host_is_list(node))
		q->verdict->root.host = node;
	else if (q->numbers[JOB_NODE_COUNT] == 1)
		q->verdict->root.host = q->facts->texts[JOB_NODES];
	if (q->verdict->root.host.len)
		return blame(q, "it could not be launched on %.*s", BRIEF(q->verdict->root.host));
	return blame(q, "it could not be launched on its nodes");
}

bool rule_rejected(struct inquiry *q)
{
	int64_t submit = q->numbers[JOB_SUBMIT];
	bool at_once = is_near_end(q, submit, 1);

	if (attempt_ran(q->facts))
		return false;
	if (cite_pattern(q, PATTERN_REJECTED) || go_by_reason(q, "BadConstraints"))
		return blame(q, "it was rejected%s, as no node satisfies its request",
			     at_once ? " at submission" : "");
	/* Without a count of nodes, the record may just lack the column that lists them. */
	return at_once && submit != JOB_UNKNOWN && q->numbers[JOB_END] != JOB_UNKNOWN &&
	       q->numbers[JOB_EXIT_CODE] == 1 && !q->job->steps.len &&
	       q->numbers[JOB_NODE_COUNT] != JOB_UNKNOWN &&
	       blame(q,
		     "probably it was rejected at submission, as it ended at once with no nodes");
}

static void blame_canceller(struct inquiry *q, int64_t uid)
{
	const struct clue *launch = first_clue(&q->logs, PATTERN_OWNER);
	struct slice user = q->facts->texts[JOB_USER];
	int64_t owner = q->numbers[JOB_UID];
	uint64_t logged;

	if (owner == JOB_UNKNOWN && launch && number_after(launch->text, " for UID ", &logged))
		owner = (int64_t)logged;
	if (!uid)
		blame(q, " by root (uid 0)");
	else if (uid == owner)
		blame(q, " by its own user (%.*s%suid %" PRId64 ")", BRIEF(user),
		      user.len ? ", " : "", uid);
	else
		blame(q, " by uid %" PRId64 "%s", uid,
		      owner == JOB_UNKNOWN ? "" : " (not its own user)");
}

bool rule_cancelled(struct inquiry *q)
{
	struct clue *request = last_clue(&q->logs, PATTERN_KILL_REQUEST);
	struct slice requestor = word_after(q->facts->texts[JOB_REASON], "requestor=");
	int64_t uid = q->numbers[JOB_CANCELLED_BY];
	uint64_t asker;

	if (uid == JOB_UNKNOWN && request && is_near_end(q, request->time, KILL_S) &&
	    number_after(request->text, " uid ", &asker))
		uid = (int64_t)asker;

	if (uid != JOB_UNKNOWN)
		go_by_number(q, JOB_CANCELLED_BY);
	else
		go_by_text(q, requestor.len ? JOB_REASON : JOB_CANCELLER);
	if (!requestor.len)
		requestor = q->facts->texts[JOB_CANCELLER];
	cite(q, request);
	cite_pattern(q, PATTERN_CANCELLED);
	if (uid == JOB_UNKNOWN && reason_is_outcome(q))
		return false;
	blame(q, "it was cancelled");
	if (uid != JOB_UNKNOWN)
		blame_canceller(q, uid);
	else if (requestor.len)
		blame(q, " by %.*s", BRIEF(requestor));
	else
		note(q, "Who cancelled it is not recorded; the scheduler may have done so itself.");
	if (attempt_ran(q->facts))
		return true;
	if (cite_pattern(q, PATTERN_HELD) || go_by_reason(q, "JobHeld"))
		return blame(q, " while it was held");
	return q->numbers[JOB_SUBMIT] == JOB_UNKNOWN || blame(q, " while it was pending");
}

bool rule_requeued(struct inquiry *q)
{
	cite_pattern(q, PATTERN_REQUEUE_REQUEST);
	cite_pattern(q, PATTERN_REQUEUED);
	if (reason_is_outcome(q) || reason_is(q, "migrating") || reason_is(q, "rescheduling"))
		return false;
	if (first_clue(&q->logs, PATTERN_REQUEUE_REQUEST))
		return blame(q, "it was requeued on request, as by scontrol requeue");
	return blame(q, "it was requeued, for a reason that is not recorded");
}

/* Slurm's reasons are single words or start with one of these; other schedulers write sentences. */
static bool reason_is_remark(struct slice reason)
{
	return slice_has(reason, ' ') && !slice_starts(reason, S("ReqNodeNotAvail")) &&
	       !slice_starts(reason, S("Nodes required")) && !slice_find(reason, S("held"));
}

/* Slurm's reasons that only repeat the outcome are left to the later rules. */
bool rule_reason(struct inquiry *q)
{
	struct slice reason = q->facts->texts[JOB_REASON];
	const char *words = reason_phrase(reason);

	if (!reason.len || reason_is(q, "None") || reason_is(q, "NonZeroExitCode") ||
	    reason_is(q, "RaisedSignal") || reason_is(q, "JobLaunchFailure") ||
	    reason_is(q, "TERM_UNKNOWN") || reason_is(q, "TERM_OTHER") ||
	    slice_ends(reason, S(" by a signal")))
		return false;
	/* What it once waited for says nothing of its end. */
	if (q->state != STATE_PENDING && !reason_is_outcome(q) && !reason_is_remark(reason))
		return false;
	if (q->state != STATE_PENDING && reason_cause(reason))
		q->verdict->root.cause = reason_cause(reason);
	go_by_text(q, JOB_REASON);
	if (words)
		return blame(q, "%s (%.*s)", words, BRIEF(reason));
	return blame(q, "the scheduler gives the reason \"%.*s\"", BRIEF(reason));
}

bool rule_held(struct inquiry *q)
{
	return cite_pattern(q, PATTERN_HELD) && blame(q, "it was submitted held");
}
