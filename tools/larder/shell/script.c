#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/buffer.h"
#include "cli/fail.h"
#include "shell/input.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The longest line is what Redis takes from a client. */
enum { CHUNK_BYTES = 64 << 10, LINE_BYTES_MAX = 1 << 30 };

struct script {
    struct input input;
    struct buffer held;
    size_t start, end; /* The bytes that have been read but not yet returned. */
    uint64_t lines;
};

/* Flushes the replies before it blocks for input, so that a program can wait for each reply. */
static bool read_more(struct script *script)
{
    if (script->start) {
        script->end -= script->start;
        memmove(script->held.bytes, script->held.bytes + script->start, script->end);
        script->start = 0;
    }
    if (script->end > LINE_BYTES_MAX)
        fail("line %ju is longer than 1G; send the members in several commands",
             (uintmax_t)script->lines + 1);
    buffer_reserve(&script->held, script->end + CHUNK_BYTES);
    flush_output();

    ssize_t got = read(STDIN_FILENO, script->held.bytes + script->end, CHUNK_BYTES);
    if (got < 0)
        fail("standard input cannot be read: %s", strerror(errno));
    script->end += (size_t)got;
    return got > 0;
}

/* Skips the byte order mark that editors on Windows put at the start of a file. */
static char *skip_mark(char *line)
{
    if (strncmp(line, "\xff\xfe", 2) == 0 || strncmp(line, "\xfe\xff", 2) == 0)
        fail("the input is UTF-16; save it as UTF-8");
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        return line + strlen(BYTE_ORDER_MARK);
    return line;
}

static char *read_line(struct input *input)
{
    struct script *script = (struct script *)input;
    size_t searched = 0;
    char *end;

    while (!(end = memchr(script->held.bytes + script->start + searched, '\n',
                          script->end - script->start - searched))) {
        searched = script->end - script->start;
        if (read_more(script))
            continue;
        if (!searched)
            return NULL;
        script->held.bytes[script->end++] = '\n';
    }

    char *line = script->held.bytes + script->start;
    *end = '\0';
    script->start += (size_t)(end - line) + 1;
    return script->lines++ ? line : skip_mark(line);
}

static void close_script(struct input *input)
{
    free(((struct script *)input)->held.bytes);
    free(input);
}

struct input *script_open(void)
{
    struct script *script = allocated(calloc(1, sizeof *script));

    script->input = (struct input){read_line, close_script};
    buffer_reserve(&script->held, 0);
    return &script->input;
}
