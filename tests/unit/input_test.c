#include "unit.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fd.h"
#include "ingest/decode/input.h"
#include "ingest/walk/neighbours.h"
#include "ingest/walk/visit.h"

/* What the last walk met. */
static struct {
	struct buf
		story; /* "NAME=TEXT " for a file, "!MESSAGE " or "?MESSAGE " for a skipped one */
	struct buf identities, text;
	int result; /* of the last file's last read */
	uint64_t version, done;
	struct input_progress progress;
} met;

static struct input_visitor visitor;
static struct neighbours neighbours;
static char *here;

static int read_rest(struct input *in, struct buf *out, struct error *err)
{
	for (;;) {
		size_t n = 1 + unit_random(unit_random(2) ? 5 : 200000);
		ssize_t got = input_read(in, buf_room(out, n), n, err);

		if (got <= 0)
			return (int)got;
		out->len += (size_t)got;
	}
}

/* Reads all, then from somewhere, then all for the last time. The passes must agree. */
static int on_file(UNUSED void *context, struct input *in)
{
	AUTO_BUF again = { 0 };
	struct error err;

	met.text.len = 0;
	met.result = read_rest(in, &met.text, &err);
	for (int pass = 0; pass < 2 && met.result != -EBADMSG; pass++) {
		size_t offset = pass ? 0 : unit_random(met.text.len + 1);

		again.len = 0;
		ck_assert_int_eq(input_rewind(in, offset, &err), 0);
		if (pass)
			input_last_pass(in);
		ck_assert_int_eq(read_rest(in, &again, &err), met.result);
		assert_text(buf_slice(&again), slice_from(buf_slice(&met.text), offset));
	}
	buf_printf(&met.story, "%s=%.*s ", in->name, FMT(slice_head(buf_slice(&met.text), 20)));
	if (met.result)
		buf_printf(&met.story, "!%s ", err.text);
	struct slice identity = slice_of(in->identity);

	slice_skip(&identity, slice_of(here));
	buf_printf(&met.identities, "%.*s ", FMT(identity));
	ck_assert_uint_ge(met.progress.done, met.done);
	met.done = met.progress.done;
	met.version = in->version;
	return 0;
}

static int on_pipe(UNUSED void *context, const struct file_visit *visit, int fd)
{
	AUTO_FD spool = temp_file();
	char bytes[1 << 16];

	for (ssize_t n; (n = read(fd, bytes, sizeof(bytes))) > 0;)
		ck_assert_int_eq(write(spool, bytes, (size_t)n), n);
	return visit_stream(visit, stream_of_file(spool, visit->path, visit->meter));
}

static void on_skipped(UNUSED void *context, bool failed, const char *message)
{
	buf_printf(&met.story, "%c%s ", failed ? '!' : '?', message);
}

static bool on_known(UNUSED void *context, const char *identity)
{
	return slice_ends(slice_of(identity), S("/stored"));
}

static bool on_pattern(UNUSED void *context, const char *file_name)
{
	return slice_starts(slice_of(file_name), S("job."));
}

static void enter(void)
{
	here = realpath(unit_directory(), NULL);
	ck_assert_int_eq(chdir(here), 0);
	visitor = (struct input_visitor){ NULL, on_file, on_skipped, on_known, on_pattern };
	visitor.pipe = on_pipe;
	visitor.progress = &met.progress;
	visitor.neighbours = &neighbours;
}

static void leave(void)
{
	free(here);
	neighbours_release(&neighbours);
}

/* Walks the paths, which are separated by spaces, and gives the story. */
static const char *walk(const char *arguments)
{
	AUTO_FREE char *copy = xstrdup(arguments);
	AUTO_FREE VEC(char *) paths = { 0 };

	for (char *rest = copy; rest;)
		vec_push(&paths, strsep(&rest, " "));
	met.story.len = met.identities.len = met.text.len = 0;
	met.progress.done = met.done = 0;
	met.result = 0;
	ck_assert_int_eq(input_walk(paths.at, paths.len, &visitor), 0);
	if (met.progress.total)
		ck_assert_uint_eq(met.progress.done, met.progress.total);
	return buf_string(&met.story);
}

