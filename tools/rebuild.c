#include <stdio.h>
#include <unistd.h>

#include "db/disk/directory.h"
#include "db/disk/shard_id.h"
#include "db/disk/store_paths.h"
#include "tools/reading_flags.h"
#include "tools/rewrite.h"
#include "tools/upkeep.h"

static const struct flag flags[] = {
	{ "source", 0, "NAME", "read only this source again, and keep the others; may repeat" },
	{ "unset", 0, "OPTION", "drop a stored option, as in --unset job; may repeat" },
	READING_FLAGS,
	{ 0 },
};

static void print_notes(void)
{
	puts("It reads the stored text again with today's readers, and needs no original file. An\n"
	     "option replaces the one that a file was stored with, and the others stay. Without\n"
	     "DEST the store is replaced, which needs room for a copy; mounts go on meanwhile.\n"
	     "DEST is sealed if STORE is. For a directory of stores, DEST gets one of the same\n"
	     "name for each.");
}

/* Copies a small file. One that is missing or empty is left out. */
static int copy_text_file(const char *from, const char *to, struct error *err)
{
	AUTO_FREE char *text = NULL;
	FILE *in = fopen(from, "re");
	ssize_t length = in ? getdelim(&text, &(size_t){ 0 }, '\0', in) : 0;
	FILE *out = length > 0 ? fopen(to, "we") : NULL;
	bool written = out && fputs(text, out) >= 0;

	if (in)
		fclose(in);
	if (length > 0 && (!out || fclose(out) || !written))
		return error_at_path(err, errno, to);
	return 0;
}

/*
 * Copies a shard's .id file and the list of shards. With that list, DEST cannot be mounted until it
 * has every shard.
 */
static int copy_shard_files(const char *shard, const char *dest, struct error *err)
{
	AUTO_FREE char *from_list = shard_list_path(shard);
	AUTO_FREE char *to_list = shard_list_path(dest);
	AUTO_FREE char *from_id = shard_id_path(shard);
	AUTO_FREE char *to_id = shard_id_path(dest);

	directory_make_parents(dest);
	TRY(copy_text_file(from_list, to_list, err));
	return copy_text_file(from_id, to_id, err);
}

/* Rebuilds each store of a directory. A store that an earlier call has finished is passed over. */
static int rebuild_members(const char *path, const char *dest, const struct rebuild_order *order,
			   struct error *err)
{
	AUTO(member_paths_release) struct member_paths members = { 0 };

	TRY(member_paths_find(&path, 1, &members, err));
	vec_each(member, &members.list) {
		AUTO_FREE char *to = dest ? xprintf("%s/%s", dest, member->name) : NULL;

		TRY(to && member->listed ? copy_shard_files(member->path, to, err) : 0);
		if (to && directory_check(to, err) >= 0)
			complain("%s: is there already, and is left as it is", to);
		else
			TRY(rewrite_store(member->path, to, order, NULL, err));
	}
	return 0;
}

static int rebuild(const struct call *call, const struct rebuild_order *order, struct error *err)
{
	AUTO_FREE const char **sources = call_flag_values(call, "source");
	const char *path = call->operands[0];
	const char *dest = call->operand_count > 1 ? call->operands[1] : NULL;

	upkeep_watch_signals();
	if (*sources && is_directory_of_stores(path))
		return error_set(
			err, EINVAL,
			"%s: this is a directory of stores; with --source, name one store in it",
			path);
	if (is_directory_of_stores(path))
		return rebuild_members(path, dest, order, err);
	if (*sources && !dest)
		TRY(upgrade_stores(call->operands, 1, err));
	return rewrite_store(path, dest, order, sources, err);
}

static int check_unset(const struct call *call, const char *const *names)
{
	static const struct flag reading[] = { READING_FLAGS, { 0 } };

	for (; *names; names++) {
		const struct flag *f = reading;

		while (f->name && strcmp(f->name, *names) != 0)
			f++;
		if (!f->name || !strcmp(f->name, "threads"))
			return command_misused(
				call,
				"--unset takes an option's name such as job or tz, not \"%s\"",
				*names);
	}
	return EXIT_DONE;
}

static int run(const struct call *call)
{
	AUTO_FREE const char **unset = call_flag_values(call, "unset");
	AUTO(reading_flags_release) struct reading_flags given = { 0 };
	struct error err;

	if (reading_flags_parse(call, &given) || check_unset(call, unset))
		return EXIT_USAGE;

	int status = rebuild(call, &(struct rebuild_order){ NULL, given.options, unset }, &err);

	if (status != -EINTR)
		return status < 0 ? command_failed(&err) : EXIT_DONE;
	complain("%s: interrupted; the store is as it was", call->operands[0]);
	return EXIT_FAILED;
}

const struct command rebuild_command = {
	.name = "rebuild",
	.operands = "STORE [DEST]",
	.summary = "Read the stored text again, with today's readers or other options",
	.min_operands = 1,
	.max_operands = 2,
	.flags = flags,
	.print_notes = print_notes,
	.run = run,
};
