/* Asks a segment what views would: a rebuild shows only that it is what a writer makes. */
#include "db/table.h"
#include "formats/jobs/claim.h"
#include "formats/jobs/span.h"
#include "query/query.h"
#include "text/token.h"
#include "upkeep/check_parts.h"

enum { PROBED_TOKENS = 16 };

static int token_is_found(struct scan *scan, uint32_t line, struct slice token, struct error *err)
{
	AUTO_DROP struct query *query = query_token(token);
	AUTO(search_release) struct search search = { query };
	struct lineset set;

	lineset_none(&set, scan->segment);
	lineset_add(&set, line);

	int any = search_keep(&search, scan, &set, err);

	return any > 0 ? lineset_has(&set, line) : any;
}

static int line_is_found(struct scan *scan, uint32_t line, struct error *err)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };
	AUTO_BUF text = { 0 };
	int found = 1;

	TRY(scan_line(scan, line, &text, err));
	tokenize(&tokens, buf_slice(&text));
	for (size_t i = 0; i < MIN(tokens_count(&tokens), PROBED_TOKENS) && found > 0; i++)
		found = token_is_found(scan, line, tokens_at(&tokens, i), err);
	return found;
}

static bool fact_decodes(enum fact_table table, struct slice key, struct slice stored)
{
	AUTO(arena_release) struct arena arena = { 0 };
	struct wire value = { stored };
	struct claim claim;
	struct job_span span;

	get_uint(&value); /* its line */
	return table == FACT_JOB ? claim_decode(key, value.in, &arena, &claim)
				 : span_decode(key, value.in, &span);
}

static int table_decodes(const struct scan *scan, enum fact_table table, struct error *err)
{
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	int found = table_seek(&cursor, scan->snapshot->store, scan->segment, SECTION_FACTS + table,
			       S(""), err);

	for (; found > 0; found = table_next(&cursor, err))
		if (!fact_decodes(table, buf_slice(&cursor.key), cursor.value))
			return 0;
	return found ? found : 1;
}

int check_queries(struct scan *scan, struct segment_fault *fault, struct error *err)
{
	int sound = table_decodes(scan, FACT_JOB, err);

	if (sound > 0)
		sound = table_decodes(scan, FACT_JOB_SPAN, err);
	if (!sound) {
		fault->part = "the list of its jobs";
		fault->text_is_sound = true;
		fault_lose_all(fault, scan);
	}
	if (sound > 0)
		sound = line_is_found(scan, 0, err);
	if (sound > 0)
		sound = line_is_found(scan, scan->segment->lines - 1, err);
	if (sound < 0 && sound != -EIO)
		return sound;
	if (sound <= 0 && !fault->part)
		fault->part = "the index of its tokens";
	fault->disagrees = fault->part;
	return 0;
}
