#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *text_read(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;

    if (fd >= 0) {
        length = read(fd, text, size - 1);
        close(fd);
    }
    text[length > 0 ? length : 0] = '\0';
    return text;
}

const char *text_after(const char *text, const char *label)
{
    for (const char *at = text; (at = strstr(at, label)); at++)
        if (at == text || at[-1] == '\n')
            return at + strlen(label);
    return NULL;
}

static char *find_in(int fd, const char *marker, char *text, size_t size)
{
    text[0] = '\n';
    for (size_t held = 1;;) {
        ssize_t got = read(fd, text + held, size - 1 - held);

        if (got < 0)
            return NULL;
        text[held + (size_t)got] = '\0';

        char *match = strstr(text, marker), *rest = match ? match + strlen(marker) : NULL;
        if (rest && (strchr(rest, '\n') || got == 0))
            return strsep(&rest, "\n");
        if (got == 0)
            return NULL;

        /* Keep the unfinished line, unless it leaves no space to read its end into. */
        const char *last = strrchr(text, '\n');
        held = last && strlen(last) < size - 1 ? strlen(last) : 0;
        if (held)
            memmove(text, last, held);
    }
}

char *text_find(const char *path, const char *marker, char *line, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return NULL;

    const char *rest = find_in(fd, marker, line, size);
    close(fd);
    return rest ? memmove(line, rest, strlen(rest) + 1) : NULL;
}

uint64_t text_number(const char *path, const char *marker)
{
    char line[1024];

    return text_find(path, marker, line, sizeof line) ? strtoull(line, NULL, 10) : 0;
}
