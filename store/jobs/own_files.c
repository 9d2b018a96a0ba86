#include "jobs/own_files.h"

#include "base/calendar.h"
#include "base/mtime_inputs.h"
#include "base/path.h"
#include "base/wire.h"
#include "db/catalog/origin.h"
#include "db/segment/chunk.h"
#include "facts/job/output_path.h"
#include "ingest/decode/codec.h"
#include "jobs/owner.h"

/* A file this much older than a job that it is named after is that of an earlier one. */
#define NAME_SLACK ((int64_t)DAY * MICROS)
/* The clock of a file server may be behind the scheduler's. */
#define CLOCK_SLACK ((int64_t)MINUTE * MICROS)

static const enum job_text streams[] = { JOB_STDOUT, JOB_STDERR };

static void add_file(struct job *job, struct job_claim file)
{
	file.claim.id = job->id;
	file.attempt = (uint32_t)job->attempts.len - 1;
	file.author.is_public = file.author.was_readable;
	job->batch_time = MAX(job->batch_time, file.batch_time);
	vec_push(&job->claims, file);
}

static int files_first(const void *left, const void *right)
{
	const struct job_claim *a = left;
	const struct job_claim *b = right;

	return a->line != b->line ? COMPARE(a->line, b->line)
				  : COMPARE(a->claim.kind, b->claim.kind);
}

/*
 * Keeps one claim for each file, though it may have been found in several ways, and drops the
 * mentions of the job within that file.
 */
static void drop_repeats(struct job *job)
{
	uint64_t file_end = 0;
	size_t kept = 0;

	vec_sort(&job->claims, files_first);
	vec_each(held, &job->claims) {
		bool is_file = held->claim.rank == RANK_GUESS;

		if (held->line < file_end && (is_file || held->claim.kind == CLAIM_MENTION))
			continue;
		if (is_file)
			file_end = held->line + held->claim.lines;
		job->claims.at[kept++] = *held;
	}
	job->claims.len = kept;
	vec_sort(&job->claims, job_claim_compare);
}

static bool is_alphanumeric(char c)
{
	return is_letter(c) || is_digit(c);
}

/* Whether the job's name stands in `text` as a word of its own, or joined to the id. */
static bool spells_name(struct slice text, struct slice name, struct slice id, bool must_adjoin)
{
	bool is_cut = slice_chop(&name, S("+"));

	for (const char *at = text.ptr;
	     name.len && (at = slice_find(slice_between(at, slice_end(text)), name)); at++) {
		const char *end = at + name.len;

		while (is_cut && end < slice_end(text) && end + (at < id.ptr) != id.ptr &&
		       *end != '/')
			end++;

		ptrdiff_t gap = at < id.ptr ? id.ptr - end : at - slice_end(id);

		if (gap >= 0 && (gap <= 1 || !must_adjoin) &&
		    (at == text.ptr || at == slice_end(id) || !is_alphanumeric(at[-1])) &&
		    (end == slice_end(text) || end == id.ptr || !is_alphanumeric(*end)))
			return true;
	}
	return false;
}

/* Away from the job's name, a number may count anything, unless it is large and the largest. */
static bool stands_out(const struct name_id *found, const struct name_ids *ids)
{
	enum { SMALLEST = 100 };

	for (size_t i = 0; i < ids->count; i++)
		if (ids->at[i].id.number > found->id.number)
			return false;
	return found->id.number >= SMALLEST;
}

/* In train-7_2.log, the 7 is the array and not the task with that raw id. */
static bool is_id_of(const struct job *job, const struct name_id *found, const struct name_ids *ids)
{
	bool is_array = found->id.kind == PART_NONE && job->id.kind == PART_TASK &&
			job->raw_id == job->id.number && found + 1 < ids->at + ids->count &&
			found[1].id.kind == PART_TASK;

	return !is_array && name_id_means(found, &job->id, job->raw_id);
}

bool name_singles_out(const struct job *job, struct slice path)
{
	struct name_ids ids;

	name_ids_find(base_name(path), &ids);
	for (const struct name_id *found = ids.at; found < ids.at + ids.count; found++)
		if (is_id_of(job, found, &ids) && stands_out(found, &ids))
			return true;
	return false;
}

bool file_may_be_of(const struct job *job, const struct claim *file)
{
	return may_be_equal(job->cluster, file->cluster) &&
	       job->first_time <= file->time + NAME_SLACK;
}

static bool is_named_after(const struct job *job, struct slice path)
{
	struct slice name = base_name(path);
	/* With its directory, for %x/%j.log. */
	struct slice folder = base_name(slice_head(path, MAX(path.len - name.len, 1) - 1));
	struct slice text = slice_between(folder.ptr, slice_end(name));
	struct name_ids ids;

	name_ids_find(name, &ids);
	for (const struct name_id *found = ids.at; found < ids.at + ids.count; found++) {
		struct slice wanted = job->facts.texts[JOB_NAME];

		if (is_id_of(job, found, &ids) &&
		    (spells_name(text, wanted, found->text, true) ||
		     (stands_out(found, &ids) && spells_name(name, wanted, found->text, false))))
			return true;
	}
	return false;
}

