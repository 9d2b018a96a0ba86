#include "base/escape.h"
#include "base/sorter.h"
#include "fs/views/jobs/listing.h"
#include "fs/views/keys/key.h"
#include "jobs/job_query.h"
#include "jobs/users.h"

static int user_parse(const struct node *dir, struct slice value, struct query **out,
		      struct error *err)
{
	AUTO_BUF name = { 0 };
	AUTO_BUF whole = { 0 };

	unescape_name(&name, value);

	int exists = user_exists(dir->snapshot, buf_slice(&name), err);

	TRY(exists);
	if (!exists)
		return error_set(err, ENOENT, "no job of user \"%.*s\" is stored", FMT(value));
	TRY(user_whole_name(dir->snapshot, buf_slice(&name), &whole, err));
	*out = query_user(buf_slice(&whole));
	return 0;
}

struct users {
	struct rendering *rendering;
	struct interner written;
};

static void users_release(struct users *users)
{
	intern_release(&users->written);
}

static int note_job(const struct job *job, void *context, UNUSED struct error *err)
{
	struct users *users = context;

	if (job->facts.texts[JOB_USER].len)
		intern(&users->written, job->facts.texts[JOB_USER]);
	return 0;
}

static int note_match(const struct job_match *match, void *context, struct error *err)
{
	return note_job(match->job, context, err);
}

static int list_whole_names(const struct snapshot *snapshot, const struct users *users,
			    struct error *err)
{
	AUTO(sorter_free_p) struct sorter *sorter = sorter_new(SORTER_MEMORY);
	AUTO_BUF name = { 0 };
	struct slice next;
	struct slice nothing;
	int found;

	for (uint32_t id = 0; id < intern_count(&users->written); id++) {
		TRY(user_whole_name(snapshot, intern_text(&users->written, id), &name, err));
		TRY(sorter_add(sorter, buf_slice(&name), S(""), err));
	}
	for (name.len = 0; (found = sorter_next(sorter, &next, &nothing, err)) > 0;
	     buf_set(&name, next))
		if (!slice_eq(next, buf_slice(&name)))
			TRY(rendering_list(users->rendering, NODE_DIR, next, err));
	return found;
}

static int user_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO(users_release) struct users users = { rendering };

	TRY(dir->query ? node_jobs(dir, note_match, &users, err)
		       : users_sample_jobs(dir->snapshot, note_job, &users, err));
	return list_whole_names(dir->snapshot, &users, err);
}

const struct key user_key = {
	.name = "user",
	.example = "user1",
	.summary = "the lines that name any job of a user",
	.listed = true,
	.access = ACCESS_JOINS,
	.parse = user_parse,
	.list = user_list,
	.chooses = CHOOSES_JOBS,
	.subject = SUBJECT_USER,
};
