#include "ingest/walk/open_ahead.h"

#include <pthread.h>
#include <sys/resource.h>

enum {
	GROUP_FILES = 16, /* are handed over at once, as waking a thread costs as much as a file */
	GROUPS = 8,
	MOST_THREADS = 4,
	LARGEST_FILE = 1 << 20,
};

/* Group n has the entries from n * GROUP_FILES on, and lies in ring[n % GROUPS]. */
struct open_ahead {
	const struct listing *listing;
	const struct input_visitor *visitor;
	size_t entry; /* the walk's next */
	unsigned threads_to_start;
	VEC(pthread_t) threads;

	pthread_mutex_t lock;
	pthread_cond_t is_wanted, is_done;
	size_t claimed, wanted; /* groups */
	bool closing;
	struct file_group {
		struct opened_file files[GROUP_FILES];
		bool is_being_opened;
	} ring[GROUPS];
};

/* The rotations of a log are opened in their order, so that one more rotation is noticed. */
static bool may_open_early(const struct listing *l, size_t i)
{
	const struct listed_file *e = &l->entries.at[i];

	return e->size && e->size <= LARGEST_FILE && !entry_origin(l, e)->is_pipe &&
	       e->age == AGE_CURRENT && e->source == e->position &&
	       (!i || e[-1].source != e->source);
}

static void open_group(struct open_ahead *a, size_t group)
{
	const struct listing *l = a->listing;

	for (size_t i = group * GROUP_FILES; i < MIN((group + 1) * GROUP_FILES, l->entries.len);
	     i++) {
		struct opened_file *f = &a->ring[group % GROUPS].files[i % GROUP_FILES];

		if (!may_open_early(l, i))
			continue;
		opened_file_open(f, l, &l->entries.at[i], a->visitor);
		/* Anything unusual is left for the file's turn. */
		if (!f->stream || f->is_pipe || f->was_replaced || !f->stream->random_access ||
		    f->st.st_size > LARGEST_FILE)
			opened_file_close(f);
		else
			visit_prepare(&f->visit, f->stream);
	}
}

/* Called and returns with the lock held. Opens a group that is wanted, or else waits. */
static void open_or_await(struct open_ahead *a, pthread_cond_t *change)
{
	if (a->claimed >= a->wanted) {
		pthread_cond_wait(change, &a->lock);
		return;
	}

	size_t group = a->claimed++;

	a->ring[group % GROUPS].is_being_opened = true;
	pthread_mutex_unlock(&a->lock);
	open_group(a, group);
	pthread_mutex_lock(&a->lock);
	a->ring[group % GROUPS].is_being_opened = false;
	pthread_cond_signal(&a->is_done);
}

static void *open_groups(void *context)
{
	struct open_ahead *a = context;

	pthread_mutex_lock(&a->lock);
	while (!a->closing)
		open_or_await(a, &a->is_wanted);
	pthread_mutex_unlock(&a->lock);
	return NULL;
}

static bool has_descriptors_to_spare(void)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) &&
	       limit.rlim_cur >= (rlim_t)4 * GROUPS * GROUP_FILES;
}

struct open_ahead *open_ahead_new(const struct listing *l, const struct input_visitor *visitor)
{
	struct open_ahead *a = NEW(struct open_ahead);

	a->listing = l;
	a->visitor = visitor;
	if (visitor->prepare && has_descriptors_to_spare())
		a->threads_to_start = MIN(visitor->threads - 1, MOST_THREADS);
	pthread_mutex_init(&a->lock, NULL);
	pthread_cond_init(&a->is_wanted, NULL);
	pthread_cond_init(&a->is_done, NULL);
	return a;
}

void open_ahead_free(struct open_ahead *a)
{
	pthread_mutex_lock(&a->lock);
	a->closing = true;
	pthread_cond_broadcast(&a->is_wanted);
	pthread_mutex_unlock(&a->lock);
	vec_each(thread, &a->threads)
		pthread_join(*thread, NULL);
	for (size_t i = 0; i < (size_t)GROUPS * GROUP_FILES; i++)
		opened_file_close(&a->ring[i / GROUP_FILES].files[i % GROUP_FILES]);
	pthread_cond_destroy(&a->is_wanted);
	pthread_cond_destroy(&a->is_done);
	pthread_mutex_destroy(&a->lock);
	vec_release(&a->threads);
	free(a);
}

static void start_threads(struct open_ahead *a)
{
	for (pthread_t thread; a->threads_to_start; a->threads_to_start--)
		if (!pthread_create(&thread, NULL, open_groups, a))
			vec_push(&a->threads, thread);
}

/* While another thread is at the group, the walk's own opens a later one. */
static void enter_group(struct open_ahead *a, size_t group, size_t groups_ahead)
{
	if (groups_ahead)
		start_threads(a);
	pthread_mutex_lock(&a->lock);
	a->claimed = MAX(a->claimed, group + 1);
	a->wanted = group + 1 + groups_ahead;
	if (a->claimed < a->wanted)
		pthread_cond_broadcast(&a->is_wanted);
	while (a->ring[group % GROUPS].is_being_opened)
		open_or_await(a, &a->is_done);
	pthread_mutex_unlock(&a->lock);
}

struct opened_file *open_ahead_next(struct open_ahead *a, size_t reach)
{
	size_t group = a->entry / GROUP_FILES;
	size_t place = a->entry++ % GROUP_FILES;

	if (!place)
		enter_group(a, group, MIN(reach / GROUP_FILES, GROUPS - 1));
	return &a->ring[group % GROUPS].files[place];
}
