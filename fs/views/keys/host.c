#include "base/escape.h"
#include "base/hostlist.h"
#include "fs/views/breakdown.h"
#include "fs/views/keys/key.h"
#include "fs/views/keys/range.h"
#include "jobs/nodes.h"
#include "query/host_query.h"

struct host_choice {
	const struct interner *names;
	const struct host_aliases *aliases;
	uint8_t *wanted;
	bool any;
};

static int mark_host(struct slice name, void *context, UNUSED struct error *err)
{
	struct host_choice *choice = context;
	uint32_t id = intern_find(choice->names, name);

	if (id != INTERN_NONE)
		choice->wanted[id] = 1;
	choice->any |= id != INTERN_NONE;
	choice->any |= host_aliases_mark(choice->aliases, name, choice->wanted);
	return 0;
}

static bool is_list(struct slice value)
{
	return slice_has(value, '[') || slice_has(value, ']') || host_is_list(value);
}

/* Visits each name of cn[01-04], or of cn01..cn04, which means the same. A plain name has none. */
static int expand(struct slice value,
		  int (*visit)(struct slice name, void *context, struct error *err), void *context,
		  struct error *err)
{
	AUTO_BUF list = { 0 };
	struct slice low;
	struct slice high;
	struct slice from;
	struct slice to;

	if (is_list(value))
		return hostlist_each(value, visit, context, err);
	if (!range_split(value, &low, &high))
		return 0;
	if (!hostlist_differ(low, high, &from, &to))
		return error_set(err, EINVAL,
				 "the ends of a range of hosts differ in one number, as in "
				 "cn01..cn04; for several, write r[1-2]n[01-04]");

	size_t start = (size_t)(from.ptr - low.ptr);

	buf_printf(&list, "%.*s[%.*s-%.*s]%.*s", FMT(slice_head(low, start)), FMT(from), FMT(to),
		   FMT(slice_from(low, start + from.len)));
	return hostlist_each(buf_slice(&list), visit, context, err);
}

static int host_parse(const struct node *dir, struct slice value, struct query **out,
		      struct error *err)
{
	const struct interner *names = &dir->snapshot->hosts->names;
	AUTO_FREE uint8_t *wanted = xcalloc(intern_count(names), 1);
	AUTO_DROP struct host_aliases *aliases = host_aliases_of(dir->snapshot);
	struct host_choice choice = { names, aliases, wanted };
	AUTO_BUF text = { 0 };

	unescape_name(&text, value);
	value = buf_slice(&text);
	TRY(host_is_list(value) ? 0 : mark_host(value, &choice, err));

	bool named = choice.any;
	bool several = is_list(value) || slice_find(value, S(".."));

	if (!named)
		TRY(expand(value, mark_host, &choice, err));
	if (!choice.any)
		return error_set(err, ENOENT, "there is no host %s\"%.*s\"; by-host lists them",
				 several ? "in " : "", FMT(value));
	*out = query_hosts(wanted, intern_count(names));
	/* Until a host with this very name was stored, the same path meant a list of hosts. */
	(*out)->unsettled = named && several;
	return 0;
}

static int add_name(struct slice name, void *texts, UNUSED struct error *err)
{
	intern(texts, name);
	return 0;
}

static int host_choose(struct slice value, struct filter *step, struct error *err)
{
	intern(&step->texts, value);
	return expand(value, add_name, &step->texts, err);
}

static int host_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	return breakdown_list(&host_breakdown, dir, rendering, err);
}

const struct key host_key = {
	.name = "host",
	.example = "cn04",
	.summary = "one host, cn01..cn04, or Slurm's cn[01-04,07]",
	.listed = true,
	.commas = COMMAS_OUTSIDE_BRACKETS,
	.access = ACCESS_LINES,
	.parse = host_parse,
	.list = host_list,
	.chooses = CHOOSES_VALUES,
	.subject = SUBJECT_HOST,
	.choose = host_choose,
};

const struct key node_key = {
	.name = "node",
	.example = "cn04",
	.commas = COMMAS_OUTSIDE_BRACKETS,
	.access = ACCESS_RECORD,
	.chooses = CHOOSES_JOBS | CHOOSES_NODES,
	.subject = SUBJECT_HOST,
	.choose = host_choose,
};
