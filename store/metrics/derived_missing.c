#include "metrics/derived_missing.h"

void missing_note(struct missing_input *fate, const struct value *value, double real)
{
	if (value->missing && !fate->reason.len)
		buf_set(&fate->reason, value->reason.len ? value->reason : S("empty"));
	if (value->missing)
		return;
	fate->negatives += real < 0;
	fate->fell |= fate->numbers && real < fate->last;
	fate->numbers += real >= 0;
	fate->last = real;
}

/* A column named `time` that never falls may be a clock's readings, which must not be summed. */
static bool may_be_clock(const struct missing_input *fates, size_t term)
{
	return !strcmp(terms[term].name, "time") && fates[term].numbers > 2 && !fates[term].fell;
}

bool missing_is_usable(const struct missing_input *fates, size_t term)
{
	return fates[term].name.len && !fates[term].refused && !may_be_clock(fates, term);
}

/* Appends what is wrong with an input that the stream named. False if nothing is. */
static bool explain_input(const struct missing_input *fates, enum formula_input input,
			  struct buf *out)
{
	for (size_t i = 0; i < TERM_COUNT; i++) {
		const struct missing_input *fate = &fates[i];
		struct slice name = buf_slice(&fate->name);

		if (!name.len ||
		    (input == IN_TIME ? terms[i].input > IN_OTHER_TIME : terms[i].input != input))
			continue;
		if (fate->refused)
			buf_printf(out, "%.*s is one of several such columns", FMT(name));
		else if (may_be_clock(fates, i))
			buf_printf(out, "%.*s only rises, like a clock; name it runtime",
				   FMT(name));
		else if (!fate->numbers && fate->negatives)
			buf_printf(out, "%.*s is negative", FMT(name));
		else if (!fate->numbers)
			buf_printf(out, "%.*s is %.*s", FMT(name), FMT(buf_slice(&fate->reason)));
		else
			continue;
		return true;
	}
	return false;
}

static bool input_is_named(const struct missing_input *fates, enum formula_input input)
{
	for (size_t i = 0; i < TERM_COUNT; i++)
		if (fates[i].name.len &&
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

void missing_explain(const struct missing_input *fates, const char *metric, struct buf *out)
{
	const struct formula *best = NULL;
	int most = -1;

	for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++) {
		int named = 2 * input_is_named(fates, f->a) +
			    (second_input(f) != IN_NONE && input_is_named(fates, second_input(f)));

		if (!strcmp(f->metric, metric) && named > most && (named >= 2 || !best)) {
			best = f;
			most = named;
		}
	}
	if (!best)
		return;

	enum formula_input second = second_input(best);
	size_t start = out->len;

	if (explain_input(fates, second, out))
		buf_adds(out, "; ");
	if (!explain_input(fates, best->a, out) && out->len > start)
		out->len -= strlen("; ");
	if (out->len > start)
		return;
	if (!input_is_named(fates, best->a) || !input_is_named(fates, second))
		buf_printf(out, "the run has no %s",
			   input_name(input_is_named(fates, best->a) ? second : best->a));
	else
		buf_printf(out, "no sample has what %s needs, above 0", best->text);
}
