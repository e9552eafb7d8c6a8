#include "rdb/frame.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "rdb/lookalikes.h"

#define REDIS "REDIS"
#define VALKEY "VALKEY"

enum { HEADER_BYTES = 9, REPLICATION_MARK_BYTES = 40 };
enum { REDIS_OLDEST = 2, REDIS_NEWEST = 14, VALKEY_ONLY = 80, FIRST_WITH_CHECKSUM = 5 };

static bool starts_like(const void *start, size_t length, const char *magic)
{
    return length > 0 && memcmp(start, magic, MIN(length, strlen(magic))) == 0;
}

bool rdb_has_magic(const void *start, size_t length)
{
    return starts_like(start, length, REDIS) || starts_like(start, length, VALKEY);
}

static void check_version(struct rdb_input *in, struct rdb_dialect dialect)
{
    unsigned oldest = dialect.valkey ? VALKEY_ONLY : REDIS_OLDEST;
    unsigned newest = dialect.valkey ? VALKEY_ONLY : REDIS_NEWEST;

    if (dialect.version < oldest || dialect.version > newest)
        rdb_fail(in,
                 "is a snapshot of %s's RDB version %u, and this larder reads Redis's %d to %d and "
                 "Valkey's %d; %s",
                 dialect.valkey ? "Valkey" : "Redis", dialect.version, REDIS_OLDEST, REDIS_NEWEST,
                 VALKEY_ONLY,
                 dialect.version > newest ? "use a newer larder"
                                          : "load it in a server, and save it again");
}

struct rdb_dialect rdb_read_header(struct rdb_input *in)
{
    struct rdb_dialect dialect = {0};
    char header[HEADER_BYTES];

    if (rdb_need_more(in) && !rdb_has_magic(in->buffer, in->buffered)) {
        const char *known = lookalike(in->buffer, in->buffered);

        rdb_fail(in, "%s",
                 known ? known
                       : "is not a dump or a Redis snapshot; 'larder dump' writes the one, and "
                         "'redis-cli --rdb' the other");
    }
    rdb_bytes(in, header, sizeof header);
    dialect.valkey = header[0] == VALKEY[0];
    for (size_t i = strlen(dialect.valkey ? VALKEY : REDIS); i < sizeof header; i++) {
        if (!isdigit((unsigned char)header[i]))
            rdb_malformed(in, "the version");
        dialect.version = 10 * dialect.version + (unsigned)(header[i] - '0');
    }
    check_version(in, dialect);
    return dialect;
}

/* A diskless server ends its transfer with a random mark, which `redis-cli --rdb -` passes on. */
static bool only_a_mark_follows(struct rdb_input *in)
{
    size_t length = 0;

    for (; length <= REPLICATION_MARK_BYTES && rdb_has_more(in); length++)
        if (!isxdigit((int)rdb_byte(in)))
            return false;
    return length == REPLICATION_MARK_BYTES;
}

uint64_t rdb_read_trailer(struct rdb_input *in, struct rdb_dialect dialect)
{
    if (dialect.version >= FIRST_WITH_CHECKSUM) {
        uint64_t actual = rdb_checksum(in), stored = rdb_little_endian(in, sizeof stored);

        /* A server with `rdbchecksum no` writes 0. */
        if (stored && stored != actual)
            rdb_fail(in,
                     "is damaged: its %s and %" PRIu64 " bytes do not match its "
                     "checksum; copy it again, or take a new snapshot",
                     rdb_keys_label(in->keys).text, rdb_offset(in));
    }

    uint64_t end = rdb_offset(in);
    if (!rdb_has_more(in))
        return 0;
    if (*in->window.at == '*' || *in->window.at == '#') /* A command, or a timestamp before one. */
        return end;
    if (!only_a_mark_follows(in))
        rdb_fail(in,
                 "is damaged: it goes on past its end at byte %" PRIu64
                 ", after %s; give one snapshot at a time",
                 end, rdb_keys_label(in->keys).text);
    return 0;
}
