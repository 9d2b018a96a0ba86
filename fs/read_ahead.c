#include "fs/read_ahead.h"

#include <pthread.h>
#include <time.h>

#include "base/clock.h"
#include "base/spare_thread.h"

enum { AHEAD = 4 * STRIPE, RING = AHEAD / NARROW_STRIPE, LONG_ROW = 4 * STRIPE, IDLE_SECONDS = 1 };

struct stripe {
	struct buf bytes;
	struct slice text; /* within them */
	struct error failure;
	bool done;
	bool within_long_row; /* and so not kept, as every stripe of that row would repeat it */
};

/* Stripe n lies in ring[n % depth]. */
struct read_ahead {
	const struct content *content;
	uint64_t start, count;
	size_t width, depth;
	struct task task;
	void *helper_state;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct stripe ring[RING];
	uint64_t given, claimed;
	bool helping, stopping;
};

static int render(const struct read_ahead *a, void *state, uint64_t number, struct stripe *stripe)
{
	uint64_t offset = a->start + number * a->width;
	size_t size = MIN(a->width, a->content->mark.size - offset);

	stripe->bytes.len = 0;

	int skipped =
		content_fill(a->content, state, offset, size, &stripe->bytes, &stripe->failure);

	TRY(skipped);
	stripe->within_long_row = stripe->bytes.len > LONG_ROW;
	if (stripe->within_long_row) {
		buf_release(&stripe->bytes);
		return 0;
	}
	stripe->text = slice_head(slice_from(buf_slice(&stripe->bytes), (size_t)skipped), size);
	return 0;
}

/* Renders the next stripe if there is room for it. Called and returns with the lock held. */
static bool work(struct read_ahead *a, void *state)
{
	if (a->claimed == a->count || a->claimed == a->given + a->depth)
		return false;

	uint64_t number = a->claimed++;
	struct stripe *stripe = &a->ring[number % a->depth];

	pthread_mutex_unlock(&a->lock);
	if (render(a, state, number, stripe) == 0)
		stripe->failure.code = 0;
	pthread_mutex_lock(&a->lock);
	stripe->done = true;
	a->stopping |= stripe->within_long_row;
	pthread_cond_broadcast(&a->changed);
	return true;
}

static bool wait_for_room(struct read_ahead *a)
{
	struct timespec until = deadline_after(CLOCK_MONOTONIC, IDLE_SECONDS * NANOS);

	return !pthread_cond_clockwait(&a->changed, &a->lock, CLOCK_MONOTONIC, &until);
}

static void help(void *context)
{
	struct read_ahead *a = context;

	if (!a->helper_state)
		a->helper_state = a->content->type->open(a->content);
	pthread_mutex_lock(&a->lock);
	while (!a->stopping && a->claimed < a->count &&
	       (work(a, a->helper_state) || wait_for_room(a))) {
		pthread_mutex_unlock(&a->lock);
		task_give_way();
		pthread_mutex_lock(&a->lock);
	}
	a->helping = false;
	pthread_mutex_unlock(&a->lock);
}

static void call_helper(struct read_ahead *a)
{
	if (a->helping || a->stopping || a->claimed + 1 >= a->count)
		return;
	task_finish(&a->task);
	a->helping = task_start(&a->task);
}

struct read_ahead *read_ahead_start(const struct content *content, uint64_t offset, size_t width)
{
	struct read_ahead *a = NEW(struct read_ahead);

	a->content = content;
	a->task = (struct task){ help, a };
	a->start = offset;
	a->width = width;
	a->depth = MIN(AHEAD / width, RING);
	a->count = (content->mark.size - offset + width - 1) / width;
	pthread_mutex_init(&a->lock, NULL);
	pthread_cond_init(&a->changed, NULL);
	return a;
}

void read_ahead_begin(struct read_ahead *a)
{
	pthread_mutex_lock(&a->lock);
	call_helper(a);
	pthread_mutex_unlock(&a->lock);
}

void read_ahead_stop(struct read_ahead *a)
{
	pthread_mutex_lock(&a->lock);
	a->stopping = true;
	pthread_cond_broadcast(&a->changed);
	pthread_mutex_unlock(&a->lock);
	task_finish(&a->task);
	if (a->helper_state)
		a->content->type->close(a->helper_state);
	for (int i = 0; i < RING; i++)
		buf_release(&a->ring[i].bytes);
	pthread_cond_destroy(&a->changed);
	pthread_mutex_destroy(&a->lock);
	free(a);
}

uint64_t read_ahead_offset(const struct read_ahead *a)
{
	return a->start + a->given * a->width;
}

int read_ahead_next(struct read_ahead *a, void *state, struct buf *out, size_t *skipped,
		    struct error *err)
{
	struct stripe *stripe = &a->ring[a->given % a->depth];

	pthread_mutex_lock(&a->lock);
	call_helper(a);
	while (!stripe->done)
		if (!work(a, state))
			pthread_cond_wait(&a->changed, &a->lock);
	pthread_mutex_unlock(&a->lock);
	if (stripe->failure.code) {
		*err = stripe->failure;
		return error_negative(err->code);
	}
	if (stripe->within_long_row)
		return 0;
	*skipped = out->len ? 0 : (size_t)(stripe->text.ptr - stripe->bytes.at);
	if (out->len) {
		buf_add(out, stripe->text);
	} else {
		struct buf spare = *out;

		*out = stripe->bytes;
		out->len = *skipped + stripe->text.len;
		stripe->bytes = spare;
	}

	pthread_mutex_lock(&a->lock);
	stripe->done = false;
	a->given++;
	pthread_cond_broadcast(&a->changed);
	pthread_mutex_unlock(&a->lock);
	return 1;
}
