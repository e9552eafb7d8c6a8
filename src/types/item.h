/* What applies to a key of any type. */
#ifndef TYPES_ITEM_H
#define TYPES_ITEM_H

#include "reclaim/write.h"
#include "tree/node.h"
#include "types/body.h"

#define fail_wrong_type(wanted)                                                                    \
    fail(LARDER_WRONG_TYPE, "the key holds another type than " wanted                              \
                            "; use that type's calls, or delete the key first")

/* Describes a record, apart from its token. Valid only if snapshot_intact() follows. */
static ALWAYS_INLINE void item_describe(const struct record *record, struct larder_item *item)
{
    *item = (struct larder_item){
        .type = (enum larder_type)record->kind,
        .flags = (uint16_t)record->flags,
        .footprint = record->size + sizeof(uint64_t),
        .ttl_ms = record->field[FIELD_DEADLINE] ? clock_left_ms(record->field[FIELD_DEADLINE]) : 0,
        .note = record->field[FIELD_NOTE],
    };
    if (record_is_head(record)) {
        struct descriptor descriptor = record_descriptor(record);

        item->length = descriptor.length;
        item->lineage = descriptor.id;
        item->footprint += descriptor.bytes;
    } else if (record_is_stub(record)) {
        item->length = item->disk_bytes = record_stub(record).length;
    } else {
        item->length = record->kind == LARDER_STRING ? body_length(record) : node_count_in(record);
    }
}

/* Describes a live item, or gives LARDER_MISS. This does not count as a hit for the policy. */
enum larder_status item_find(struct arena *arena, const struct key *key, bool only_look,
                             struct larder_item *item);

/* These work as the public calls of the same names do. */
enum larder_status item_touch(struct arena *arena, const struct key *key, uint64_t ttl_ms);
enum larder_status item_expire(struct arena *arena, const struct key *key, int64_t ms,
                               unsigned flags);
enum larder_status item_expiry(struct arena *arena, const struct key *key, uint64_t *date_ms);
enum larder_status item_watch(struct arena *arena, const struct key *key, uint64_t *mark);
enum larder_status item_del(struct arena *arena, const struct key *key);
enum larder_status item_del_if(struct arena *arena, const struct key *key, uint64_t token);
enum larder_status item_scan(struct arena *arena, uint64_t *cursor, void *key, size_t *key_len,
                             struct larder_item *item);

/* Gives a token that the cache has never given before. */
enum larder_status item_mint_token(struct write *write, uint64_t *token);

/* Copies out the next key with a prefix, even one that is only leased or has expired. */
bool item_scan_prefix(struct arena *arena, uint64_t *cursor, const void *prefix, size_t prefix_len,
                      void *key, size_t *key_len);

#endif