/* Each attempt may have had another first node, and so another name. */
static bool is_recorded_as(const struct job *job, struct slice name)
{
	AUTO_BUF path = { 0 };
	struct name_ids ids;
	bool has_id = false;

	name_ids_find(name, &ids);
	for (size_t i = 0; i < ids.count; i++)
		has_id |= name_id_means(&ids.at[i], &job->id, job->raw_id);
	for (size_t n = 0; has_id && n < job->attempts.len; n++) {
		struct output_fields fields = { &job->attempts.at[n], job->id, job->raw_id, n };

		for (size_t i = 0; i < COUNT_OF(streams); i++)
			if (output_path_expand(&fields, streams[i], &path) &&
			    slice_eq(base_name(buf_slice(&path)), name))
				return true;
	}
	return false;
}

static bool may_have_files(const struct claim_walk *walk, const struct job *job)
{
	return job->attempts.len && job->id.kind != PART_RANGE &&
	       slice_eq(job_key_slice(&job->key), job_key_slice(&walk->key));
}

/* Of the jobs that it fits, the file goes to the latest that had begun by its mtime. */
static void place_by_name(const struct claim_walk *walk, const struct jobs *jobs,
			  struct job_claim file, struct slice path)
{
	struct job *best = NULL;
	bool is_output = false;

	vec_each(job, jobs) {
		if (!may_have_files(walk, *job) || !file_may_be_of(*job, &file.claim) ||
		    (best && (*job)->first_time > file.claim.time + CLOCK_SLACK))
			continue;

		bool is_recorded = is_recorded_as(*job, base_name(path));

		if (is_recorded || is_named_after(*job, path)) {
			best = *job;
			is_output = is_recorded;
		}
	}
	if (is_output)
		file.claim.kind = CLAIM_OUTPUT;
	if (best)
		add_file(best, file);
}

static int find_by_name(struct claim_walk *walk, const struct jobs *jobs, struct error *err)
{
	AUTO_SOURCE source = { 0 };
	AUTO_ORIGIN origin = { 0 };
	uint32_t file = 0;
	MTIME_IGNORE;

	vec_each(guess, &walk->guesses) {
		const struct author *author = &guess->author;

		TRY(author_of(&walk->authors, guess->line, &guess->author, err));
		if (!origin.path || source.id != author->source || file != author->file) {
			TRY(source_get(walk->snapshot, author->source, &source, err));
			origin_release(&origin);
			origin = (struct origin){ 0 };
			file = author->file;
			if (file >= source.files.len) /* a repair has lost it */
				continue;
			TRY(origin_get(walk->snapshot, &source, file, &origin, err));
		}
		place_by_name(walk, jobs, *guess,
			      without_compression_suffix(slice_of(origin.path)));
	}
	return 0;
}

/* The search for the files at one path that a record names. */
struct path_search {
	struct claim_walk *walk;
	struct job *job;
	const struct job_claim *record;
	struct named_output named;
	struct claims files;
	struct buf file_hashes; /* the path hashes of the first of `files` */
	size_t agreement;       /* how many last names they share with the record's path */
};

static void path_search_release(struct path_search *s)
{
	named_output_release(&s->named);
	vec_release(&s->files);
	buf_release(&s->file_hashes);
}

/* How many of their last names are the same. */
static size_t agreement_of(struct slice hashes, struct slice path)
{
	AUTO_BUF other = { 0 };

	path_hashes(&other, path);
	return slice_common_prefix(hashes, buf_slice(&other)) / PATH_HASH_BYTES;
}

/*
 * Whether the job could have written the file, which it cannot if the file is another user's. A
 * copy belongs to whoever made it.
 */
static bool may_have_written(const struct job_claim *record, struct author file)
{
	if (file.is_site || file.uid == record->author.uid)
		return true;

	uint32_t owner = record_account(record->claim.facts);

	return owner == NO_OWNER || owner == file.uid;
}

/*
 * Gathers the files whose paths agree best with the record's, as /home/ann/a.log is not
 * /scratch/ann/a.log if both are stored.
 */
