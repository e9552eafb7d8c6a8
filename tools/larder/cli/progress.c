#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/clock.h"
#include "cli/fail.h"

enum { REDRAW_MS = 100, BYTES_PER_LOOK = 1 << 20, BYTES_PER_ITEM = 256 };

static struct {
    const char *verb; /* NULL while nothing is shown. */
    uint64_t done, total, bytes, drawn_ms;
} progress;

static void erase(void)
{
    fputs("\r\033[K", stderr);
}

static void draw(void)
{
    fprintf(stderr, "\r%s: %" PRIu64 " items", progress.verb, progress.done);
    if (progress.total)
        fprintf(stderr, ", %.0f%%", MIN(100, 100 * (double)progress.done / (double)progress.total));
    progress.drawn_ms = clock_ms(CLOCK_MONOTONIC);
}

void progress_start(const char *verb, uint64_t total)
{
    if (!isatty(STDERR_FILENO))
        return;
    progress.verb = verb;
    progress.total = total;
    progress.done = 0;
    before_messages(erase);
    draw();
}

void progress_step(uint64_t bytes)
{
    progress.done++;
    progress.bytes += bytes + BYTES_PER_ITEM;
    if (!progress.verb || progress.bytes < BYTES_PER_LOOK)
        return;
    progress.bytes = 0;
    if (clock_ms(CLOCK_MONOTONIC) - progress.drawn_ms >= REDRAW_MS)
        draw();
}

void progress_end(void)
{
    if (!progress.verb)
        return;
    erase();
    before_messages(NULL);
    progress.verb = NULL;
}