static pid_t start(const char *script, int output)
{
	/* `put` makes files that hold their own base name. */
	AUTO_FREE char *full = xprintf("put() { for f; do mkdir -p $(dirname $f);"
				       "printf %%s ${f##*/} >$f; done; }; %s",
				       script);
	char *argv[] = { "sh", "-ec", full, NULL };
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	ck_assert_int_eq(posix_spawnp(&child, "sh", &actions, NULL, argv, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	return child;
}

static void finish(pid_t child)
{
	int status;

	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(status, 0);
}

static void shell(const char *script)
{
	finish(start(script, STDOUT_FILENO));
}

static const char *walk_piped(const char *script, const char *arguments)
{
	int ends[2];

	ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
	pid_t child = start(script, ends[1]);

	ck_assert_int_eq(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
	const char *story = walk(arguments);

	finish(child);
	return story;
}

static void save(const char *path, struct slice bytes)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	ck_assert_int_ge(fd, 0);
	ck_assert_int_eq(write(fd, bytes.ptr, bytes.len), bytes.len);
	close(fd);
}

static void add_log(struct buf *out, size_t size)
{
	while (out->len < size)
		buf_printf(out, "cn%02d kernel: event %d\n", (int)unit_random(64),
			   (int)unit_random(1000000));
}

static void add_run(struct buf *out, char byte, size_t count)
{
	memset(buf_room(out, count), byte, count);
	out->len += count;
}

static const struct packing {
	int filter;
	const char *path;
} packings[] = {
	{ ARCHIVE_FILTER_GZIP, "f.gz" },
	{ ARCHIVE_FILTER_ZSTD, "f.zst" },
	{ ARCHIVE_FILTER_XZ, "f.xz" },
	{ ARCHIVE_FILTER_BZIP2, "f.bz2" },
};

static void add_frame(struct buf *out, int filter, struct slice text)
{
	struct archive *a = archive_write_new();
	struct archive_entry *entry = archive_entry_new();
	size_t room = text.len + 4096, used = 0;

	ck_assert_int_eq(archive_write_add_filter(a, filter), ARCHIVE_OK);
	archive_write_set_format_raw(a);
	archive_write_set_filter_option(a, NULL, "compression-level", "1");
	archive_write_open_memory(a, buf_room(out, room), room, &used);
	archive_entry_set_filetype(entry, AE_IFREG);
	archive_write_header(a, entry);
	ck_assert_int_eq(archive_write_data(a, text.ptr, text.len), text.len);
	archive_write_free(a);
	archive_entry_free(entry);
	out->len += used;
}

static void assert_has(const char *text, const char *part)
{
	ck_assert_msg(strstr(text, part), "no \"%s\" in %s", part, text);
}

START_TEST(frames_are_decoded_by_content)
{
	AUTO_BUF text = { 0 };
	AUTO_BUF packed = { 0 };

	add_log(&text, 400000);
	add_frame(&packed, packings[_i].filter, slice_head(buf_slice(&text), 1000));
	add_frame(&packed, packings[_i].filter, slice_from(buf_slice(&text), 1000));
	add_run(&packed, 0, 512);
	save("f", buf_slice(&packed));
	walk("f");
	assert_text(buf_slice(&met.text), buf_slice(&text));
	ck_assert_int_eq(met.result, 0);
	walk_piped("cat f", "-");
	assert_text(buf_slice(&met.text), buf_slice(&text));
	ck_assert_int_eq(met.result, 0);

	shell("echo this was appended later >>f");
	assert_has(walk("f"), "!f: corrupt or foreign bytes follow");
	assert_text(buf_slice(&met.text), buf_slice(&text));
}

START_TEST(every_cut_is_named)
{
	AUTO_BUF text = { 0 };
	AUTO_BUF packed = { 0 };

	add_log(&text, 400);
	add_frame(&packed, packings[_i].filter, buf_slice(&text));
	for (size_t len = 1; len < packed.len; len++) {
		save(packings[_i].path, slice_head(buf_slice(&packed), len));
		assert_has(walk(packings[_i].path), ": cut short");
		ck_assert(!met.text.len || met.result == -ENODATA);
		ck_assert(slice_starts(buf_slice(&text), buf_slice(&met.text)));
	}
}

START_TEST(a_wrong_checksum_is_corrupt)
{
	AUTO_BUF text = { 0 };
	AUTO_BUF packed = { 0 };

	add_log(&text, 100000);
	save("a", buf_slice(&text));
	add_frame(&packed, ARCHIVE_FILTER_GZIP, buf_slice(&text));
	packed.at[packed.len - 6] ^= 1;
	save("f.gz", buf_slice(&packed));
	assert_has(walk("f.gz"), "!f.gz: corrupt gzip data");
	ck_assert_int_eq(met.result, -EBADMSG);
	shell("tar cf - a | gzip | head -c -8 >t.tgz; printf 12345678 >>t.tgz");
	ck_assert_str_eq(walk("t.tgz"), "!t.tgz: corrupt gzip data ");
}

START_TEST(odd_logs_are_text)
{
	const struct slice texts[] = {
		S(""),
		S("\0"),
		S("a\0b\0\n"),
		S("BZh"),
		S("BZh9 starts a bzip2 file\n"),
		S("GIF89a is a format\n"),
		S("\xff broken bytes\n\xff\xfe and more of them\n"),
		S("caf\xe9 \033[31mred\033[0m 10%\r20%\r\b\b"),
		S("a\1b\1c\1d\1e\1f\1g\1h\1i\1j\1k\n"),
		S("a\n\0b\n\0c\n\0d\n\0e\n\0f\n\0g\n\0h\n\0i\n\0j\n\0"),
		S("the device answered with this:\n\1\2\3\4\5\6\20\21\22\0\377\n"),
	};
	AUTO_BUF holed = { 0 };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		save("f", texts[i]);
		ck_assert_msg(slice_starts(slice_of(walk("f")), S("f=")), "%s", met.story.at);
		assert_text(buf_slice(&met.text), texts[i]);
	}
	add_run(&holed, 0, 5 << 20);
	add_log(&holed, holed.len + 100);
	save("f", buf_slice(&holed));
	walk("f");
	assert_text(buf_slice(&met.text), buf_slice(&holed));
	walk_piped("cat f", "-");
	assert_text(buf_slice(&met.text), buf_slice(&holed));
}

START_TEST(binary_files_are_skipped)
{
	AUTO_BUF bytes = { 0 };

	shell("mkdir d; cp /bin/sh d/program");
	for (int i = 0; i < 1000; i++)
		buf_addc(&bytes, (char)unit_random(256));
	save("d/noise", buf_slice(&bytes));
	bytes.len = 0;
	for (int i = 0; i < 40; i++) {
		buf_adds(&bytes, "pts/1");
		add_run(&bytes, 0, 59);
	}
	save("d/records", buf_slice(&bytes));
	ck_assert_str_eq(walk("d"), "?d/noise: binary file ?d/program: binary file (ELF) "
				    "?d/records: binary file ");
	ck_assert_str_eq(walk("gone d/noise"),
			 "!gone: No such file or directory !d/noise: binary file ");
	bytes.len = 0;
	for (char i = 1; i <= 16; i++)
		buf_add(&bytes, (struct slice){ (char[4]){ i }, 4 });
	add_log(&bytes, 4000);
	save("catalog", buf_slice(&bytes));
	ck_assert_str_eq(walk("catalog"), "!catalog: binary file ");
}

START_TEST(wide_text_becomes_utf8)
{
	AUTO_BUF wide = { 0 };
	AUTO_BUF text = { 0 };

	buf_add(&wide, S("\xff\xfe"));
	for (int i = 0; i < 20000; i++) {
		buf_add(&wide, S("a\0\xe9\0\x3d\xd8\0\xde\n\0"));
		buf_adds(&text, "a\xc3\xa9\xf0\x9f\x98\x80\n");
	}
	save("f", buf_slice(&wide));
	shell("gzip f");
	walk("f.gz");
	assert_text(buf_slice(&met.text), buf_slice(&text));
	save("f", S("\xfe\xff\0a\x65\xe5\x67\x2c"));
	ck_assert_str_eq(walk("f"), "f=a\u65e5\u672c ");
	save("f", S("\xff\xfe\0\0x\0\0\0y\0\0\0"));
	ck_assert_str_eq(walk("f"), "f=xy ");
	save("f", S("\0\0\xfe\xff\0\0\0x\0\0\0y"));
	ck_assert_str_eq(walk("f"), "f=xy ");
	save("f", S("\xff\xfe"));
	ck_assert_str_eq(walk("f"), "f= ");
	save("f", S("\xfe\xff\0a\xd8\0\0b"));
	assert_has(walk("f"), "!f: corrupt UTF-16 data ");
	save("f", S("\xff\xfex\0y\0z"));
	ck_assert_str_eq(walk("f"), "f=xy !f: cut short: unexpected end of UTF-16 data ");
}

START_TEST(a_tar_without_magic_is_read)
{
	shell("put a b; tar --format=v7 -cf old a b");
	ck_assert_str_eq(walk("old"), "a=a b=b ");
}

START_TEST(rotations_come_oldest_first)
{
	shell("put z k.log k.log.1 k.log.2 k.log.10; gzip k.log.2");
	ck_assert_str_eq(walk("k.log.1 z k.log k.log.10 k.log.2.gz"),
			 "k.log=k.log.10 k.log=k.log.2 k.log=k.log.1 k.log=k.log z=z ");
	ck_assert_str_eq(buf_string(&met.identities), "/k.log /k.log /k.log /k.log /z ");
	shell("put d/m d/m-2026122512 d/m-2026122509 d/m.2026-12-24 d/m-2026-12-26 d/m-1700000000");
	ck_assert_str_eq(walk("d"), "m=m-1700000000 m=m.2026-12-24 m=m-2026122509 "
				    "m=m-2026122512 m=m-2026-12-26 m=m ");
	shell("put e/m e/m.1 e/m-20261225; touch -d 2020-01-01 e/m.1");
	ck_assert_str_eq(walk("e"), "m=m.1 m=m-20261225 m=m ");
}

START_TEST(a_number_alone_is_no_rotation)
{
	shell("put out.0 out.1 stored.1 job job.7 m m.1 r.json; gzip m r.json");
	ck_assert_str_eq(
		walk("out.0 out.1 stored.1 job.7 m.1 r.json.gz"),
		"out.0=out.0 out.1=out.1 stored=stored.1 job.7=job.7 m=m.1 r.json=r.json ");
}

START_TEST(names_gain_parents_until_unique)
{
	shell("put x/a/m y/a/m b/m b/n; tar cf 1.tar -C b .; tar cf 2.tar -C b m");
	ck_assert_str_eq(walk("x/a/m y/a/m b"), "x/a/m=m y/a/m=m b/m=m n=n ");
	ck_assert_str_eq(walk("x y"), "x/a/m=m y/a/m=m ");
	assert_has(walk("1.tar 2.tar"), "1.tar/m=m ");
	assert_has(met.story.at, "2.tar/m=m ");
	visitor.name = "N";
	ck_assert_str_eq(walk_piped("printf in", "b/n - x 2.tar"), "N=n N=in N/a/m=m N/m=m ");
	ck_assert_str_eq(buf_string(&met.identities), "name:N name:N /x/a/m /2.tar/m ");
}

START_TEST(directories_are_walked_once)
{
	shell("put d/b d/sub/c d/store/data far/f far/g; mkfifo d/pipe; ln -s b d/a;"
	      "ln -s .. d/sub/up; ln -s ../.. d/sub/top; ln -s sub d/also; ln -s ../far d/far;"
	      "ln -s nowhere d/broken; ln -s store/data d/inside; put lone; ln -s ../lone d/l");
	visitor.store = "d/store";
	ck_assert_str_eq(walk("d d/sub/c ./d/"),
			 "?d/broken: broken link: No such file or directory "
			 "?d/pipe: a named pipe, not a regular file "
			 "b=b l=lone sub/c=c far/f=f far/g=g ");
}

START_TEST(descriptors_do_not_pile_up)
{
	AUTO_BUF expected = { 0 };

	shell("p=d; for i in $(seq 60); do p=$p/d; mkdir -p $p; printf x >$p/f; done");
	for (int i = 0; i < 60; i++) {
		for (int depth = 60; depth > i; depth--)
			buf_adds(&expected, "d/");
		buf_adds(&expected, "f=x ");
	}
	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, 32 }), 0);
	assert_text(slice_of(walk("d")), buf_slice(&expected));
}

