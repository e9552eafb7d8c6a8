#include "lines.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/process.h"
#include "harness/util.h"

static char *text_read(const char *path)
{
    int ends[2];
    if (access(path, R_OK) != 0 || pipe2(ends, O_CLOEXEC) != 0)
        err(FAILED, "cannot read %s", path);
    /* With --force, zstd passes plain text through. */
    pid_t zstd = program_start(
        (const char *[]){"zstd", "--decompress", "--stdout", "--force", "--", path, NULL}, ends[1]);
    close(ends[1]);

    FILE *stream = fdopen(ends[0], "r");
    char *text = NULL;
    ssize_t length = getdelim(&text, &(size_t){0}, '\0', stream);
    if (length < 0 && !feof(stream))
        err(FAILED, "cannot read %s", path);
    if (length > 0 && text[length - 1] == '\0')
        errx(FAILED, "%s has a NUL byte; save it as UTF-8 text", path);
    fclose(stream);
    child_wait(zstd);
    if (length <= 0)
        errx(FAILED, "%s is empty", path);
    return text;
}

char **lines_read(const char *path, size_t *count)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *text = text_read(path);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);

    size_t most = 1;
    for (const char *c = text; *c; c++)
        most += *c == '\n' || *c == '\r';
    char **lines = allocate(most, sizeof *lines);
    for (*count = 0; *text;) {
        char *end = text + strcspn(text, "\r\n");
        lines[(*count)++] = text;
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
    }
    return lines;
}
