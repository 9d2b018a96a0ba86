#include "ingest/walk/listing.h"

void walk_root_release(struct walk_root *origin)
{
	free(origin->shown);
	free(origin->real);
	free(origin->label);
	free(origin->root);
}

void listing_release(struct listing *l)
{
	vec_each(origin, &l->origins)
		walk_root_release(origin);
	free(l->prefix);
	vec_release(&l->origins);
	vec_release(&l->entries);
	buf_release(&l->text);
}

uint32_t listing_add_origin(struct listing *l, const char *shown, const char *real,
			    const char *label, const char *root)
{
	vec_push(&l->origins, (struct walk_root){ xstrdup(shown), xstrdup(real), xstrdup(label),
						  xstrdup(root) });
	return (uint32_t)l->origins.len - 1;
}

struct listed_file *listing_add(struct listing *l, uint32_t origin, struct slice path,
				int64_t mtime_s)
{
	struct listed_file e = {
		.origin = origin,
		.path = (uint32_t)l->text.len,
		.stem_len = (uint32_t)path.len,
		.position = (uint32_t)l->entries.len,
		.mtime_s = (uint32_t)mtime_s,
		.age = AGE_CURRENT,
	};

	if (l->text.len + path.len >= UINT32_MAX)
		out_of_memory();
	buf_add(&l->text, path);
	buf_addc(&l->text, 0);
	vec_push(&l->entries, e);
	return vec_last(&l->entries);
}

/* The last `count` directories of `root`, or all that it has. */
static const char *last_directories(const char *root, unsigned count)
{
	const char *at = root + strlen(root);

	while (count-- && at > root + 1)
		for (at--; at > root && at[-1] != '/';)
			at--;
	return at;
}

char *entry_name(const struct listing *l, const struct listed_file *e, struct slice last)
{
	const struct walk_root *origin = entry_origin(l, e);
	AUTO_BUF start = { 0 };

	buf_adds(&start, l->prefix ? l->prefix : "");
	buf_adds(&start, last_directories(origin->root, e->parents));
	buf_adds(&start, origin->label);
	return slice_concat(buf_slice(&start), last);
}

/* A source's wish for a name, made by the entry that was listed first. */
struct name_claim {
	uint64_t hash;
	const struct listing *listing;
	struct listed_file *entry;
};

static int compare_claims(const void *a, const void *b)
{
	return COMPARE(((const struct name_claim *)a)->hash, ((const struct name_claim *)b)->hash);
}

static void hash_claim(struct name_claim *c)
{
	AUTO_FREE char *name = entry_name(c->listing, c->entry, entry_stem(c->listing, c->entry));

	c->hash = slice_hash(slice_of(name), 0);
}

static bool gain_parent(struct name_claim *c)
{
	const char *root = entry_origin(c->listing, c->entry)->root;
	unsigned parents = c->entry->parents;

	if (parents == UINT8_MAX ||
	    last_directories(root, parents) == last_directories(root, parents + 1))
		return false;
	c->entry->parents++;
	hash_claim(c);
	return true;
}

/* Whether any name changed. */
static bool part_claims(struct name_claim *claims, size_t count)
{
	bool changed = false;

	qsort(claims, count, sizeof(*claims), compare_claims);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && claims[end].hash == claims[start].hash)
			end++;
		for (size_t i = start; end - start > 1 && i < end; i++)
			changed |= gain_parent(&claims[i]);
	}
	return changed;
}

void listings_name_apart(struct listing *const *listings, size_t count, bool arguments_are_named)
{
	AUTO_FREE VEC(struct name_claim) claims = { 0 };

	for (size_t i = 0; i < count; i++) {
		vec_each(e, &listings[i]->entries) {
			const struct walk_root *origin = entry_origin(listings[i], e);

			if (e->position != e->source || origin->index ||
			    (origin->is_argument && arguments_are_named))
				continue;
			vec_push(&claims, (struct name_claim){ 0, listings[i], e });
			hash_claim(vec_last(&claims));
		}
	}
	while (claims.len && part_claims(claims.at, claims.len))
		continue;
}
