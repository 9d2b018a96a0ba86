#include "tools/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "tools/command.h"

enum { BAR_WIDTH = 20, REDRAW_NANOS = 100000000 };

struct progress {
	const struct ingest_report *report;
	int64_t start_ns;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t stopped;
	bool running, drawn;
};

#define ERASE_LINE "\r\033[K"

void status_line_draw(struct buf *line)
{
	struct winsize size = { 0 };

	if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col)
		line->len = MIN(line->len, size.ws_col - 1U);
	fprintf(stderr, ERASE_LINE "%s", buf_string(line));
}

void status_line_erase(void)
{
	fputs(ERASE_LINE, stderr);
}

static double elapsed(const struct progress *p)
{
	return (double)(steady_ns() - p->start_ns) / NANOS;
}

static void draw(struct progress *p)
{
	uint64_t total = p->report->progress.total;
	uint64_t done = p->report->progress.done;
	double seconds = MAX(elapsed(p), 1e-3);
	double share = total ? MIN((double)done / (double)total, 1.0) : 0;
	AUTO_BUF line = { 0 };

	if (total) {
		buf_addc(&line, '[');
		for (int i = 0; i < BAR_WIDTH; i++)
			buf_addc(&line, i < share * BAR_WIDTH ? '#' : '-');
		buf_printf(&line, "] %3.0f%%  ", share * 100);
	}
	buf_printf(&line, "%s  %s/s", human_bytes(done).text,
		   human_bytes((uint64_t)((double)done / seconds)).text);
	if (share > 0)
		buf_printf(&line, "  %s left",
			   human_duration((uint64_t)(seconds * (1 - share) / share + 0.99)).text);
	buf_printf(&line, "  %s lines", human_count(p->report->lines).text);
	status_line_draw(&line);
	p->drawn = true;
}

static void *redraw(void *context)
{
	struct progress *p = context;

	pthread_mutex_lock(&p->lock);
	for (long wait = REDRAW_NANOS / 10; p->running; wait = REDRAW_NANOS) {
		struct timespec until = deadline_after(CLOCK_MONOTONIC, wait);

		if (pthread_cond_clockwait(&p->stopped, &p->lock, CLOCK_MONOTONIC, &until))
			draw(p);
	}
	pthread_mutex_unlock(&p->lock);
	return NULL;
}

struct progress *progress_start(const struct ingest_report *report, bool has_bar)
{
	struct progress *p = NEW(struct progress);

	p->report = report;
	p->start_ns = steady_ns();
	pthread_mutex_init(&p->lock, NULL);
	pthread_cond_init(&p->stopped, NULL);
	p->running = has_bar && isatty(STDERR_FILENO);
	if (p->running && pthread_create(&p->thread, NULL, redraw, p))
		p->running = false;
	return p;
}

/* From here to progress_resume() the bar is gone, and the calling thread may print. */
static void progress_pause(struct progress *p)
{
	pthread_mutex_lock(&p->lock);
	if (p->drawn)
		status_line_erase();
	p->drawn = false;
}

static void progress_resume(struct progress *p)
{
	pthread_mutex_unlock(&p->lock);
}

double progress_stop(struct progress *p)
{
	double seconds = elapsed(p);

	if (p->running) {
		pthread_mutex_lock(&p->lock);
		p->running = false;
		pthread_cond_signal(&p->stopped);
		pthread_mutex_unlock(&p->lock);
		pthread_join(p->thread, NULL);
	}
	progress_pause(p);
	progress_resume(p);
	pthread_cond_destroy(&p->stopped);
	pthread_mutex_destroy(&p->lock);
	free(p);
	return seconds;
}

void progress_say(void *progress, enum severity severity, const char *message)
{
	progress_pause(progress);
	complain("%s%s", severity == SEVERITY_WARNING ? "warning: " : "", message);
	progress_resume(progress);
}
