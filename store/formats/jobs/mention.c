#include "formats/jobs/mention.h"

#include "base/wire.h"

void mention_key(struct buf *key, uint64_t job)
{
	put_fixed(key, job, 8);
}

uint64_t mention_job(struct slice key)
{
	return get_fixed(&(struct wire){ key }, 8);
}

/* 21, and the raw id in the brackets of 7_2(10) or 24+1(25). */
static bool take_raw_id(struct slice *in, uint64_t *id)
{
	uint64_t part;

	if (!slice_take_u64(in, id))
		return false;
	if ((slice_skip(in, S("_")) || slice_skip(in, S("+"))) && slice_take_u64(in, &part) &&
	    slice_skip(in, S("(")))
		slice_take_u64(in, id);
	return true;
}

void mentions_find(struct slice message, struct sink *sink)
{
	AUTO_BUF key = { 0 };
	uint64_t id;

	for (const char *at; (at = slice_find(message, S("JobId=")));) {
		message = slice_between(at + strlen("JobId="), slice_end(message));
		if (!take_raw_id(&message, &id))
			continue;
		key.len = 0;
		mention_key(&key, id);
		sink_fact(sink, FACT_MENTION, buf_slice(&key), S(""));
	}
}
