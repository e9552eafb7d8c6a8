#include "types/build.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tree/bulk.h"
#include "types/zset.h"

#define END_BYTES (NODE_MAX / 2) /* The most that an end of a large list holds. */

/* What a leaf adds to an entry's texts, by style. See tree/node.h. */
#define LISTED_OVERHEAD 3
#define HASHED_OVERHEAD 7
#define SCORED_OVERHEAD 11

uint64_t build_member_bytes(enum larder_type type, const struct larder_member *member)
{
    uint64_t name = MIN(member->length, UINT32_MAX);

    switch (type) {
    case LARDER_LIST:
        return LISTED_OVERHEAD + name;
    case LARDER_HASH:
        return HASHED_OVERHEAD + name + MIN(member->value_len, UINT32_MAX);
    case LARDER_ZSET:
        return HASHED_OVERHEAD + name + sizeof member->score + SCORED_OVERHEAD +
               (name <= SHORT_NAME ? name : BLOB_PREFIX);
    default:
        return HASHED_OVERHEAD + name;
    }
}

/* Gives a member's texts and, in a sorted set, the order of its score. Returns the next place. */
static const void *entry_at(const struct build *build, const void *place, struct entry *entry)
{
    enum larder_type type = build->input->type;
    struct larder_member member;
    const void *next = build->input->read(type, place, &member);

    *entry = (struct entry){0};
    *(type == LARDER_LIST ? &entry->value : &entry->name) = member_text(&member);
    if (type == LARDER_HASH)
        entry->value = text_of(member.value, member.value_len);
    else if (type == LARDER_ZSET)
        entry->order = zset_order_of(member.score);
    return next;
}

/* Counts a step of work, and tells whether to go on. */
static bool proceed(struct build *build)
{
    txn_fail(&build->txn, build->input->step(build->input->arg));
    if (build->txn.bytes > build->input->bytes_max)
        txn_fail(&build->txn, LARDER_TOO_BIG);
    return txn_sound(&build->txn);
}

/* ---- Ordering the members ---- */

/* By order and then by name. A long sort cannot be cancelled, but it shows progress. */
static int compare_ranked(const void *one, const void *other, void *build)
{
    const struct ranked *a = one, *b = other;
    struct entry ours, theirs;

    proceed(build);
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    entry_at(build, a->place, &ours);
    entry_at(build, b->place, &theirs);

    size_t shorter = MIN(ours.name.length, theirs.name.length);
    int difference = shorter ? memcmp(ours.name.bytes, theirs.name.bytes, shorter) : 0;
    return difference ? difference : (ours.name.length > shorter) - (theirs.name.length > shorter);
}

static void sort_ranked(struct build *build)
{
    if (txn_sound(&build->txn))
        qsort_r(build->input->ranked, build->length, sizeof(struct ranked), compare_ranked, build);
}

static void drop_repeats(struct build *build)
{
    struct ranked *ranked = build->input->ranked, *kept = ranked;

    for (size_t i = 1; i < build->length && txn_sound(&build->txn); i++)
        if (compare_ranked(kept, &ranked[i], build) != 0)
            *++kept = ranked[i];
        else if (ranked[i].place > kept->place)
            *kept = ranked[i];
    build->length = (size_t)(kept - ranked) + 1;
}

static void rank_by_hash(struct build *build)
{
    const void *place = build->input->first;
    struct entry entry;

    for (size_t i = 0; i < build->length && proceed(build); i++) {
        const void *next = entry_at(build, place, &entry);

        build->input->ranked[i] = (struct ranked){
            table_order(build->txn.arena, entry.name.bytes, entry.name.length), place, 0};
        place = next;
    }
    sort_ranked(build);
    drop_repeats(build);
}

static void rank_by_score(struct build *build)
{
    struct ranked *ranked = build->input->ranked;
    struct entry entry;

    for (size_t i = 0; i < build->length && proceed(build); i++) {
        entry_at(build, ranked[i].place, &entry);
        ranked[i].order = entry.order;
    }
    sort_ranked(build);
}

/* ---- Small collections ---- */

static bool is_kept(const struct build *build, const void *place)
{
    if (build->length == build->input->count)
        return true;
    for (size_t i = 0; i < build->length; i++)
        if (build->input->ranked[i].place == place)
            return true;
    return false;
}

static unsigned position_by_score(const struct node *leaf, const struct entry *entry)
{
    unsigned at = leaf->header.count;
    struct entry before;

    for (; at > 0; at--) {
        node_entry(leaf, at - 1, &before);
        if (before.order != entry->order ? before.order < entry->order
                                         : text_compare(NULL, &before.name, &entry->name) < 0)
            break;
    }
    return at;
}

/*
 * Puts the members in one leaf, or returns false if they do not fit. They keep their order, except
 * in a sorted set.
 */
