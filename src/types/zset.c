#include "types/zset.h"

#include <math.h>
#include <sys/param.h>

#include "types/draw.h"

#define SIGN (UINT64_C(1) << 63)

/* Adding 0 turns -0 into 0. */
uint64_t zset_order_of(double score)
{
    uint64_t bits;

    score += 0.0;
    memcpy(&bits, &score, sizeof bits);
    return bits & SIGN ? ~bits : bits | SIGN;
}

double zset_score_of(uint64_t order)
{
    uint64_t bits = order & SIGN ? order & ~SIGN : ~order;
    double score;

    memcpy(&score, &bits, sizeof score);
    return score;
}

/* Makes the ordered tree's key for an entry of the hashed tree. */
static struct entry key_of(struct collection *it, const struct entry *entry)
{
    struct entry key = {.name = entry->name};

    if (entry->value.length == sizeof key.order)
        memcpy(&key.order, entry->value.bytes, sizeof key.order);
    else
        txn_fail(&it->txn, TXN_LOST);
    return key;
}

/* Puts the ordered tree's cursor at a key that it should have, and gives the stored entry. */
static bool seek_exactly(struct collection *it, const struct entry *key, struct entry *entry)
{
    tree_seek(&it->ordered, key);
    return (tree_entry(&it->ordered, entry) && entry->order == key->order &&
            text_equal(&it->txn, &entry->name, &key->name)) ||
           txn_fail(&it->txn, TXN_LOST);
}

/* The result of looking up a member. If the set is large, the hashed tree's cursor is at it. */
struct finding {
    bool found;
    struct entry hashed, key;
};

/*
 * In a small set, the key points to the caller's bytes, as a change would move those in the leaf.
 */
static bool find(struct collection *it, const struct text *member, struct finding *finding)
{
    if (!it->small) {
        finding->found = table_find(it, member, &finding->hashed);
        if (finding->found)
            finding->key = key_of(it, &finding->hashed);
        return finding->found;
    }
    finding->found = false;
    for (uint64_t rank = 0;
         !finding->found && rank < it->ordered.count && tree_get(&it->ordered, rank, &finding->key);
         rank++)
        finding->found = text_equal(&it->txn, &finding->key.name, member);
    finding->key.name = *member;
    return finding->found;
}

static void enlarge(struct collection *it)
{
    struct entry entry;

    it->small = false;
    for (uint64_t rank = 0; rank < it->ordered.count && tree_get(&it->ordered, rank, &entry);
         rank++) {
        struct text order = text_of(&entry.order, sizeof entry.order);

        table_put(it, &entry.name, &order);
    }
}

static void remove_key(struct collection *it, const struct entry *key)
{
    struct entry entry;

    if (seek_exactly(it, key, &entry))
        tree_remove(&it->ordered);
}

static void put(struct collection *it, const struct text *member, struct finding *old, double score)
{
    struct entry key = {.order = zset_order_of(score), .name = *member};

    if (old->found) {
        remove_key(it, &old->key);
    } else if (it->small && !tree_leaf_has_space(&it->ordered, member->length, 0)) {
        enlarge(it);
        find(it, member, old);
    }
    tree_seek(&it->ordered, &key);
    if (it->small) {
        tree_insert(&it->ordered, &key);
        return;
    }
    if (!old->found)
        text_store_if_long(&it->txn, &old->hashed.name, SHORT_NAME, old->hashed.order);
    key.name = old->hashed.name;
    tree_insert(&it->ordered, &key);
    old->hashed.value = text_of(&key.order, sizeof key.order);
    (old->found ? tree_replace : tree_insert)(&it->hashed, &old->hashed);
}

static bool allowed(unsigned flags, const struct finding *old, double score)
{
    if (!old->found)
        return !(flags & LARDER_ZADD_XX);
    return !(flags & LARDER_ZADD_NX) &&
           !(flags & LARDER_ZADD_GT && score <= zset_score_of(old->key.order)) &&
           !(flags & LARDER_ZADD_LT && score >= zset_score_of(old->key.order));
}

static bool differs(const struct finding *old, double score)
{
    return !old->found || old->key.order != zset_order_of(score);
}

enum larder_status zset_add(struct collection *it, unsigned flags)
{
    struct finding old;

    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        struct text member = member_text(&it->job->given[i]);
        double score = it->job->given[i].score;

        find(it, &member, &old);
        if (allowed(flags, &old, score) && differs(&old, score)) {
            it->answer += !old.found || flags & LARDER_ZADD_CH;
            put(it, &member, &old, score);
        }
    }
    return LARDER_OK;
}

enum larder_status zset_incr(struct collection *it, unsigned flags, double *score)
{
    struct text member = member_text(it->job->given);
    struct finding old;

    *score = it->job->given->score + (find(it, &member, &old) ? zset_score_of(old.key.order) : 0);
    if (!allowed(flags, &old, *score))
        return LARDER_MISS;
    if (isnan(*score))
        return fail(LARDER_INVALID, "the sum of two opposite infinities is not a number; set the "
                                    "score instead of adding to it");
    if (differs(&old, *score))
        put(it, &member, &old, *score);
    return LARDER_OK;
}

