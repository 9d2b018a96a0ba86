#include "upkeep/format1/upgrade.h"

#include <fcntl.h>
#include <unistd.h>

#include "db/disk/directory.h"
#include "db/disk/filesystem.h"
#include "db/disk/swap.h"
#include "upkeep/format1/convert.h"

struct upgrade {
	struct env *old;
	const struct rebuild_order *order;
	struct rebuild_report *report;
};

static int write_upgraded(void *context, const char *directory, enum env_mode mode,
			  struct error *err)
{
	const struct upgrade *u = context;
	AUTO_FREE struct option_digests digests = { 0 };
	AUTO(env_close_p) struct env *converted = NULL;
	AUTO(store_close_p) struct store *store = NULL;
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(env_open(directory, ENV_SCRATCH, 0, &converted, err));
	TRY(convert_database(u->old, converted, &digests, err));
	TRY(store_open_scratch(env_path(u->old), TAKE(converted), &store, err));
	TRY(guess_origins(store, &digests, err));
	TRY(store_snapshot(store, &snapshot, err));
	return rebuild_into(snapshot, u->order, directory, mode, u->report, err);
}

static int refuse_damaged(const char *path, struct error *err)
{
	const struct error cause = *err;

	return error_set(err, EIO,
			 "%s%s%s; it has format 1 and is left as it is. Restore a backup, or run "
			 "`tallyfs check --repair` of version 0.1 on it",
			 strstr(cause.text, path) ? "" : path,
			 strstr(cause.text, path) ? "" : ": the store is damaged: ", cause.text);
}

/* Gives 0 if the database is of today's format already. */
static int copy_old(const char *path, bool sealed, struct store_copy *copy, struct upgrade *u,
		    struct error *err)
{
	enum { EMPTY_STORES = 256 << 10 };
	AUTO(env_close_p) struct env *old = NULL;

	TRY(env_open(path, sealed ? ENV_SEALED : ENV_READ, 0, &old, err));

	int is_old = is_format_1(old, err);

	if (is_old <= 0)
		return is_old;
	TRY(env_is_cut_short(old) ? env_damaged(old, "its end", err) : env_audit(old, true, err));
	u->old = old;
	copy->bytes = 2 * env_disk_bytes(path) + EMPTY_STORES; /* converted, and then rebuilt */
	TRY(copy_store(copy, err));
	return 1;
}

/* Whoever may write only to the directory could replace the database, but not its marker. */
static int check_writable(const char *path, int directory, struct error *err)
{
	static const char *const names[] = { ".", "format", "data.mdb" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (faccessat(directory, names[i], W_OK, AT_EACCESS) && errno != ENOENT)
			return filesystem_failed(path, errno, err);
	return 0;
}

int upgrade_format_1(const char *path, int lock, const char *dest, bool dest_is_sealed,
		     const struct rebuild_order *order, struct rebuild_report *report,
		     struct error *err)
{
	struct upgrade u = { NULL, order, report };
	struct store_copy copy = { path, dest, dest_is_sealed, .write = write_upgraded,
				   .context = &u };
	bool sealed = lock < 0;

	TRY(dest ? 0 : check_writable(path, lock, err));
	TRY(sealed ? 0 : swap_settle(path, err));

	int status = copy_old(path, sealed, &copy, &u, err);

	if (status < 0)
		return status == -EIO ? refuse_damaged(path, err) : status;

	/* After a kill just before this, the next command finds the new database and marks it. */
	int code = (dest && status) || sealed ? 0 : directory_mark(lock, false);

	return code ? filesystem_failed(path, code, err) : status;
}
