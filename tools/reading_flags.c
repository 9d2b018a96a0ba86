#include "tools/reading_flags.h"

#include "base/intern.h"
#include "base/zone.h"
#include "formats/logs/regex.h"

void reading_flags_release(struct reading_flags *flags)
{
	vec_release(&flags->patterns);
	free(flags->zone);
	buf_release(&flags->labels);
}

static int parse_format(const struct call *call, struct read_options *read)
{
	AUTO_BUF names = { 0 };
	struct error err;

	read->format = call_flag(call, "format");
	read->line_regex = call_flag(call, "line-regex");
	if (read->format && read->line_regex && strcmp(read->format, "regex") != 0)
		return command_misused(call, "--format and --line-regex exclude each other");
	if (read->format && !read->line_regex && !strcmp(read->format, "regex"))
		return command_misused(call, "--format regex needs --line-regex");
	if (read->line_regex && line_regex_check(read->line_regex, &err) < 0)
		return command_misused(call, "%s", err.text);
	if (!read->format || reader_named(read->format))
		return EXIT_DONE;
	for (const struct reader *const *reader = readers; *reader; reader++)
		buf_printf(&names, "%s%s", names.len ? ", " : "", (*reader)->name);
	return command_misused(call, "unknown format \"%s\"; the formats are %s", read->format,
			       buf_string(&names));
}

static int parse_texts(const struct call *call, struct reading_flags *s)
{
	const char *host = call_flag(call, "host");
	const char *zone = call_flag(call, "tz");

	vec_each(given, &call->flags) {
		if (given->flag->argument && !*given->value)
			return command_misused(call, "--%s cannot be empty", given->flag->name);
		if (strcmp(given->flag->name, "pattern") != 0)
			continue;
		if (name_pattern_check(given->value))
			return command_misused(call, "--pattern %s: %s", given->value,
					       name_pattern_check(given->value));
		vec_push(&s->patterns, given->value);
	}
	vec_push(&s->patterns, NULL);
	if (host && (strlen(host) > HOST_NAME_LIMIT || strpbrk(host, " \t\r\n")))
		return command_misused(call, "--host takes one name of at most %d bytes",
				       HOST_NAME_LIMIT);
	if (zone && !(s->zone = zone_parse(zone)))
		return command_misused(
			call,
			"unknown time zone \"%s\"; write it like Europe/Berlin, UTC or +02:00",
			zone);
	s->options.read.zone = s->zone;
	s->options.read.host = host;
	s->options.read.patterns = s->patterns.at;
	return EXIT_DONE;
}

static int parse_labels(const struct call *call, struct reading_flags *s)
{
	AUTO(intern_release) struct interner names = { 0 };

	vec_each(given, &call->flags) {
		if (strcmp(given->flag->name, "label") != 0)
			continue;

		struct slice text = slice_of(given->value);
		uint32_t count = intern_count(&names);
		struct slice name;

		if (!slice_cut(&text, '=', &name) || !text.len || slice_has(text, '\n'))
			return command_misused(call, "--label takes NAME=VALUE on one line, as in "
						     "build=old");
		if (label_name_check(name))
			return command_misused(call, "--label %s: %s", given->value,
					       label_name_check(name));
		if (intern(&names, name) != count)
			return command_misused(call, "--label %.*s is given twice", FMT(name));
		buf_printf(&s->labels, "%s\n", given->value);
	}
	s->options.read.labels = s->labels.len ? buf_string(&s->labels) : NULL;
	return EXIT_DONE;
}

static int parse_jobs(const struct call *call, struct read_options *read)
{
	read->job = call_flag(call, "job");
	read->cluster = call_flag(call, "cluster");
	read->columns = call_flag(call, "columns");
	read->is_trusted = call_flag(call, "trust");

	struct slice rest = slice_of(read->job ? read->job : "0");
	struct job_id id;

	if (!job_id_take(&rest, &id) || (rest.len && *rest.ptr != '.'))
		return command_misused(
			call, "--job takes an id such as 21, 7_2 or 24+1, not \"%s\"", read->job);
	return EXIT_DONE;
}

int reading_flags_parse(const struct call *call, struct reading_flags *out)
{
	unsigned year = 0;

	if (parse_texts(call, out) || parse_format(call, &out->options.read) ||
	    parse_jobs(call, &out->options.read) || parse_labels(call, out) ||
	    call_number(call, "threads", 1, INGEST_MOST_THREADS, &out->options.threads) ||
	    call_number(call, "year", 1970, 2105, &year))
		return EXIT_USAGE;
	out->options.read.year = (int)year;
	return EXIT_DONE;
}
