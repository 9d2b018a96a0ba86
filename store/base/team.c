#include "base/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { FEW_STEPS = 4 }; /* not worth a thread */

static atomic_long helpers;

bool spare_core_take(void)
{
	static atomic_long cores;

	if (!cores)
		cores = sysconf(_SC_NPROCESSORS_ONLN);
	if (++helpers < cores)
		return true;
	helpers--;
	return false;
}

void spare_core_give(void)
{
	helpers--;
}

struct team {
	atomic_size_t next;
	size_t end;
	team_step *step;
	void *context;
	int helper_status;
	struct error helper_error;
};

static int work(struct team *t, unsigned member, struct error *err)
{
	for (size_t index; (index = t->next++) < t->end;) {
		int status = t->step(t->context, member, index, err);

		if (status < 0) {
			t->next = t->end;
			return status;
		}
	}
	return 0;
}

static void *help(void *context)
{
	struct team *t = context;

	t->helper_status = work(t, 1, &t->helper_error);
	return NULL;
}

int team_run(size_t first, size_t end, team_step *step, void *context, struct error *err)
{
	struct team t = { first, end, step, context };
	pthread_t helper;

	if (end - first <= FEW_STEPS || !spare_core_take())
		return work(&t, 0, err);

	bool helped = !pthread_create(&helper, NULL, help, &t);
	int status = work(&t, 0, err);

	if (helped)
		pthread_join(helper, NULL);
	spare_core_give();
	if (status >= 0 && t.helper_status < 0)
		*err = t.helper_error;
	return status < 0 ? status : t.helper_status;
}
