#include "base/parallel_for.h"

#include <stdatomic.h>

#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "base/spare_thread.h"

enum { FEW_STEPS = 4 }; /* not worth a thread */

struct parallel_loop {
	atomic_size_t next;
	size_t end;
	parallel_step *step;
	void *context;
	struct cancel_question question;
	struct mtime_inputs helper_inputs;
	int helper_status;
	struct error helper_error;
};

static int work(struct parallel_loop *t, unsigned member, struct error *err)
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

static void help(void *context)
{
	struct parallel_loop *t = context;
	MTIME_RECORD;

	cancel_watch(t->question.cancelled, t->question.context);
	t->helper_status = work(t, 1, &t->helper_error);
	t->helper_inputs = mtime_recorded();
	cancel_watch(NULL, NULL);
}

static int share(size_t first, size_t end, size_t few, parallel_step *step, void *context,
		 struct error *err)
{
	struct parallel_loop t = { first, end, step, context, cancel_question() };
	struct task task = { help, &t };
	bool helped = end - first > few && task_start(&task);
	int status = work(&t, 0, err);

	if (helped)
		task_finish(&task);
	mtime_note(t.helper_inputs);
	if (status >= 0 && t.helper_status < 0)
		*err = t.helper_error;
	return status < 0 ? status : t.helper_status;
}

int parallel_for(size_t first, size_t end, parallel_step *step, void *context, struct error *err)
{
	return share(first, end, FEW_STEPS, step, context, err);
}

int parallel_for_slow(size_t first, size_t end, parallel_step *step, void *context,
		      struct error *err)
{
	return share(first, end, 1, step, context, err);
}
