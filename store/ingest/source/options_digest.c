#include "ingest/source/options_digest.h"

/* The lowest bits are the year. It is needed only once, so leaving it out is no difference. */
#define YEAR_MASK ((uint64_t)0xfff)

static void add_part(uint64_t *digest, uint64_t number, struct slice text)
{
	if (text.len)
		*digest = slice_hash(text, *digest + number);
}

uint64_t options_digest(const struct ingest_options *options, const struct name_parts *name)
{
	const struct read_options *read = &options->read;
	const char *const texts[] = { read->format,  read->line_regex, read->job,    read->cluster,
				      read->columns, read->host,       options->zone };
	const struct slice parts[] = { name->job, name->array, name->task, name->step, name->host };
	uint64_t digest = 0;

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		add_part(&digest, i, slice_of(texts[i] ? texts[i] : ""));
	for (size_t i = 0; i < COUNT_OF(parts) && !name->built_in; i++)
		add_part(&digest, COUNT_OF(texts) + i, parts[i]);
	return ((uint32_t)digest & ~YEAR_MASK) | (uint64_t)read->year;
}

bool options_differ(uint64_t stored, uint64_t now)
{
	return (stored ^ now) & (now & YEAR_MASK ? UINT64_MAX : ~YEAR_MASK);
}
