#include "metrics/scaling.h"

#include <math.h>

#include "metrics/trials.h"
#include "parse/number_read.h"
#include "stats/sort_key.h"

void scaling_release(struct scaling_curve *s)
{
	intern_release(&s->values);
	vec_release(&s->points);
}

static int by_value(const void *a, const void *b)
{
	AUTO_BUF left = { 0 };
	AUTO_BUF right = { 0 };

	put_name_key(&left, ((const struct scaling_point *)a)->value);
	put_name_key(&right, ((const struct scaling_point *)b)->value);
	return slice_compare(buf_slice(&left), buf_slice(&right));
}

double scaling_amount(struct slice value)
{
	struct number n;

	return number_read_plain(value, &n) && n.digits > 0 ? number_real(n) : NAN;
}

static int list_points(struct scaling_curve *s, struct value_scope scope, struct slice label,
		       struct error *err)
{
	TRY(scope_key_texts(scope, (struct value_key){ KEY_LABEL, label }, &s->values, err));
	if (intern_count(&s->values) > MOST_SCALING_POINTS)
		return error_set(err, EFBIG, "%.*s has more than 1,000 values; try per/",
				 FMT(label));
	for (uint32_t i = 0; i < intern_count(&s->values); i++) {
		struct slice value = intern_text(&s->values, i);

		vec_push(&s->points, (struct scaling_point){ value, scaling_amount(value) });
	}
	vec_sort(&s->points, by_value);
	return 0;
}

static int take_runtime(const struct compared_metric *row, void *out, UNUSED struct error *err)
{
	if (row->is_derived && slice_eq(row->metric, S("runtime_s")))
		*(struct compared_metric *)out = *row;
	return 0;
}

/* A speedup compares like with like, where the first point has runs that another lacks. */
int scaling_measure(struct scaling_curve *s, struct value_scope scope, struct slice label,
		    struct error *err)
{
	AUTO(comparison_free_p) struct comparison *c = comparison_new();
	uint32_t base = 0;
	size_t kept = 0;

	TRY(list_points(s, scope, label, err));
	for (uint32_t i = 0; i < s->points.len; i++) {
		struct scaling_point point = s->points.at[i];
		AUTO_DROP struct value_choice *choice = choice_add_label(
			scope.choice, (struct sample_label){ label, point.value }, false);
		struct compared_metric row = { 0 };

		base = kept ? base : i;
		TRY(trials_add(c, i, (struct value_scope){ scope.snapshot, choice, scope.run },
			       label, err));
		TRY(comparison_each(c, base, i, take_runtime, &row, err));
		if (!row.sides[1].repeats)
			continue;
		point.runs = row.sides[1].repeats;
		point.runtime = row.sides[1].number;
		point.stddev = row.sides[1].stddev;
		point.speedup = number_real(row.sides[0].number) / number_real(point.runtime);
		s->points.at[kept++] = point;
		s->points.at[kept - 1].efficiency =
			point.speedup * s->points.at[0].amount / point.amount;
	}
	s->points.len = kept;
	return 0;
}
