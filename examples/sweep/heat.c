/* Lets heat spread along a rod: a small OpenMP program for examples/sweep/record to measure. */
#include <stdio.h>

enum { CELLS = 4096, RODS = 64, STEPS = 600 };

static float spread(int seed)
{
	float rods[2][CELLS] = { [0][CELLS / 2] = (float)seed };

	for (int step = 0; step < STEPS; step++) {
		const float *from = rods[step % 2];
		float *to = rods[1 - step % 2];

		for (int i = 1; i < CELLS - 1; i++)
			to[i] = 0.25F * (from[i - 1] + from[i + 1]) + 0.5F * from[i] + 0.001F;
	}
	return rods[0][CELLS / 2];
}

int main(void)
{
	float sum = 0;

#pragma omp parallel for reduction(+ : sum)
	for (int rod = 0; rod < RODS; rod++)
		sum += spread(rod);
	printf("%g\n", (double)sum);
	return 0;
}
