#include "formats/logs/regex.h"

#include "formats/logs/structured/fields.h"
#include "parse/level.h"
#include "text/regex.h"

static const char *const groups[] = { "time", "host", "level", "message" };

struct regex_file {
	struct regex *regex; /* NULL without a usable pattern */
	struct date_orders orders;
	struct buf first_line; /* to warn at, if the pattern fits none of the first lines */
};

/* One line's match. */
struct line_match {
	const struct regex *regex;
	int *matched;
	struct error *err;
};

int line_regex_check(const char *pattern, struct error *err)
{
	AUTO(regex_free_p) struct regex *regex = NULL;

	TRY(regex_compile(slice_of(pattern), &regex, err));
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		if (regex_has_group(regex, groups[i]))
			return 0;
	return error_set(err, EINVAL,
			 "the regex needs a group named time, host, level or message, as in "
			 "(?<time>\\S+)");
}

static void read_line(struct fields *fields, struct slice line, const void *context)
{
	const struct line_match *attempt = context;
	AUTO(regex_run_free_p)
	struct regex_run *run = regex_run_new(attempt->regex, REGEX_IN_PLACE);
	int matched = regex_test(run, line, attempt->err);

	fields->structured = matched > 0;
	if (matched)
		*attempt->matched = matched;
	for (size_t i = 0; i < COUNT_OF(groups) && matched > 0; i++) {
		struct slice name = slice_of(groups[i]);
		struct slice value = regex_group(run, line, groups[i]);

		if (!value.ptr)
			continue;
		fields_add(fields, field_named(NULL, name), name, value);
		/* The user has said that it is a time, whatever it looks like. */
		if (!strcmp(groups[i], "time"))
			fields->unread = slice_trim(value);
	}
}

static int regex_probe(UNUSED const struct file_head *head, const struct file_info *file)
{
	return file->options->line_regex ? 100 : 0;
}

static void *regex_open(struct slice head, const struct file_info *file)
{
	struct regex_file *state = NEW(struct regex_file);
	const char *pattern = file->options->line_regex;
	struct slice line = { 0 };
	struct error err;
	int matched = 0;

	if (pattern && regex_compile(slice_of(pattern), &state->regex, &err) == 0) {
		const struct line_match attempt = { state->regex, &matched, &err };

		fields_learn(&(struct fields_file){ read_line, &attempt }, head, file,
			     &state->orders);
	}
	while (!matched && !line.len && slice_next(&head, '\n', &line))
		buf_set(&state->first_line, line);
	return state;
}

static void regex_close(void *opened)
{
	struct regex_file *state = opened;

	regex_free_p(&state->regex);
	buf_release(&state->first_line);
	free(state);
}

static void regex_parse(const void *opened, struct slice line, struct line_info *info,
			struct sink *sink)
{
	const struct regex_file *state = opened;
	struct error err;
	int matched = 0;
	const struct line_match attempt = { state->regex, &matched, &err };

	if (line.len && slice_eq(line, buf_slice(&state->first_line)))
		sink_warn(sink, state->regex ? "--line-regex matches none of the file's first lines"
					     : "the format regex needs --line-regex");
	if (!state->regex)
		return;
	fields_parse(&(struct fields_file){ read_line, &attempt, &state->orders }, line, info,
		     sink);
	if (matched < 0)
		sink_warn(sink, "%s", err.text);
	if (matched > 0 && !info->level && !regex_has_group(state->regex, "message"))
		info->level = level_from_markers(line);
}

const struct reader regex_reader = {
	.name = "regex",
	.summary = "any log, by the groups of --line-regex",
	.probe = regex_probe,
	.open = regex_open,
	.close = regex_close,
	.parse = regex_parse,
};
