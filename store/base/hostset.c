#include "base/hostset.h"

#include "base/hostlist.h"

void hostset_release(struct hostset *set)
{
	intern_release(&set->names);
	vec_release(&set->sorted);
}

static int add_name(struct slice name, void *names, UNUSED struct error *err)
{
	intern(names, name);
	return 0;
}

void hostset_add_list(struct hostset *set, struct slice list)
{
	struct error ignored;

	if (list.len)
		hostlist_each(list, add_name, &set->names, &ignored);
}

static int compare_names(const void *a, const void *b)
{
	return hostlist_compare(*(const struct slice *)a, *(const struct slice *)b);
}

void hostset_sort(struct hostset *set)
{
	set->sorted.len = 0;
	for (uint32_t id = 0; id < intern_count(&set->names); id++)
		vec_push(&set->sorted, intern_text(&set->names, id));
	vec_sort(&set->sorted, compare_names);
}

void hostset_print(struct buf *out, struct hostset *set)
{
	hostset_sort(set);
	if (set->sorted.len)
		hostlist_compress(out, set->sorted.at, set->sorted.len);
}
