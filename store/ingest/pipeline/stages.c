#include "ingest/pipeline/stages.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "ingest/pipeline/inherit.h"
#include "ingest/pipeline/job_lines.h"
#include "ingest/stop.h"

static struct slice text_at(struct slice line, struct text_place place)
{
	return slice_head(slice_from(line, place.start), place.len);
}

/* A rebuild gives a line that it does not read again what it had. */
static struct line_split keep_line(struct batch *batch, uint32_t i)
{
	const struct stored_line *was = &batch->was[i];

	batch->parsed[i] = (struct parsed_line){
		was->seconds,  was->nanos, was->host,
		was->head_len, 0,          was->has_own_time ? STAMP_UTC : STAMP_NONE,
		HOST_KNOWN,    was->level
	};
	return (struct line_split){ was->head_len, text_at(batch->lines[i], was->host_text),
				    text_at(batch->lines[i], was->fraction_text), was->level,
				    true };
}

static struct line_split parse_line(struct batch *batch, uint32_t i, struct sink *sink)
{
	const struct feed *feed = sink->part->feed;
	struct line_info info =
		plan_records_infos(&feed->plan) ? batch->infos[i] : (struct line_info){ 0 };

	sink->line = i;
	feed_parse(feed, batch->lines[i], &info, sink);
	if (info.host.len > HOST_NAME_LIMIT && !(info.host_is_subject && host_is_list(info.host)))
		info.host.len = 0;
	batch->parsed[i] = (struct parsed_line){ .seconds = info.stamp.seconds,
						 .nanos = info.stamp.nanos,
						 .head_len = info.head_len,
						 .zone = info.stamp.zone,
						 .stamp_kind = (uint8_t)info.stamp.kind,
						 .level = (uint8_t)info.level,
						 .host_is_subject = info.host_is_subject,
						 .is_timeless = info.is_timeless };
	return (struct line_split){ info.head_len, info.host, info.fraction, info.level };
}

/* A new host's number depends on the order of the batches, so settling gives it. */
static void find_hosts(struct batch *batch, struct parsed_line *lines,
		       const struct line_split *splits, uint32_t count, struct writer *writer)
{
	struct slice names[LINE_GROUP];
	uint32_t ids[LINE_GROUP];
	size_t named = 0;

	for (uint32_t i = 0; i < count; i++)
		if (splits[i].host.len)
			names[named++] = splits[i].host;
	if (!named)
		return;
	writer_find_hosts(writer, names, named, ids);
	for (uint32_t i = 0, next = 0; i < count; i++) {
		if (!splits[i].host.len)
			continue;

		uint32_t id = ids[next++];

		lines[i].host_kind = id == INTERN_NONE ? HOST_NEW : HOST_KNOWN;
		lines[i].host = id == INTERN_NONE ? intern(&batch->new_hosts, splits[i].host) : id;
	}
}

static void warn_of_shape(const struct reading_plan *plan, struct sink *sink)
{
	if (plan->has_cr_lines)
		sink_warn(sink, "the file's lines end in CR alone, so it is stored as one line; "
				"convert it with `tr '\\r' '\\n'`");
	if (plan->is_json_array)
		sink_warn(sink, "the file is one JSON array, so its objects are stored as text and "
				"not read; `jq -c '.[]'` gives each a line of its own");
}

static void parse_part(struct batch *batch, struct file_part *part, struct builder *builder,
		       struct writer *writer)
{
	struct sink sink = { batch, part };
	struct line_split splits[LINE_GROUP];
	uint32_t end = part->start + part->count;
	bool is_rebuilt = batch->was;
	bool is_kept = is_rebuilt && part->feed->is_kept;
	IN_ZONE(part->feed->zone);

	sink.line = part->start;
	if (part->count && part->file_line == 1 && !is_kept)
		warn_of_shape(&part->feed->plan, &sink);
	for (uint32_t first = part->start; first < end; first += LINE_GROUP) {
		uint32_t count = MIN(end - first, LINE_GROUP);

		for (uint32_t i = 0; i < count; i++)
			splits[i] = is_kept ? keep_line(batch, first + i)
					    : parse_line(batch, first + i, &sink);
		for (uint32_t i = 0; is_rebuilt && i < count; i++) {
			splits[i].template = batch->was[first + i].template;
			splits[i].template_head_len = batch->was[first + i].head_len;
		}
		if (!is_kept)
			find_hosts(batch, batch->parsed + first, splits, count, writer);
		builder_add(builder, batch->lines + first, splits, count);
	}
	part->new_hosts = intern_count(&batch->new_hosts);
}

void batch_parse(struct batch *batch, struct builder *builder, struct writer *writer)
{
	builder_start(builder);
	/* A rebuild's lines may lie elsewhere. */
	if (!batch->was && batch->text.cap - batch->text.len >= TEXT_SLACK)
		builder_borrow_lines(builder);
	vec_each(part, &batch->parts) {
		parse_part(batch, part, builder, writer);
		if (part->count)
			builder_add_extent(builder,
					   &(struct extent){ .count = part->count,
							     .source = part->feed->info.source,
							     .file = part->feed->index,
							     .number = part->number });
	}
	builder_end_lines(builder);
}

int batch_settle(struct batch *batch, struct builder *builder, struct writer *writer,
		 struct error *err)
{
	TRY(writer_templates(writer, builder_shapes(builder), err));
	return settle_lines(batch, writer, err);
}

