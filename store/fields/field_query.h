/* Lines by the value of a field. */
#pragma once

#include "base/decimal.h"
#include "query/query.h"

/* It finds no line until it is told which values to take, by the calls below. */
struct query *query_field(struct slice name);

void query_field_take_any(struct query *query);
void query_field_take_text(struct query *query, struct slice value);
/* Numbers from `low` to `high`. Either may be NULL. */
void query_field_take_numbers(struct query *query, const struct number *low,
			      const struct number *high);
