#include "query/line_test.h"

#include "base/cancel.h"

/* Little, as a regex can be slow on any line. */
enum { CHECK_BYTES = 4096 };

int keep_lines(line_test *test, void *context, struct scan *scan, struct lineset *set,
	       struct error *err)
{
	AUTO_BUF text = { 0 };
	size_t unchecked = 0;
	bool any = false;

	lineset_each(line, set) {
		text.len = 0;
		TRY(scan_line(scan, line, &text, err));
		unchecked += text.len;
		if (unchecked >= CHECK_BYTES) {
			unchecked = 0;
			TRY(cancel_check(err));
		}

		int matches =
			test(context, scan, line, (struct slice){ text.at, text.len - 1 }, err);

		TRY(matches);
		if (matches)
			any = true;
		else
			lineset_remove(set, line);
	}
	return any;
}

int test_matcher(void *matcher, UNUSED struct scan *scan, UNUSED uint32_t line, struct slice text,
		 UNUSED struct error *err)
{
	return matcher_test(matcher, text);
}
