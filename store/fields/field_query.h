/* Lines by the value of a field. */
#pragma once

#include "base/decimal.h"
#include "query/query.h"

struct query *query_field_exists(struct slice name);
struct query *query_field_text(struct slice name, struct slice value);
/* Numbers from `low` to `high`. Either may be NULL. */
struct query *query_field_range(struct slice name, const struct number *low,
				const struct number *high);
