/* `tallyfs __complete WORD...`, which the shells' completion calls. */
#pragma once

#include <stddef.h>

/*
 * `words` are those after "tallyfs", unquoted; the last is being typed. Prints "files" or
 * "directories" where the shell should offer those. Otherwise prints "words", and then a line for
 * each word that could take the last one's place. After one that ends in / or =, more follows.
 */
void complete(char *const *words, size_t count);
