/*
 * store/formats/logs/loghub has the readers of supercomputers' logs as Loghub, a public collection
 * for research, gives them: BlueGene/L, Thunderbird and LANL's. Their fields stand in a fixed
 * order, so each reader takes them by position. The first two start a line with the prefix below,
 * which has its time and host; the level comes from what follows.
 */
#pragma once

#include "formats/logs/common.h"

/* Takes `LABEL EPOCH 2005.06.03 HOST `, and sets the time and the host. */
bool loghub_take_prefix(struct slice *in, struct line_info *info);
