#include "text/templates/index.h"

/* Bounds the cost of a search. A template with yet another layout covers only itself. */
#define LAYOUTS_MAX 256

/* The sets of wildcards that the templates of one skeleton have. */
struct layouts {
	VEC(uint64_t) wild;
};

void template_index_release(struct template_index *x)
{
	vec_each(layouts, &x->layouts)
		vec_release(&layouts->wild);
	vec_release(&x->layouts);
	vec_release(&x->ids);
	intern_release(&x->skeletons);
	intern_release(&x->forms);
}

void template_index_add(struct template_index *x, const struct template_words *template,
			uint32_t id)
{
	if (intern(&x->forms, hash_key(&template->form)) == x->ids.len)
		vec_push(&x->ids, id);
	if (!template->wild)
		return;

	uint32_t skeleton = intern(&x->skeletons, hash_key(&template->skeleton));

	if (skeleton == x->layouts.len)
		vec_push(&x->layouts, (struct layouts){ 0 });

	struct layouts *layouts = &x->layouts.at[skeleton];

	vec_each(wild, &layouts->wild)
		if (*wild == template->wild)
			return;
	if (layouts->wild.len < LAYOUTS_MAX)
		vec_push(&layouts->wild, template->wild);
}

static uint32_t find_form(const struct template_index *x, uint64_t form)
{
	uint32_t at = intern_find(&x->forms, hash_key(&form));

	return at == INTERN_NONE ? at : x->ids.at[at];
}

uint32_t template_index_find(const struct template_index *x, const struct template_words *shape)
{
	uint32_t oldest = find_form(x, shape->form);
	uint32_t skeleton = intern_find(&x->skeletons, hash_key(&shape->skeleton));

	if (skeleton == INTERN_NONE)
		return oldest;
	vec_each(wild, &x->layouts.at[skeleton].wild) {
		if ((shape->wild & ~*wild) || !template_words_may_mask(shape, *wild))
			continue;

		uint32_t id = find_form(x, template_words_form_without(shape, *wild));

		oldest = MIN(oldest, id);
	}
	return oldest;
}
