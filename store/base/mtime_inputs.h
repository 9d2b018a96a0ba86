/*
 * Works out a file's mtime from what was read to make it.
 *
 * rsync compares sizes and mtimes, so a file's mtime must move when its content may have changed,
 * and should stay otherwise. It is therefore the time of the latest batch among the file's inputs.
 * A view never says what those are. fs/ starts a recording on its thread before it looks a name up
 * or makes a content, and the store's readers note what they hand out:
 *
 *   selection_run()         the selected lines, and the dead lines that would have matched
 *   facts_next()            each fact, and the dead facts that it passed over
 *   source_get() and so on  the source's last change; source_name() notes nothing
 *   learned_get()           what `learn` stored
 *   jobs/                   each job that it finds or visits, and the lines that a cause cites
 *
 * A node inherits what its lookup and those of its parents read. An object in the store's cache
 * (db/snapshot/cached.h) keeps the inputs that it was made from, and notes them for each later
 * user. parallel_for() passes on what its second thread read. A bare scan notes nothing, so take
 * lines from a selection.
 *
 * Reading too much is safe: it only makes rsync send a file again. Code that searches an index and
 * rejects most of what it sees avoids that with MTIME_SKIM, and notes its finds afterwards.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct mtime_inputs {
	int64_t batch_time; /* of the latest batch that added or removed one, in seconds */
	/* Some may have been removed unseen, so query/removal_mtime.h must allow for that. */
	bool unseen_removals;
	/*
	 * When a rebuild last changed what one of the lines means. That leaves their text as it
	 * was.
	 */
	int64_t reread_time;
};

/* These add to the thread's recording, and do nothing without one. */
void mtime_note(struct mtime_inputs inputs);
void mtime_note_batch(int64_t batch_time);
void mtime_note_unseen_removals(void);

/* Whether noting this batch would change the recording: for a time that is costly to look up. */
bool mtime_would_rise(int64_t batch_time);
/* What the innermost recording has so far. */
struct mtime_inputs mtime_recorded(void);

struct mtime_recording {
	struct mtime_inputs inputs;
	bool on;
};

/* Starts an empty recording, or with false none, and returns the one that this interrupts. */
struct mtime_recording mtime_begin(bool on);
/* Drops the thread's recording, and goes back to the interrupted one. */
void mtime_resume(const struct mtime_recording *interrupted);

#define MTIME_SCOPE(begin) AUTO(mtime_resume) UNUSED struct mtime_recording interrupted_ = (begin)

/* Until the scope ends, what is read goes into a recording of its own, for mtime_recorded(). */
#define MTIME_RECORD MTIME_SCOPE(mtime_begin(true))
/* Until the scope ends, what is read is no input. */
#define MTIME_IGNORE MTIME_SCOPE(mtime_begin(false))
/*
 * As MTIME_IGNORE, for a search of an index. That cannot tell whether it would have found a line
 * that is now dead, so this also notes unseen removals.
 */
#define MTIME_SKIM MTIME_SCOPE((mtime_note_unseen_removals(), mtime_begin(false)))
