#include "metrics/labels.h"

#include "metrics/catalogue_tables.h"

static const struct {
	const char *names;
	enum label_role role;
	bool may_be_given; /* with --label, where `kernel` is more likely Linux's version */
} roles[] = {
	{ "block", LABEL_BLOCK },
	{ "region|kernel", LABEL_REGION },
	{ "interval", LABEL_INTERVAL },
	{ "rank", LABEL_LANE, true },
	{ "thread|cpu|core|socket|package|die|node|gpu|device|card|tid|cpu_id|gpu_id|core_id|"
	  "thread_id",
	  LABEL_LANE },
	{ "trial|repeat|repetition|rep|replicate|run|seed|try", LABEL_REPEAT, true },
	{ "group", LABEL_GROUP },
	{ "launch|parent", LABEL_LAUNCH },
	{ "index|uuid|pci.bus_id|minor_number", LABEL_DEVICE },
	{ "running|counter|section|variance", LABEL_ASIDE },
};

unsigned label_role_of(struct metric name)
{
	unsigned of_file = name.flags & METRIC_OF_FILE ? LABEL_OF_FILE : 0;

	if (name.flags & METRIC_NOTE)
		return LABEL_ASIDE | LABEL_NOTE;
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if ((!of_file || roles[i].may_be_given) &&
		    list_has(roles[i].names, name.name, slice_eq_nocase))
			return roles[i].role | of_file;
	return LABEL_CASE | of_file;
}

unsigned column_role_of(struct slice name)
{
	static const char settings[] = "threads|nthreads|num_threads|omp_num_threads|ranks|nranks|"
				       "procs|nprocs|np|tasks|ntasks|nodes|nnodes|cores|gpus|size";

	if (label_role_of((struct metric){ name }) == LABEL_REPEAT)
		return LABEL_REPEAT | LABEL_NOTE;
	return list_has(settings, name, slice_eq_nocase) ? LABEL_CASE | LABEL_NOTE : 0;
}

/* In quotes, as in CSV, if it could be taken for the end of a name or a label. */
static void put_part(struct buf *out, struct slice text, char end)
{
	bool quoted = slice_has(text, ',') || slice_has(text, '"') || slice_has(text, end);

	if (quoted)
		buf_addc(out, '"');
	for (size_t i = 0; i < text.len; i++) {
		if (text.ptr[i] == '"')
			buf_addc(out, '"');
		buf_addc(out, text.ptr[i]);
	}
	if (quoted)
		buf_addc(out, '"');
}

void put_label(struct buf *out, struct slice name, struct slice text)
{
	if (out->len)
		buf_addc(out, ',');
	put_part(out, name, '=');
	buf_addc(out, '=');
	put_part(out, text, ',');
}
