#include "metrics/derived_missing.h"

bool derived_missing_needs_each(const struct term_history *histories, size_t term)
{
	return !histories[term].fell && !strcmp(terms[term].name, "time");
}

/* A column named `time` that never falls may be a clock's readings, which must not be summed. */
static bool may_be_clock(const struct term_history *histories, size_t term)
{
	return histories[term].numbers > 2 && derived_missing_needs_each(histories, term);
}

bool derived_missing_is_usable(const struct term_history *histories, size_t term)
{
	return histories[term].name.len && !histories[term].refused &&
	       !may_be_clock(histories, term);
}

/* Appends what is wrong with an input that the stream named. False if nothing is. */
static bool explain_input(const struct term_history *histories, enum formula_input input,
			  struct buf *out)
{
	for (size_t i = 0; i < TERM_COUNT; i++) {
		const struct term_history *history = &histories[i];
		struct slice name = buf_slice(&history->name);

		if (!name.len ||
		    (input == IN_TIME ? terms[i].input > IN_OTHER_TIME : terms[i].input != input))
			continue;
		if (history->refused)
			buf_printf(out, "%.*s is one of several such columns", FMT(name));
		else if (may_be_clock(histories, i))
			buf_printf(out, "%.*s only rises, like a clock; name it runtime",
				   FMT(name));
		else if (!history->numbers && history->negatives)
			buf_printf(out, "%.*s is negative", FMT(name));
		else if (!history->numbers)
			buf_printf(out, "%.*s is %.*s", FMT(name),
				   FMT(buf_slice(&history->reason)));
		else
			continue;
		return true;
	}
	return false;
}

static bool input_is_named(const struct term_history *histories, enum formula_input input)
{
	for (size_t i = 0; i < TERM_COUNT; i++)
		if (histories[i].name.len &&
		    (input == IN_TIME ? terms[i].input <= IN_OTHER_TIME : terms[i].input == input))
			return true;
	return input == IN_NONE;
}

static enum formula_input second_input(const struct formula *f)
{
	return f->method == BY_RATE || f->method == BY_INTEGRAL ? IN_TIME : f->b;
}

static const char *input_name(enum formula_input input)
{
	for (size_t i = 0; i < TERM_COUNT; i++)
		if (terms[i].input == input)
			return terms[i].name;
	return "`runtime`, nor a `time` with a unit";
}

void derived_missing_explain(const struct term_history *histories, const char *metric,
			     struct buf *out)
{
	const struct formula *best = NULL;
	int most = -1;

	for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++) {
		int named =
			2 * input_is_named(histories, f->a) +
			(second_input(f) != IN_NONE && input_is_named(histories, second_input(f)));

		if (!strcmp(f->metric, metric) && named > most && (named >= 2 || !best)) {
			best = f;
			most = named;
		}
	}
	if (!best)
		return;

	enum formula_input second = second_input(best);
	size_t start = out->len;

	if (explain_input(histories, second, out))
		buf_adds(out, "; ");
	if (!explain_input(histories, best->a, out) && out->len > start)
		out->len -= strlen("; ");
	if (out->len > start)
		return;
	if (!input_is_named(histories, best->a) || !input_is_named(histories, second))
		buf_printf(out, "the run has no %s",
			   input_name(input_is_named(histories, best->a) ? second : best->a));
	else
		buf_printf(out, "no sample has what %s needs, above 0", best->text);
}
