#include "base/team.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/cancel.h"

enum { FEW_STEPS = 4 }; /* not worth a thread */

static atomic_long helpers;

/* Left to itself, the scheduler often runs a short-lived helper on its starter's core. */
bool helper_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
	int own = sched_getcpu();
	cpu_set_t others;
	pthread_attr_t attributes;

	if (own < 0 || sched_getaffinity(0, sizeof(others), &others))
		return false;
	CPU_CLR(own, &others);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);

	bool started = ++helpers <= CPU_COUNT(&others) &&
		       !pthread_create(thread, &attributes, run, context);

	helpers -= !started;
	pthread_attr_destroy(&attributes);
	return started;
}

void helper_done(void)
{
	helpers--;
}

struct team {
	atomic_size_t next;
	size_t end;
	team_step *step;
	void *context;
	struct cancel_question question;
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

	cancel_watch(t->question.cancelled, t->question.context);
	t->helper_status = work(t, 1, &t->helper_error);
	helper_done();
	return NULL;
}

int team_run(size_t first, size_t end, team_step *step, void *context, struct error *err)
{
	struct team t = { first, end, step, context, cancel_question() };
	pthread_t helper;
	bool helped = end - first > FEW_STEPS && helper_start(&helper, help, &t);
	int status = work(&t, 0, err);

	if (helped)
		pthread_join(helper, NULL);
	if (status >= 0 && t.helper_status < 0)
		*err = t.helper_error;
	return status < 0 ? status : t.helper_status;
}
