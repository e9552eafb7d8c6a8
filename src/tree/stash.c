#include "tree/stash.h"

#include <stdlib.h>

#include "tree/blob.h"

#define VERSIONS_KEPT 4 /* A reader that never catches up starts over with so much in hand. */

static int by_name(const struct stashed *one, const struct stashed *other)
{
    return (one->name > other->name) - (one->name < other->name);
}

RB_GENERATE_INTERNAL(copies, stashed, links, by_name, __attribute__((unused)) static)

struct stashed *stash_find(struct stash *stash, uint64_t name)
{
    return RB_FIND(copies, &stash->copies, &(struct stashed){.name = name});
}

/* A missing piece does not fail the grove: the rest is still worth having. */
static struct stashed *keep(struct grove *grove, uint64_t name)
{
    struct stash *stash = grove->stash;
    struct stashed *copy = stash_find(stash, name);
    struct sight piece;

    if (copy)
        return copy;
    while (grove_sound(grove) && piece_find(grove->arena, name, &piece)) {
        if (!(copy = malloc(sizeof *copy + piece.record.body_len))) {
            grove_out_of_memory(grove);
            break;
        }
        *copy =
            (struct stashed){.older = stash->newest, .name = name, .length = piece.record.body_len};
        shared_read(copy->body, piece.record.body, copy->length);
        if (sight_intact(grove->arena, &piece)) {
            RB_INSERT(copies, &stash->copies, copy);
            stash->bytes += copy->length;
            return stash->newest = copy;
        }
        free(copy);
    }
    return NULL;
}

static bool gather_text(struct grove *grove, const struct text *text)
{
    for (uint64_t i = 0; i < blob_pieces(grove->arena, text); i++)
        if (!keep(grove, blob_piece_name(text, i)))
            return false;
    return true;
}

static bool gather(struct grove *grove, enum style style, uint64_t name, unsigned above)
{
    struct stashed *copy = keep(grove, name);

    if (!copy || copy->complete || copy->round == grove->stash->round)
        return copy && copy->complete;
    copy->round = grove->stash->round;

    struct node *node = grove_load(grove, style, name);
    if (!node || node->header.level >= above)
        return grove_fail(grove, GROVE_LOST);

    bool complete = true;
    for (unsigned at = 0; at < node->header.count; at++) {
        struct entry entry;

        node_entry(node, at, &entry);
        if (node->header.level > 0)
            complete &= gather(grove, style, entry.child, node->header.level);
        else
            complete &= gather_text(grove, &entry.name) && gather_text(grove, &entry.value);
    }
    grove_release(grove, node);
    return copy->complete = complete;
}

void stash_gather(struct stash *stash, struct grove *grove, const struct whole *whole,
                  enum style ordered)
{
    bool complete = true;

    if (stash->id != whole->id || stash->bytes / VERSIONS_KEPT > whole->bytes)
        stash_empty(stash);
    stash->id = whole->id;
    stash->round++;
    grove->stash = stash;
    for (unsigned i = 0; i < 2 && grove_sound(grove); i++)
        if (whole->root[i])
            complete &= gather(grove, i ? ordered : STYLE_HASHED, whole->root[i], HEIGHT_MAX);
    if (!complete)
        grove_fail(grove, GROVE_LOST);
}

void stash_empty(struct stash *stash)
{
    for (struct stashed *copy; (copy = stash->newest); free(copy))
        stash->newest = copy->older;
    *stash = (struct stash){.round = stash->round};
}
