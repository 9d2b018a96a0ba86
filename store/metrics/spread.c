#include "metrics/spread.h"

#include <math.h>

void spread_add(struct spread *s, double value)
{
	spread_merge(s, (struct spread){ 1, value, 0 });
}

void spread_merge(struct spread *s, struct spread more)
{
	if (!s->count || !more.count) {
		*s = s->count ? *s : more;
		return;
	}

	double step = more.mean - s->mean;
	double share = (double)more.count / (double)(s->count + more.count);

	s->squares += more.squares + step * step * (double)s->count * share;
	s->mean += step * share;
	s->count += more.count;
}

double spread_variance(struct spread s)
{
	return s.count > 1 ? s.squares / (double)(s.count - 1) : NAN;
}

void spread_sum(struct spread *s, struct spread other)
{
	if (!s->count) {
		*s = other;
		return;
	}

	double variance = spread_variance(*s) + spread_variance(other);

	s->count = s->count < other.count ? s->count : other.count;
	s->mean += other.mean;
	s->squares = s->count > 1 ? variance * (double)(s->count - 1) : 0;
}

void means_add(struct mean_of_means *m, struct spread s)
{
	double error = spread_variance(s) / (double)s.count;

	m->means++;
	m->repeats += s.count;
	m->sum += s.mean;
	m->variances += spread_variance(s);
	m->errors += error;
	m->uncertainty += error * error / (double)(s.count - 1);
}

double means_stddev(const struct mean_of_means *m)
{
	return m->means ? sqrt(m->variances / (double)m->means) : NAN;
}

/*
 * The regularised incomplete beta function, as x^a (1-x)^b / (a B(a,b)) times the series whose
 * terms grow by x (a+b+n) / (a+1+n). All terms are positive, so no digits cancel.
 */
static double beta_series(double x, double a, double b)
{
	enum { MOST_TERMS = 10000000 };
	int sign;
	double log_beta = lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
	double term = 1;
	double sum = 1;

	for (int n = 0; n < MOST_TERMS && term > sum * 1e-17; n++) {
		term *= x * (a + b + n) / (a + 1 + n);
		sum += term;
	}
	return exp(a * log(x) + b * log1p(-x) - log_beta) * sum / a;
}

/* The chance that Student's t lies further from 0 than the root of `t2`. */
static double student_tails(double t2, double freedom)
{
	/* Each series is quick where its terms shrink from the start. */
	if (t2 > 2)
		return beta_series(freedom / (freedom + t2), freedom / 2, 0.5);
	return 1 - beta_series(t2 / (freedom + t2), 0.5, freedom / 2);
}

double means_welch(const struct mean_of_means *a, const struct mean_of_means *b)
{
	if (!a->means || !b->means)
		return NAN;

	double na = (double)a->means;
	double nb = (double)b->means;
	double step = b->sum / nb - a->sum / na;
	double error = a->errors / (na * na) + b->errors / (nb * nb);
	double uncertainty = a->uncertainty / pow(na, 4) + b->uncertainty / pow(nb, 4);

	if (!isfinite(error) || !isfinite(step))
		return NAN;
	if (fabs(step) <= 1e-12 * fabs(a->sum / na)) /* what rounding may leave */
		return 1;
	if (error <= 0 || uncertainty <= 0)
		return 0;
	return student_tails(step * step / error, error * error / uncertainty);
}