START_TEST(archives_are_read_like_directories)
{
	const char *story = "z=z v/k.log=k.log.2 v/k.log=k.log.1 v/k.log=k.log twin=z "
			    "?%s/soft: a symbolic link, not a regular file ";
	AUTO_FREE char *from_file = xprintf(story, "d/t.tgz");
	AUTO_FREE char *from_pipe = xprintf(story, "stdin");

	shell("put z v/k.log v/k.log.1 v/k.log.2; gzip v/k.log.2; ln z twin; ln -s z soft; mkdir d;"
	      "tar czf d/t.tgz ./v/k.log ./z ./v/k.log.1 ./v/k.log.2.gz ./twin ./soft");
	ck_assert_str_eq(walk("d/t.tgz"), from_file);
	assert_has(buf_string(&met.identities), "/d/t.tgz/v/k.log ");
	ck_assert_str_eq(walk_piped("cat d/t.tgz", "-"), from_pipe);
	assert_has(walk("d"), "t.tgz/v/k.log=k.log.2 ");
	shell("tar cf t.tar z twin; tar --delete -f t.tar z");
	ck_assert_str_eq(walk("t.tar"),
			 "!t.tar/twin: a hard link to a file that the archive lacks ");
}

START_TEST(large_and_sparse_members_are_whole)
{
	AUTO_BUF text = { 0 };

	add_log(&text, 5 << 20);
	save("k.log", buf_slice(&text));
	add_run(&text, 0, (6 << 20) - text.len);
	shell("truncate -s 6M k.log; put k.log.1; tar cSf 1.tar k.log k.log.1; tar cSf 2.tar "
	      "k.log");
	walk("1.tar");
	assert_text(buf_slice(&met.text), buf_slice(&text));
	walk_piped("cat 2.tar", "-");
	assert_text(buf_slice(&met.text), buf_slice(&text));
}

