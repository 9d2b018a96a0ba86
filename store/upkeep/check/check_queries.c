/*
 * Asks a segment what views would. Building it again, as verify_segment() does, shows only that a
 * writer would make the same bytes, and not that a search finds its lines.
 */
#include "query/query.h"
#include "text/token.h"
#include "upkeep/check/check_parts.h"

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

int check_queries(struct scan *scan, struct segment_fault *fault, struct error *err)
{
	int sound = facts_are_sound(scan, FACT_JOB, err);

	if (sound > 0)
		sound = facts_are_sound(scan, FACT_JOB_PATH, err);
	if (!sound) {
		fault->part = "the list of its jobs";
		fault->sections |= 1U << (SECTION_FACTS + FACT_JOB);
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
