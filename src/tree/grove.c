#include "tree/grove.h"

#include <stdlib.h>
#include <sys/param.h>

#include "store/read.h"
#include "tree/stash.h"

void grove_start(struct grove *grove, struct arena *arena, const struct whole *whole,
                 struct node *stock, size_t stock_count)
{
    memset(grove, 0, offsetof(struct grove, retired_few));
    grove->arena = arena;
    grove->id = whole->id;
    grove->bytes = whole->bytes;
    grove->stock = stock;
    grove->stock_end = stock + stock_count;
    grove->retired = grove->retired_few;
    grove->retired_room = RETIRED_FEW;
    /* These bound every walk, and keep a name in the file from passing for an address. */
    if ((whole->root[0] | whole->root[1]) & DRAFT || !arena_holds(arena, 0, whole->bytes) ||
        whole->length > whole->bytes + NODE_MAX)
        grove_fail(grove, GROVE_LOST);
}

void grove_end(struct grove *grove)
{
    for (struct node *node; (node = grove->allocated); free(node))
        grove->allocated = node->next_allocated;
    if (grove->retired != grove->retired_few)
        free(grove->retired);
}

bool grove_out_of_memory(struct grove *grove)
{
    return grove_sound(grove) && grove_fail(grove, fail_heap());
}

/* A long change must not pass for a stopped one, nor a long read for one that has ended. */
static void show_life(struct grove *grove)
{
    if (grove->write)
        lane_beat(grove->write->lane);
    if (grove->hold)
        hold_renew(grove->hold);
}

static void copy_range(void *buf, size_t size, const unsigned char *body, size_t length,
                       size_t offset)
{
    if (offset < length)
        shared_read(buf, body + offset, MIN(size, length - offset));
}

size_t grove_fetch(struct grove *grove, uint64_t name, size_t offset, void *buf, size_t size)
{
    const struct stashed *copy = grove->stash ? stash_find(grove->stash, name) : NULL;
    struct sight piece;

    if (!grove_sound(grove))
        return 0;
    if (++grove->fetches % 64 == 0)
        show_life(grove);
    if (copy) {
        copy_range(buf, size, copy->body, copy->length, offset);
        return copy->length;
    }

    struct key key = key_make(grove->arena, &name, sizeof name);
    store_prefetch_lines(grove->arena, key.hash, NODE_MAX / CACHE_LINE);
    while (sight_find(grove->arena, &key, true, &piece) &&
           piece.record.field[FIELD_OWNER_ID] == grove->id && piece.record.body_len > 0) {
        copy_range(buf, size, piece.record.body, piece.record.body_len, offset);
        if (sight_intact(grove->arena, &piece))
            return piece.record.body_len;
    }
    return grove_fail(grove, GROVE_LOST);
}

static struct node *take_node(struct grove *grove)
{
    struct node *node = grove->free;

    if (!grove_sound(grove))
        return NULL;
    if (node) {
        grove->free = node->next_free;
    } else if (grove->stock < grove->stock_end) {
        node = grove->stock++;
    } else if ((node = malloc(sizeof *node))) {
        node->next_allocated = grove->allocated;
        grove->allocated = node;
        show_life(grove);
    } else {
        grove_out_of_memory(grove);
        return NULL;
    }
    node->name = DRAFT | (uintptr_t)node;
    return node;
}

struct node *grove_load(struct grove *grove, enum style style, uint64_t name)
{
    struct node *node = take_node(grove);
    size_t length = node ? grove_fetch(grove, name, 0, node_body(node), NODE_MAX) : 0;

    if (!length || !node_accept(node, style, length) || node->header.size != length ||
        node->header.count == 0) {
        grove_fail(grove, GROVE_LOST);
        return NULL;
    }
    node->name = name;
    return node;
}

struct node *grove_new(struct grove *grove, enum style style, unsigned level)
{
    struct node *node = take_node(grove);

    if (node)
        node_start(node, style, level);
    return node;
}

