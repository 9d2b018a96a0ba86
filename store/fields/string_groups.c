#include "fields/string_groups.h"

#include "fields/grammar/grammar.h"

void string_groups_release(struct string_groups *groups)
{
	vec_each(group, &groups->groups) {
		for (uint32_t i = 0; i < group->variable_count; i++)
			free(group->variables[i].codes_plus_one);
		free(group->forms);
		free(group->variables);
		shared_drop(group->block);
	}
	vec_release(&groups->groups);
	free(TAKE(groups->of_strings));
}

static struct slice form_text(const struct packed_block *block, const struct block_variable *v,
			      uint32_t form)
{
	struct slice line = block_lines(block, v->line + form, 1);

	return slice_head(line, line.len - 1);
}

/* As in "status":200, whose variable is :200, and in `JobId=21: done`. */
static void find_affixes(const struct packed_block *block, struct variable_facts *facts)
{
	const struct block_variable *v = facts->variable;
	struct slice first = form_text(block, v, 0);
	size_t start = 0;

	while (start < first.len && (first.ptr[start] == ':' || first.ptr[start] == ' '))
		start++;
	facts->prefix = slice_head(first, start);
	if (start < first.len && (slice_ends(first, S(":")) || slice_ends(first, S("."))))
		facts->suffix = slice_from(first, first.len - 1);
	for (uint32_t form = 1; form < v->form_count && facts->prefix.len + facts->suffix.len;
	     form++) {
		struct slice text = form_text(block, v, form);

		facts->prefix.len = slice_common_prefix(facts->prefix, text);
		if (!slice_ends(slice_from(text, facts->prefix.len), facts->suffix))
			facts->suffix.len = 0;
	}
}

enum { HAS_PROSE = 1, HAS_MARKUP = 2, HAS_ESCAPES = 4, HAS_HOLE = 8 };

static unsigned byte_flags(char c, bool is_header)
{
	if (is_term_byte(c) || c == DIGIT_MARK)
		return 0;
	if (is_header && (c == HOLE_HOST || c == HOLE_FRACTION))
		return HAS_HOLE;
	if (c == '"' || c == '\\' || (unsigned char)c < ' ')
		return HAS_ESCAPES;
	return c == '=' || c == '{' ? HAS_MARKUP : HAS_PROSE;
}

static enum value_risk risk_of(struct slice core, unsigned flags)
{
	/* A table trims its cells, and `] "` starts the request of an access log. */
	if (flags & HAS_ESCAPES || slice_starts(core, S(" ")) || slice_ends(core, S(" ")))
		return RISK_ESCAPES;
	if (flags & HAS_MARKUP)
		return RISK_MARKUP;
	return flags & HAS_PROSE || !core.len || *core.ptr == ':' || slice_ends(core, S(":")) ||
			       slice_ends(core, S(".")) || slice_ends(core, S("--"))
		       ? RISK_PROSE
		       : RISK_WORD;
}

static size_t take_marks(struct slice *in)
{
	size_t count = 0;

	while (count < in->len && in->ptr[count] == DIGIT_MARK)
		count++;
	return slice_take(in, count).len;
}

static void read_as_number(struct slice core, struct form_facts *form)
{
	bool has_whole = take_marks(&core);
	size_t places = slice_skip(&core, S(".")) ? take_marks(&core) : 0;

	form->places = (uint8_t)(has_whole && !core.len ? places : NOT_PLAIN);
}

static struct slice core_of(const struct packed_block *block, const struct variable_facts *facts,
			    uint32_t form)
{
	struct slice core = slice_from(form_text(block, facts->variable, form), facts->prefix.len);

	return slice_head(core, core.len - facts->suffix.len);
}

/* Judged by what stands before the first digits. */
static bool may_spell(struct slice form, struct slice text, bool is_hex)
{
	size_t same = slice_common_prefix(form, text);

	if (same == form.len || same == text.len)
		return form.len == text.len;
	return form.ptr[same] == DIGIT_MARK && (is_hex || is_digit(text.ptr[same]));
}

void variable_distrust(const struct packed_block *block, struct variable_facts *facts,
		       struct slice text)
{
	for (uint32_t form = 0; form < facts->variable->form_count; form++)
		if (may_spell(core_of(block, facts, form), text,
			      facts->variable->kind >= VARIABLE_HEX))
			facts->worst = facts->forms[form].risk = RISK_ESCAPES;
}

static void study_forms(const struct packed_block *block, bool is_header,
			struct variable_facts *facts)
{
	const struct block_variable *v = facts->variable;
	bool has_odd_words = fields_depend_on_words(block_lines(block, v->line, v->form_count));

	if (!facts->is_quoted)
		find_affixes(block, facts);
	for (uint32_t form = 0; form < v->form_count; form++) {
		struct slice core = core_of(block, facts, form);
		unsigned flags = 0;

		for (size_t i = 0; i < core.len; i++)
			flags |= byte_flags(core.ptr[i], is_header);
		if (has_odd_words && fields_depend_on_words(core))
			flags |= HAS_ESCAPES;
		facts->has_holes |= flags & HAS_HOLE;
		facts->forms[form] = (struct form_facts){ risk_of(core, flags), NOT_PLAIN };
		facts->worst = MAX(facts->worst, facts->forms[form].risk);
		if (v->kind == VARIABLE_DECIMAL)
			read_as_number(core, &facts->forms[form]);
	}
}

static void study_pattern(struct string_group *group, uint32_t headers)
{
	const struct packed_block *block = group->block;
	const struct block_item *item = group->item;

	group->variable_count = item[1].variable - item->variable;
	group->variables = xcalloc(group->variable_count + 1, sizeof(*group->variables));
	group->after = slice_between(block->text.at + item->after,
				     block->text.at + block->lines.at[item->line + 1] - 1);
	/* Each line of the item but its pattern is a form. */
	group->forms = xcalloc(item[1].line - item->line, sizeof(*group->forms));
	for (uint32_t i = 0; i < group->variable_count; i++) {
		const struct block_variable *v = &block->variables.at[item->variable + i];

		group->variables[i].variable = v;
		group->variables[i].forms = group->forms + (v->line - item->line);
	}
	for (uint32_t i = 0; i < group->variable_count; i++) {
		struct slice next =
			i + 1 < group->variable_count ? text_before(group, i + 1) : group->after;

		group->variables[i].is_quoted =
			slice_ends(text_before(group, i), S("\"")) && slice_starts(next, S("\""));
		study_forms(block, group->first < headers, &group->variables[i]);
	}
}

int string_groups_load(struct string_groups *groups, struct scan *scan, uint32_t string,
		       struct error *err)
{
	uint32_t strings = scan->segment->headers + scan->segment->messages;
	const struct packed_block *block;

	if (!groups->of_strings)
		groups->of_strings = xcalloc(strings, sizeof(*groups->of_strings));
	TRY(scan_packed_block_of(scan, string, &block, err));

	const struct block_item *item = block_item_of(block, string - block->first);
	struct string_group group = { shared_hold(block), item, block->first + item->first };
	uint32_t end = MIN(group.first + item_strings(item), strings);

	if (item->longest) {
		study_pattern(&group, scan->segment->headers);
	} else {
		group.after = block_lines(block, item->line + string - group.first, 1);
		group.after.len--;
		group.first = string;
		end = string + 1;
	}
	group.count = end - group.first;
	vec_push(&groups->groups, group);
	for (uint32_t i = group.first; i < end; i++)
		groups->of_strings[i] = (uint32_t)groups->groups.len;
	return 0;
}
