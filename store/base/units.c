#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/alloc.h"

struct label human_count(uint64_t count)
{
	struct label label = { 0 };
	char digits[21];
	int n = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0, out = 0; i < n; i++) {
		if (i && (n - i) % 3 == 0)
			label.text[out++] = ',';
		label.text[out++] = digits[i];
	}
	return label;
}

struct label human_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB" };
	struct label label;
	double amount = (double)bytes;
	size_t unit = 0;

	for (; amount >= 999.95; unit++)
		amount /= 1000;
	snprintf(label.text, sizeof(label.text), "%.*f %s", unit ? 1 : 0, amount, units[unit]);
	return label;
}

struct label human_amount(double value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	struct label label;
	size_t i = 0;

	for (; fabs(value) >= 1000 && fabs(value) < 1e21 && i + 1 < COUNT_OF(prefixes); i++)
		value /= 1000;
	snprintf(label.text, sizeof(label.text), "%.4g%s", value + 0.0, prefixes[i]);
	return label;
}

struct label human_duration(uint64_t seconds)
{
	static const struct {
		unsigned seconds;
		const char *name;
	} units[] = { { 86400, "d" }, { 3600, "h" }, { 60, "min" }, { 1, "s" } };
	struct label label;
	size_t i = 0;

	while (i + 1 < COUNT_OF(units) && seconds < units[i].seconds)
		i++;

	int n = snprintf(label.text, sizeof(label.text), "%" PRIu64 " %s",
			 seconds / units[i].seconds, units[i].name);
	unsigned rest = seconds % units[i].seconds;

	if (i + 1 < COUNT_OF(units) && rest >= units[i + 1].seconds)
		snprintf(label.text + n, sizeof(label.text) - (size_t)n, " %u %s",
			 rest / units[i + 1].seconds, units[i + 1].name);
	return label;
}

bool parse_size(struct slice text, uint64_t *bytes)
{
	static const char prefixes[] = "kmgt";
	uint64_t number;
	unsigned shift = 0;

	if (!slice_take_u64(&text, &number))
		return false;

	const char *prefix = text.len ? memchr(prefixes, to_lower(*text.ptr), 4) : NULL;

	if (prefix) {
		shift = 10 * (unsigned)(prefix - prefixes + 1);
		text = slice_from(text, 1);
		slice_skip(&text, S("i"));
	}
	if ((text.len && !slice_eq_nocase(text, S("b"))) || number > UINT64_MAX >> shift)
		return false;
	*bytes = number << shift;
	return true;
}
