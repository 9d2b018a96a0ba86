/* Finds the subcommand, parses its flags from its table and prints help. */
#include <getopt.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/buf.h"
#include "db/disk/directory.h"
#include "db/store.h"
#include "tools/command.h"
#include "tools/complete.h"

const struct command *const commands[] = {
	&ingest_command,
	&mount_command,
	&unmount_command,
	&ls_command,
	&cat_command,
	&status_command,
	&check_command,
	&learn_command,
	&forget_command,
	&compact_command,
	&rebuild_command,
	&seal_command,
	NULL,
};

/* getopt's value for a flag that has no letter is this plus its row. */
enum { FIRST_LONG = 256, HELP_COLUMN = 26, SUMMARY_COLUMN = 30 };

static void print_overview(FILE *out)
{
	fputs("tallyfs turns a cluster's logs, job records and counters into a read-only "
	      "filesystem.\n\nusage: tallyfs COMMAND ...\n\n",
	      out);
	for (const struct command *const *c = commands; *c; c++) {
		int width = fprintf(out, "  %-8s %s", (*c)->name, (*c)->operands);

		if (width >= SUMMARY_COLUMN) {
			fputc('\n', out);
			width = 0;
		}
		fprintf(out, "%*s%s\n", SUMMARY_COLUMN - width, "", (*c)->summary);
	}
	fputs("\n`tallyfs COMMAND --help` lists its options; `tallyfs --version` gives the "
	      "version.\n"
	      "Exit status: 0 done, 1 something failed or was not stored, 2 wrong call.\n",
	      out);
}

static void print_help(const struct command *command)
{
	printf("usage: tallyfs %s %s%s\n\n%s.\n", command->name, command->operands,
	       command->flags ? " [OPTION]..." : "", command->summary);
	for (const struct flag *f = command->flags; f && f->help; f++) {
		AUTO_BUF form = { 0 };

		if (f->letter)
			buf_printf(&form, "-%c%s", f->letter, f->name ? ", " : "");
		if (f->name)
			buf_printf(&form, "--%s", f->name);
		if (f->argument)
			buf_printf(&form, " %s", f->argument);
		printf("%s  %-*s %s\n", f == command->flags ? "\n" : "", HELP_COLUMN - 3,
		       buf_string(&form), f->help);
	}
	if (command->print_notes) {
		putchar('\n');
		command->print_notes();
	}
}

static int flag_value(const struct command *command, const struct flag *f)
{
	return f->letter ? f->letter : FIRST_LONG + (int)(f - command->flags);
}

/* getopt has moved the `--` before the operands; `typed` has the words in their first order. */
static size_t count_trailing(const struct call *call, char *const *typed, size_t count)
{
	const char *dashes = call->operands[-1];

	if (strcmp(dashes, "--") != 0 ||
	    (call->flags.len && vec_last(&call->flags)->value == dashes))
		return 0;
	for (size_t i = 0; i < count; i++)
		if (typed[i] == dashes)
			return count - 1 - i;
	return 0;
}

static int run(const struct command *command, int argc, char **argv)
{
	AUTO_FREE VEC(struct option) longs = { 0 };
	AUTO_BUF letters = { 0 };
	struct call call = { .command = command };
	AUTO_FREE char **typed = xcalloc((size_t)argc, sizeof(*typed));
	int status = -1;

	memcpy(typed, argv, (size_t)argc * sizeof(*typed));
	buf_adds(&letters, ":h");
	for (const struct flag *f = command->flags; f && f->help; f++) {
		if (f->letter)
			buf_printf(&letters, "%c%s", f->letter, f->argument ? ":" : "");
		if (f->name)
			vec_push(&longs, (struct option){ f->name, f->argument != NULL, NULL,
							  flag_value(command, f) });
	}
	vec_push(&longs, (struct option){ "help", no_argument, NULL, 'h' });
	vec_push(&longs, (struct option){ 0 });

	for (int c; status < 0 &&
		    (c = getopt_long(argc, argv, buf_string(&letters), longs.at, NULL)) != -1;) {
		if (c == 'h') {
			print_help(command);
			status = EXIT_DONE;
		} else if (c == ':') {
			status = command_misused(&call, "%s needs a value", argv[optind - 1]);
		} else if (c == '?' && optopt && optopt < FIRST_LONG) {
			status = command_misused(&call, "unknown option -%c", optopt);
		} else if (c == '?') {
			status = command_misused(&call, "unknown option %s", argv[optind - 1]);
		}
		for (const struct flag *f = command->flags; f && f->help; f++)
			if (flag_value(command, f) == c)
				vec_push(&call.flags,
					 (struct given){ f, f->argument ? optarg : "" });
	}
	call.operands = argv + optind;
	call.operand_count = (size_t)(argc - optind);
	call.trailing_count = count_trailing(&call, typed, (size_t)argc);
	if (status < 0 && call.operand_count < command->min_operands)
		status = command_misused(&call, "too few arguments");
	if (status < 0 && call.operand_count > command->max_operands)
		status = command_misused(&call, "too many arguments");
	if (status < 0)
		status = command->run(&call);
	vec_release(&call.flags);
	return status;
}

const struct command *command_named(const char *name)
{
	const struct command *const *c = commands;

	while (*c && strcmp(name, (*c)->name) != 0)
		c++;
	return *c;
}

/* For a line of fstab, mount(8) runs `tallyfs STORE DIR -o OPTIONS`. No command has a slash. */
static bool is_from_fstab(int argc, char **argv)
{
	return argc > 3 && strchr(argv[1], '/') && !strcmp(argv[3], "-o");
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_overview(stdout);
		return EXIT_DONE;
	}
	if (!strcmp(argv[1], "--version")) {
		printf("tallyfs %s (store format %d)\n", TALLYFS_VERSION, STORE_FORMAT);
		return EXIT_DONE;
	}
	if (!strcmp(argv[1], "__complete")) {
		complete(argv + 2, (size_t)argc - 2);
		return EXIT_DONE;
	}
	if (is_from_fstab(argc, argv))
		return run(&mount_command, argc, argv);

	const struct command *command = command_named(argv[1]);

	if (command)
		return run(command, argc - 1, argv + 1);
	complain("unknown command %s; `tallyfs --help` lists them", argv[1]);
	return EXIT_USAGE;
}

static void live_within_limits(void)
{
	enum { THREAD_STACK = 1 << 20 };
	struct rlimit addresses;
	pthread_attr_t attributes;

	/* A write past ulimit -f then fails, and gets a message. */
	signal(SIGXFSZ, SIG_IGN);
	if (getrlimit(RLIMIT_AS, &addresses) || addresses.rlim_cur == RLIM_INFINITY)
		return;

		/*
		 * Under ulimit -v, each thread would reserve 64 MiB for its arena and 8 MiB for its
		 * stack.
		 */
#ifdef __GLIBC__
	mallopt(M_ARENA_MAX, 1);
#endif
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv)
{
	live_within_limits();

	int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		complain("standard output: %s", strerror(errno));
		return EXIT_FAILED;
	}
	return status;
}
