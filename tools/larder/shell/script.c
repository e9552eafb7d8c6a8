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
    size_t start, end; /* What is held and has not been given out. */
    uint64_t lines;
};

/* Replies wait in the buffer only while there is more to do, so a program may talk in turns. */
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

/* Editors on Windows begin a file with a mark of its encoding. */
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
