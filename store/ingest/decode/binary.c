#include "ingest/decode/binary.h"

#include "base/line.h"

static const struct signature {
	struct slice magic;
	const char *kind;
} signatures[] = {
	{ MAGIC_BYTES("\177ELF"), " (ELF)" },
	{ MAGIC_BYTES("\x89PNG"), " (PNG image)" },
	{ MAGIC_BYTES("\xff\xd8\xff\xe0"), " (JPEG image)" },
	{ MAGIC_BYTES("\xff\xd8\xff\xe1"), " (JPEG image)" },
	{ MAGIC_BYTES("GIF87a"), " (GIF image)" },
	{ MAGIC_BYTES("GIF89a"), " (GIF image)" },
	{ MAGIC_BYTES("%PDF-"), " (PDF)" },
	{ MAGIC_BYTES("\x89HDF"), " (HDF5)" },
	{ MAGIC_BYTES("SQLite format 3\0"), " (SQLite database)" },
	{ MAGIC_BYTES("PERFILE2"), " (perf.data); pipe it in from perf script" },
	{ MAGIC_BYTES("PK\3\4"), " (zip); unpack it, or save a spreadsheet as CSV" },
	{ MAGIC_BYTES("PK\5\6"), " (zip)" },
	{ MAGIC_BYTES("7z\xbc\xaf\x27\x1c"), " (7-Zip); unpack it first" },
	{ MAGIC_BYTES("\x04\x22\x4d\x18"), " (lz4); pipe it in from lz4cat" },
	{ MAGIC_BYTES("\x1f\x9d"), " (compress); pipe it in from zcat" },
	{ MAGIC_BYTES("\0\5\x16\7"), " (macOS attributes)" },
};

/* These can be nearly all NULs, with too little else to judge by. */
static const char *const login_records[] = {
	"wtmp", "btmp", "utmp", "lastlog", "faillog", "tallylog",
};

/* A control byte that programs do not write to terminals. */
static bool is_odd(unsigned char c)
{
	return (c < ' ') & ((c < '\a') | (c > '\017')) & (c != '\033');
}

static bool is_printable(struct slice text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = (unsigned char)text.ptr[i];

		if ((c < ' ' || c > '~') && !is_space(text.ptr[i]))
			return false;
	}
	return true;
}

static bool starts_with_proper_line(struct slice sample)
{
	enum { SHORTEST = 16 };
	struct slice line;

	return slice_cut(&sample, '\n', &line) && line.len >= SHORTEST && is_printable(line);
}

static bool has_many_proper_lines(struct slice sample)
{
	enum { SHORTEST = 8 };
	struct slice rest = sample, line;
	size_t proper = 0;

	while (slice_cut(&rest, '\n', &line))
		if (line.len >= SHORTEST && is_printable(line))
			proper += line.len;
	return proper * 4 > sample.len;
}

struct byte_census {
	size_t solid, odd, lines; /* bytes other than NUL, odd ones, and LFs */
	size_t gaps;              /* runs of NULs */
	int odd_kinds;
};

static struct byte_census take_census(struct slice sample)
{
	struct byte_census census = { 0 };
	uint32_t kinds = 0;

	for (size_t i = 0; i < sample.len; i++) {
		unsigned char c = (unsigned char)sample.ptr[i];

		census.solid += c != 0;
		census.lines += c == '\n';
		if (!c) {
			census.gaps += !i || sample.ptr[i - 1];
		} else if (is_odd(c)) {
			census.odd++;
			kinds |= UINT32_C(1) << c;
		}
	}
	census.odd_kinds = __builtin_popcount(kinds);
	return census;
}

/* Small integers at the start give away a format that goes on with strings. */
static bool starts_with_integers(struct slice sample)
{
	enum { HEADER_SIZE = 128, MANY_GAPS = 6 };
	struct byte_census c = take_census(slice_head(sample, HEADER_SIZE));

	return c.odd_kinds >= 2 && c.gaps >= MANY_GAPS + c.lines;
}

/* Judges by the mix of bytes alone. */
static bool looks_binary(struct slice sample)
{
	/* Random bytes are 1 in 11 odd, of 22 kinds. Text with odd separators has few kinds. */
	enum { RARE = 32, MANY_KINDS = 5, MANY_GAPS = 8 };
	struct byte_census c = take_census(sample);
	bool noise = c.odd_kinds >= MANY_KINDS && c.odd * RARE > c.solid;
	bool fields = c.gaps >= MANY_GAPS + 2 * c.lines && c.gaps * RARE > c.solid;

	/* A log that quotes binary data still starts with a proper line, or has many. */
	if (starts_with_proper_line(sample))
		return false;
	return starts_with_integers(sample) ||
	       ((noise || fields) && !has_many_proper_lines(sample));
}

bool has_odd_byte(struct slice text)
{
	unsigned char found = 0;

	for (size_t i = 0; i < text.len; i++)
		found |= is_odd((unsigned char)text.ptr[i]);
	return found;
}

/* copytruncate leaves a hole as long as the old log. What follows it decides. */
static bool is_binary_past_hole(struct stream *s)
{
	enum { FEW_NULS = 512 };
	char piece[HEAD_SIZE];
	AUTO_BUF sample = { 0 };
	struct error err;
	ssize_t got = 0;

	while (sample.len < HEAD_SIZE && s->position <= LINE_LIMIT &&
	       (got = stream_read(s, piece, sizeof(piece), &err)) > 0) {
		struct slice rest = { piece, (size_t)got };

		while (!sample.len && rest.len && !rest.ptr[0])
			rest = slice_from(rest, 1);
		buf_add(&sample, rest);
	}
	bool only_nuls = !got && !sample.len && s->position >= FEW_NULS;

	s->position = 0;
	return only_nuls || looks_binary(buf_slice(&sample));
}

const char *binary_kind(struct stream *s, struct slice head, struct slice file_name)
{
	if (!has_odd_byte(head))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(signatures); i++)
		if (slice_starts(head, signatures[i].magic))
			return signatures[i].kind;
	for (size_t i = 0; i < COUNT_OF(login_records); i++)
		if (slice_starts(file_name, slice_of(login_records[i])) &&
		    !has_many_proper_lines(head))
			return " (login records); pipe them in from last or lastlog";
	return (head.ptr[0] ? looks_binary(head) : is_binary_past_hole(s)) ? "" : NULL;
}