static bool fill_leaf(struct build *build)
{
    enum larder_type type = build->input->type;
    bool hashed = type == LARDER_HASH || type == LARDER_SET;
    const void *next = build->input->first;
    struct node *leaf = &build->leaf;
    struct entry entry;

    if (build->length > NODE_MAX / LISTED_OVERHEAD)
        return false;
    node_start(leaf, hashed ? STYLE_HASHED : ordered_style(type), 0);
    while (leaf->header.count < build->length && proceed(build)) {
        bool kept = is_kept(build, next);

        next = entry_at(build, next, &entry);
        if (!kept)
            continue;
        if (!node_has_space(leaf, entry.name.length, entry.value.length))
            return false;
        if (hashed)
            entry.order = table_order(build->txn.arena, entry.name.bytes, entry.name.length);
        node_splice(leaf,
                    type == LARDER_ZSET ? position_by_score(leaf, &entry) : leaf->header.count, 0,
                    &entry);
    }
    return true;
}

/* ---- Large collections ---- */

static uint64_t build_hashed_tree(struct build *build)
{
    struct ranked *ranked = build->input->ranked;
    struct entry entry;
    struct bulk bulk;

    bulk_start(&bulk, &build->txn, STYLE_HASHED);
    for (size_t i = 0; i < build->length && proceed(build); i++) {
        entry_at(build, ranked[i].place, &entry);

        uint64_t by_score = entry.order;
        if (build->input->type == LARDER_ZSET)
            entry.value = text_of(&by_score, sizeof by_score);
        entry.order = ranked[i].order;
        text_store_if_long(&build->txn, &entry.name, SHORT_NAME, entry.order);
        text_store_if_long(&build->txn, &entry.value, SHORT_VALUE, entry.order);
        ranked[i].name_blob = entry.name.blob;
        bulk_add(&bulk, &entry);
    }
    return bulk_finish(&bulk);
}

static uint64_t build_scored_tree(struct build *build)
{
    const struct ranked *ranked = build->input->ranked;
    struct entry entry;
    struct bulk bulk;

    rank_by_score(build);
    bulk_start(&bulk, &build->txn, STYLE_SCORED);
    for (size_t i = 0; i < build->length && proceed(build); i++) {
        entry_at(build, ranked[i].place, &entry);
        entry.name.blob = ranked[i].name_blob;
        bulk_add(&bulk, &entry);
    }
    return bulk_finish(&bulk);
}

/* Elements fill the left end, and then pass through the right one on their way to the tree. */
static void append_element(struct build *build, struct bulk *middle, const struct entry *element)
{
    struct node *left = &build->ends[LEFT], *right = &build->ends[RIGHT];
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
static void build_list(struct build *build, struct descriptor *descriptor)
{
    const void *next = build->input->first;
    struct bulk owners, middle;
    struct entry element;
    uint32_t ticket = 0;

    bulk_start(&owners, &build->txn, STYLE_HASHED);
    bulk_start(&middle, &build->txn, STYLE_LISTED);
    node_start(&build->ends[LEFT], STYLE_LISTED, 0);
    node_start(&build->ends[RIGHT], STYLE_LISTED, 0);
    for (size_t i = 0; i < build->length && proceed(build); i++) {
        next = entry_at(build, next, &element);
        if (element.value.length > SHORT_VALUE) {
            text_store_if_long(&build->txn, &element.value, SHORT_VALUE, ++ticket);
            element.name = text_of(&ticket, sizeof ticket);
            bulk_add(&owners, &(struct entry){.order = ticket, .value = element.value});
        }
        append_element(build, &middle, &element);
    }
    descriptor->root[0] = bulk_finish(&owners);
    descriptor->root[1] = bulk_finish(&middle);
}

/* Stores the trees, and gives the length of the head's body. */
static size_t build_large(struct build *build)
{
    enum larder_type type = build->input->type;
    struct descriptor descriptor = {.length = build->length};
    size_t length = sizeof descriptor;

    if (type == LARDER_LIST) {
        build_list(build, &descriptor);
        for (enum side side = LEFT; side <= RIGHT; side++) {
            memcpy(build->body + length, node_body(&build->ends[side]),
                   build->ends[side].header.size);
            length += build->ends[side].header.size;
        }
    } else {
        descriptor.root[0] = build_hashed_tree(build);
        descriptor.root[1] = type == LARDER_ZSET ? build_scored_tree(build) : 0;
    }
    descriptor.id = build->txn.id;
    descriptor.bytes = build->txn.bytes;
    memcpy(build->body, &descriptor, sizeof descriptor);
    return length;
}

enum larder_status build_collection(struct build *build, const struct build_input *input,
                                    struct write *write, struct record *draft)
{
    struct txn *txn = &build->txn;

    build->input = input;
    build->length = input->count;
    txn_start(txn, write->arena, &(struct descriptor){0}, &build->leaf, 0);
    txn->write = write;
    txn->timed = draft->field[FIELD_DEADLINE];
    txn->unlimited = true;
    if (input->type != LARDER_LIST)
        rank_by_hash(build);
    if (fill_leaf(build)) {
        draft->options = 0;
        draft->body = node_body(&build->leaf);
        draft->body_len = build->leaf.header.size;
    } else {
        draft->options = OPTION_HEAD;
        draft->body = build->body;
        draft->body_len = (uint32_t)build_large(build);
    }
    proceed(build);
    txn_end(txn);
    return txn->status;
}
