#include "text/miner.h"

struct miner {
	struct interner templates;
};

struct miner *miner_new(void)
{
	return NEW(struct miner);
}

void miner_free(struct miner *m)
{
	if (m)
		intern_release(&m->templates);
	free(m);
}

void miner_restore(struct miner *m, struct slice template)
{
	intern(&m->templates, template);
}

void miner_assign(struct miner *m, const struct interner *shapes, const uint32_t *lines UNUSED,
		  uint32_t *templates)
{
	for (uint32_t i = 0; i < intern_count(shapes); i++)
		templates[i] = intern(&m->templates, intern_text(shapes, i));
}

const struct interner *miner_templates(const struct miner *m)
{
	return &m->templates;
}
