/*
 * store/text/templates groups messages that differ only in their variables. First mask.h turns each
 * message into a shape, by masking what looks like a variable: `job 4112 of alice ended` becomes
 * `job <*> of alice ended`. The miner (this file) then takes the distinct shapes of a batch. It
 * splits each into words (words.h) and looks for a template that covers it (index.h). Shapes that
 * have none are compared with each other (generalise.h): once bob and carol have stood where alice
 * does, they share the new template `job <*> of <*> ended`.
 *
 * Templates are numbered from 0 in order of creation. A template's text never changes, has no LF,
 * and no two have the same text. A miner serves one thread at a time.
 */
#pragma once

#include "base/intern.h"
#include "base/line.h"

/*
 * How much a line deserves a template of its own. Each standing has its own budget of templates, so
 * a flood of bare text leaves room for warnings.
 */
enum standing {
	STANDING_BARE,   /* may be any text */
	STANDING_LOGGED, /* has a header, a level or a variable */
	STANDING_SEVERE, /* a warning or worse */
	STANDING_COUNT
};

static inline enum standing standing_of(bool has_header, enum level level)
{
	if (level >= LEVEL_WARNING)
		return STANDING_SEVERE;
	return has_header || level != LEVEL_UNKNOWN ? STANDING_LOGGED : STANDING_BARE;
}

struct miner *miner_new(void);
void miner_free(struct miner *m);
DEFINE_AUTO(struct miner, miner_free);

/*
 * Takes the templates of earlier ingests, in order. A text that starts with NUL is that of a
 * retired template: it only holds its number, covers nothing and takes no room.
 */
void miner_restore(struct miner *m, struct slice template);

/*
 * Takes one batch: its distinct shapes, how many lines have each, and the highest standing among
 * those lines. Gives each shape a template, old or new.
 */
void miner_assign(struct miner *m, const struct interner *shapes, const uint32_t *lines,
		  const uint8_t *standings, uint32_t *templates);

const struct interner *miner_templates(const struct miner *m);
