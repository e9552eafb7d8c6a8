/*
 * Feeds the snapshot reader. What the first pass of a restore accepts, the second must read the
 * same, whether it gathers a value or passes over it. The seeds' checksums are 0, which is "none".
 */
#include <math.h>
#include <stdlib.h>

#include "cli/fail.h"
#include "rdb/crc64.h"
#include "rdb/reader.h"

enum pass { VERIFY, GATHER, GATHER_SMALL, SKIP };

struct summary {
    bool sound;
    uint64_t keys, values; /* Checksums of what was given. */
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Reads every byte, for the sanitizer to check. */
static void check_value(const struct dump_item *item, struct gathering *value)
{
    if (item->type == LARDER_STRING) {
        crc64(0, item->value, item->length);
        return;
    }

    const struct larder_member *members = gathered_members(value);
    uint64_t bytes = 0;

    require(value->count == item->length);
    for (size_t i = 0; i < value->count; i++) {
        crc64(crc64(0, members[i].bytes, members[i].length), members[i].value,
              members[i].value_len);
        bytes += members[i].length + members[i].value_len;
        require(!isnan(members[i].score));
    }
    require(bytes == value->bytes && bytes <= value->limit);
}

static struct summary read_all(const uint8_t *data, size_t size, enum pass pass)
{
    static const uint64_t limits[SKIP + 1] = {[GATHER] = 1 << 20, [GATHER_SMALL] = 40};
    const struct rdb_options options = {.now_ms = 1000, .thorough = pass == VERIFY};
    FILE *file = allocated(fmemopen((void *)data, size, "r"));
    struct rdb_reader *reader = rdb_reader_new(file, NULL, &options);
    struct gathering value = {.limit = limits[pass]};
    struct summary summary = {0};
    struct dump_item item;

    while (rdb_read_item(reader, &item)) {
        require(item.key.length <= LARDER_KEY_MAX);
        summary.keys = crc64(summary.keys + item.type, item.key.bytes, item.key.length);
        if (pass == SKIP)
            continue;

        enum value_kind kind = rdb_read_value(reader, &item, &value);
        const uint64_t figures[] = {kind, item.length, item.footprint, item.deadline_ms};

        summary.values = crc64(summary.values, (const unsigned char *)figures, sizeof figures);
        if (kind == VALUE_STORABLE && value.whole)
            check_value(&item, &value);
    }
    summary.sound = rdb_sound(&reader->in);
    gathering_free(&value);
    rdb_reader_free(reader);
    fclose(file);
    return summary;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct summary verified = read_all(data, size, VERIFY);

    for (enum pass pass = GATHER; pass <= SKIP; pass++) {
        struct summary again = read_all(data, size, pass);

        require(!verified.sound || (again.sound && again.keys == verified.keys &&
                                    (pass == SKIP || again.values == verified.values)));
    }
    return 0;
}
