#include "ingest/source/withdraw.h"

#include "ingest/source/target.h"

struct withdrawal {
	struct writer *writer;
	uint64_t after; /* the source's last line that stays */
	uint32_t file;
	uint64_t lines, bytes;
	bool has_others; /* another writer has added to the source meanwhile */
};

static int withdraw_extent(struct scan *scan, const struct extent *extent, void *context,
			   struct error *err)
{
	struct withdrawal *w = context;

	if (extent->file != w->file) {
		w->has_others |= extent->number + extent->count - 1 > w->after;
		return 0;
	}
	for (uint32_t i = 0, length; i < extent->count; i++) {
		if (extent->number + i <= w->after ||
		    snapshot_is_dead(scan->snapshot, scan->segment->id, extent->start + i))
			continue;
		TRY(scan_value(scan, COLUMN_LENGTH, extent->start + i, &length, err));
		writer_kill(w->writer, scan->segment->id + extent->start + i, 1);
		w->lines++;
		w->bytes += length;
	}
	return 0;
}

int withdraw(struct session *s, const struct feed *feed, struct source_file before,
	     uint64_t last_good)
{
	struct withdrawal w = { s->writer, last_good, feed->index };

	TRY(session_drain(s));
	TRY(target_open(s, feed->info.source));

	struct source *source = &s->target->source;
	AUTO_SCAN scan = { s->snapshot };

	TRY(source_extents(&scan, source, withdraw_extent, &w, s->err));
	if (w.lines) {
		source->lines = w.has_others ? source->lines : last_good;
		source->live_lines -= w.lines;
		writer_put_file(s->writer, source, feed->index, &before);
		writer_put_source(s->writer, source, true);
		TRY(writer_commit(s->writer, s->err));
	}
	s->report->lines -= w.lines;
	s->report->bytes -= w.bytes;
	return session_drain(s);
}
