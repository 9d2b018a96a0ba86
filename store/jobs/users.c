#include "jobs/users.h"

#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "db/segment/chunk.h"
#include "facts/facts.h"

/* Splits a key of FACT_JOB_USER into the user's name and the job's key. */
static int split_key(const struct snapshot *snapshot, const struct fact *fact, struct slice *name,
		     struct job_key *key, struct error *err)
{
	if (fact->key.len <= JOB_KEY_BYTES + 1)
		return segment_damaged(snapshot->store, fact->segment, err);
	*name = slice_head(fact->key, fact->key.len - JOB_KEY_BYTES - 1);
	memcpy(key->bytes, fact->key.ptr + name->len + 1, JOB_KEY_BYTES);
	return 0;
}

/* 1 and the next name with this prefix, or the first if `name` is empty. It seeks past the jobs. */
static int next_name(const struct snapshot *snapshot, struct slice prefix, struct buf *name,
		     struct error *err)
{
	struct job_key key;
	struct slice next = { 0 };
	struct fact fact;
	MTIME_SKIM; /* the fact only shows that the name is in use */

	TRY(cancel_check(err));
	if (name->len)
		buf_addc(name, '\1');
	else
		buf_add(name, prefix);

	AUTO(facts_close_p)
	struct facts *facts = facts_open(snapshot, FACT_JOB_USER, buf_slice(name), prefix);
	int found = facts_next(facts, &fact, err);

	if (found <= 0)
		return found;
	TRY(split_key(snapshot, &fact, &next, &key, err));
	buf_set(name, next);
	return 1;
}

int user_exists(const struct snapshot *snapshot, struct slice name, struct error *err)
{
	AUTO_BUF first = { 0 };
	int found = next_name(snapshot, name, &first, err);

	return found <= 0 ? found : slice_eq(buf_slice(&first), name);
}

/* 1 if a record in one of the site's own files has this name. */
static int site_has_name(const struct snapshot *snapshot, struct slice name, struct error *err)
{
	AUTO(author_finder_release) struct author_finder authors = { snapshot };
	struct author author = { 0 };
	AUTO_BUF prefix = { 0 };
	struct fact fact;
	int found = 0;
	MTIME_SKIM;

	buf_add(&prefix, name);
	buf_addc(&prefix, '\0');

	AUTO(facts_close_p)
	struct facts *facts =
		facts_open(snapshot, FACT_JOB_USER, buf_slice(&prefix), buf_slice(&prefix));

	while (!author.is_site && (found = facts_next(facts, &fact, err)) > 0)
		TRY(author_of(&authors, fact.segment->id + fact.line, &author, err));
	return found;
}

int user_whole_name(const struct snapshot *snapshot, struct slice name, struct buf *out,
		    struct error *err)
{
	AUTO_BUF other = { 0 };
	struct slice start = name;
	int candidates = 0;
	int found = 0;

	buf_set(out, name);
	if (!slice_chop(&start, S("+")) || !start.len)
		return 0;

	/* Only the site can spell out a name that it has cut. */
	int is_sites = site_has_name(snapshot, name, err);

	TRY(is_sites);
	while (candidates < 2 && (found = next_name(snapshot, start, &other, err)) > 0) {
		/* A name as long as the cut one would have fitted. */
		if (other.len <= name.len || slice_ends(buf_slice(&other), S("+")))
			continue;

		int counts = is_sites ? site_has_name(snapshot, buf_slice(&other), err) : 1;

		TRY(counts);
		if (counts)
			buf_set(out, ++candidates == 1 ? buf_slice(&other) : name);
	}
	return MIN(found, 0);
}
