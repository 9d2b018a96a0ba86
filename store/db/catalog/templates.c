#include "db/catalog/templates.h"

#include "db/catalog/name_list.h"
#include "db/snapshot/volume.h"
#include "text/templates/miner.h"

static void templates_free(void *object)
{
	intern_release(&((struct templates *)object)->texts);
	free(object);
}

struct templates *templates_new(void)
{
	struct templates *templates = NEW(struct templates);

	shared_init(&templates->shared, templates_free);
	return templates;
}

static int reload(struct volume *volume, uint32_t count, struct error *err)
{
	AUTO_DROP struct templates *templates = templates_new();
	AUTO_TXN txn = { 0 };

	TRY(txn_begin(volume->env, &txn, err));
	TRY(name_list_load(&txn, SPACE_TEMPLATES, count, &templates->texts, err));
	shared_drop(volume->templates);
	volume->templates = TAKE(templates);
	return 0;
}

int templates_get(const struct snapshot *snapshot, const struct templates **out, struct error *err)
{
	struct volume *volume = snapshot->volume;
	int status = 0;

	if (snapshot->store->several) {
		*out = shared_hold(snapshot->store->several->templates);
		return 0;
	}
	pthread_mutex_lock(&volume->lock);
	if (!volume->templates ||
	    intern_count(&volume->templates->texts) < snapshot->template_count)
		status = reload(volume, snapshot->template_count, err);
	if (!status)
		*out = shared_hold(volume->templates);
	pthread_mutex_unlock(&volume->lock);
	return status;
}

int templates_miner(const struct snapshot *snapshot, struct miner **out, struct error *err)
{
	AUTO_DROP const struct templates *templates = NULL;

	TRY(templates_get(snapshot, &templates, err));
	*out = miner_new();
	for (uint32_t id = 1; id <= snapshot->template_count; id++)
		miner_restore(*out, template_text(templates, id));
	return 0;
}
