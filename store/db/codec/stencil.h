/*
 * Messages that differ only in the digits of their numbers have the same stencil: the text with
 * those digits masked. That is much quicker to find than a shape or a pattern, and they mostly
 * share those too. A number is any token that is no word (text/token.h), and its digits include the
 * hexadecimal ones.
 */
#pragma once

#include "base/slice.h"

enum { LONGEST_STENCIL = 2048 };

/*
 * Writes the first text.len bytes. False if the text is not ASCII, or no digit in it would be
 * masked. 16 bytes after it may be read.
 */
bool cut_stencil(struct slice text, char stencil[LONGEST_STENCIL]);
/* Whether it is sure that a stencil would mask nothing in a text of ASCII. */
bool is_free_of_numbers(struct slice text);
