#include "nodes/attempts.h"

void node_attempts_release(struct node_attempts *attempts)
{
	vec_release(&attempts->all);
	vec_release(&attempts->lists);
	vec_release(&attempts->members);
	vec_each(lists, &attempts->lists_of)
		vec_release(lists);
	vec_release(&attempts->lists_of);
	vec_release(&attempts->arrays);
}

int node_attempts_gather(struct node_attempts *attempts, UNUSED struct node_survey *survey,
			 UNUSED const struct snapshot *snapshot, UNUSED struct error *err)
{
	attempts->heard = TIME_NONE;
	return 0;
}
