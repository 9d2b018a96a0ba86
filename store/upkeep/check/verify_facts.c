#include "facts/facts.h"
#include "facts/job/claim.h"
#include "facts/node/report.h"
#include "upkeep/check/verify.h"

static bool fact_decodes(enum fact_table table, const struct fact *fact)
{
	AUTO(arena_release) struct arena arena = { 0 };
	struct claim claim;

	if (table_has_claims(table))
		return claim_decode(fact->key, fact->value, &arena, &claim);
	if (table == FACT_NODE)
		return node_report_decode(fact->key, fact->value, &(struct node_report){ 0 });
	return true;
}

int facts_are_sound(const struct scan *scan, enum fact_table table, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(scan->snapshot, table, scan->segment);
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0)
		if (!fact_decodes(table, &fact))
			return 0;
	return found == -EIO ? 0 : found ? found : 1;
}
