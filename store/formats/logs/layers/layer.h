/* For the layers. Each is a function, and a row of `layers` in peel.c. */
#pragma once

#include "formats/logs/layers/peel.h"

/* If p->message, which is not empty, starts with this layer, takes it off. Else changes nothing. */
typedef bool layer_peeler(struct peeled_line *p);

layer_peeler peel_cri, peel_pod, peel_compose, peel_timestamps, peel_node,
	peel_rank;                                  /* prefixes.c */
layer_peeler peel_syslog, peel_uptime;              /* syslog.c */
layer_peeler peel_envelope, peel_json, peel_logfmt; /* structured/ */
layer_peeler peel_slurm_tag, peel_slurm_header;     /* slurm.c */
layer_peeler peel_own_time;                         /* general.c */

/* Goes on with `inner`, which is part of p->message, and looks for markers only there. */
static inline void peeled_enter(struct peeled_line *p, struct slice inner)
{
	p->message = p->marked = inner;
}

/* Before any peeling: goes on with a copy of the line without its colours. */
void peeled_enter_plain(struct peeled_line *p);
/* Goes on with the text of a string of JSON. */
void peeled_enter_string(struct peeled_line *p, struct slice escaped);

/*
 * Takes what a layer says, where the outer ones have not. Its head_len counts from p->message, so
 * call this before going on. A level that `is_priority` is syslog's.
 */
void peeled_learn(struct peeled_line *p, const struct line_info *said, bool is_priority);
/* Warns of what the layers could not read. */
void peeled_warn(const struct peeled_line *p, struct sink *sink);
/* Notes the program that a layer names. If several layers name one, the innermost counts. */
void peeled_learn_program(struct peeled_line *p, struct slice program, struct slice pid);
