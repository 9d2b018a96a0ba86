#include "base/escape.h"
#include "fs/views/jobs/listing.h"
#include "fs/views/keys/key.h"
#include "job_table/job_query.h"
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
	*out = query_jobs_with(SUBJECT_USER, buf_slice(&whole));
	return 0;
}

const struct key user_key = {
	.name = "user",
	.example = "user1",
	.summary = "the lines that name any job of a user",
	.listed = true,
	.access = ACCESS_JOINS,
	.parse = user_parse,
	.list = job_values_list,
	.passable = CHOOSES_JOBS,
	.chooses = CHOOSES_JOBS,
	.subject = SUBJECT_USER,
};
