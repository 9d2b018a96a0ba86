#include "base/mtime_inputs.h"

static _Thread_local struct mtime_recording current;

bool mtime_would_rise(int64_t batch_time)
{
	return current.on && batch_time > current.inputs.batch_time;
}

void mtime_note_batch(int64_t batch_time)
{
	if (mtime_would_rise(batch_time))
		current.inputs.batch_time = batch_time;
}

void mtime_note_unseen_removals(void)
{
	current.inputs.unseen_removals = current.on;
}

void mtime_note(struct mtime_inputs inputs)
{
	mtime_note_batch(inputs.batch_time);
	current.inputs.reread_time = MAX(current.inputs.reread_time, inputs.reread_time);
	if (inputs.unseen_removals)
		mtime_note_unseen_removals();
}

struct mtime_inputs mtime_recorded(void)
{
	return current.inputs;
}

struct mtime_recording mtime_begin(bool on)
{
	struct mtime_recording interrupted = current;

	current = (struct mtime_recording){ .on = on };
	return interrupted;
}

void mtime_resume(const struct mtime_recording *interrupted)
{
	current = *interrupted;
}
