#include "rdb/encodings.h"

#include "cli/command.h"

enum { SHARED_TYPES = 22 };

/* Type 6, a module's value from before Redis 4.0, cannot be skipped without the module. */
static const struct rdb_encoding redis_encodings[] = {
    [0] = {true, LARDER_STRING},
    [1] = {true, LARDER_LIST},
    [2] = {true, LARDER_SET},
    [3] = {true, LARDER_ZSET, RDB_UNPACKED, RDB_TEXT_SCORES},
    [4] = {true, LARDER_HASH},
    [5] = {true, LARDER_ZSET},
    [7] = {true, RDB_MODULE},
    [9] = {true, LARDER_HASH, RDB_ZIPMAP},
    [10] = {true, LARDER_LIST, RDB_ZIPLIST},
    [11] = {true, LARDER_SET, RDB_INTSET},
    [12] = {true, LARDER_ZSET, RDB_ZIPLIST},
    [13] = {true, LARDER_HASH, RDB_ZIPLIST},
    [14] = {true, LARDER_LIST, RDB_ZIPLIST, RDB_QUICKLIST},
    [15] = {true, RDB_STREAM, .revision = 1},
    [16] = {true, LARDER_HASH, RDB_LISTPACK},
    [17] = {true, LARDER_ZSET, RDB_LISTPACK},
    [18] = {true, LARDER_LIST, RDB_LISTPACK, RDB_QUICKLIST_2},
    [19] = {true, RDB_STREAM, .revision = 2},
    [20] = {true, LARDER_SET, RDB_LISTPACK},
    [21] = {true, RDB_STREAM, .revision = 3},
    [22] = {true, LARDER_HASH, RDB_UNPACKED, RDB_DEADLINES_BEFORE},
    [23] = {true, LARDER_HASH, RDB_LISTPACK, RDB_DEADLINES_AFTER},
    [24] = {true, LARDER_HASH, RDB_UNPACKED, RDB_DEADLINES_BEFORE, true},
    [25] = {true, LARDER_HASH, RDB_LISTPACK, RDB_DEADLINES_AFTER, true},
    [26] = {true, RDB_STREAM, .revision = 4},
    [27] = {true, RDB_STREAM, .revision = 5},
    [28] = {true, RDB_ARRAY},
};

const struct rdb_encoding *rdb_encoding(unsigned byte, bool valkey)
{
    static const struct rdb_encoding valkey_hash = {true, LARDER_HASH, RDB_UNPACKED,
                                                    RDB_DEADLINES_AFTER};

    if (valkey && byte >= SHARED_TYPES)
        return byte == SHARED_TYPES ? &valkey_hash : NULL;
    return byte < COUNT_OF(redis_encodings) && redis_encodings[byte].known ? &redis_encodings[byte]
                                                                           : NULL;
}
