#include "tools/command.h"

#include <stdio.h>

#include "base/escape.h"

const char *call_flag(const struct call *call, const char *name)
{
	const char *value = NULL;

	vec_each(given, &call->flags)
		if (given->flag->name && !strcmp(given->flag->name, name))
			value = given->value;
	return value;
}

__attribute__((format(printf, 1, 0))) static void vcomplain(const char *fmt, va_list args)
{
	AUTO_BUF raw = { 0 };
	AUTO_BUF safe = { 0 };

	buf_vprintf(&raw, fmt, args);
	escape_terminal(&safe, buf_slice(&raw));
	fprintf(stderr, "tallyfs: %s\n", buf_string(&safe));
}

void complain(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vcomplain(fmt, args);
	va_end(args);
}

int command_failed(const struct error *err)
{
	complain("%s", err->text);
	return EXIT_FAILED;
}

int command_misused(const struct call *call, const char *fmt, ...)
{
	const struct command *command = call->command;
	va_list args;

	va_start(args, fmt);
	vcomplain(fmt, args);
	va_end(args);
	fprintf(stderr, "usage: tallyfs %s %s\n`tallyfs %s --help` says more.\n", command->name,
		command->operands, command->name);
	return EXIT_USAGE;
}

int call_number(const struct call *call, const char *flag, unsigned least, unsigned most,
		unsigned *out)
{
	const char *text = call_flag(call, flag);
	uint64_t number = 0;

	if (text && (!slice_to_u64(slice_of(text), &number) || number < least || number > most))
		return command_misused(call, "--%s takes a number from %u to %u, not \"%s\"", flag,
				       least, most, text);
	*out = (unsigned)number;
	return EXIT_DONE;
}

const char **call_flag_values(const struct call *call, const char *name)
{
	const char **values = xcalloc(call->flags.len + 1, sizeof(*values));
	size_t count = 0;

	vec_each(given, &call->flags)
		if (given->flag->name && !strcmp(given->flag->name, name))
			values[count++] = given->value;
	return values;
}
