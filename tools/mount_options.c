#include "tools/mount_options.h"

#include <limits.h>
#include <stdio.h>

#include "base/line.h"
#include "base/units.h"
#include "jobs/accounts.h"

struct option_parser {
	const struct call *call;
	struct server_options *server;
	struct buf *fuse; /* the options that go to libfuse, each after a comma */
};

static bool set_cache(struct option_parser *p, struct slice value)
{
	uint64_t bytes;

	if (!parse_size(value, &bytes))
		return false;
	p->server->tree.cache = (size_t)MIN(bytes, SIZE_MAX);
	return true;
}

static bool set_job_slack(struct option_parser *p, struct slice value)
{
	uint64_t seconds;

	if (!slice_to_u64(value, &seconds) || seconds > UINT32_MAX)
		return false;
	p->server->tree.job_slack = (int64_t)seconds * MICROS;
	return true;
}

static bool set_max_read(struct option_parser *p, struct slice value)
{
	uint64_t bytes;

	if (!parse_size(value, &bytes) || bytes > UINT_MAX)
		return false;
	p->server->max_read = (unsigned)bytes;
	buf_printf(p->fuse, ",max_read=%u", p->server->max_read);
	return true;
}

static bool set_snapshot(struct option_parser *p, struct slice value)
{
	p->server->tree.snapshot = true;
	return !value.len;
}

static bool set_allow_other(struct option_parser *p, struct slice value)
{
	p->server->allow_other = p->server->tree.shared = true;
	buf_adds(p->fuse, ",allow_other");
	return !value.len;
}

static bool set_admin_group(struct option_parser *p, struct slice value)
{
	p->server->has_admin_group = true;
	return group_find(value, &p->server->admin_group);
}

static const struct mount_option {
	const char *name, *expected;
	bool (*set)(struct option_parser *p, struct slice value);
} own_options[] = {
	{ "admin_group", "the name or number of a group on this machine", set_admin_group },
	{ "allow_other", "no value", set_allow_other },
	{ "cache", "a size, as in cache=64M", set_cache },
	{ "job_slack", "whole seconds, as in job_slack=30", set_job_slack },
	{ "max_read", "a size, as in max_read=128K", set_max_read },
	{ "snapshot", "no value", set_snapshot },
};

const char *mount_option_name(size_t i, bool *has_value)
{
	if (i >= COUNT_OF(own_options))
		return NULL;
	*has_value = strcmp(own_options[i].expected, "no value") != 0;
	return own_options[i].name;
}

/* What fstab and mount(8) add, and means nothing here. So does any name that starts with "x-". */
static const char *const ignored_options[] = {
	"rw",          "defaults",      "auto",     "noauto",     "user",       "users",
	"nouser",      "owner",         "group",    "nofail",     "_netdev",    "comment",
	"dev",         "suid",          "atime",    "diratime",   "relatime",   "norelatime",
	"strictatime", "nostrictatime", "lazytime", "nolazytime", "nodiratime",
};

static int take_option(struct option_parser *p, struct slice option)
{
	struct slice value = option;
	struct slice name;

	slice_cut(&value, '=', &name);
	for (const struct mount_option *o = own_options; o < own_options + COUNT_OF(own_options);
	     o++)
		if (slice_eq(name, slice_of(o->name)))
			return o->set(p, value) ? EXIT_DONE
						: command_misused(p->call, "-o %.*s: expected %s",
								  FMT(option), o->expected);
	for (size_t i = 0; i < COUNT_OF(ignored_options); i++)
		if (slice_eq(name, slice_of(ignored_options[i])))
			return EXIT_DONE;
	/* libfuse would take the backslash out, and so could open the mount unknown to us. */
	if (slice_has(name, '\\'))
		return command_misused(p->call, "-o %.*s: unknown mount option", FMT(option));
	if (option.len && !slice_starts(name, S("x-")))
		buf_printf(p->fuse, ",%.*s", FMT(option));
	return EXIT_DONE;
}

/* As in libfuse, a comma after a backslash does not end an option. */
static int take_options(struct option_parser *p, struct slice list)
{
	int status = EXIT_DONE;

	while (list.len && !status) {
		size_t n = 0;

		while (n < list.len && list.ptr[n] != ',')
			n += list.ptr[n] == '\\' ? 2 : 1;
		status = take_option(p, slice_head(list, n));
		list = slice_from(list, n + 1);
	}
	return status;
}

int mount_options_parse(const struct call *call, struct server_options *server, struct buf *fuse)
{
	struct option_parser p = { call, server, fuse };

	vec_each(given, &call->flags)
		if (given->flag->letter == 'o' && take_options(&p, slice_of(given->value)))
			return EXIT_USAGE;
	if (server->has_admin_group && !server->allow_other)
		return command_misused(call, "-o admin_group needs -o allow_other");
	server->fuse = buf_string(fuse) + (fuse->len > 0); /* without the first comma */
	return EXIT_DONE;
}

void mount_options_print_help(void)
{
	fputs("Mount options:\n"
	      "  cache=SIZE              memory for decoded data and views, such as 64M\n"
	      "  job_slack=SECONDS       how far a line may miss a job's time on a node (default "
	      "5)\n"
	      "  allow_other             let each user read by-job/ID of their own jobs\n"
	      "  admin_group=GROUP       with allow_other: its members read everything\n"
	      "  snapshot                the store as it is now, served through the page cache\n"
	      "Other options go to libfuse; see mount.fuse3(8).\n",
	      stdout);
}
