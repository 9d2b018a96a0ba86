#include "parse/rank_label.h"

#include "unit.h"

/* A line, and its rank, host and rest. A line without a label has only the first. */
static const char *const lines[][4] = {
	{ " 12:   File x", "12", "", "  File x" },
	{ "007: x", "7", "", "x" },
	{ "0:", "0", "", "" },
	{ "[3] x", "3", "", "x" },
	{ "[3]<stderr>: x", "3", "", " x" },
	{ "[1,3]<stdout>:x", "3", "", "x" },
	{ "[prterun-login1-812@1,3]<stdout>:x", "3", "", "x" },
	{ "[1,3][cn01:4711]<stderr>:x", "3", "cn01", "x" },
	{ "[1,3][unknown:unknown]<stderr>:x", "3", "", "x" },
	{ "[1,mpirank:3,algo-2]<stdout>:x", "3", "algo-2", "x" },
	{ "nid000012 3: x", "3", "nid000012", "x" },
	{ "cn01.hsn.example.org 3: x", "3", "cn01.hsn.example.org", "x" },
	{ "[rank3]:   File x", "3", "", "  File x" },
	{ "[rank3]:[E304 x", "3", "", "[E304 x" },
	{ "[default3]:  File x", "3", "", "  File x" },
	{ "1: [default0]:[rank8]: x", "8", "", "x" },
	{ "1: 5: x", "1", "", "5: x" },
	{ "2: [1] 0.5", "2", "", "[1] 0.5" },
	{ "(EngineCore_DP0 pid=12) x", "", "", "x" },
	{ "4: (Trainer pid=12, ip=10.0.0.1) x", "4", "", "x" },
	{ "(VllmWorker rank=2 pid=12) x", "2", "", "x" },
	{ "10:00:01 x" },
	{ "1772618401: x" },
	{ "Epoch 3: x" },
	{ "resnet50 3: x" },
	{ "train.py 3: x" },
	{ "[cn01]: x" },
	{ "[1,3] x" },
	{ "[12.5] x" },
	{ "  (2): Linear" },
	{ "(the pid=unknown) x" },
	{ "" },
};

START_TEST(labels_give_rank_host_and_rest)
{
	const char *const *row = lines[_i];
	struct slice rest = slice_of(row[0]);
	struct rank_label label = rank_label_take_all(&rest);

	ck_assert_msg(slice_eq(label.rank, slice_of(row[1] ? row[1] : "")) &&
			      slice_eq(label.host, slice_of(row[2] ? row[2] : "")) &&
			      slice_eq(rest, slice_of(row[3] ? row[3] : row[0])),
		      "%s gives %.*s|%.*s|%.*s", row[0], FMT(label.rank), FMT(label.host),
		      FMT(rest));
	ck_assert_uint_eq(label.text.len + rest.len, strlen(row[0]));
}
END_TEST

void unit_add(TCase *tests)
{
	tcase_add_loop_test(tests, labels_give_rank_host_and_rest, 0,
			    sizeof(lines) / sizeof(*lines));
}
