/* Chooses the readers of a file, and calls them: directly, or inside the wrappers of its lines. */
#include "formats/counters/embedded.h"
#include "formats/logs/layers/wrapped.h"

extern const struct reader general_reader, json_reader, table_reader, ldms_reader;

/* The earlier row wins a tie. */
static const struct reader *detect(const struct file_head *head, const struct file_info *file)
{
	const struct reader *best = NULL;
	int confidence = 0;

	for (const struct reader *const *reader = readers; *reader; reader++) {
		bool barred = file->has_job && (*reader)->kind == READS_RECORDS;
		int score = barred ? 0 : (*reader)->probe(head, file);

		if (score > confidence) {
			confidence = score;
			best = *reader;
		}
	}
	return best;
}

static const struct reader *detect_within(unsigned wrappers, const struct file_head *head,
					  const struct file_info *file)
{
	AUTO_BUF text = { 0 };

	if (!wrappers)
		return detect(head, file);
	unwrap_lines(head->text, wrappers, &text);

	AUTO_HEAD inner = file_head_of(buf_slice(&text));

	return detect(&inner, file);
}

/* Returns the reader, and leaves only the wrappers that it needs taken off. */
static const struct reader *choose(unsigned *wrappers, const struct file_head *head,
				   const struct file_info *file)
{
	if (*wrappers & TASK_LABELS) {
		const struct reader *inner = detect_within(*wrappers, head, file);

		if (inner != &general_reader && reader_is_for_logs(inner))
			return inner;
		*wrappers &= ~(unsigned)TASK_LABELS;
	}
	if (*wrappers == LAYER_COMPOSE) {
		const struct reader *outer = detect(head, file);

		if (outer != &general_reader && outer != detect_within(*wrappers, head, file)) {
			*wrappers = 0;
			return outer;
		}
	}
	return detect_within(*wrappers, head, file);
}

/* --format may name what is in the wrappers, or the wrapper itself. */
static bool reads_within(const struct reader *reader, unsigned wrappers,
			 const struct file_head *head, const struct file_info *file)
{
	AUTO_BUF text = { 0 };

	unwrap_lines(head->text, wrappers, &text);

	AUTO_HEAD inner = file_head_of(buf_slice(&text));

	return reader == &general_reader || reader->probe(&inner, file) > reader->probe(head, file);
}

/* A progress bar has returns too, but starts with one, or shares its file with other lines. */
static bool has_cr_lines(struct slice head)
{
	struct slice first;

	slice_cut(&head, '\n', &first);
	return !head.len && !slice_starts(first, S("\r")) && slice_has(slice_trim(first), '\r');
}

static bool is_json_array(struct slice head)
{
	for (const char *mark = "[{\""; *mark; mark++) {
		head = slice_trim(head);
		if (!slice_skip(&head, (struct slice){ mark, 1 }))
			return false;
	}
	return true;
}

struct reading_plan reader_plan(struct slice text, const struct file_info *file)
{
	AUTO_HEAD head = file_head_of(text);
	const char *named = file->options->format;
	unsigned wrappers = file->options->line_regex ? 0 : wrappers_find(&head);
	const struct reader *format = named ? reader_named(named) : choose(&wrappers, &head, file);

	if (named && wrappers && !reads_within(format, wrappers, &head, file))
		wrappers = 0;

	struct reading_plan plan = { format, format->parse ? format : NULL,
				     format->read ? format : NULL, wrappers };

	/* A program's output may hold messages, and the counters of several tools. */
	if (!named && format->begins)
		plan.parser = &general_reader;
	if (!named && plan.parser &&
	    (plan.parser == &general_reader || file->has_job || wrappers & TASK_LABELS))
		plan.recorder = &embedded_reader;
	if (!named && format == &general_reader && wrappers & LAYER_ENVELOPE)
		plan.format = &json_reader;
	plan.has_cr_lines = format != &table_reader && format != &ldms_reader &&
			    format->kind != READS_MANUAL && (plan.parser || plan.recorder) &&
			    has_cr_lines(text);
	plan.is_json_array =
		!named && !file->has_job && plan.format == &general_reader && is_json_array(text);
	return plan;
}

void *plan_open(const struct reading_plan *plan, const struct reader *reader, struct slice head,
		const struct file_info *file)
{
	if (!reader || !reader->open)
		return NULL;
	return plan->wrappers ? wrapped_open(plan, reader, head, file) : reader->open(head, file);
}

void plan_parse(const struct reading_plan *plan, const void *state, struct slice line,
		struct line_info *info, struct sink *sink)
{
	const struct line_info recorded = *info;

	if (!plan->parser && !plan->wrappers)
		return;
	*info = (struct line_info){ 0 };
	if (plan->wrappers)
		wrapped_parse(plan, state, line, info, sink);
	else
		plan->parser->parse(state, line, info, sink);
	if (!plan->recorder)
		return;
	if (recorded.stamp.kind || recorded.is_timeless) {
		if (recorded.is_timeless || info->stamp.nanos != recorded.stamp.nanos)
			info->fraction = (struct slice){ 0 };
		info->stamp = recorded.stamp;
	}
	if (recorded.host.len) {
		info->host = recorded.host;
		info->host_is_subject = recorded.host_is_subject;
	}
	info->is_timeless = recorded.is_timeless;
	info->level = info->level ? info->level : recorded.level;
}

size_t plan_read(const struct reading_plan *plan, void *state, const struct window *window,
		 struct sink *sink)
{
	return plan->wrappers ? wrapped_read(plan, state, window, sink)
			      : plan->recorder->read(state, window, sink);
}
