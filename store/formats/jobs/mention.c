#include "formats/jobs/mention.h"

struct mentions {
	const struct file_info *file;
	bool from_slurm;
};

struct mentions *mentions_begin(const struct file_info *file, bool from_slurm)
{
	struct mentions *m = NEW(struct mentions);

	*m = (struct mentions){ file, from_slurm };
	return m;
}

void mentions_read(struct mentions *m, const struct mention_line *line, struct sink *sink)
{
	struct slice rest = line->message;

	for (const char *at; m->from_slurm && (at = slice_find(rest, S("JobId=")));) {
		struct claim claim = { CLAIM_MENTION, RANK_LOG, .time = line->time };

		rest = slice_between(at + strlen("JobId="), slice_end(rest));
		if (!job_id_take(&rest, &claim.id))
			continue;
		if (slice_skip(&rest, S("(")))
			slice_take_u64(&rest, &claim.raw_id);
		claim_emit(sink, m->file, &claim);
	}
}

void mentions_end(struct mentions *m, UNUSED struct sink *sink)
{
	free(m);
}
