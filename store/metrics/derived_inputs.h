/* Tells by their names alone which metrics are terms of the formulas, and what they could give. */
#pragma once

#include "metrics/catalogue.h"
#include "metrics/derived_formulas.h"
#include "metrics/run.h"

bool term_matches(const struct formula_term *term, const struct quantity *q);

/* The first formula of the derived metric with this name, or NULL. */
const struct formula *formula_named(struct slice metric);
/* If a derived metric is no more than the mean of a monitor's readings: their canonical name. */
const char *formula_sole_level(const struct formula *first);

/* Of one run. */
struct named_inputs {
	bool has[INPUT_COUNT];
};

struct named_inputs named_inputs_of(const struct run *run);
/* False if the run cannot have the metric whose first formula this is. */
bool named_inputs_may_give(const struct named_inputs *inputs, const struct formula *first);
