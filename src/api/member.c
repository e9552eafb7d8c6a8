#include "api/member.h"

#include "store/read.h"
#include "tree/patch.h"
#include "types/table.h"

#define OPTIONS_READ                                                                               \
    (1U << FIELD_DEADLINE | 1U << FIELD_TOKEN | 1U << FIELD_NOTE | 1U << FIELD_PRIORITY |          \
     OPTION_HEAD | OPTION_COPY)

/* Takes a snapshot of the key's record if it is of this type. It sets only what is read below. */
static ALWAYS_INLINE bool find_collection(const struct arena *arena, const struct key *key,
                                          enum larder_type type, struct snapshot *found)
{
    if (plain_probe(arena, key->hash, &found->place) != LARDER_OK || !plain_load(arena, found))
        return false;

    uint64_t location = slot_location(found->word), readable = plain_readable(arena, location);
    if (!snapshot_load_version(found, snapshot_version_word(arena, found), found->word) ||
        index_shape(arena) != found->place.shape || readable < RECORD_MIN)
        return false;

    const unsigned char *start = arena_at(arena, location);
    uint64_t header = record_load(start);
    unsigned options = LONG_OPTIONS(header);
    size_t key_offset = long_key_offset(options);
    struct record *record = &found->record;

    record->options = (uint8_t)options;
    record->body = start + key_offset + key->length;
    record->body_len = (uint32_t)LONG_BODY_LEN(header);
    if ((uint16_t)header != (FORM_LONG | key->length << 2) || LONG_KIND(header) != type ||
        options & ~OPTIONS_READ || key_offset + key->length + record->body_len > readable)
        return false;
    record->field[FIELD_DEADLINE] = options & 1U << FIELD_DEADLINE ? record_load(start + 8) : 0;
    return shared_equal(start + key_offset, key->bytes, key->length);
}

static ALWAYS_INLINE enum larder_status glance_at(struct arena *arena, const struct key *key,
                                                  enum larder_type type, struct glance *glance)
{
    enum larder_status status = AGAIN;
    struct descriptor descriptor = {0};
    struct snapshot found;

    if (caa_unlikely(!find_collection(arena, key, type, &found)))
        return AGAIN;
    if (!record_is_head(&found.record))
        status = glance_small(found.record.body, found.record.body_len, glance);
    else if (found.record.body_len >= sizeof descriptor)
        descriptor = record_descriptor(&found.record);
    if (caa_unlikely(!snapshot_intact(arena, &found) ||
                     !plain_live(arena, found.version, found.record.field[FIELD_DEADLINE])))
        return AGAIN;
    if (descriptor.id)
        status = glance_tree(arena, descriptor.id, descriptor.root[0], glance, NULL);
    if (caa_unlikely(status == AGAIN || arena_retired(arena)))
        return AGAIN;
    store_warm(arena, &found);
    count_read(arena, key, LARDER_OK);
    return status;
}

FAST_PATH enum larder_status member_read_quickly(struct larder *cache, const void *key,
                                                 size_t key_len, enum larder_type type,
                                                 const void *name, size_t name_len, void *buf,
                                                 size_t buf_size, size_t *value_len)
{
    if (caa_unlikely(key_len > LARDER_KEY_MAX || name_len > SHORT_NAME))
        return AGAIN;

    struct grace_pass pass = grace_enter(&cache->grace);
    struct arena *arena = handle_ready(cache, INTENT_READ);
    enum larder_status status = AGAIN;

    if (caa_likely(arena)) {
        struct key subject = key_make(arena, key, key_len);
        struct glance glance = {name, name_len, table_order(arena, name, name_len), buf, buf_size,
                                0,    0};

        status = glance_at(arena, &subject, type, &glance);
        if (status == LARDER_OK && value_len)
            *value_len = glance.value_len;
    }
    grace_leave(pass);
    return status;
}

/* The record is looked at without a lane first, so that a small hash pays little for the try. */
static bool overwrite(struct arena *arena, const struct key *key, const struct larder_member *field)
{
    struct glance member = {field->bytes,
                            field->length,
                            table_order(arena, field->bytes, field->length),
                            NULL,
                            0,
                            0,
                            0};
    struct write write;
    const struct record *head = &write.found.record;

    if (!find_collection(arena, key, LARDER_HASH, &write.found) || !record_is_head(head) ||
        !store_try_begin(&write, arena, key))
        return false;

    bool done = store_look(&write) && head->kind == LARDER_HASH && record_is_head(head) &&
                !head->field[FIELD_PRIORITY] &&
                tree_patch(&write, &member, field->value, field->value_len);
    write_end(&write);
    if (!done || arena_retired(arena))
        return false;
    sample_write(arena, key);
    return true;
}

bool member_overwrite_quickly(struct larder *cache, const void *key, size_t key_len,
                              const struct larder_member *field)
{
    if (key_len > LARDER_KEY_MAX || field->length > SHORT_NAME || field->value_len > SHORT_VALUE ||
        field->reserve[0])
        return false;

    struct grace_pass pass = grace_enter(&cache->grace);
    struct arena *arena = handle_ready(cache, INTENT_WRITE);
    bool done = false;

    if (caa_likely(arena)) {
        struct key subject = key_make(arena, key, key_len);

        done = overwrite(arena, &subject, field);
    }
    grace_leave(pass);
    return done;
}
