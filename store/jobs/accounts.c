#include "jobs/accounts.h"

#include <errno.h>
#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <time.h>

#include "base/clock.h"
#include "jobs/assemble.h"

enum { EPOCH_SECONDS = 60, SLOTS = 1024, NAME_BYTES = 64 };
enum { FIRST_ROOM = 4 << 10, MOST_ROOM = 16 << 20 };

static struct answer {
	int64_t epoch, uid;
	char name[NAME_BYTES];
	uint32_t owner;
} answers[SLOTS];
static pthread_mutex_t answers_lock = PTHREAD_MUTEX_INITIALIZER;

int64_t accounts_epoch(void)
{
	return clock_ns(CLOCK_BOOTTIME) / NANOS / EPOCH_SECONDS + 1;
}

/*
 * Looks up an account by name or, if that is NULL, by uid. Returns 1 if there is one, 0 if not, and
 * -1 on failure. The entry's texts lie in `room`.
 */
static int ask(const char *name, uid_t uid, struct passwd *entry, struct buf *room)
{
	struct passwd *found = NULL;
	int cause = ERANGE;

	for (size_t n = FIRST_ROOM; cause == ERANGE && n <= MOST_ROOM; n *= 4)
		cause = name ? getpwnam_r(name, entry, buf_room(room, n), n, &found)
			     : getpwuid_r(uid, entry, buf_room(room, n), n, &found);
	return cause && cause != ENOENT && cause != ESRCH ? -1 : found != NULL;
}

static uint32_t look_up(const char *name, int64_t uid)
{
	struct slice text = slice_of(name);
	AUTO_BUF room = { 0 };
	struct passwd entry;
	uint64_t number;
	int found = text.len && !slice_ends(text, S("+")) ? ask(name, 0, &entry, &room) : 0;

	if (found)
		return found > 0 && (uid < 0 || uid == entry.pw_uid) ? entry.pw_uid : NO_OWNER;
	/* A scheduler that knows no name prints the number. */
	if (uid < 0 && slice_to_u64(text, &number) && number < UINT32_MAX)
		uid = (int64_t)number;
	if (slice_to_u64(text, &number) && number == (uint64_t)uid)
		text.len = 0;
	if (uid < 0 || uid >= UINT32_MAX)
		return NO_OWNER;
	/* The uid of a deleted account may have gone to someone else. */
	found = ask(NULL, (uid_t)uid, &entry, &room);
	return !found || (found > 0 && may_be_equal(text, slice_of(entry.pw_name))) ? (uint32_t)uid
										    : NO_OWNER;
}

uint32_t account_find(struct slice name, int64_t uid)
{
	struct answer *slot = &answers[slice_hash(name, (uint64_t)uid) % SLOTS];
	int64_t epoch = accounts_epoch();

	if (slice_has(name, '\0'))
		return NO_OWNER;
	pthread_mutex_lock(&answers_lock);

	struct answer answer = *slot;

	pthread_mutex_unlock(&answers_lock);
	if (answer.epoch == epoch && answer.uid == uid && slice_eq(slice_of(answer.name), name))
		return answer.owner;

	AUTO_FREE char *text = slice_dup(name);

	answer = (struct answer){ epoch, uid, .owner = look_up(text, uid) };
	if (name.len < NAME_BYTES) {
		memcpy(answer.name, text, name.len);
		pthread_mutex_lock(&answers_lock);
		*slot = answer;
		pthread_mutex_unlock(&answers_lock);
	}
	return answer.owner;
}

bool group_find(struct slice name, uint32_t *gid)
{
	AUTO_FREE char *text = slice_dup(name);
	AUTO_BUF room = { 0 };
	struct group *found = NULL;
	struct group entry;
	uint64_t number;

	for (size_t n = FIRST_ROOM; n <= MOST_ROOM; n *= 4)
		if (getgrnam_r(text, &entry, buf_room(&room, n), n, &found) != ERANGE)
			break;
	if (!found && (!slice_to_u64(name, &number) || number >= UINT32_MAX))
		return false;
	*gid = found ? found->gr_gid : (uint32_t)number;
	return true;
}
