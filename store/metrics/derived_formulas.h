/* The derived metrics as data: metrics make terms, terms make inputs, and formulas use those. */
#pragma once

enum formula_input {
	IN_NONE,
	IN_TIME, /* the first that a sample has of IN_RUNTIME to IN_OTHER_TIME */
	IN_GAP,  /* since the previous reading of a monitor */
	IN_RUNTIME,
	IN_REGION_TIME,
	IN_DURATION,
	IN_INTERVAL,
	IN_KERNEL_TIME,
	IN_IMPLIED_TIME, /* by perf's task-clock and its "CPUs utilized" */
	IN_OTHER_TIME,
	IN_INSTRUCTIONS,
	IN_CYCLES,
	IN_REF_CYCLES,
	IN_BACKEND_STALLS,
	IN_FRONTEND_STALLS,
	IN_STALLS,
	IN_SLOTS,
	IN_RETIRING_SLOTS,
	IN_WASTED_SLOTS,
	IN_FRONTEND_SLOTS,
	IN_BACKEND_SLOTS,
	IN_RETIRING_PERCENT,
	IN_WASTED_PERCENT,
	IN_FRONTEND_PERCENT,
	IN_BACKEND_PERCENT,
	IN_BRANCHES,
	IN_CONDITIONALS,
	IN_PREDICTED,
	IN_BRANCH_MISSES,
	IN_L1_LOADS,
	IN_L1_LOAD_MISSES,
	IN_L1_ACCESSES,
	IN_L1_MISSES,
	IN_L1_ALL_MISSES,
	IN_LOADS_STORES,
	IN_L2_ACCESSES,
	IN_L2_MISSES,
	IN_L2_DATA_ACCESSES,
	IN_L2_DATA_MISSES,
	IN_LLC_ACCESSES,
	IN_LLC_MISSES,
	IN_LLC_LOADS,
	IN_LLC_LOAD_MISSES,
	IN_DTLB_LOADS,
	IN_DTLB_MISSES,
	IN_FP_OPS,
	IN_DP_OPS,
	IN_SP_OPS,
	IN_MIXED_OPS,
	IN_REPORTED_FLOPS,
	IN_REPORTED_OPS,
	IN_FP_INSTRUCTIONS,
	IN_VECTOR_DP,
	IN_ARITH_OPS,
	IN_ARITH_PACKED,
	IN_ARITH_ALL,
	IN_GPU_OPS,
	IN_GPU_OPS_A_CYCLE,
	IN_SMSP_CLOCK,
	IN_GPU_OPS_A_SECOND,
	IN_GPU_FLOPS,
	IN_MEMORY_BYTES,
	IN_REPORTED_BANDWIDTH,
	IN_GPU_BYTES,
	IN_GPU_MOVED,
	IN_GPU_SECTORS,
	IN_GPU_BANDWIDTH,
	IN_GPU_THROUGHPUT,
	IN_GPU_FLOWS,
	IN_TASK_CLOCK,
	IN_CPU_CLOCK,
	IN_UNHALTED,
	IN_AVERAGE_CLOCK,
	IN_BUSY_PERCENT,
	IN_CLOCK,
	IN_SM_INSTRUCTIONS,
	IN_SM_CYCLES,
	IN_SM_IPC,
	IN_IPC,
	IN_SM_CLOCK,
	IN_GPU_CLOCK,
	IN_GPU_L1_HITS,
	IN_GPU_L2_HITS,
	IN_OCCUPANCY,
	IN_GPU_BUSY,
	IN_ENERGY,
	IN_PACKAGE_ENERGY,
	IN_PLATFORM_ENERGY,
	IN_DRAM_ENERGY,
	IN_GPU_ENERGY,
	IN_POWER,
	IN_SYSTEM_POWER,
	IN_CPU_POWER,
	IN_MEMORY_POWER,
	IN_GPU_POWER,
	IN_GPU_MEAN_POWER,
	IN_GPU_INSTANT_POWER,
	IN_OTHER_ENERGY,
	IN_OTHER_POWER,
	INPUT_COUNT,
};

enum term_flags {
	TERM_CORE = 1,  /* pairs only with counts of the same PMU and modifiers */
	TERM_ADDS = 2,  /* repeats within a sample are other channels, not other estimates */
	TERM_LEVEL = 4, /* what a monitor reads from time to time */
	TERM_RISES = 8, /* cumulative, whatever the file says */
};

/* An input is the weighted sum of those of its terms that a sample has. */
struct formula_term {
	const char *name; /* canonical; "*" is the only unknown metric with this unit */
	const char *unit;
	enum formula_input input;
	int weight;
	unsigned flags;
};

enum { TERM_COUNT = 134 };
extern const struct formula_term terms[];

/* Where a sample has no terms of an input, it may follow from two others. Rows apply in order. */
struct computed_input {
	enum formula_input input, a, b;
	double (*of)(double a, double b);
};

enum { COMPUTED_COUNT = 9 };
extern const struct computed_input computed_inputs[];

enum method {
	BY_PAIRED,    /* sum of a / sum of b, over the samples that have both */
	BY_POOLED,    /* the same, but one CPU may count b for its neighbours */
	BY_RATE,      /* sum of a / the time that it took */
	BY_TOTAL,     /* sum of a */
	BY_INTEGRAL,  /* sum of a * time */
	BY_SPAN,      /* the time a, less what passed side by side */
	BY_LEVEL,     /* mean of a over time, summed over devices */
	BY_MEAN,      /* mean of a, weighted by time if there is one */
	BY_SHORTFALL, /* 1 - that */
	BY_WEIGHTED,  /* mean of a, weighted by b */
	BY_IMBALANCE, /* max / mean - 1 of a, over what ran side by side */
	BY_DELAY,     /* the figures energy_j * runtime_s */
};

/* Of the rows for one metric, the first that can be computed is used. */
struct formula {
	const char *metric, *unit, *text;
	enum method method;
	enum formula_input a, b;
	double factor;
};

enum { FORMULA_COUNT = 130 };
extern const struct formula formulas[];
