/*
 * A record of the log. It never changes once a slot points to it.
 *
 *   | header: 8 | the fields that it has: 8 each | key | body | padding to 8 |
 *
 *   63   48 47    40 39   32 31       16 15       0
 *   | flags | options | kind | body_len | key_len |
 */
#ifndef LOG_RECORD_H
#define LOG_RECORD_H

#include "arena/arena.h"

/* An item's kind is its enum larder_type. */
#define KIND_ITEMS (LARDER_ZSET + 1)
#define KIND_CHUNK 0x7f

/* A field that is 0 is left out. Bit n of the options says that field n is there. */
enum field {
    FIELD_DEADLINE,
    FIELD_TOKEN,       /* For compare-and-swap, or of a lease. */
    FIELD_NOTE,        /* The caller's. */
    FIELD_HOLDER,      /* The process that holds a lease. If set, the record is a lease. */
    FIELD_STALE_SINCE, /* A lease's: when its stale value expired. */
    FIELD_COUNT,

    FIELD_PRIORITY = FIELD_STALE_SINCE, /* A collection's: when its writer priority ends. */
    FIELD_OWNER_ID = FIELD_TOKEN,       /* A chunk's: the id in its descriptor. */
    FIELD_OWNER_HASH = FIELD_HOLDER     /* A chunk's: the hash of its head's key. */
};

#define OPTION_FIELDS ((1U << FIELD_COUNT) - 1)
#define OPTION_COMPRESSED 0x20U
#define OPTION_HEAD 0x40U /* The body starts with a struct descriptor. */
#define OPTION_COPY 0x80U /* The value can be computed again. Only the policy heeds this. */

/* Describes a value that is kept in chunks. A chunk's key is its id: 8 bytes, never reused. */
struct descriptor {
    uint64_t id;      /* Never reused either. It survives changes that keep some of the chunks. */
    uint64_t bytes;   /* What the chunks take in the log. */
    uint64_t length;  /* As larder_item has it. */
    uint64_t root[2]; /* How to find the chunks. Each type's shape interprets it. */
};

/* A decoded record, or a draft of one. Keep it this small, or compilers zero it with slow code. */
struct record {
    uint8_t kind, options; /* The options without their field bits. */
    uint16_t flags;
    uint32_t key_len, body_len;
    uint32_t size; /* Set by record_decode() and record_measure(). */
    const unsigned char *key, *body;
    uint64_t field[FIELD_COUNT];
};

#define HEADER_KEY_LEN(header) ((size_t)(uint16_t)(header))
#define HEADER_BODY_LEN(header) ((size_t)(uint16_t)((header) >> 16))
#define HEADER_KIND(header) ((unsigned)(uint8_t)((header) >> 32))
#define HEADER_OPTIONS(header) ((unsigned)(uint8_t)((header) >> 40))
#define HEADER_FLAGS(header) ((unsigned)((header) >> 48))

/* Where the key starts. The constant is a table of the popcounts of 0 to 15, one hex digit each. */
static inline size_t record_key_offset(unsigned options)
{
    return 8 * (1 + (UINT64_C(0x4332322132212110) >> (options & 15) * 4 & 7) + (options >> 4 & 1));
}

static inline size_t record_padded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

static inline size_t header_record_size(uint64_t header)
{
    return record_padded(record_key_offset(HEADER_OPTIONS(header)) + HEADER_KEY_LEN(header) +
                         HEADER_BODY_LEN(header));
}

static inline bool record_is_chunk(const struct record *record)
{
    return record->kind == KIND_CHUNK;
}

static inline bool record_is_lease(const struct record *record)
{
    return record->field[FIELD_HOLDER] && !record_is_chunk(record);
}

static inline bool record_has_stale_value(const struct record *record)
{
    return record_is_lease(record) && record->field[FIELD_STALE_SINCE];
}

/* Something that users count as a key. */
static inline bool record_is_item(const struct record *record)
{
    return !record->field[FIELD_HOLDER] && !record_is_chunk(record);
}

static inline bool record_is_head(const struct record *record)
{
    return record->options & OPTION_HEAD;
}

