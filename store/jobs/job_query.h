/* The lines that name any of very many jobs. They are looked for only when the query is run. */
#pragma once

#include "facts/job/state.h"
#include "query/query.h"

/* By the name that user_whole_name() gives. */
struct query *query_user(struct slice user);
/* By the state of the last attempt. */
struct query *query_state(enum job_state state);
