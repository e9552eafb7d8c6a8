/*
 * A value too large for one record is kept in pieces, which one head record publishes. Pieces are
 * indexed by name, so the cleaner moves them like any record.
 *
 * A piece lives while its writer is still building, while its head reaches it, or while a reader
 * holds it. That can be asked of any piece at any time, so no crash leaks one. Burying a piece only
 * saves the asking: it marks the slot and counts the bytes as dead. The piece can still be read
 * until its segment is cleaned, so readers of the old value usually finish.
 */
#ifndef STORE_PIECES_H
#define STORE_PIECES_H

#include "store/write.h"

#define PIECE_OVERHEAD 32 /* Its header, two fields and its name. */

/* How one kind of value is laid out in pieces. arena->shapes has one per kind. */
struct shape {
    /* Is a piece with this whole's id a part of it? True when in doubt. The whole may be stale. */
    bool (*reaches)(struct arena *arena, const struct whole *whole, const struct record *piece);

    /* Buries every piece. Returns false, having done nothing, if that would take too long. */
    bool (*bury)(struct write *write, const struct whole *whole);

    /* Says what is wrong with a record of this kind and its pieces, or gives NULL. */
    const char *(*verify)(struct arena *arena, const struct sight *sight);
};

/* The longest body of a piece. Eight fill a segment, unless that makes them very small or big. */
static inline size_t piece_max(const struct arena *arena)
{
    size_t eighth = segment_bytes(arena) / 8;

    return (eighth < 2048 ? 2048 : eighth < 32768 ? eighth : 32768) - PIECE_OVERHEAD;
}

/* The longest body of any other record. A bigger one wastes more of each segment's end. */
static inline size_t body_max(const struct arena *arena)
{
    size_t sixteenth = segment_bytes(arena) / 16;

    return sixteenth < 1280 ? 1280 : sixteenth < 16384 ? sixteenth : 16384;
}

static inline uint64_t piece_name(const struct record *piece)
{
    return shared_load((const uint64_t *)piece->key);
}

/*
 * Prepares to add pieces for a value of about so many bytes, in place of any added before. Gives
 * an id for a new whole. The pieces' names follow it at intervals of NAME_STEP.
 */
uint64_t pieces_begin(struct write *write, bool timed, uint64_t bytes);

/* Are the pieces added since pieces_begin() still there? store_look() buries them after a clear. */
static inline bool pieces_pending(const struct write *write)
{
    return write->lane->building;
}

/* The longest body that would fit without opening a segment. */
size_t piece_room(struct write *write);

/* Adds a piece to a whole, and gives its name. It takes PIECE_OVERHEAD and its padded body. */
enum larder_status piece_add(struct write *write, uint64_t id, const void *body, size_t length,
                             unsigned options, uint64_t *name);

/* Read the body, and then ask sight_intact(). */
static inline bool piece_find(struct arena *arena, uint64_t name, struct sight *sight)
{
    struct key key = key_make(arena, &name, sizeof name);

    return sight_find(arena, &key, true, sight);
}

/* For a piece that no published head can reach. Burying twice does no harm. */
void piece_bury(struct write *write, uint64_t name);

/* Buries the pieces added since pieces_begin(), unless a head has published them. */
void pieces_abandon(struct write *write);

/* ---- For the rest of the store ---- */

void pieces_published(struct write *write);
void pieces_stake(struct write *write, uint64_t bytes);
void pieces_bury_whole(struct write *write, unsigned kind, const struct whole *whole);

/* Marks a piece whose segment is pinned. Returns false if its slot changed first. */
bool piece_doom(struct write *write, struct sight *piece);

/* Takes such a piece out of the index, on the same terms. */
bool piece_drop(struct write *write, struct sight *piece, uint64_t hash);

/* Finds the head that has a piece's id, whether or not it still reaches the piece. */
bool piece_head(struct arena *arena, const struct record *piece, struct sight *head,
                struct whole *whole);

enum need { NEED_NONE, NEED_BUILDER, NEED_HEAD };

/* Who but readers needs a piece whose segment is owned or pinned? With NEED_HEAD, gives that. */
enum need piece_need(struct arena *arena, const struct record *piece, struct sight *head,
                     struct whole *whole);

#endif
