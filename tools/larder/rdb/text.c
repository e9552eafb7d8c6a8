#include "rdb/text.h"

#include <lzf.h>
#include <string.h>
#include <sys/param.h>

/* The first bytes that begin no length. */
enum { INT8 = 0xc0, INT16, INT32, LZF };

/* LZF's best is 264 bytes from 3, and its worst is 1 from 2. */
enum { LZF_GAIN_MAX = 88, LZF_LOSS_MAX = 2 };

/*
 * liblzf decodes only whole strings. So there are limits on the length of any, which is above
 * Redis's on a node, and of one that is wanted only for its start.
 */
enum { DECOMPRESSED_MAX = 1 << 30, DECOMPRESSED_FOR_START_MAX = 1 << 20 };

static uint64_t magnitude_of(int64_t integer)
{
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}

struct rdb_text rdb_integer_text(int64_t integer)
{
    struct rdb_text text = {.form = RDB_INTEGER, .length = 1 + (integer < 0), .integer = integer};

    for (uint64_t rest = magnitude_of(integer); rest >= 10; rest /= 10)
        text.length++;
    return text;
}

/* snprintf() would take longer than all else that is done for a member. */
static void write_digits(const struct rdb_text *text, char *to)
{
    uint64_t rest = magnitude_of(text->integer);

    for (size_t i = text->length; i-- > 0; rest /= 10)
        to[i] = (char)('0' + rest % 10);
    if (text->integer < 0)
        to[0] = '-';
}

static struct rdb_text lzf_header(struct rdb_input *in)
{
    uint64_t stored = rdb_number(in), length = rdb_number(in);

    if (length > 0 && length / LZF_GAIN_MAX < stored && stored / LZF_LOSS_MAX <= length)
        return (struct rdb_text){.form = RDB_LZF, .length = length, .stored = stored};
    rdb_malformed(in, "a compressed string's length");
    return rdb_raw_text(0);
}

struct rdb_text rdb_text(struct rdb_input *in)
{
    unsigned first = rdb_byte(in);

    if (first >= INT8 && first <= INT32)
        return rdb_integer_text(rdb_signed(in, 1U << (first - INT8)));
    return first == LZF ? lzf_header(in) : rdb_raw_text(rdb_long_number(in, first));
}

/*
 * Skips a compressed string, and fails unless it would decompress. Its steps are:
 *
 *   000lllll                      l + 1 literal bytes follow
 *   lllddddd dddddddd             copy l + 2 bytes from d + 1 back
 *   111ddddd llllllll dddddddd    copy l + 9 bytes
 */
static void check_lzf(struct rdb_input *in, const struct rdb_text *text)
{
    uint64_t start = rdb_offset(in), made = 0;

    while (rdb_sound(in) && rdb_offset(in) - start < text->stored && made < text->length) {
        unsigned step = rdb_byte(in), length = step >> 5;

        if (length == 0) {
            rdb_bytes(in, NULL, step + 1);
            made += step + 1;
            continue;
        }
        length += length == 7 ? rdb_byte(in) : 0;
        if (((step & 0x1f) << 8 | rdb_byte(in)) >= made)
            rdb_malformed(in, "a compressed string");
        made += length + 2;
    }
    if (rdb_offset(in) - start != text->stored || made != text->length)
        rdb_malformed(in, "a compressed string");
}

/* The buffer grows as bytes arrive, so a length alone allocates nothing. */
static void read_compressed(struct rdb_input *in, const struct rdb_text *text)
{
    if (text->length > DECOMPRESSED_MAX)
        rdb_malformed(in, "a compressed length of over 1 GiB");
    for (size_t done = 0, part; done < text->stored && rdb_sound(in); done += part) {
        part = MIN(text->stored - done, RDB_BUFFER_BYTES);
        buffer_reserve(&in->compressed, done + part);
        rdb_bytes(in, in->compressed.bytes + done, part);
    }
}

static void decompress(struct rdb_input *in, const struct rdb_text *text, char *to)
{
    if (rdb_sound(in) && lzf_decompress(in->compressed.bytes, (unsigned)text->stored, to,
                                        (unsigned)text->length) != text->length)
        rdb_malformed(in, "a compressed string");
}

void rdb_text_decompress(struct rdb_input *in, const struct rdb_text *text)
{
    read_compressed(in, text);
    buffer_reserve(&in->decompressed, rdb_sound(in) ? text->length : 0);
    decompress(in, text, in->decompressed.bytes);
}

void rdb_text_decode(struct rdb_input *in, const struct rdb_text *text, char *to)
{
    if (text->form == RDB_INTEGER && to) {
        write_digits(text, to);
    } else if (text->form == RDB_LZF && to) {
        read_compressed(in, text);
        decompress(in, text, to);
    } else if (text->form == RDB_LZF && in->checks_lzf) {
        check_lzf(in, text);
    } else {
        rdb_bytes(in, to, text->stored);
    }
}

size_t rdb_text_start(struct rdb_input *in, const struct rdb_text *text, char *to, size_t most)
{
    if (text->length <= most) {
        rdb_text_read(in, text, to);
    } else if (text->form == RDB_RAW) {
        rdb_bytes(in, to, most);
        rdb_bytes(in, NULL, text->length - most);
    } else if (text->form == RDB_LZF && text->length <= DECOMPRESSED_FOR_START_MAX) {
        rdb_text_decompress(in, text);
        if (rdb_sound(in))
            memcpy(to, in->decompressed.bytes, most);
    } else {
        rdb_text_read(in, text, NULL);
        return 0;
    }
    return rdb_sound(in) ? MIN(text->length, most) : 0;
}

uint64_t rdb_skip_text(struct rdb_input *in)
{
    struct rdb_text text = rdb_text(in);

    rdb_bytes(in, NULL, text.stored);
    return text.length;
}