struct node *grove_unpack(struct grove *grove, enum style style, const void *bytes, size_t size)
{
    struct node *node = take_node(grove);

    if (node)
        shared_read(node_body(node), bytes, MIN(size, NODE_MAX));
    if (node && node_accept(node, style, size) && node->header.level == 0)
        return node;
    grove_fail(grove, GROVE_LOST);
    return NULL;
}

/* The drafts will get the lane's next names but one, which pieces_begin() takes. */
static void prefetch_name(const struct grove *grove, uint64_t ordinal)
{
    uint64_t name = grove->write->lane->minted + (ordinal + 1) * NAME_STEP;

    store_prefetch_bucket(grove->arena, arena_hash(grove->arena, &name, sizeof name));
}

void grove_draft(struct grove *grove, struct node *node)
{
    if (node_is_draft(node))
        return;
    grove_retire(grove, node->name, node->header.size);
    if (grove->retired_count <= RETIRED_FEW)
        prefetch_name(grove, grove->retired_count);
    node->name = DRAFT | (uintptr_t)node;
}

static bool widen_retired(struct grove *grove)
{
    bool few = grove->retired == grove->retired_few;
    uint64_t *names =
        reallocarray(few ? NULL : grove->retired, 2 * grove->retired_room, sizeof *names);

    if (!names)
        return grove_out_of_memory(grove);
    if (few)
        memcpy(names, grove->retired_few, sizeof grove->retired_few);
    grove->retired = names;
    grove->retired_room *= 2;
    return true;
}

void grove_retire(struct grove *grove, uint64_t name, size_t length)
{
    if (piece_bytes(length) > grove->bytes)
        grove_fail(grove, GROVE_LOST);
    if (!grove_sound(grove) ||
        (grove->retired_count == grove->retired_room && !widen_retired(grove)))
        return;
    grove->retired[grove->retired_count++] = name;
    grove->retired_bytes += piece_bytes(length);
    grove->bytes -= piece_bytes(length);
}

enum larder_status whole_admit(const struct arena *arena, uint64_t bytes, uint64_t more)
{
    uint64_t most = arena_value_max(arena);

    if (caa_likely(more <= most && bytes <= most - more))
        return LARDER_OK;
    return fail(LARDER_TOO_BIG, "the collection would take more than the limit of %s, %s",
                SIZE_TEXT(most),
                most < LARDER_VALUE_MAX
                    ? "a quarter of the cache; split it over several keys, or raise the size"
                    : "which is the same in any cache; split it over several keys");
}

uint64_t grove_add(struct grove *grove, const void *body, size_t length)
{
    uint64_t name = 0;

    if (!grove_sound(grove))
        return 0;
    if (!pieces_pending(grove->write)) {
        uint64_t id = pieces_begin(grove->write, grove->timed, grove->bytes + length);

        if (!grove->id)
            grove->id = id;
    }
    grove->status = piece_add(grove->write, grove->id, body, length, 0, &name);
    grove->bytes += piece_bytes(length);
    return name;
}

uint32_t grove_hint(const struct grove *grove, uint64_t name)
{
    struct sight piece;

    return piece_find(grove->arena, name, &piece)
               ? (uint32_t)(slot_location(piece.word) / CACHE_LINE)
               : 0;
}

/*
 * Crash: after the head has changed, retired pieces that no head reaches. They are at stake, so
 * whoever recovers the lane has the sweep look for them.
 */
enum larder_status grove_publish(struct grove *grove, struct record *draft)
{
    if (!grove_sound(grove))
        return grove->status;
    if (grove->retired_count)
        pieces_stake(grove->write, grove->retired_bytes);

    enum larder_status status = store_put(grove->write, draft);
    for (size_t i = 0; status == LARDER_OK && i < grove->retired_count; i++) {
        piece_bury(grove->write, grove->retired[i]);
        lane_beat(grove->write->lane);
    }
    return status;
}