START_TEST(archives_nest_two_deep)
{
	shell("put a b; tar czf 1.tgz a; tar cf 2.tar 1.tgz; tar cf 3.tar 2.tar b");
	ck_assert_str_eq(walk("2.tar"), "1.tgz/a=a ");
	ck_assert_str_eq(walk("3.tar"), "!3.tar/2.tar/1.tgz: past the limit of archives within "
					"archives, which is 2 deep b=b ");
}

START_TEST(a_damaged_archive_keeps_what_precedes)
{
	shell("put a; seq 1000 >b; tar cf t.tar a b; cat t.tar t.tar >twice.tar");
	for (int len = 1024; len <= 5632; len += 128) {
		AUTO_FREE char *script = xprintf("head -c %d t.tar >c.tar", len);

		shell(script);
		assert_has(walk("c.tar"), "a=a ");
		assert_has(met.story.at, "!c.tar: cut short");
		if (len > 1536 && len < 1536 + 3893) {
			ck_assert_int_eq(met.result, -ENODATA);
			ck_assert_uint_eq(met.text.len, len - 1536);
		}
	}
	shell("printf X | dd of=t.tar bs=1 seek=1030 conv=notrunc status=none");
	assert_has(walk("t.tar"), "a=a !t.tar: corrupt tar archive");
	walk("twice.tar");
	ck_assert_str_eq(buf_string(&met.identities),
			 "/twice.tar/a /twice.tar/b /twice.tar/a /twice.tar/b ");
}

