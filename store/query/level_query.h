#pragma once

#include "query/query.h"

/* Lines with a level from `least` to `most`. */
struct query *query_levels(enum level least, enum level most);