static void set_meanings(const struct batch *batch, struct builder *builder)
{
	for (uint32_t i = 0; i < batch->count; i++) {
		const struct parsed_line *line = &batch->parsed[i];

		builder_set(builder, i,
			    &(struct line_meaning){ (uint32_t)line->seconds, line->nanos,
						    line->host, line->level,
						    line->stamp_kind == STAMP_NONE });
	}
}

int batch_seal(struct batch *batch, struct builder *builder, struct chunk_writer **segment,
	       struct error *err)
{
	*segment = NULL;
	set_meanings(batch, builder);
	vec_each(part, &batch->parts)
		if (part->count && !part->feed->is_kept)
			attribute_lines(batch, part);
	if (batch->failure.code) {
		*err = batch->failure;
		return error_negative(err->code);
	}
	return batch->count ? builder_finish(builder, batch->facts, segment, err) : 0;
}

static void record_lines(const struct file_part *part, struct writer *writer)
{
	struct feed *feed = part->feed;
	struct source *source = &feed->target->source;
	uint64_t first = writer_next_line(writer) + part->start;

	if (feed->kills_tail) {
		writer_kill(writer, feed->record.tail_line, 1);
		source->live_lines--;
	}
	feed->replaces_tail = feed->kills_tail = false;
	if (!feed->target->has_lines)
		source->first_line = first;
	feed->target->has_lines = true;
	source->last_line = first + part->count - 1;
	source->lines = MAX(source->lines, part->number + part->count - 1);
	source->live_lines += part->count;
	if (!feed->is_kept) {
		free(source->format);
		source->format = xstrdup(feed->plan.format->name);
		snprintf(feed->record.format, sizeof(feed->record.format), "%s", source->format);
		feed->record.times = part->times;
	} else if (part->dated.lines) {
		struct file_times *times = &feed->record.times;

		times->untimed -= MIN(times->untimed, part->dated.lines);
		time_span_add(&times->first, &times->last, part->dated.first);
		time_span_add(&times->first, &times->last, part->dated.last);
	}
	if (part->ends_in_tail) {
		feed->record.tail_line = source->last_line;
		feed->record.tail_number = part->number + part->count - 1;
	}
}

static void record_reach(const struct file_part *part, struct writer *writer)
{
	struct feed *feed = part->feed;
	struct source *source = &feed->target->source;
	struct source_file *record = &feed->record;

	/* Until a line replaces the tail, the record must go on describing it. */
	if (!feed->replaces_tail) {
		record->lines = part->reach.lines;
		record->bytes = part->reach.bytes;
		record->hash = part->reach.hash;
		record->tail_bytes = part->reach.tail_bytes;
		record->tail_hash = part->reach.tail_hash;
		record->version = part->reach.version;
	}
	if (feed->index != UINT32_MAX) {
		writer_put_file(writer, source, feed->index, record);
		writer_put_origin(writer, source, feed->index, &feed->origin);
		file_keys_put(writer, source, record, &feed->origin, &feed->listed_keys);
	}

	struct job_key key = job_key_of(&feed->info.job);

	writer_tag_source(writer, source,
			  feed->info.has_job && !source->lines ? job_key_slice(&key) : S(""));
	writer_put_source(writer, source, part->count > 0);
}

static void tell_warnings(const struct file_part *part, struct ingest_report *report)
{
	struct feed *feed = part->feed;
	struct slice rest = buf_slice(&part->warning_text);
	uint64_t shown = feed->warnings;
	uint64_t untold = part->warnings;

	for (struct slice text; shown++ < WARNINGS_SHOWN && slice_next(&rest, '\0', &text);
	     untold--)
		report_say(report, SEVERITY_WARNING, "%.*s", FMT(text));
	report->warnings += untold;
	feed->warnings += part->warnings;
	if (part->last && feed->warnings > WARNINGS_SHOWN)
		report_say(report, SEVERITY_NOTICE, "%s: and %s more warning%s", feed->path,
			   human_count(feed->warnings - WARNINGS_SHOWN).text,
			   plural(feed->warnings - WARNINGS_SHOWN));
}

void batch_stage(const struct receipt *receipt, struct chunk_writer *segment,
		 struct commit_group *group, struct writer *writer, struct ingest_report *report)
{
	struct buf *value = &group->values[group->count++];

	if (group->count == 1)
		group->since_ms = clock_ms();
	vec_each(part, &receipt->parts) {
		if (part->count)
			record_lines(part, writer);
		record_reach(part, writer);
		tell_warnings(part, report);
	}
	group->lines += receipt->count;
	if (!segment)
		return;
	writer_put_segment(writer, segment, receipt->full);
	group->bytes += segment->segment.bytes;
	group->value_bytes += segment->value.len;
	*value = segment->value;
	segment->value = (struct buf){ 0 };
}

bool commit_is_due(const struct commit_group *group)
{
	enum { ENOUGH_BYTES = 1 << 20, PATIENCE_MS = 200 };

	return group->count == LARGEST_GROUP || group->value_bytes >= ENOUGH_BYTES ||
	       clock_ms() - group->since_ms >= PATIENCE_MS;
}

int batch_commit(struct commit_group *group, struct writer *writer, struct ingest_report *report,
		 struct error *err)
{
	bool has_batches = group->count;
	int status = has_batches ? writer_commit(writer, err) : 0;

	if (status >= 0) {
		report->lines += group->lines;
		report->bytes += group->bytes;
	}
	for (size_t i = 0; i < group->count; i++)
		buf_release(&group->values[i]);
	*group = (struct commit_group){ 0 };
	return status >= 0 && has_batches && writer_index_is_due(writer) ? writer_tidy(writer, err)
									 : status;
}
