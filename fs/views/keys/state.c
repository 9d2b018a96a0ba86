/* by-state and by-cause, whose values are words from a fixed list. */
#include "base/escape.h"
#include "fs/views/jobs/listing.h"
#include "fs/views/keys/key.h"
#include "job_table/job_query.h"
#include "job_table/subject.h"

static int choose_word(struct slice value, struct filter *step, struct error *err)
{
	enum job_column column = subject_column(step->subject);
	AUTO_BUF all = { 0 };

	for (size_t code = 0; code < column_codes(NULL, column); code++) {
		struct slice word = code_text(NULL, column, (int64_t)code);

		if (slice_eq_nocase(value, word)) {
			intern(&step->texts, word);
			return 0;
		}
		buf_printf(&all, "%s%.*s", word.len ? " " : "", FMT(word));
	}
	return error_set(err, ENOENT, "\"%.*s\" is not a job's %s; those are%s", FMT(value),
			 column == TABLE_STATE ? "state" : "cause", buf_string(&all));
}

static int state_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		       struct error *err)
{
	AUTO_DROP struct filter *step = filter_new(NULL, SUBJECT_STATE, false);
	AUTO_BUF word = { 0 };

	unescape_name(&word, value);
	TRY(choose_word(buf_slice(&word), step, err));
	*out = query_jobs_with(SUBJECT_STATE, intern_text(&step->texts, 0));
	return 0;
}

const struct key state_key = {
	.name = "state",
	.example = "FAILED",
	.summary = "the lines that name any job whose last attempt is in that state",
	.listed = true,
	.access = ACCESS_JOINS,
	.parse = state_parse,
	.list = job_values_list,
	.chooses = CHOOSES_JOBS,
	.subject = SUBJECT_STATE,
	.choose = choose_word,
};

const struct key cause_key = {
	.name = "cause",
	.example = "gpu-memory",
	.access = ACCESS_RECORD,
	.chooses = CHOOSES_JOBS,
	.subject = SUBJECT_CAUSE,
	.choose = choose_word,
};