static int gather_files(struct path_search *s, struct error *err)
{
	AUTO_BUF prefix = { 0 };
	struct job_claim file;
	struct fact fact;
	int found;

	buf_addc(&prefix, PATH_OF_FILE);
	path_hashes(&prefix, s->named.tail);

	AUTO(facts_close_p)
	struct facts *facts = facts_open(s->walk->snapshot, FACT_JOB_PATH, buf_slice(&prefix),
					 buf_slice(&prefix));

	while ((found = facts_next(facts, &fact, err)) > 0) {
		struct slice hashes = slice_from(fact.key, 1);
		size_t agreement = agreement_of(hashes, buf_slice(&s->named.path));

		if (agreement < s->agreement)
			continue;
		TRY(claim_walk_decode(s->walk, &fact, &file, err));
		TRY(author_of(&s->walk->authors, file.line, &file.author, err));
		if (!may_be_equal(s->job->cluster, file.claim.cluster) ||
		    !may_have_written(s->record, file.author))
			continue;
		if (agreement > s->agreement) {
			s->files.len = 0;
			s->agreement = agreement;
			buf_set(&s->file_hashes, hashes);
		}
		if (file.claim.time + CLOCK_SLACK >= s->named.start * MICROS)
			vec_push(&s->files, file);
	}
	s->job->loss_time = MAX(s->job->loss_time, facts_loss_time(facts));
	return found;
}

/* Whether the claim is of another job that wrote to the same file. */
static bool is_rival(const struct path_search *s, struct slice key, const struct job_claim *other)
{
	const struct job_facts *facts = other->claim.facts;

	return !slice_ends(key, job_key_slice(&s->job->key)) &&
	       (other->author.is_site || !s->record->author.is_site) &&
	       may_be_same_user(facts, s->record->claim.facts) &&
	       agreement_of(buf_slice(&s->file_hashes), facts->texts[JOB_STDOUT]) >= s->agreement;
}

/* 1 and the first rival that starts within these seconds. Its time is that start. */
static int find_rival(const struct path_search *s, int64_t first, int64_t last,
		      struct job_claim *rival, struct error *err)
{
	AUTO_BUF from = { 0 };
	AUTO_BUF to = { 0 };
	struct fact fact;
	int found;

	if (first > last || first > UINT32_MAX)
		return 0;
	named_output_key(&(struct named_output){ .tail = s->named.tail, .start = first }, &from);
	named_output_key(
		&(struct named_output){ .tail = s->named.tail, .start = MIN(last, UINT32_MAX) },
		&to);

	AUTO(facts_close_p)
	struct facts *facts =
		facts_open(s->walk->snapshot, FACT_JOB_PATH, buf_slice(&from), buf_slice(&to));

	while ((found = facts_next(facts, &fact, err)) > 0) {
		TRY(claim_walk_decode(s->walk, &fact, rival, err));
		if (is_rival(s, fact.key, rival))
			return 1;
	}
	return found;
}

static int take_files(struct path_search *s, struct error *err)
{
	int64_t start = s->named.start;
	struct job_claim next;
	struct job_claim earlier;
	int has_next = find_rival(s, start + 1, UINT32_MAX, &next, err);

	TRY(has_next);
	vec_each(file, &s->files) {
		int64_t mtime = file->claim.time;
		/* The slack is only for a file that no earlier job can have written. */
		int is_earlier = mtime < start * MICROS
					 ? find_rival(s, 0, mtime / MICROS, &earlier, err)
					 : 0;

		TRY(is_earlier);
		if (is_earlier || (has_next && mtime >= next.claim.time)) {
			s->job->loss_time = MAX(s->job->loss_time,
						is_earlier ? earlier.batch_time : next.batch_time);
			continue;
		}
		file->claim.kind = CLAIM_OUTPUT;
		add_file(s->job, *file);
	}
	return 0;
}

static int find_by_path(struct claim_walk *walk, struct job *job, enum job_text stream,
			struct error *err)
{
	AUTO(named_output_release) struct named_output sought = { 0 };

	for (size_t i = 0, count = job->claims.len; i < count; i++) {
		const struct job_claim *held = &job->claims.at[i];

		if (held->claim.kind != CLAIM_RECORD || !held->claim.facts->texts[stream].len)
			continue;

		struct job_claim record = *held; /* a copy, as adding files moves the claims */
		AUTO(path_search_release) struct path_search s = { walk, job, &record };

		/* Dump after dump may say the same. */
		if (!named_output_of(&record.claim, stream, &s.named) ||
		    (s.named.start == sought.start &&
		     slice_eq(buf_slice(&s.named.path), buf_slice(&sought.path))))
			continue;
		sought.start = s.named.start;
		buf_set(&sought.path, buf_slice(&s.named.path));
		TRY(gather_files(&s, err));
		TRY(s.files.len ? take_files(&s, err) : 0);
	}
	return 0;
}

int own_files_find(struct claim_walk *walk, struct jobs *jobs, struct error *err)
{
	bool any = false;
	MTIME_SKIM;

	vec_each(job, jobs)
		any |= may_have_files(walk, *job);
	if (!any)
		return 0;
	TRY(find_by_name(walk, jobs, err));
	vec_each(job, jobs) {
		if (!may_have_files(walk, *job))
			continue;
		for (size_t i = 0; i < COUNT_OF(streams); i++)
			TRY(find_by_path(walk, *job, streams[i], err));
		(*job)->batch_time = MAX((*job)->batch_time, (*job)->loss_time);
		if (vec_last(&(*job)->claims)->claim.rank == RANK_GUESS)
			drop_repeats(*job);
	}
	return 0;
}
