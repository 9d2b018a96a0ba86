#include "base/cancel.h"

static _Thread_local bool (*question)(void *context);
static _Thread_local void *question_context;

void cancel_watch(bool (*cancelled)(void *context), void *context)
{
	question = cancelled;
	question_context = context;
}

int cancel_check(struct error *err)
{
	if (question && question(question_context))
		return error_set(err, EINTR, "interrupted");
	return 0;
}
