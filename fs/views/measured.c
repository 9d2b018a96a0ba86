#include "fs/views/measured.h"

#include <pthread.h>

enum { COST = 1 << 20 }; /* as for any rendering that may hold a descriptor */

struct measured_file {
	struct content content;
	struct node *node;
	pthread_mutex_t lock;
	bool is_rendered;
	struct rendering rendering;
};

static int render_once(struct measured_file *f, struct error *err)
{
	MTIME_IGNORE;

	if (f->is_rendered)
		return 0;
	rendering_release(&f->rendering);
	f->rendering = (struct rendering){ 0 };
	TRY(f->node->type->render(f->node, &f->rendering, err));
	if (spool_size(&f->rendering.spool) != f->content.mark.size)
		return error_set(err, EIO, "a view disagrees with its size");
	spool_park(&f->rendering.spool);
	f->is_rendered = true;
	return 0;
}

static int measured_fill(const struct content *content, UNUSED void *state, uint64_t offset,
			 size_t wanted, struct buf *out, uint64_t *start, struct error *err)
{
	struct measured_file *f = (struct measured_file *)content;

	pthread_mutex_lock(&f->lock);

	int status = render_once(f, err);

	pthread_mutex_unlock(&f->lock);
	TRY(status);
	*start = offset;
	return rendering_read(&f->rendering, offset, wanted, out, err);
}

static size_t measured_cost(UNUSED const struct content *content)
{
	return COST;
}

static void measured_free(void *object)
{
	struct measured_file *f = object;

	rendering_release(&f->rendering);
	pthread_mutex_destroy(&f->lock);
	shared_drop(f->node);
	free(f);
}

struct content *measured_content(const struct node *node, struct mark mark)
{
	static const struct content_type type = { .fill = measured_fill, .cost = measured_cost };
	struct measured_file *f = NEW(struct measured_file);

	shared_init(&f->content.shared, measured_free);
	f->content.type = &type;
	f->content.mark = mark;
	f->node = shared_hold(node);
	pthread_mutex_init(&f->lock, NULL);
	return &f->content;
}
