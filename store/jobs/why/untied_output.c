#include "jobs/why/untied_output.h"

#include "base/mtime_inputs.h"
#include "jobs/lines.h"
#include "jobs/own_files.h"
#include "jobs/why/output_failure.h"

/* What the job's claims in a source show it to be. */
enum source_sign { SIGN_NONE, SIGN_PRINTED, SIGN_SCHEDULERS };

/* What srun prints about a job has no time. A dump or a daemon's log is no output. */
static enum source_sign sign_of(const struct job *job, uint32_t source)
{
	enum source_sign sign = SIGN_NONE;

	vec_each(held, &job->claims) {
		enum claim_kind kind = held->claim.kind;

		if (claim_is_file(&held->claim) || held->author.source != source)
			continue;
		if (kind <= CLAIM_STEP || kind == CLAIM_SUBMITTED || kind == CLAIM_STARTED)
			return SIGN_SCHEDULERS;
		if (held->claim.time == TIME_NONE)
			sign = SIGN_PRINTED;
	}
	return sign;
}

/* Adds the likely files among the guesses under one id. Only their lines and times stay valid. */
static int add_files(struct evidence *e, const struct job *job, struct job_key key,
		     struct job *trial, struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };

	claim_walk_open(&walk, e->scan.snapshot, job_key_slice(&key));
	TRY(claim_walk_read(&walk, err));
	vec_each(guess, &walk.guesses) {
		struct clue place;

		if (guess->claim.kind != CLAIM_OUTPUT || !file_may_be_of(job, &guess->claim))
			continue;
		TRY(author_of(&walk.authors, guess->line, &guess->author, err));
		TRY(evidence_locate(e, guess->line, &place, err));

		enum source_sign sign = sign_of(job, guess->author.source);

		if (sign == SIGN_PRINTED || (!sign && name_singles_out(job, place.source))) {
			mtime_note_batch(guess->batch_time);
			vec_push(&trial->claims, *guess);
		}
	}
	return 0;
}

int untied_output_find(struct evidence *e, const struct job *job, struct untied_output *out,
		       struct error *err)
{
	AUTO(ranks_release) struct rank_table ranks = { &job->facts };
	AUTO_DROP struct job *trial = job_new(NULL);
	struct job_ending ending = { job->facts.state == STATE_FAILED };
	struct failure failure = { 0 };
	struct clue first;

	*out = (struct untied_output){ 0 };
	/* If its id was used again, `--job` could not say which job is meant. */
	if (store_is_shared(e->scan.snapshot->store) || job->whole || strchr(job->name, '@') ||
	    job_has_claim(job, CLAIM_OUTPUT))
		return 0;
	TRY(add_files(e, job, job->key, trial, err));
	if (job->raw_id && job->id.kind != PART_NONE)
		TRY(add_files(e, job, job_key_of(&(struct job_id){ job->raw_id }), trial, err));
	if (!trial->claims.len)
		return 0;
	trial->facts = job->facts;
	TRY(output_failure_find(e, trial, ending, &ranks, &failure, err));
	if (failure.proof > PROOF_HINT) {
		out->cause = failure.root.cause;
		TRY(evidence_read_printed(e, failure.root.place, &out->root, err));
	}
	TRY(evidence_locate(e, trial->claims.at[0].line, &first, err));
	out->source = out->root ? out->root->source : first.source;
	return 0;
}
