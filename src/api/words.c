/* The calls that need no cache: names, messages and sizes as text. */
#include <string.h>

#include "base/error.h"

#define BLANKS " \t\r\n"

const char *larder_version(void)
{
    return LARDER_VERSION;
}

const char *larder_status_name(enum larder_status status)
{
    static const char *const names[] = {
        [LARDER_OK] = "ok",
        [LARDER_MISS] = "miss",
        [LARDER_EXISTS] = "exists",
        [LARDER_FULL] = "full",
        [LARDER_BUSY] = "busy",
        [LARDER_TOO_BIG] = "too big",
        [LARDER_WRONG_TYPE] = "wrong type",
        [LARDER_NOT_INTEGER] = "not an integer",
        [LARDER_OVERFLOW] = "overflow",
        [LARDER_CORRUPT] = "corrupt",
        [LARDER_SHORT_BUFFER] = "short buffer",
        [LARDER_CHANGED] = "changed",
        [LARDER_INVALID] = "invalid",
        [LARDER_NO_CACHE] = "no cache",
        [LARDER_DENIED] = "denied",
        [LARDER_READ_ONLY] = "read-only",
        [LARDER_NO_MEMORY] = "no memory",
        [LARDER_INCOMPATIBLE] = "incompatible",
        [LARDER_SYSTEM] = "system error",
        [LARDER_NOT_HELD] = "not held",
        [LARDER_CONFLICT] = "conflict",
    };

    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

const char *larder_last_error(void)
{
    return error_message();
}

/* Reads "", "b", "m", "mb", "mi" or "mib" as a power of two. Returns false for anything else. */
static bool parse_unit(const char *text, unsigned *shift)
{
    static const char letters[] = "kmgtKMGT";
    const char *letter = *text ? strchr(letters, *text) : NULL;

    *shift = letter ? 10 * ((unsigned)(letter - letters) % 4 + 1) : 0;
    if (letter)
        text += text[1] == 'i' || text[1] == 'I' ? 2 : 1;
    if (*text == 'b' || *text == 'B')
        text++;
    return !text[strspn(text, BLANKS)];
}

/* strtod() would follow the program's locale, and take "1e9", "0x10" and "nan". */
enum larder_status larder_parse_size(const char *text, uint64_t *bytes)
{
    const char *at = text + strspn(text, BLANKS);
    unsigned __int128 number = 0, scale = 0;
    unsigned digits = 0, shift;

    for (; digits < 24 && ((*at >= '0' && *at <= '9') || (*at == '.' && !scale)); at++) {
        scale = *at == '.' ? 1 : scale * 10;
        if (*at != '.') {
            number = number * 10 + (unsigned)(*at - '0');
            digits++;
        }
    }
    if (!digits || !parse_unit(at + strspn(at, BLANKS), &shift) || (scale > 1 && !shift))
        return fail(LARDER_INVALID,
                    "\"%.40s\" is not a size; write it as 64M, 1.5G or a whole number of bytes",
                    text);
    number = (number << shift) / (scale ? scale : 1);
    if (number > UINT64_MAX)
        return fail(LARDER_INVALID, "the size \"%.40s\" is too great; the greatest cache has %s",
                    text, SIZE_TEXT(LARDER_SIZE_MAX));
    *bytes = (uint64_t)number;
    return LARDER_OK;
}
