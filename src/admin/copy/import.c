#include "admin/copy/import.h"

#include <math.h>
#include <stdlib.h>

#include "types/chain.h"
#include "types/zset.h"

#define END_BYTES (NODE_MAX / 2) /* The most that an end of a large list holds. */

/* A string is compressed if it was before, whatever the setting is now, so that it fits again. */
enum larder_status import_string(struct importer *job, struct record *draft)
{
    const struct transit *item = job->item;
    size_t most = body_max(job->write.arena), taken = item->length;
    size_t packed = item->compressed ? body_pack(item->contents, &taken, job->body, most) : 0;
    bool fits_packed = packed && taken == item->length;
    struct chain chain;

    if (fits_packed || item->length <= most) {
        draft->options = fits_packed ? OPTION_COMPRESSED : 0;
        draft->body = fits_packed ? job->body : item->contents;
        draft->body_len = (uint32_t)(fits_packed ? packed : item->length);
        return write_put(&job->write, draft);
    }
    chain_begin(&chain, &job->write, item->deadline, item->length);
    chain.packed = item->compressed;

    enum larder_status status = chain_end(&chain, item->contents, item->length, draft);
    return status == LARDER_OK ? write_put(&job->write, draft) : status;
}

/* ---- Ordering the members ---- */

/* Fills in an entry's texts, and returns where the next member starts. */
static const unsigned char *entry_from(const unsigned char *start, struct entry *entry)
{
    struct transit_member member;
    const unsigned char *next = transit_member(start, &member);

    *entry = (struct entry){.name = text_of(member.name, member.name_len),
                            .value = text_of(member.value, member.value_len)};
    return next;
}

static struct entry entry_of(const struct ranked *ranked)
{
    struct entry entry;

    entry_from(ranked->start, &entry);
    entry.order = ranked->order;
    entry.name.blob = ranked->name_blob;
    return entry;
}

static double score_in(const struct entry *entry)
{
    double score;

    memcpy(&score, entry->value.bytes, sizeof score);
    return score;
}

/* By order and then by name. A long sort cannot be cancelled, but it shows progress. */
static int compare_ranked(const void *one, const void *other, void *pace)
{
    const struct ranked *a = one, *b = other;
    struct transit_member ours, theirs;

    pace_step(pace, 0);
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    transit_member(a->start, &ours);
    transit_member(b->start, &theirs);

    int difference = memcmp(ours.name, theirs.name, MIN(ours.name_len, theirs.name_len));
    return difference ? difference
                      : (ours.name_len > theirs.name_len) - (ours.name_len < theirs.name_len);
}

static void sort_ranked(struct importer *job)
{
    qsort_r(job->ranked, job->item->members, sizeof *job->ranked, compare_ranked, job->pace);
}

/* Counts a step of work, and tells whether to go on. */
static bool proceed(struct importer *job)
{
    txn_fail(&job->txn, pace_step(job->pace, 0));
    return txn_sound(&job->txn);
}

static enum larder_status rank_by_hash(struct importer *job)
{
    const struct transit *item = job->item;
    const unsigned char *next = item->contents;
    struct entry entry;

    if (item->members > job->ranked_capacity) {
        free(job->ranked);
        job->ranked = calloc(item->members, sizeof *job->ranked);
        job->ranked_capacity = job->ranked ? item->members : 0;
        if (!job->ranked)
            return fail_copy_heap();
    }
    for (size_t i = 0; i < item->members; i++) {
        job->ranked[i] = (struct ranked){.start = next};
        next = entry_from(next, &entry);
        job->ranked[i].order = table_order(job->write.arena, entry.name.bytes, entry.name.length);
        if (item->type == LARDER_ZSET && isnan(score_in(&entry)))
            return LARDER_CORRUPT;
        if (!proceed(job))
            return job->txn.status;
    }
    sort_ranked(job);
    for (size_t i = 1; i < item->members; i++)
        if (compare_ranked(&job->ranked[i - 1], &job->ranked[i], job->pace) == 0)
            return LARDER_CORRUPT;
    return LARDER_OK;
}

static void rank_by_score(struct importer *job)
{
    for (size_t i = 0; i < job->item->members && proceed(job); i++) {
        struct entry entry = entry_of(&job->ranked[i]);

        job->ranked[i].order = zset_order_of(score_in(&entry));
    }
    if (txn_sound(&job->txn))
        sort_ranked(job);
}

/* ---- Small collections ---- */

/*
 * Puts the members in one leaf, or returns false if they do not fit. They keep their order, except
 * in a sorted set, where each is inserted by its score.
 */
static bool fill_leaf(struct importer *job)
{
    const struct transit *item = job->item;
    bool hashed = item->type == LARDER_HASH || item->type == LARDER_SET;
    const unsigned char *next = item->contents;
    struct node *leaf = &job->leaf;
    struct entry entry, before;

    node_start(leaf, hashed ? STYLE_HASHED : ordered_style(item->type), 0);
    for (unsigned count = 0; count < item->members; count++) {
        unsigned at = count;

        next = entry_from(next, &entry);
        if (item->type == LARDER_ZSET) {
            entry.order = zset_order_of(score_in(&entry));
            entry.value = text_of(NULL, 0);
        }
        if (!node_has_space(leaf, entry.name.length, entry.value.length))
            return false;
        if (hashed)
            entry.order = table_order(job->write.arena, entry.name.bytes, entry.name.length);
        for (; item->type == LARDER_ZSET && at > 0; at--) {
            node_entry(leaf, at - 1, &before);
            if (before.order != entry.order ? before.order < entry.order
                                            : text_compare(NULL, &before.name, &entry.name) < 0)
                break;
        }
        node_splice(leaf, at, 0, &entry);
    }
    return true;
}

