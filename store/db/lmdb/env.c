/* Opens a database, keeps its map large enough, and starts and ends transactions. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "db/disk/filesystem.h"
#include "db/lmdb/env_private.h"
#include "db/lmdb/page_audit.h"

_Static_assert(MDB_VERSION_MAJOR == 0 && MDB_VERSION_MINOR == 9,
	       "stores are files of LMDB 0.9, which other versions need not read");

enum { DEFAULT_MAP_STEP = 64 << 20, TIGHT_MAP_STEP = 2 << 20, MOST_RETRIES = 100 };

static const struct mode {
	bool creates;
	unsigned flags;
} modes[] = {
	[ENV_READ] = { false, MDB_RDONLY },
	[ENV_WRITE] = { false, 0 },
	[ENV_CREATE] = { true, 0 },
	[ENV_SEALED] = { false, MDB_RDONLY | MDB_NOLOCK },
	[ENV_SEAL] = { true, MDB_NOLOCK | MDB_NOSYNC },
	[ENV_SCRATCH] = { true, MDB_NOLOCK | MDB_NOSYNC },
};

const char *env_database_name(unsigned database)
{
	static const char *const names[DATABASES] = {
		"meta",    "segments", "chunks", "dead",      "hosts",
		"sources", "names",    "files",  "templates", "copies",
	};

	return names[database];
}

const char *env_path(const struct env *env)
{
	return env->path;
}

int env_fd(const struct env *env)
{
	int fd = -1;

	mdb_env_get_fd(env->mdb, &fd);
	return fd;
}

uint64_t env_used_bytes(const struct env *env)
{
	return pages_claimed(env_fd(env));
}

int env_failed(const struct env *env, int rc, struct error *err)
{
	if (rc == BAD_LOCK)
		return error_set(err, EIO,
				 "%s: lock.mdb is damaged and in use; unmount the store and end "
				 "whatever writes to it, and the next command makes a new one",
				 env->path);
	if (rc == MDB_READERS_FULL)
		return error_set(err, EAGAIN, "%s: more than %d reads at once; try again",
				 env->path, MAX_READERS);
	if (rc > 0)
		return filesystem_failed(env->path, rc, err);
	return env_damaged(env, "a page of data.mdb", err);
}

void env_report(const struct env *env, const char *what, struct error *err)
{
	bool cut = env->mdb && env_is_cut_short(env);

	error_format(err, EIO, "%s: the store is damaged: %s%s cannot be read", env->path,
		     cut ? "data.mdb is cut short, and " : "", what);
}

int env_too_new(const struct env *env, struct error *err)
{
	return error_set(err, ENOTSUP,
			 "%s: the store holds something that this tallyfs does not know; use a "
			 "newer tallyfs",
			 env->path);
}

static bool address_space_is_limited(void)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur != RLIM_INFINITY;
}

static size_t map_size(const struct env *env, uint64_t needed)
{
	uint64_t headroom = address_space_is_limited() ? MIN(env->map_step, TIGHT_MAP_STEP)
						       : needed / 8 + env->map_step;

	return (needed + headroom + 0xffff) & ~(size_t)0xffff;
}

struct resizing {
	MDB_env *mdb;
	size_t size;
};

/* LMDB unmaps before it maps, and cannot go on if that fails. So this asks for the room first. */
static int try_room(void *context)
{
	const struct resizing *r = context;
	MDB_envinfo info;

	mdb_env_info(r->mdb, &info);

	size_t more = r->size > info.me_mapsize ? r->size - info.me_mapsize : 1;
	void *room = mmap(NULL, more, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return room == MAP_FAILED ? ENOMEM : munmap(room, more);
}

static int remap(void *context)
{
	const struct resizing *r = context;

	return mdb_env_set_mapsize(r->mdb, r->size);
}

int env_grow_map(struct env *env, uint64_t extra)
{
	pthread_rwlock_wrlock(&env->map_lock);

	uint64_t used = env_used_bytes(env);
	struct resizing r = { env->mdb, map_size(env, used + extra) };
	int rc = used ? env->map_failure : MDB_CORRUPTED;

	if (!rc)
		rc = guard_run(try_room, &r);
	if (!rc) {
		env->map = NULL;
		env->mapped_bytes = r.size;
		rc = env->map_failure = guard_run(remap, &r);
	}
	pthread_rwlock_unlock(&env->map_lock);
	return rc;
}

struct beginning {
	struct env *env;
	unsigned flags;
	MDB_txn **txn;
	bool lock_is_sound;
};

/* Touches both files first, so that a fault comes before LMDB has taken a mutex or memory. */
static int begin_once(void *context)
{
	struct beginning *b = context;
	MDB_envinfo info;

	b->lock_is_sound = !lock_file_is_garbage(&b->env->lock);
	if (!b->lock_is_sound)
		return BAD_LOCK;
	mdb_env_info(b->env->mdb, &info);

	int rc = mdb_txn_begin(b->env->mdb, NULL, b->flags, b->txn);

	/* Killed readers keep their slots, and would pin old pages for good. */
	if (rc == MDB_READERS_FULL || (!rc && !b->flags))
		mdb_reader_check(b->env->mdb, NULL);
	return rc;
}

int env_begin(struct env *env, unsigned flags, MDB_txn **txn)
{
	for (int tries = 0;; tries++) {
		struct beginning b = { env, flags, txn };

		pthread_rwlock_rdlock(&env->map_lock);

		int rc = env->map_failure ? env->map_failure : guard_run(begin_once, &b);

		if (!rc)
			return 0;
		pthread_rwlock_unlock(&env->map_lock);
		if (rc == GUARD_TRIPPED && !b.lock_is_sound)
			return BAD_LOCK;
		if (tries == MOST_RETRIES || (rc != MDB_MAP_RESIZED && rc != MDB_READERS_FULL))
			return rc;
		if (rc == MDB_MAP_RESIZED && (rc = env_grow_map(env, 0)))
			return rc;
	}
}

static int abort_txn(void *txn)
{
	mdb_txn_abort(txn);
	return 0;
}

static int commit_txn(void *txn)
{
	return mdb_txn_commit(txn);
}

int env_finish(struct env *env, MDB_txn *txn, int rc)
{
	if (rc || (rc = guard_run(commit_txn, txn)) == GUARD_TRIPPED)
		guard_run(abort_txn, txn);
	pthread_rwlock_unlock(&env->map_lock);
	return rc;
}

struct opening {
	struct env *env;
	MDB_txn *txn;
	unsigned database, flags;
};

static int open_database(void *context)
{
	const struct opening *o = context;

	return mdb_dbi_open(o->txn, env_database_name(o->database), o->flags,
			    &o->env->databases[o->database]);
}

static int create_databases(struct env *env)
{
	struct opening o = { env, .flags = MDB_CREATE };
	int rc = env_begin(env, 0, &o.txn);

	if (rc)
		return rc;
	for (; o.database < DATABASES && !rc; o.database++)
		rc = open_database(&o);
	return env_finish(env, o.txn, rc);
}

/* Each has its own transaction, so that one that is damaged leaves the others readable. */
static int open_databases(struct env *env)
{
	for (struct opening o = { env }; o.database < DATABASES; o.database++) {
		int rc = env_begin(env, MDB_RDONLY, &o.txn);

		if (rc)
			return rc;
		rc = env_finish(env, o.txn, guard_run(open_database, &o));
		if (rc == ENOMEM)
			return rc;
		if (rc)
			env->databases[o.database] = 0;
	}
	return 0;
}

uint64_t env_disk_bytes(const char *path)
{
	AUTO_FREE char *file = xprintf("%s/data.mdb", path);
	struct stat st;

	return stat(file, &st) ? 0 : (uint64_t)st.st_size;
}

int env_short_write(const struct env *env)
{
	struct stat st; /* by its descriptor, as a scratch database has no name */
	uint64_t size = fstat(env_fd(env), &st) ? env_disk_bytes(env->path) : (uint64_t)st.st_size;

	return filesystem_short_write(env->path, size);
}

bool env_is_replaced(const struct env *env)
{
	struct stat st;

	return !stat(env->file, &st) &&
	       (st.st_ino != env->identity.st_ino || st.st_dev != env->identity.st_dev ||
		lock_file_is_replaced(&env->lock));
}

bool env_is_cut_short(const struct env *env)
{
	uint64_t used = env_used_bytes(env); /* first, as a writer may be extending the file */
	struct stat st;

	return !fstat(env_fd(env), &st) && (uint64_t)st.st_size < used;
}

/* LMDB would take an empty file for a new database, and believes any size that a header gives. */
static int inspect_file(const struct env *env, enum env_mode mode, uint64_t *used,
			struct error *err)
{
	int fd = open(env->file, (mode == ENV_WRITE ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 && errno != ENOENT && errno != EISDIR)
		return filesystem_failed(env->path, errno, err);
	if (fd < 0)
		return env_damaged(env, "data.mdb", err);
	*used = pages_claimed(fd);

	const char *machine = *used ? NULL : pages_other_machine(fd);

	close(fd);
	if (machine)
		return error_set(
			err, ENOTSUP,
			"%s: the store was written on a %s machine, and opens only on such "
			"a one; ingest its files here, or copy its lines with `tallyfs cat`",
			env->path, machine);
	if (mode == ENV_SEALED && *used > env_disk_bytes(env->path))
		return error_set(
			err, EIO,
			"%s: the sealed store is cut short: data.mdb has %s of its %s bytes; "
			"copy it again",
			env->path, human_count(env_disk_bytes(env->path)).text,
			human_count(*used).text);
	return *used ? 0 : env_damaged(env, "the header of data.mdb", err);
}

static void assertion_failed(UNUSED MDB_env *mdb, UNUSED const char *text)
{
	guard_trip();
}

static int open_files(void *context)
{
	const struct opening *o = context;

	return mdb_env_open(o->env->mdb, o->env->path, MDB_NOTLS | MDB_NORDAHEAD | o->flags, 0600);
}

static int open_lmdb(struct env *env, enum env_mode mode, uint64_t used)
{
	int rc = mdb_env_create(&env->mdb);

	if (rc)
		return rc;
	mdb_env_set_assert(env->mdb, assertion_failed);
	mdb_env_set_maxdbs(env->mdb, DATABASES);
	mdb_env_set_maxreaders(env->mdb, MAX_READERS);
	env->mapped_bytes = map_size(env, used);
	mdb_env_set_mapsize(env->mdb, env->mapped_bytes);
	rc = guard_run(open_files, &(struct opening){ env, .flags = modes[mode].flags });
	if ((rc == MDB_INVALID || rc == MDB_VERSION_MISMATCH) && lock_file_is_garbage(&env->lock))
		return BAD_LOCK;
	if (rc)
		return rc;
	if (fstat(env_fd(env), &env->identity))
		return errno;
	env->is_foreign = mode == ENV_SEALED && geteuid() && geteuid() != env->identity.st_uid;
	return modes[mode].creates ? create_databases(env) : open_databases(env);
}

static int open_checked(struct env *env, enum env_mode mode, struct error *err)
{
	uint64_t used = 0;

	if (!modes[mode].creates)
		TRY(inspect_file(env, mode, &used, err));
	if (!(modes[mode].flags & MDB_NOLOCK))
		TRY(lock_file_open(&env->lock, env->path, mode != ENV_READ, err));

	int rc = open_lmdb(env, mode, used);

	if (rc == EIO && modes[mode].creates)
		rc = env_short_write(env);
	if (rc == ENOMEM && used > env_disk_bytes(env->path))
		return env_damaged(env, "the end of data.mdb", err);
	env->audited = modes[mode].creates;
	return rc ? env_failed(env, rc, err) : 0;
}

int env_open(const char *path, enum env_mode mode, size_t map_step, struct env **out,
	     struct error *err)
{
	AUTO(env_close_p) struct env *env = NEW(struct env);

	env->path = xstrdup(path);
	env->file = xprintf("%s/data.mdb", path);
	env->map_step = map_step ? map_step : DEFAULT_MAP_STEP;
	pthread_rwlock_init(&env->map_lock, NULL);

	int status = open_checked(env, mode, err);

	if (mode == ENV_SCRATCH) {
		unlink(env->file);
		*env->file = '\0';
	}
	TRY(status);
	*out = TAKE(env);
	return 0;
}

void env_close(struct env *env)
{
	lock_file_mend_size(&env->lock);
	if (env->mdb)
		mdb_env_close(env->mdb);
	lock_file_close(&env->lock);
	pthread_rwlock_destroy(&env->map_lock);
	free(env->path);
	free(env->file);
	free(env);
}
