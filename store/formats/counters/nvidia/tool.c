#include "formats/counters/nvidia/tool.h"

#include "formats/counters/plain_value.h"

struct sample gpu_line_sample(const struct gpu_tool *t)
{
	return (struct sample){ sample_number(t->line, 0), t->line, TIME_NONE };
}

void gpu_label(struct gpu_tool *t, const char *name, struct slice text)
{
	if (!text.len)
		return;

	uint32_t id = counters_name(t->writer, (struct metric){ slice_of(name) });

	vec_push(&t->labels, (struct label_cell){ id, text });
}

void gpu_header(struct gpu_tool *t)
{
	counters_header(t->writer, t->index);
}

void gpu_sample(struct gpu_tool *t, const struct sample *sample)
{
	gpu_label(t, "rank", buf_slice(&t->rank));
	counters_sample(t->writer, t->index, sample, t->labels.at, t->labels.len);
	t->labels.len = 0;
}

void gpu_number(struct gpu_tool *t, struct metric metric, const struct number *number)
{
	/* Temperatures, and the margins that are left of them, may fall below zero. */
	if (number->digits < 0 && !slice_eq(metric.unit, S("C")) &&
	    !word_among(metric.name, S("temperature.*,TMPTR,MMTMP")))
		sink_warn(t->sink, "%.*s is negative; kept as it is", FMT(metric.name));
	counters_number(t->writer, counters_name(t->writer, metric), number);
}

void gpu_missing(struct gpu_tool *t, struct metric metric, struct slice reason)
{
	plain_missing(t->writer, counters_name(t->writer, metric), reason);
}

void gpu_refuse(struct gpu_tool *t, struct metric metric, struct slice cell)
{
	plain_warn_stray(t->sink, metric.name, cell);
	gpu_missing(t, metric, cell);
}

bool gpu_split(struct gpu_tool *t, struct slice line, char delimiter)
{
	enum row_status status = csv_row_split(&t->row, &line, 1, delimiter);

	if (status != ROW_OK)
		sink_warn(t->sink, "%s; the row's values are not counted",
			  status == ROW_TOO_WIDE ? "more than the limit of 65,536 columns"
						 : "a quote is not closed");
	return status == ROW_OK;
}

bool word_next(struct slice *in, struct slice *word)
{
	*in = slice_trim(*in);
	*word = slice_take_until_space(in);
	return word->len;
}

bool word_among(struct slice text, struct slice words)
{
	for (struct slice word; slice_next(&words, ',', &word);)
		if (slice_chop(&word, S("*")) ? slice_starts(text, word) : slice_eq(text, word))
			return true;
	return false;
}

bool line_is_banner(struct slice line)
{
	return slice_skip(&line, S("==")) && line.len && is_word(*line.ptr) &&
	       slice_find(slice_head(line, strlen("WARNING==") + 1), S("=="));
}
