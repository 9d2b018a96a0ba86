#include "text/wordpiece/vocabulary.h"

#include <stdatomic.h>
#include <utf8proc.h>

#include "text/wordpiece/characters.h"
#include "text/wordpiece/trie.h"
#include "text/wordpiece/words.h"

/* No word holds a longer piece. */
#define PIECE_MAX_BYTES (sizeof(PIECE_CONTINUES) - 1 + WORD_MAX_BYTES)
/* So many bytes can be read from the start of any piece. */
#define SHORT_PIECE 16

struct vocabulary {
	atomic_uint references;
	struct buf text;
	VEC(uint32_t) starts; /* of each piece in `text`, and then its length */
	struct trie trie;
	uint32_t continuation; /* the node of "##", or TRIE_NONE */
	uint32_t unknown;
};

/* Takes white space off the end of a line. False if the line is not UTF-8. */
static bool trim_line(struct slice *line)
{
	size_t kept = 0;

	for (size_t i = 0; i < line->len;) {
		int32_t code;
		ssize_t length = utf8proc_iterate((const uint8_t *)line->ptr + i,
						  (ssize_t)(line->len - i), &code);

		if (length < 0)
			return false;
		i += (size_t)length;
		if (!bert_is_space(code))
			kept = i;
	}
	line->len = kept;
	return true;
}

static int read_lines(struct vocabulary *v, struct slice text, const char *file, struct error *err)
{
	if (slice_starts(text, S("\xff\xfe")) || slice_starts(text, S("\xfe\xff")))
		return error_set(err, EINVAL, "%s:1: the vocabulary is in UTF-16, not UTF-8", file);
	while (slice_skip_bom(&text))
		;
	vec_push(&v->starts, 0);
	for (struct slice line; slice_next(&text, '\n', &line);) {
		if (!trim_line(&line))
			return error_set(err, EINVAL, "%s:%zu: the vocabulary is not in UTF-8",
					 file, v->starts.len);
		if (v->starts.len > VOCABULARY_MAX_PIECES)
			return error_set(err, EFBIG, "%s:%zu: a vocabulary has at most %u pieces",
					 file, v->starts.len, VOCABULARY_MAX_PIECES);
		buf_add(&v->text, line);
		buf_addc(&v->text, '\n');
		vec_push(&v->starts, (uint32_t)v->text.len);
	}
	return 0;
}

static void index_pieces(struct vocabulary *v)
{
	AUTO_FREE VEC(struct trie_key) keys = { 0 };

	for (uint32_t id = 0; id < vocabulary_size(v); id++) {
		struct slice piece = vocabulary_piece(v, id);

		if (piece.len && piece.len <= PIECE_MAX_BYTES)
			vec_push(&keys, (struct trie_key){ piece, id });
	}
	trie_init(&v->trie, keys.at, keys.len);
	v->continuation = trie_walk(&v->trie, S(PIECE_CONTINUES));
	v->unknown = vocabulary_find(v, S("[UNK]"));
}

int vocabulary_parse(struct slice text, const char *file, struct vocabulary **out,
		     struct error *err)
{
	if (text.len > VOCABULARY_MAX_BYTES)
		return error_set(err, EFBIG, "%s: a vocabulary has at most %u MiB", file,
				 VOCABULARY_MAX_BYTES >> 20);

	AUTO_VOCABULARY *v = NEW(struct vocabulary);

	atomic_init(&v->references, 1);
	TRY(read_lines(v, text, file, err));
	memset(buf_room(&v->text, SHORT_PIECE), 0, SHORT_PIECE);
	index_pieces(v);
	if (v->unknown == PIECE_NONE)
		return error_set(err, EINVAL,
				 "%s: the vocabulary has no line [UNK]; expected a BERT vocab.txt, "
				 "with one piece a line",
				 file);
	*out = TAKE(v);
	return 0;
}

struct vocabulary *vocabulary_ref(struct vocabulary *vocabulary)
{
	atomic_fetch_add(&vocabulary->references, 1);
	return vocabulary;
}

void vocabulary_unref(struct vocabulary *vocabulary)
{
	if (!vocabulary || atomic_fetch_sub(&vocabulary->references, 1) > 1)
		return;
	buf_release(&vocabulary->text);
	vec_release(&vocabulary->starts);
	trie_release(&vocabulary->trie);
	free(vocabulary);
}

struct slice vocabulary_text(const struct vocabulary *vocabulary)
{
	return buf_slice(&vocabulary->text);
}

uint32_t vocabulary_size(const struct vocabulary *vocabulary)
{
	return (uint32_t)vocabulary->starts.len - 1;
}

struct slice vocabulary_piece(const struct vocabulary *vocabulary, uint32_t id)
{
	const uint32_t *start = &vocabulary->starts.at[id];

	return (struct slice){ vocabulary->text.at + start[0], start[1] - start[0] - 1 };
}

void vocabulary_spell(const struct vocabulary *vocabulary, const uint32_t *ids, size_t count,
		      struct buf *out)
{
	for (size_t i = 0; i < count; i++)
		buf_add_short(out, vocabulary_piece(vocabulary, ids[i]), ' ', SHORT_PIECE);
}

uint32_t vocabulary_find(const struct vocabulary *vocabulary, struct slice piece)
{
	uint32_t node = trie_walk(&vocabulary->trie, piece);

	return node == TRIE_NONE ? PIECE_NONE : vocabulary->trie.nodes.at[node].value;
}

uint32_t vocabulary_unknown(const struct vocabulary *vocabulary)
{
	return vocabulary->unknown;
}

size_t vocabulary_cut(const struct vocabulary *vocabulary, struct slice word, uint32_t *ids)
{
	uint32_t node = word_is_too_long(word) ? TRIE_NONE : TRIE_ROOT;
	size_t count = 0;

	for (; word.len; node = vocabulary->continuation) {
		size_t length = 0;

		if (node != TRIE_NONE)
			length = trie_longest(&vocabulary->trie, node, word, &ids[count++]);
		if (!length) {
			ids[0] = vocabulary->unknown;
			return 1;
		}
		word = slice_from(word, length);
	}
	return count;
}