enum larder_status zset_score(struct collection *it, const struct text *member, double *score)
{
    struct finding finding;

    if (!find(it, member, &finding))
        return LARDER_MISS;
    *score = zset_score_of(finding.key.order);
    return LARDER_OK;
}

enum larder_status zset_rank(struct collection *it, const struct text *member, enum side from)
{
    struct finding finding;
    struct entry entry;

    if (!find(it, member, &finding) || !seek_exactly(it, &finding.key, &entry))
        return LARDER_MISS;

    uint64_t rank = tree_rank(&it->ordered);
    return collection_answer(it, from == LEFT ? rank : it->ordered.count - 1 - rank);
}

enum larder_status zset_remove_given(struct collection *it)
{
    struct finding old;

    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        struct text member = member_text(&it->job->given[i]);

        if (!find(it, &member, &old))
            continue;
        remove_key(it, &old.key);
        if (!it->small)
            table_remove(it, &old.hashed);
        it->answer++;
    }
    return LARDER_OK;
}

struct run zset_run(const struct collection *it, int64_t start, int64_t stop, enum side from)
{
    struct run run = collection_run(it, start, stop);

    if (from == RIGHT)
        run.first = it->ordered.count - run.first - run.count;
    return run;
}

/* How many members have a lesser order. */
static uint64_t count_below(struct collection *it, uint64_t order)
{
    tree_seek(&it->ordered, &(struct entry){.order = order});
    return MIN(tree_rank(&it->ordered), it->ordered.count);
}

struct run zset_scored(struct collection *it, const struct larder_scores *scores)
{
    uint64_t first = count_below(it, zset_order_of(scores->min) + scores->min_open);
    uint64_t end = count_below(it, zset_order_of(scores->max) + !scores->max_open);

    return (struct run){first, end > first ? end - first : 0};
}

/* How many members come before a name or, with `or_equal`, do not come after it. */
static uint64_t count_before(struct collection *it, struct text name, bool or_equal)
{
    uint64_t low = 0, high = it->ordered.count;
    struct entry entry;

    while (low < high && tree_get(&it->ordered, (low + high) / 2, &entry)) {
        if (text_compare(&it->txn, &entry.name, &name) < or_equal)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low;
}

struct run zset_named(struct collection *it, const struct larder_names *names)
{
    uint64_t first = 0, end = it->ordered.count;

    if (names->min)
        first = count_before(it, text_of(names->min, names->min_len), names->min_open);
    if (names->max)
        end = count_before(it, text_of(names->max, names->max_len), !names->max_open);
    return (struct run){first, end > first ? end - first : 0};
}

struct run run_limit(struct run run, int64_t offset, int64_t limit, enum side from)
{
    uint64_t skipped = MIN((uint64_t)offset, run.count);
    uint64_t count = MIN((uint64_t)limit, run.count - skipped);

    return (struct run){run.first + (from == LEFT ? skipped : run.count - skipped - count), count};
}

static void give_key(struct collection *it, const struct entry *key)
{
    members_add(it->job->members, &it->txn, &key->name, NULL, zset_score_of(key->order));
}

static void give_hashed(struct collection *it, const struct entry *entry)
{
    struct entry key = key_of(it, entry);

    give_key(it, &key);
}

enum larder_status zset_give(struct collection *it, struct run run, enum side from)
{
    struct entry key;

    for (uint64_t i = 0; i < run.count && tree_get(&it->ordered, run.first + i, &key); i++)
        give_key(it, &key);
    if (from == RIGHT)
        members_reverse(it->job->members);
    return LARDER_OK;
}

enum larder_status zset_draw(struct collection *it, int64_t count)
{
    return draw_members(it, &it->ordered, give_key, count);
}

enum larder_status zset_scan(struct collection *it, uint64_t cursor, uint64_t count)
{
    return it->small ? zset_give(it, collection_run(it, 0, -1), LEFT)
                     : table_scan(it, cursor, count, give_hashed);
}

enum larder_status zset_remove_run(struct collection *it, struct run run)
{
    struct entry key, entry;

    it->emptied = run.count == it->ordered.count;
    if (it->emptied)
        return collection_answer(it, run.count);
    for (uint64_t i = 0; !it->small && i < run.count && tree_get(&it->ordered, run.first + i, &key);
         i++) {
        if (!table_find(it, &key.name, &entry))
            return TXN_LOST;
        table_remove(it, &entry);
    }
    tree_remove_range(&it->ordered, run.first, run.count);
    return collection_answer(it, run.count);
}

enum larder_status zset_pop(struct collection *it, enum side side, uint64_t count)
{
    struct run run = collection_end_run(it, side, count);

    zset_give(it, run, side);
    return zset_remove_run(it, run);
}

bool zset_agrees(struct collection *it, const struct entry *entry)
{
    struct entry key = key_of(it, entry), stored;

    return seek_exactly(it, &key, &stored) && stored.name.blob == entry->name.blob;
}