/* ---- Large collections ---- */

static uint64_t build_hashed_tree(struct importer *job)
{
    struct bulk bulk;

    bulk_start(&bulk, &job->txn, STYLE_HASHED);
    for (size_t i = 0; i < job->item->members && proceed(job); i++) {
        struct entry entry = entry_of(&job->ranked[i]);
        uint64_t by_score;

        if (job->item->type == LARDER_ZSET) {
            by_score = zset_order_of(score_in(&entry));
            entry.value = text_of(&by_score, sizeof by_score);
        }
        text_store_if_long(&job->txn, &entry.name, SHORT_NAME, entry.order);
        text_store_if_long(&job->txn, &entry.value, SHORT_VALUE, entry.order);
        job->ranked[i].name_blob = entry.name.blob;
        bulk_add(&bulk, &entry);
    }
    return bulk_finish(&bulk);
}

static uint64_t build_scored_tree(struct importer *job)
{
    struct bulk bulk;

    rank_by_score(job);
    bulk_start(&bulk, &job->txn, STYLE_SCORED);
    for (size_t i = 0; i < job->item->members && proceed(job); i++) {
        struct entry entry = entry_of(&job->ranked[i]);

        entry.value = text_of(NULL, 0);
        bulk_add(&bulk, &entry);
    }
    return bulk_finish(&bulk);
}

/* Elements fill the left end, and then pass through the right one on their way to the tree. */
static void append_element(struct importer *job, struct bulk *middle, const struct entry *element)
{
    struct node *left = &job->ends[LEFT], *right = &job->ends[RIGHT];
    struct entry first;

    if (right->header.count == 0) {
        node_splice(left, left->header.count, 0, element);
        if (left->header.size <= END_BYTES)
            return;
        node_splice(left, left->header.count - 1U, 1, NULL);
    }
    node_splice(right, right->header.count, 0, element);
    while (right->header.size > END_BYTES) {
        node_entry(right, 0, &first);
        bulk_add(middle, &first);
        node_splice(right, 0, 1, NULL);
    }
}

/* Long elements get rising tickets, so the tree that owns their blobs is built in order too. */
static void build_list(struct importer *job, struct descriptor *descriptor)
{
    const unsigned char *next = job->item->contents;
    struct bulk owners, middle;
    struct entry element;
    uint32_t ticket = 0;

    bulk_start(&owners, &job->txn, STYLE_HASHED);
    bulk_start(&middle, &job->txn, STYLE_LISTED);
    node_start(&job->ends[LEFT], STYLE_LISTED, 0);
    node_start(&job->ends[RIGHT], STYLE_LISTED, 0);
    for (size_t i = 0; i < job->item->members && proceed(job); i++) {
        next = entry_from(next, &element);
        if (element.value.length > SHORT_VALUE) {
            text_store_if_long(&job->txn, &element.value, SHORT_VALUE, ++ticket);
            element.name = text_of(&ticket, sizeof ticket);
            bulk_add(&owners, &(struct entry){.order = ticket, .value = element.value});
        }
        append_element(job, &middle, &element);
    }
    descriptor->root[0] = bulk_finish(&owners);
    descriptor->root[1] = bulk_finish(&middle);
}

/* Stores the trees, and gives the length of the head's body. */
static size_t build_large(struct importer *job)
{
    enum larder_type type = job->item->type;
    struct descriptor descriptor = {.length = job->item->members};
    size_t length = sizeof descriptor;

    if (type == LARDER_LIST) {
        build_list(job, &descriptor);
        for (enum side side = LEFT; side <= RIGHT; side++) {
            memcpy(job->body + length, node_body(&job->ends[side]), job->ends[side].header.size);
            length += job->ends[side].header.size;
        }
    } else {
        descriptor.root[0] = build_hashed_tree(job);
        descriptor.root[1] = type == LARDER_ZSET ? build_scored_tree(job) : 0;
    }
    descriptor.id = job->txn.id;
    descriptor.bytes = job->txn.bytes;
    memcpy(job->body, &descriptor, sizeof descriptor);
    return length;
}

enum larder_status import_collection(struct importer *job, struct record *draft)
{
    struct txn *txn = &job->txn;

    if (job->item->members == 0)
        return LARDER_CORRUPT;
    txn_start(txn, job->write.arena, &(struct descriptor){0}, &job->leaf, 0);
    txn->write = &job->write;
    txn->timed = job->item->deadline;
    txn->unlimited = true;
    if (job->item->type != LARDER_LIST)
        txn_fail(txn, rank_by_hash(job));
    if (fill_leaf(job)) {
        draft->body = node_body(&job->leaf);
        draft->body_len = job->leaf.header.size;
    } else if (txn_sound(txn)) {
        draft->options = OPTION_HEAD;
        draft->body = job->body;
        draft->body_len = (uint32_t)build_large(job);
    }

    enum larder_status status = txn_publish(txn, draft);
    txn_end(txn);
    return status;
}
