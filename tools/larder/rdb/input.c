#include "rdb/input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "rdb/crc64.h"

void rdb_fail(struct rdb_input *in, const char *format, ...)
{
    va_list values;

    in->window.at = in->window.end;
    if (!rdb_sound(in))
        return;
    va_start(values, format);
    vsnprintf(in->problem, sizeof in->problem, format, values);
    va_end(values);
}

struct label rdb_keys_label(uint64_t keys)
{
    return label("%" PRIu64 " key%s", keys, keys == 1 ? "" : "s");
}

void rdb_malformed(struct rdb_input *in, const char *what)
{
    rdb_fail(in,
             "is damaged after %s: %s in the record at byte %" PRIu64
             " is not valid; copy it again, or take a new snapshot",
             rdb_keys_label(in->keys).text, what, in->record_offset);
}

bool rdb_has_more(struct rdb_input *in)
{
    if (in->window.at != in->window.end)
        return true;
    if (!rdb_sound(in) || in->suspended.at)
        return false;

    in->checksum = crc64(in->checksum, in->buffer, in->buffered);
    size_t got = in->buffered = fread(in->buffer, 1, sizeof in->buffer, in->file);
    in->window = (struct rdb_window){in->buffer, in->buffer + got, in->window.end_offset + got};
    if (ferror(in->file))
        rdb_fail(in, "cannot be read: %s", strerror(errno));
    else if (in->copy && (fwrite(in->buffer, 1, got, in->copy) != got || fflush(in->copy)))
        rdb_fail(in, "cannot be spooled: %s; TMPDIR names another folder", strerror(errno));
    return in->window.at != in->window.end;
}

bool rdb_need_more(struct rdb_input *in)
{
    if (rdb_has_more(in))
        return true;
    if (in->suspended.at)
        rdb_malformed(in, "a compressed node");
    rdb_fail(in,
             "is cut short at byte %" PRIu64 ", after %s, or the record at byte %" PRIu64
             " is damaged; copy it again, or take a new snapshot",
             rdb_offset(in), rdb_keys_label(in->keys).text, in->record_offset);
    return false;
}

void rdb_bytes(struct rdb_input *in, void *to, uint64_t length)
{
    while (length > 0 && (in->window.at != in->window.end || rdb_need_more(in))) {
        size_t part = MIN(length, (size_t)(in->window.end - in->window.at));

        if (to)
            to = mempcpy(to, in->window.at, part);
        in->window.at += part;
        length -= part;
    }
    if (to && length > 0)
        memset(to, 0, length);
}

uint64_t rdb_little_endian(struct rdb_input *in, unsigned width)
{
    uint64_t number = 0;

    for (unsigned i = 0; i < width; i++)
        number |= (uint64_t)rdb_byte(in) << 8 * i;
    return number;
}

uint64_t rdb_big_endian(struct rdb_input *in, unsigned width)
{
    uint64_t number = 0;

    for (unsigned i = 0; i < width; i++)
        number = number << 8 | rdb_byte(in);
    return number;
}

int64_t rdb_signed(struct rdb_input *in, unsigned width)
{
    unsigned unused = (64 - 8 * width) % 64;

    return (int64_t)(rdb_little_endian(in, width) << unused) >> unused;
}

uint64_t rdb_long_number(struct rdb_input *in, unsigned first)
{
    if (first < 0x80)
        return first < 0x40 ? first : (first & 0x3f) << 8 | rdb_byte(in);
    if (first <= 0x81)
        return rdb_big_endian(in, first == 0x80 ? 4 : 8);
    rdb_malformed(in, "a length");
    return 0;
}

void rdb_skip_numbers(struct rdb_input *in, unsigned count)
{
    while (count-- > 0)
        rdb_number(in);
}

uint64_t rdb_checksum(const struct rdb_input *in)
{
    return crc64(in->checksum, in->buffer, (size_t)(in->window.at - in->buffer));
}

void rdb_divert(struct rdb_input *in, const void *bytes, size_t length)
{
    if (!rdb_sound(in))
        return;
    in->suspended = in->window;
    in->window = (struct rdb_window){bytes, (const unsigned char *)bytes + length, length};
}

void rdb_resume(struct rdb_input *in)
{
    if (!in->suspended.at || !rdb_sound(in))
        return;
    in->window = in->suspended;
    in->suspended.at = NULL;
}
