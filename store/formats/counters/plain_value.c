#include "formats/counters/plain_value.h"

#include "base/units.h"
#include "parse/number_read.h"

enum { QUOTED_BYTES = 60, LABELS = 8 };

bool plain_number(struct slice text, struct number *out)
{
	struct number_reading reading;

	if (slice_has(text, ',') || number_read(text, '.', &reading) != CELL_NUMBER ||
	    reading.unit.len)
		return false;
	*out = reading.number;
	return true;
}

void plain_missing(struct counters *writer, uint32_t metric, struct slice text)
{
	counters_missing(writer, metric, slice_head(text, QUOTED_BYTES));
}

void plain_warn_stray(struct sink *sink, struct slice name, struct slice text)
{
	sink_warn(sink, "%.*s: \"%.*s\" is not a number; counted as missing", FMT(name),
		  FMT(slice_head(text, QUOTED_BYTES)));
}

void plain_warn_ragged(struct sink *sink, size_t expected, size_t found)
{
	sink_warn(sink, "expected %zu cell%s, found %zu; the row's values are not counted",
		  expected, plural(expected), found);
}

void plain_value(struct counters *writer, struct sink *sink, struct metric metric,
		 struct slice text)
{
	uint32_t id = counters_name(writer, metric);
	struct slice name = slice_head(metric.name, QUOTED_BYTES);
	struct slice quoted = slice_head(text, QUOTED_BYTES);
	struct number number;

	if (plain_number(text, &number)) {
		counters_number(writer, id, &number);
		if (number.digits < 0)
			sink_warn(sink, "%.*s is negative (%.*s); kept as it is", FMT(name),
				  FMT(quoted));
		return;
	}
	plain_missing(writer, id, text);
	if (!number_is_missing(text))
		plain_warn_stray(sink, name, text);
}

void plain_sample(struct counters *writer, size_t last_index, const struct sample *sample,
		  const struct sample_label *labels, size_t label_count)
{
	struct label_cell cells[LABELS];
	size_t count = 0;

	for (size_t i = 0; i < label_count && count < LABELS; i++)
		if (labels[i].text.len)
			cells[count++] = (struct label_cell){
				counters_name(writer, (struct metric){ labels[i].name }),
				labels[i].text
			};
	counters_sample(writer, last_index, sample, cells, count);
}
