#include "base/units.h"
#include "db/snapshot/volume.h"
#include "upkeep/check/verify.h"

enum { STEP_SIZE = SPACE_COUNT, STEP_PAGES, VALUES_AT_ONCE = 1024 };
_Static_assert(STEP_PAGES + 1 == VERIFY_STEPS, "a step for each space, and two more");

/*
 * Reads some values of a space from *key on, and gives 0 at its end. Each stretch has its own
 * transaction, so that a writer can reuse old pages meanwhile.
 */
static int read_stretch(struct env *env, enum space space, struct db_key *key, uint64_t *mended,
			struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct slice value;
	int found = 1;

	TRY(txn_begin(env, &txn, err));
	for (int i = 0; i < VALUES_AT_ONCE && found > 0; i++) {
		found = txn_seek(&txn, space, key, &value, err);
		if (found > 0 && !++key->low && !++key->high)
			found = 0;
	}
	*mended += txn.mended;
	return found;
}

static int verify_space(struct env *env, enum space space, struct error *err)
{
	struct db_key key = { 0 };
	uint64_t mended = 0;
	int more;

	while ((more = read_stretch(env, space, &key, &mended, err)) > 0)
		;
	TRY(more);
	if (mended)
		return error_set(
			err, EIO,
			"data.mdb: one of the two copies of its `%s` table is damaged, and "
			"the other serves",
			env_database_name(space));
	return 0;
}

int verify_database(const struct snapshot *snapshot, unsigned step, struct error *err)
{
	struct env *env = snapshot->volume->env;

	if (step == STEP_PAGES)
		return env_audit(env, true, err);
	if (step != STEP_SIZE)
		return step == SPACE_CHUNKS ? 0 : verify_space(env, step, err);
	if (env_is_cut_short(env))
		return error_set(err, EIO, "data.mdb: it is cut short, at %s",
				 human_bytes(env_disk_bytes(env_path(env))).text);
	return 0;
}
