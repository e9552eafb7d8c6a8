/*
 * A large collection is restored in steps, so it is incomplete until the last. On any failure the
 * incomplete key is deleted. It also has a short TTL meanwhile, in case this process dies.
 */
#include <endian.h>
#include <string.h>

#include "cli/clock.h"
#include "cli/fail.h"
#include "dump/members.h"

enum { PART_TTL_MS = 10000 };

/*
 * Later steps are smaller: each member may rewrite a tree node, and the old nodes take space until
 * the step ends.
 */
enum { LATER_STEP_MEMBERS = 1024 };

struct load {
    struct loader *loader;
    const struct dump_item *item;
    size_t count; /* Of this step. */
    uint64_t lineage;
};

#define KEY(load) (load)->loader->cache, (load)->item->key.bytes, (load)->item->key.length

static struct larder_member *step_of(const struct load *load)
{
    return (struct larder_member *)load->loader->members.bytes;
}

static double score_of(struct dump_bytes value)
{
    uint64_t bits;
    double score;

    memcpy(&bits, value.bytes, sizeof bits);
    bits = le64toh(bits);
    memcpy(&score, &bits, sizeof score);
    return score;
}

/*
 * Gathers one step's members, starting with `next`. Leaves the first member of the following step
 * in `next`, and gives the mark that was read with it.
 */
static enum dump_mark gather_step(struct load *load, struct dump_member *next, size_t most)
{
    struct loader *loader = load->loader;
    enum dump_mark mark = DUMP_MORE;
    size_t used = 0;

    for (load->count = 0; mark == DUMP_MORE && load->count < most && used < STEP_BYTES;) {
        buffer_reserve(&loader->members, (load->count + 1) * sizeof(struct larder_member));
        buffer_reserve(&loader->bytes, used + next->name.length + next->value.length);
        step_of(load)[load->count++] = (struct larder_member){
            .length = next->name.length,
            .value_len = next->value.length,
            .score = load->item->type == LARDER_ZSET ? score_of(next->value) : 0};
        memcpy(mempcpy(loader->bytes.bytes + used, next->name.bytes, next->name.length),
               next->value.bytes, next->value.length);
        used += next->name.length + next->value.length;
        mark = dump_read_member(loader->reader, next);
    }

    /* The buffer will not be reallocated again, so pointers into it are now safe. */
    const char *at = loader->bytes.bytes;
    for (size_t i = 0; i < load->count; i++) {
        struct larder_member *member = &step_of(load)[i];

        member->bytes = at;
        member->value = at + member->length;
        at += member->length + member->value_len;
    }
    return mark;
}

static enum larder_status store_step(const struct load *load)
{
    switch (load->item->type) {
    case LARDER_HASH:
        return larder_hset(KEY(load), step_of(load), load->count, NULL);
    case LARDER_LIST:
        return larder_rpush(KEY(load), step_of(load), load->count, NULL);
    case LARDER_SET:
        return larder_sadd(KEY(load), step_of(load), load->count, NULL);
    default:
        return larder_zadd(KEY(load), step_of(load), load->count, 0, NULL);
    }
}

/*
 * Deletes the key's current value, unless it must be kept or the new collection is too big to fit.
 */
static enum larder_status make_way(const struct load *load, enum larder_when when)
{
    struct larder_info info = {0};

    if (!found(larder_exists(KEY(load))))
        return LARDER_OK;
    if (when == LARDER_IF_ABSENT)
        return LARDER_EXISTS;
    must(larder_info(load->loader->cache, &info));
    if (load->item->footprint > info.value_max)
        return loader_refuse(load->loader, LARDER_TOO_BIG,
                             "it is over a quarter of the cache, so the key keeps its value");
    found(larder_del(KEY(load)));
    return LARDER_OK;
}

static enum larder_status lost(const struct load *load)
{
    return loader_refuse(load->loader, LARDER_FULL,
                         "it was evicted or replaced while it was being restored");
}

/*
 * Checks that the key is still the collection being restored, and sets its TTL. If it was evicted,
 * the last step has created a new collection, which has another lineage.
 */
static enum larder_status follow_step(struct load *load, uint64_t ttl_ms)
{
    struct larder_item now = {0};

    if (!found(larder_peek(KEY(load), NULL, 0, &now)) ||
        (load->lineage && now.lineage != load->lineage))
        return lost(load);
    load->lineage = now.lineage;

    enum larder_status status = larder_touch(KEY(load), ttl_ms);
    return status == LARDER_MISS ? lost(load) : loader_note(load->loader, status);
}

static uint64_t time_left(const struct dump_item *item)
{
    uint64_t now = clock_ms(CLOCK_REALTIME);

    if (!item->deadline_ms)
        return 0;
    return item->deadline_ms > now ? item->deadline_ms - now : 1;
}

static enum larder_status store_rest(struct load *load, struct dump_member *next,
                                     enum dump_mark mark)
{
    while (mark == DUMP_MORE) {
        enum larder_status status = follow_step(load, PART_TTL_MS);

        if (status != LARDER_OK)
            return status;
        mark = gather_step(load, next, LATER_STEP_MEMBERS);
        status = loader_note(load->loader, store_step(load));
        if (status != LARDER_OK)
            return status == LARDER_WRONG_TYPE ? lost(load) : status;
    }
    return mark == DUMP_END ? follow_step(load, time_left(load->item)) : LARDER_MISS;
}

enum larder_status load_in_steps(struct loader *loader, const struct dump_item *item,
                                 enum larder_when when)
{
    struct load load = {loader, item};
    struct dump_member next;

    if (dump_read_member(loader->reader, &next) != DUMP_MORE)
        return LARDER_MISS;

    enum dump_mark mark = gather_step(&load, &next, STEP_MEMBERS);
    enum larder_status status = make_way(&load, when);
    if (status == LARDER_OK)
        status = loader_note(loader, store_step(&load));
    /* Another process has just made the key. */
    if (status == LARDER_WRONG_TYPE)
        return LARDER_EXISTS;
    if (status != LARDER_OK || (mark == DUMP_END && !item->deadline_ms))
        return status;

    struct larder_item part = {0};
    status = store_rest(&load, &next, mark);
    if (status != LARDER_OK && found(larder_peek(KEY(&load), NULL, 0, &part)) &&
        part.type == item->type)
        found(larder_del(KEY(&load)));
    return status;
}
