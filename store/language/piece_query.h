/* The query behind by-piece. */
#pragma once

#include "query/query.h"

/* Lines whose pieces hold this one, which is not empty, in the language of the snapshot. */
struct query *query_piece(struct slice piece);
