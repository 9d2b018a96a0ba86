/* The sizes that the codecs and the segments agree on. */
#pragma once

enum {
	SEGMENT_LINES = 65536, /* at most */
	PAGE_LINES = 1024,     /* the unit in which columns are coded */
	TEXT_SLACK = 32,       /* bytes that may be read after decoded text */
};