/* Is the body the value itself? */
static inline bool record_is_plain(const struct record *record)
{
    return !(record->options & (OPTION_COMPRESSED | OPTION_HEAD));
}

static inline bool record_is_copy(const struct record *record)
{
    return record->options & OPTION_COPY;
}

static inline struct descriptor record_descriptor(const struct record *head)
{
    struct descriptor descriptor;

    shared_read(&descriptor, head->body, sizeof descriptor);
    return descriptor;
}

/* What a decoded record takes in the log, with its chunks. */
static inline uint64_t record_footprint(const struct record *record)
{
    return record->size + (record_is_head(record) ? record_descriptor(record).bytes : 0);
}

/*
 * Reads the header and fields at a location. Returns false if they cannot be a record's. Whatever
 * the bytes are, the key and the body then lie within the file.
 */
static ALWAYS_INLINE bool record_decode(struct arena *arena, uint64_t location,
                                        struct record *record)
{
    if (!arena_holds(arena, location, 8))
        return false;

    const uint64_t *word = (const uint64_t *)arena_at(arena, location);
    uint64_t header = shared_load(word);
    unsigned options = HEADER_OPTIONS(header);

    *record = (struct record){.kind = HEADER_KIND(header),
                              .options = options & ~OPTION_FIELDS,
                              .flags = HEADER_FLAGS(header),
                              .key_len = HEADER_KEY_LEN(header),
                              .body_len = HEADER_BODY_LEN(header),
                              .key = (const unsigned char *)word + record_key_offset(options)};
    record->body = record->key + record->key_len;
    record->size = header_record_size(header);
    if (!arena_holds(arena, location, record->size) || record->key_len > LARDER_KEY_MAX ||
        (record_is_chunk(record) ? record->key_len != 8 || record_is_head(record)
                                 : record->kind >= KIND_ITEMS) ||
        (record_is_head(record) && record->body_len < sizeof(struct descriptor)))
        return false;
    for (unsigned bits = options & OPTION_FIELDS; bits; bits &= bits - 1)
        record->field[__builtin_ctz(bits)] = shared_load(++word);
    return true;
}

static inline unsigned record_field_bits(const struct record *record)
{
    unsigned bits = 0;

#pragma GCC unroll 8
    for (enum field field = 0; field < FIELD_COUNT; field++)
        bits |= (record->field[field] != 0) << field;
    return bits;
}

static inline size_t record_measure(struct record *draft)
{
    draft->size = record_padded(record_key_offset(record_field_bits(draft)) + draft->key_len +
                                draft->body_len);
    return draft->size;
}

/* Writes a measured draft. Its key and body may be in a segment that is pinned. */
static inline void record_encode(const struct record *draft, unsigned char *to)
{
    unsigned bits = record_field_bits(draft);
    uint64_t *word = (uint64_t *)to;

    shared_store(record_header, word,
                 draft->key_len | (uint64_t)draft->body_len << 16 | (uint64_t)draft->kind << 32 |
                     (uint64_t)(draft->options | bits) << 40 | (uint64_t)draft->flags << 48);
    for (; bits; bits &= bits - 1)
        shared_store(record_field, ++word, draft->field[__builtin_ctz(bits)]);
    to = (unsigned char *)(word + 1);
    shared_write(record_key, to, draft->key, draft->key_len);
    shared_write(record_body, to + draft->key_len, draft->body, draft->body_len);
}

/*
 * A volume sums records in one word, so that one addition accounts for a record:
 *
 *   63     41 40    21 20         0
 *   | payload | items | bytes / 8 |
 */
static inline uint64_t record_volume(const struct record *record)
{
    uint64_t item = record_is_item(record), payload = 0;

    if (item)
        payload = record->key_len + record->body_len -
                  (record_is_head(record) ? sizeof(struct descriptor) : 0);
    else if (record_is_chunk(record))
        payload = record->body_len;
    return record->size / 8 | item << 21 | payload << 41;
}

static inline uint64_t volume_bytes(uint64_t volume)
{
    return (volume & 0x1fffff) * 8;
}

static inline uint64_t volume_items(uint64_t volume)
{
    return volume >> 21 & 0xfffff;
}

static inline uint64_t volume_payload(uint64_t volume)
{
    return volume >> 41;
}

#endif
