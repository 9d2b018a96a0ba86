/*
 * tools holds the tallyfs program, beside the scripts that build, lint and benchmark it. main.c
 * finds the subcommand, parses the arguments by its table of flags into a `struct call`, and runs
 * it. A subcommand checks the values, has store/ or fs/ do the work, prints the outcome, and
 * returns the exit status. --help and the shells' completion come from the same tables.
 *
 * A subcommand is a file that defines a `struct command`, and a row in main.c.
 */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "base/slice.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

struct flag {
	const char *name;     /* --name, or NULL */
	char letter;          /* -l, or 0 */
	const char *argument; /* as --help shows it; NULL if it takes none */
	const char *help;
};

struct call {
	const struct command *command;
	char **operands;
	size_t operand_count;
	size_t trailing_count; /* how many of the operands follow `--` */
	VEC(struct given {
		const struct flag *flag;
		const char *value; /* "" if it takes none */
	}) flags;                  /* in the order given */
};

struct command {
	const char *name, *operands, *summary;
	size_t min_operands, max_operands;
	const struct flag *flags;  /* ended by an empty row; may be NULL */
	void (*print_notes)(void); /* ends its --help; may be NULL */
	int (*run)(const struct call *call);
};

/* Every command, then NULL. */
extern const struct command *const commands[];
/* NULL if there is none. */
const struct command *command_named(const char *name);

/* The last value given for the flag with this long name, or NULL. */
const char *call_flag(const struct call *call, const char *name);

/* All the values given for that flag, and then NULL. The caller frees the array. */
const char **call_flag_values(const struct call *call, const char *name);
/* Sets `out` to the flag's number, or to 0 if it is absent. Gives EXIT_USAGE after a complaint. */
int call_number(const struct call *call, const char *flag, unsigned least, unsigned most,
		unsigned *out);

/* Prints "tallyfs: message" on standard error, safely for a terminal. */
void complain(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
/* Complains and returns EXIT_FAILED. */
int command_failed(const struct error *err);
/* Complains, adds the usage line and returns EXIT_USAGE. */
int command_misused(const struct call *call, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

extern const struct command ingest_command, mount_command, unmount_command, ls_command, cat_command,
	status_command, check_command, learn_command, forget_command, compact_command,
	rebuild_command, seal_command;
