/*
 * Cuts a regex that PCRE2 has accepted into its elements. It knows the common syntax only, and
 * refuses the rest, such as backreferences and verbs: its callers then leave everything to PCRE2.
 */
#pragma once

#include "base/alloc.h"
#include "base/slice.h"

enum element_kind {
	ELEMENT_LITERAL,    /* a printable ASCII character, which is the last byte of its text */
	ELEMENT_CLASS,      /* anything else that matches one character */
	ELEMENT_LINE_START, /* ^ or \A */
	ELEMENT_LINE_END,   /* $, \z or \Z */
	ELEMENT_BOUNDARY,   /* \b or \B */
	ELEMENT_GROUP,      /* these three open a group */
	ELEMENT_ATOMIC_GROUP,
	ELEMENT_LOOKAROUND,
	ELEMENT_CLOSE,
	ELEMENT_BAR,
	ELEMENT_END, /* of the regex */
};

#define WITHOUT_LIMIT UINT32_MAX

struct regex_element {
	enum element_kind kind;
	struct slice text;    /* without its quantifier */
	uint32_t least, most; /* how often it stands; a group's are with its ELEMENT_CLOSE */
	bool is_possessive;
	bool ignores_case;
};

struct regex_elements {
	VEC(struct regex_element) list;
};

void regex_elements_release(struct regex_elements *elements);
/* False at syntax that it does not know. Options such as (?i) leave no element of their own. */
bool regex_split(struct slice pattern, struct regex_elements *out);

static inline bool opens_group(enum element_kind kind)
{
	return kind >= ELEMENT_GROUP && kind <= ELEMENT_LOOKAROUND;
}