START_TEST(only_a_settled_file_has_a_version)
{
	shell("put a b; tar cf t.tar a; touch -d 'now + 1 hour' b");
	sleep(3);
	walk("t.tar");
	ck_assert_uint_ne(met.version, 0);
	walk("b");
	ck_assert_uint_eq(met.version, 0);
	walk("/proc/self/status");
	ck_assert(met.text.len && !met.version);
	walk("a");
	uint64_t first = met.version;

	walk("a");
	ck_assert(first && met.version == first);
	shell("printf b >a; touch -d 2020-01-01 a");
	walk("a");
	ck_assert_uint_ne(met.version, first);
}

void unit_add(TCase *tests)
{
	tcase_add_checked_fixture(tests, enter, leave);
	tcase_add_loop_test(tests, frames_are_decoded_by_content, 0, COUNT_OF(packings));
	tcase_add_loop_test(tests, every_cut_is_named, 0, COUNT_OF(packings));
	tcase_add_test(tests, a_wrong_checksum_is_corrupt);
	tcase_add_test(tests, odd_logs_are_text);
	tcase_add_test(tests, binary_files_are_skipped);
	tcase_add_test(tests, wide_text_becomes_utf8);
	tcase_add_test(tests, a_tar_without_magic_is_read);
	tcase_add_test(tests, rotations_come_oldest_first);
	tcase_add_test(tests, a_number_alone_is_no_rotation);
	tcase_add_test(tests, names_gain_parents_until_unique);
	tcase_add_test(tests, directories_are_walked_once);
	tcase_add_test(tests, descriptors_do_not_pile_up);
	tcase_add_test(tests, archives_are_read_like_directories);
	tcase_add_test(tests, large_and_sparse_members_are_whole);
	tcase_add_test(tests, archives_nest_two_deep);
	tcase_add_test(tests, a_damaged_archive_keeps_what_precedes);
	tcase_add_test(tests, only_a_settled_file_has_a_version);
}
