#include "fs/views/plot_scale.h"

#include <math.h>

#include "fs/views/svg.h"

enum { GRID_STEPS = 5 };

struct plot_scale plot_scale_of(double least, double most)
{
	double low = fmin(least, 0);
	double high = fmax(most, 0);
	double step = svg_round_step(high - low > 1e-200 ? (high - low) / GRID_STEPS : 1);

	low = floor(low / step) * step;
	return (struct plot_scale){ low, fmax(ceil(high / step) * step, low + step), step };
}

double plot_scale_share(const struct plot_scale *scale, double value)
{
	return (value - scale->low) / (scale->high - scale->low);
}

size_t plot_scale_steps(const struct plot_scale *scale)
{
	return (size_t)lround((scale->high - scale->low) / scale->step);
}

/* Kept so far within a double's range that sums and scales stay finite. */
double plot_real(struct number n)
{
	double value = n.digits ? (double)n.digits * pow(10, n.exponent) : 0;

	return fmax(fmin(value, 1e200), -1e200);
}

double plot_scale_tick(const struct plot_scale *scale, size_t step)
{
	return (round(scale->low / scale->step) + (double)step) * scale->step;
}
