#include <endian.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "cli/fail.h"
#include "dump/members.h"
#include "dump/writer.h"

/* How many elements behind the cursor are read again, to detect that a list has shifted. */
enum { LANDMARK_ELEMENTS = 16 };

struct walk {
    struct blocks *out;
    struct larder *cache;
    const struct dump_item *item;
    struct larder_members step, behind;
    uint64_t cursor;
};

#define KEY(walk) (walk)->cache, (walk)->item->key.bytes, (walk)->item->key.length

static bool same_type(enum larder_status status)
{
    return status != LARDER_WRONG_TYPE && found(status);
}

static bool read_step(struct walk *walk)
{
    static typeof(larder_hscan) *const scans[DUMP_TYPES] = {[LARDER_HASH] = larder_hscan,
                                                            [LARDER_LIST] = larder_lscan,
                                                            [LARDER_SET] = larder_sscan,
                                                            [LARDER_ZSET] = larder_zscan};

    return same_type(scans[walk->item->type](KEY(walk), &walk->cursor, STEP_MEMBERS, &walk->step));
}

static enum larder_status read_all(struct walk *walk)
{
    switch (walk->item->type) {
    case LARDER_HASH:
        return larder_hgetall(KEY(walk), &walk->step);
    case LARDER_LIST:
        return larder_lrange(KEY(walk), 0, -1, &walk->step);
    case LARDER_SET:
        return larder_smembers(KEY(walk), &walk->step);
    default:
        return larder_zrange(KEY(walk), 0, -1, &walk->step);
    }
}

static void write_step(const struct walk *walk)
{
    for (size_t i = 0; i < walk->step.count; i++) {
        const struct larder_member *member = &walk->step.at[i];
        struct dump_bytes value = {"", 0};
        uint64_t bits;

        if (walk->item->type == LARDER_HASH) {
            value = (struct dump_bytes){member->value, member->value_len};
        } else if (walk->item->type == LARDER_ZSET) {
            memcpy(&bits, &member->score, sizeof bits);
            bits = htole64(bits);
            value = (struct dump_bytes){&bits, sizeof bits};
        }
        dump_write_member(walk->out, &(struct dump_member){{member->bytes, member->length}, value});
    }
}

static bool write_only_step(const struct walk *walk)
{
    struct dump_item item = *walk->item;

    item.length = walk->step.count;
    if (!item.length)
        return false;
    dump_write_item(walk->out, &item);
    write_step(walk);
    dump_write_members_end(walk->out, DUMP_END);
    return true;
}

static uint64_t digest_of_last(const struct larder_members *members, size_t count)
{
    uint64_t digest = count;

    for (size_t i = members->count - count; i < members->count; i++)
        digest = XXH3_64bits_withSeed(members->at[i].bytes, members->at[i].length, digest);
    return digest;
}

/*
 * Reads a list's next step, and gives false if the list has shifted. LINSERT or LREM behind the
 * cursor would make it repeat or skip elements, and shows as a change in those just read.
 */
static bool read_list_step(struct walk *walk)
{
    size_t count = MIN(walk->step.count, LANDMARK_ELEMENTS);
    uint64_t landmark = digest_of_last(&walk->step, count), cursor = walk->cursor - count;

    return read_step(walk) && same_type(larder_lscan(KEY(walk), &cursor, count, &walk->behind)) &&
           digest_of_last(&walk->behind, walk->behind.count) == landmark;
}

static bool write_steps(struct walk *walk, uint64_t lineage)
{
    /* Bound the walk: a queue that grows faster than it is dumped would never end. */
    uint64_t most = 2 * walk->item->length + STEP_MEMBERS, written = 0;
    struct larder_item now = {0};
    bool sound = true;

    dump_write_item(walk->out, walk->item);
    while (sound) {
        write_step(walk);
        written += walk->step.count;
        if (!walk->cursor || *walk->out->problem)
            break;
        sound = written <= most &&
                (walk->item->type == LARDER_LIST ? read_list_step(walk) : read_step(walk));
    }
    sound =
        sound && found(larder_peek(KEY(walk), NULL, 0, &now)) && lineage && now.lineage == lineage;
    dump_write_members_end(walk->out, sound ? DUMP_END : DUMP_VOID);
    return sound;
}

bool save_in_steps(struct blocks *out, struct larder *cache, const struct dump_item *item,
                   uint64_t lineage)
{
    struct walk walk = {out, cache, item};
    bool saved =
        read_step(&walk) && (walk.cursor ? write_steps(&walk, lineage) : write_only_step(&walk));

    larder_members_free(&walk.step);
    larder_members_free(&walk.behind);
    return saved;
}

bool save_at_once(struct blocks *out, struct larder *cache, const struct dump_item *item)
{
    struct walk walk = {out, cache, item};
    bool saved = same_type(read_all(&walk)) && write_only_step(&walk);

    larder_members_free(&walk.step);
    return saved;
}
