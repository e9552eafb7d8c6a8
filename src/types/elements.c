#include "types/elements.h"

#include <sys/param.h>

#include "base/random.h"

#define END_MAX (NODE_MAX / 2)
#define END_LOW (END_MAX / 4) /* What an overfull end keeps for the pops that may follow. */
#define END_HIGH                                                                                   \
    (END_MAX * 3 / 4) /* What an empty end is refilled to, leaving space for pushes.               \
                       */

bool elements_get(struct collection *it, uint64_t rank, struct entry *entry)
{
    uint64_t left = end_count(it, LEFT), middle = it->ordered.count;

    if (rank >= left && rank - left < middle)
        return tree_get(&it->ordered, rank - left, entry);
    if (rank < left)
        node_entry(it->end[LEFT], (unsigned)rank, entry);
    else
        node_entry(it->end[RIGHT], (unsigned)(rank - left - middle), entry);
    return txn_sound(&it->txn);
}

/* Moves the inner elements of an overfull end to the tree. */
static void spill(struct collection *it, enum side side)
{
    struct node *end = it->end[side];
    struct entry entry;

    if (end->header.size <= END_MAX)
        return;
    while (end->header.size > END_LOW && txn_sound(&it->txn)) {
        unsigned at = side == LEFT ? end->header.count - 1U : 0;

        node_entry(end, at, &entry);
        tree_place(&it->ordered, side == LEFT ? 0 : it->ordered.count);
        tree_insert(&it->ordered, &entry);
        node_splice(end, at, 1, NULL);
    }
}

/* Moves elements from the tree to an empty end. */
static void refill(struct collection *it, enum side side)
{
    struct node *end = it->end[side];
    uint64_t count = it->ordered.count, moved = 0;
    struct entry entry;

    for (;
         moved < count && tree_get(&it->ordered, side == LEFT ? moved : count - 1 - moved, &entry);
         moved++) {
        unsigned at = side == LEFT ? end->header.count : 0;

        node_splice(end, at, 0, &entry);
        if (end->header.size > END_HIGH) {
            node_splice(end, at, 1, NULL);
            break;
        }
    }
    tree_remove_range(&it->ordered, side == LEFT ? 0 : count - moved, moved);
}

/* Writes a long element as a blob, and gives it an owner under a ticket. Two may be equal. */
static void store_as_blob(struct collection *it, struct entry *element, uint32_t *ticket)
{
    *ticket = random_below(UINT32_MAX);
    element->name = text_of(ticket, sizeof *ticket);
    text_store_if_long(&it->txn, &element->value, SHORT_VALUE, *ticket);

    struct entry owner = {.order = *ticket, .value = element->value};
    tree_seek(&it->hashed, &owner);
    tree_insert(&it->hashed, &owner);
}

bool elements_find_owner(struct collection *it, const struct entry *element)
{
    struct entry owner;
    uint32_t ticket = 0;

    if (element->name.length == sizeof ticket)
        memcpy(&ticket, element->name.bytes, sizeof ticket);
    for (tree_seek(&it->hashed, &(struct entry){.order = ticket});
         tree_entry(&it->hashed, &owner) && owner.order == ticket; tree_next(&it->hashed))
        if (owner.value.blob == element->value.blob && owner.value.length == element->value.length)
            return true;
    return txn_fail(&it->txn, TXN_LOST);
}

static bool make_end(struct collection *it, enum side side)
{
    if (!it->end[side])
        it->end[side] = txn_new(&it->txn, STYLE_LISTED, 0);
    return txn_sound(&it->txn);
}

static void insert_large(struct collection *it, uint64_t rank, const struct entry *entry)
{
    uint64_t left = end_count(it, LEFT), before_right = left + it->ordered.count;

    if (rank <= left && (rank == 0 || rank < collection_length(it))) {
        node_splice(it->end[LEFT], (unsigned)rank, 0, entry);
    } else if (rank >= before_right) {
        node_splice(it->end[RIGHT], (unsigned)(rank - before_right), 0, entry);
    } else {
        tree_place(&it->ordered, rank - left);
        tree_insert(&it->ordered, entry);
    }
    spill(it, LEFT);
    spill(it, RIGHT);
}

void elements_insert(struct collection *it, uint64_t rank, const struct text *element)
{
    struct entry entry = {.value = *element};
    uint32_t ticket;

    if (!make_end(it, LEFT))
        return;
    it->ends_changed = true;
    it->end[LEFT]->header.label -= rank == 0;
    it->small = it->small && node_has_space(it->end[LEFT], 0, element->length);
    if (it->small) {
        node_splice(it->end[LEFT], (unsigned)rank, 0, &entry);
        return;
    }
    if (element->length > SHORT_VALUE)
        store_as_blob(it, &entry, &ticket);
    if (make_end(it, RIGHT))
        insert_large(it, rank, &entry);
}

/* The part of a run that lies in the `count` ranks from `start`, counted from `start`. */
static struct run overlap(struct run run, uint64_t start, uint64_t count)
{
    uint64_t first = MAX(run.first, start), end = MIN(run.first + run.count, start + count);

    return first < end ? (struct run){first - start, end - first} : (struct run){0, 0};
}

static void retire_blobs(struct collection *it, struct run run)
{
    struct entry entry;

    for (uint64_t i = 0;
         it->hashed.root && i < run.count && elements_get(it, run.first + i, &entry); i++)
        if (entry.value.blob && elements_find_owner(it, &entry)) {
            text_retire(&it->txn, &entry.value);
            tree_remove(&it->hashed);
        }
}

void elements_remove(struct collection *it, struct run run)
{
    uint64_t left = end_count(it, LEFT), middle = it->ordered.count, length = collection_length(it);
    struct run in_tree = overlap(run, left, middle);
    struct run in_end[] = {overlap(run, 0, left),
                           overlap(run, left + middle, end_count(it, RIGHT))};
    bool at_edge[] = {run.first == 0, run.first + run.count == length};

    if (run.count == 0)
        return;
    it->ends_changed = true;
    it->end[LEFT]->header.label += at_edge[LEFT] ? run.count : 0;
    retire_blobs(it, run);
    tree_remove_range(&it->ordered, in_tree.first, in_tree.count);
    for (enum side side = LEFT; side <= RIGHT && it->end[side]; side++) {
        node_splice(it->end[side], (unsigned)in_end[side].first, (unsigned)in_end[side].count,
                    NULL);
        if (in_tree.count > 0 && at_edge[side] && end_count(it, side) == 0)
            refill(it, side);
    }
}
