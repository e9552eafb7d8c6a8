#include "dump/blocks.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

void blocks_fail(struct blocks *blocks, const char *format, ...)
{
    va_list values;

    blocks->at = blocks->end = 0;
    if (*blocks->problem)
        return;
    va_start(values, format);
    vsnprintf(blocks->problem, sizeof blocks->problem, format, values);
    va_end(values);
}

static uint64_t extend_chain(struct blocks *blocks, size_t length)
{
    return blocks->chain = XXH3_64bits_withSeed(blocks->bytes, length, blocks->chain);
}

static void put(struct blocks *blocks, const void *bytes, size_t length)
{
    if (!*blocks->problem && fwrite(bytes, 1, length, blocks->file) != length)
        blocks_fail(blocks, "cannot be written: %s", strerror(errno));
    blocks->offset += length;
}

static void put_block(struct blocks *blocks)
{
    size_t length = blocks->at;
    uint32_t stored_length = htole32((uint32_t)length);
    uint64_t checksum = htole64(extend_chain(blocks, length));

    put(blocks, &stored_length, sizeof stored_length);
    put(blocks, blocks->bytes, length);
    put(blocks, &checksum, sizeof checksum);
    blocks->at = 0;
}

void blocks_write_start(struct blocks *blocks)
{
    uint32_t version = htole32(DUMP_VERSION);

    put(blocks, DUMP_MAGIC, DUMP_MAGIC_BYTES);
    put(blocks, &version, sizeof version);
}

void blocks_write(struct blocks *blocks, const void *bytes, size_t length)
{
    for (size_t done = 0, part; done < length; done += part) {
        part = MIN(length - done, DUMP_BLOCK_MAX - blocks->at);
        memcpy(blocks->bytes + blocks->at, (const char *)bytes + done, part);
        blocks->at += part;
        if (blocks->at == DUMP_BLOCK_MAX)
            put_block(blocks);
    }
}

void blocks_write_finish(struct blocks *blocks)
{
    if (blocks->at)
        put_block(blocks);
    put_block(blocks);
    if (fflush(blocks->file) != 0)
        blocks_fail(blocks, "cannot be written: %s", strerror(errno));
}

static bool get(struct blocks *blocks, void *bytes, size_t length)
{
    if (*blocks->problem)
        return false;

    size_t got = fread(bytes, 1, length, blocks->file);
    blocks->offset += got;
    if (ferror(blocks->file))
        blocks_fail(blocks, "cannot be read: %s", strerror(errno));
    else if (got < length)
        blocks_fail(blocks, "is cut short at byte %" PRIu64 "; copy it again, or take a new dump",
                    blocks->offset);
    else if (blocks->copy && (fwrite(bytes, 1, got, blocks->copy) != got || fflush(blocks->copy)))
        blocks_fail(blocks, "cannot be spooled: %s; TMPDIR names another folder", strerror(errno));
    return !*blocks->problem;
}

static bool get_block(struct blocks *blocks)
{
    uint64_t start = blocks->offset, checksum;
    uint32_t length;

    if (!get(blocks, &length, sizeof length))
        return false;
    length = le32toh(length);
    if (length <= DUMP_BLOCK_MAX && get(blocks, blocks->bytes, length) &&
        get(blocks, &checksum, sizeof checksum) &&
        le64toh(checksum) == extend_chain(blocks, length)) {
        blocks->at = 0;
        blocks->end = length;
        return true;
    }
    blocks_fail(blocks,
                "is damaged: the block at byte %" PRIu64 " does not match its checksum; copy it "
                "again, or take a new dump",
                start);
    return false;
}

void blocks_read_start(struct blocks *blocks)
{
    uint32_t version;

    /* Byte by byte, so that a short file of another kind is not reported as a truncated dump. */
    for (size_t i = 0; i < DUMP_MAGIC_BYTES; i++) {
        char byte;

        if (get(blocks, &byte, 1) && byte != DUMP_MAGIC[i])
            blocks_fail(blocks,
                        "is not a dump; 'larder dump' writes one, which must be copied as bytes");
    }
    if (get(blocks, &version, sizeof version) && le32toh(version) != DUMP_VERSION)
        blocks_fail(blocks,
                    "is damaged, or is a dump of version %" PRIu32 "; this larder reads version %d",
                    le32toh(version), DUMP_VERSION);
}

bool blocks_read_more(struct blocks *blocks)
{
    if (get_block(blocks) && blocks->end == 0)
        blocks_fail(blocks, "is damaged: its last block comes too early; take a new dump");
    return !*blocks->problem;
}

void blocks_read_finish(struct blocks *blocks)
{
    if (blocks->at < blocks->end || !get_block(blocks) || blocks->end || getc(blocks->file) != EOF)
        blocks_fail(blocks, "is damaged: it goes on past its end; give one dump at a time");
}
