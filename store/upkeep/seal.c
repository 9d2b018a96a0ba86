#include "upkeep/seal.h"

#include "upkeep/compact.h"
#include "upkeep/sealed_copy.h"

static const struct store_options options = { .cache = 16 << 20 };

static int add_up(struct store *store, struct seal_totals *totals, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_snapshot(store, &snapshot, err));
	*totals = (struct seal_totals){ snapshot->lines - snapshot->dead->lines,
					store_disk_bytes(store) };
	return 0;
}

int seal(const char *path, const char *dest, struct seal_totals *totals, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;

	TRY(store_open(path, &options, &store, err));
	TRY(sealed_write(store, dest, err));
	store_close(TAKE(store));
	TRY(store_open(dest, &options, &store, err));
	return add_up(store, totals, err);
}

int seal_thaw(const char *path, const char *dest, struct seal_totals *totals, struct error *err)
{
	AUTO(store_close_p) struct store *store = NULL;

	TRY(store_open(path, &options, &store, err));
	TRY(sealed_thaw(store, dest, err));
	return add_up(store, totals, err);
}
