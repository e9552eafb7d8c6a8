#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static __thread char message[768];

void error_set(const char *format, ...)
{
    int saved = errno;
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    /*
     * Names and paths are untrusted, so blank out control characters. 0xc2 0x80 to 0xc2 0x9f are
     * the C1 controls in UTF-8.
     */
    for (unsigned char *c = (unsigned char *)message; *c; c++) {
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
            c[0] = c[1] = '?';
        else if (*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    errno = saved;
}

const char *error_message(void)
{
    return message;
}

struct size_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned unit = (63 - (unsigned)__builtin_clzll(bytes | 1)) / 10;
    struct size_text size;

    snprintf(size.text, sizeof size.text, "%.4g %s", (double)bytes / (double)(1ULL << 10 * unit),
             units[unit]);
    return size;
}
