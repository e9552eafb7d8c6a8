/*
 * A record of the log. Apart from a counter's cell (cell.h), it never changes once a slot points to
 * it. It is aligned to 4 bytes, has at least 8, and takes one of four forms:
 *
 *   short  | header: 4 | key | body |                       a small string with no fields
 *   timed  | header: 8 | key | body |                       the same with a deadline
 *
 *          63            25   24   23   18 17        9 8       2 1    0
 *          | deadline / 256 | copy | flags | body_len | key_len | form |
 *
 *   long   | header: 8 | the fields that it has: 8 each | key | body |
 *   cell   the same, with a cell for its body
 *
 *          63   48 47     40 39  32 31      16 15      2 1    0
 *          | flags | options | kind | body_len | key_len | form |
 *
 * A string whose value is on the disk has the long form, and a stub (tier.h) for its body.
 */
#ifndef LOG_RECORD_H
#define LOG_RECORD_H

#include "arena/arena.h"
#include "base/clock.h"
#include "log/cell.h"

#define RECORD_ALIGN 4
#define RECORD_MIN 8

enum form { FORM_SHORT, FORM_TIMED, FORM_LONG, FORM_CELL };

/* An item's kind is its enum larder_type. */
#define KIND_ITEMS (LARDER_ZSET + 1)
#define KIND_STUB 0x7d  /* Only in the log. In struct record, it is a string with OPTION_STUB. */
#define KIND_LOCKS 0x7e /* A group of locks: see types/lock.h. */
#define KIND_CHUNK 0x7f

/* Records of different spaces may have the same key. */
enum space { SPACE_KEYS, SPACE_CHUNKS, SPACE_LOCKS };

/* A field that is 0 is left out. Bit n of the options says that field n is there. */
enum field {
    FIELD_DEADLINE,
    FIELD_TOKEN,       /* For compare-and-swap, or of a lease. */
    FIELD_NOTE,        /* The caller's. */
    FIELD_HOLDER,      /* The process that holds a lease. If set, the record is a lease. */
    FIELD_STALE_SINCE, /* A lease's: when its stale value expired. */
    FIELD_COUNT,

    FIELD_PRIORITY = FIELD_STALE_SINCE, /* An item's: when its writer priority ends. */
    FIELD_ON_DISK = FIELD_PRIORITY,     /* Or, with ON_DISK_MARK, where the disk has a copy. */
    FIELD_OWNER_ID = FIELD_TOKEN,       /* A chunk's: the id in its descriptor. */
    FIELD_OWNER_HASH = FIELD_HOLDER     /* A chunk's: the hash of its head's key. */
};

#define OPTION_FIELDS ((1U << FIELD_COUNT) - 1)
#define OPTION_COMPRESSED 0x20U
#define OPTION_HEAD 0x40U /* The body starts with a struct descriptor. */
#define OPTION_COPY 0x80U /* The value can be computed again. Only the policy heeds this. */
#define OPTION_CELL 0x01U /* Only in struct record. In the log, the form says so. */
#define OPTION_STUB 0x02U /* Likewise. In the log, the kind says so. */

#define STUB_BYTES 20
#define ON_DISK_MARK (UINT64_C(1) << 63) /* No time has this bit. */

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
    union {
        int64_t number; /* What a cell held when it was decoded, or is to hold. */

        /* If a draft of a head has this, its body goes on here after the descriptor. */
        const unsigned char *rest;
    };
};

#define HEADER_FORM(header) ((enum form)((header)&3))

#define SHORT_KEY_MAX 0x7f
#define SHORT_BODY_MAX 0x1ff
#define SHORT_FLAGS_MAX 0x3f
#define SHORT_KEY_LEN(header) ((size_t)((header) >> 2 & SHORT_KEY_MAX))
#define SHORT_BODY_LEN(header) ((size_t)((header) >> 9 & SHORT_BODY_MAX))
#define SHORT_FLAGS(header) ((unsigned)((header) >> 18 & SHORT_FLAGS_MAX))
#define SHORT_COPY (UINT64_C(1) << 24)
#define TIMED_DEADLINE(header) (((header) >> 25) * DEADLINE_GRAIN)

#define LONG_KEY_LEN(header) ((size_t)((uint16_t)(header) >> 2))
#define LONG_BODY_LEN(header) ((size_t)(uint16_t)((header) >> 16))
#define LONG_KIND(header) ((unsigned)(uint8_t)((header) >> 32))
#define LONG_OPTIONS(header) ((unsigned)(uint8_t)((header) >> 40))
#define LONG_FLAGS(header) ((unsigned)((header) >> 48))

/* The header of a chunk that has its owner's two fields and no options, less its body's length. */
#define PLAIN_CHUNK_HEADER                                                                         \
    (FORM_LONG | 8 << 2 | (uint64_t)KIND_CHUNK << 32 |                                             \
     (uint64_t)(1U << FIELD_OWNER_ID | 1U << FIELD_OWNER_HASH) << 40)
#define IS_PLAIN_CHUNK(header) (((header) & ~UINT64_C(0xffff0000)) == PLAIN_CHUNK_HEADER)
#define CHUNK_OVERHEAD 32 /* A chunk's header, two fields and id. */

/* A word of a record. It is not aligned, so a load may be torn until it is validated. */
typedef uint64_t record_word __attribute__((aligned(RECORD_ALIGN), may_alias));

static ALWAYS_INLINE uint64_t record_load(const void *word)
{
    READ_POINT();
    return *(const volatile record_word *)word;
}

static ALWAYS_INLINE void record_store(void *word, uint64_t value)
{
    FAULT_POINT(record_header);
    *(volatile record_word *)word = value;
}

/* Where the key starts in the long forms. The constant is a table of the popcounts of 0 to 15. */
static inline size_t long_key_offset(unsigned options)
{
    return 8 * (1 + (UINT64_C(0x4332322132212110) >> (options & 15) * 4 & 7) + (options >> 4 & 1));
}

static inline size_t short_key_offset(enum form form)
{
    return form == FORM_SHORT ? 4 : 8;
}

static inline size_t record_padded(size_t bytes)
{
    return (bytes + RECORD_ALIGN - 1) & ~(size_t)(RECORD_ALIGN - 1);
}

static inline size_t short_size(enum form form, size_t key_len, size_t body_len)
{
    return MAX(record_padded(short_key_offset(form) + key_len + body_len), RECORD_MIN);
}

static inline size_t header_record_size(uint64_t header)
{
    if (HEADER_FORM(header) <= FORM_TIMED)
        return short_size(HEADER_FORM(header), SHORT_KEY_LEN(header), SHORT_BODY_LEN(header));
    return record_padded(long_key_offset(LONG_OPTIONS(header)) + LONG_KEY_LEN(header) +
                         LONG_BODY_LEN(header));
}

static inline bool record_is_cell(const struct record *record)
{
    return record->options & OPTION_CELL;
}

static inline bool record_is_stub(const struct record *record)
{
    return record->options & OPTION_STUB;
}

static inline bool record_is_chunk(const struct record *record)
{
    return record->kind == KIND_CHUNK;
}

static inline bool record_is_locks(const struct record *record)
{
    return record->kind == KIND_LOCKS;
}

static inline enum space record_space(const struct record *record)
{
    return record_is_chunk(record)   ? SPACE_CHUNKS
           : record_is_locks(record) ? SPACE_LOCKS
                                     : SPACE_KEYS;
}

static inline bool record_is_lease(const struct record *record)
{
    return record->field[FIELD_HOLDER] && record->kind < KIND_ITEMS;
}

static inline bool record_has_stale_value(const struct record *record)
{
    return record_is_lease(record) && record->field[FIELD_STALE_SINCE];
}

/* Something that users count as a key. */
static inline bool record_is_item(const struct record *record)
{
    return !record->field[FIELD_HOLDER] && record->kind < KIND_ITEMS;
}

static inline bool record_is_head(const struct record *record)
{
    return record->options & OPTION_HEAD;
}

/* Is the body the value itself? */
static inline bool record_is_plain(const struct record *record)
{
    return !(record->options & (OPTION_COMPRESSED | OPTION_HEAD | OPTION_CELL | OPTION_STUB));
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

static ALWAYS_INLINE void decode_short(const unsigned char *start, uint64_t header,
                                       struct record *record)
{
    enum form form = HEADER_FORM(header);

    *record = (struct record){
        .options = header & SHORT_COPY ? OPTION_COPY : 0,
        .flags = SHORT_FLAGS(header),
        .key_len = SHORT_KEY_LEN(header),
        .body_len = SHORT_BODY_LEN(header),
        .size = short_size(form, SHORT_KEY_LEN(header), SHORT_BODY_LEN(header)),
        .key = start + short_key_offset(form),
        .body = start + short_key_offset(form) + SHORT_KEY_LEN(header),
        .field[FIELD_DEADLINE] = form == FORM_TIMED ? TIMED_DEADLINE(header) : 0,
    };
}

/* A file is mapped in whole segments, so a record that passes this is mapped if its start is. */
static inline bool within_segment(const struct arena *arena, uint64_t location, size_t size)
{
    return !((location ^ (location + size - 1)) >> arena->layout.shift);
}

bool record_decode_long(const struct arena *arena, uint64_t location, uint64_t header,
                        struct record *record);

/*
 * Reads the header and fields at a location. Returns false if they cannot be a record's. Whatever
 * the bytes are, the key and the body then lie within the file.
 */
static ALWAYS_INLINE bool record_decode(struct arena *arena, uint64_t location,
                                        struct record *record)
{
    if (!arena_holds(arena, location, RECORD_MIN))
        return false;

    const unsigned char *start = arena_at(arena, location);
    uint64_t header = record_load(start);
    if (HEADER_FORM(header) > FORM_TIMED)
        return record_decode_long(arena, location, header, record);
    decode_short(start, header, record);
    return within_segment(arena, location, record->size);
}

static inline bool fits_short(size_t key_len, size_t body_len, unsigned flags, uint64_t deadline)
{
    return key_len <= SHORT_KEY_MAX && body_len <= SHORT_BODY_MAX && flags <= SHORT_FLAGS_MAX &&
           TIMED_DEADLINE(deadline / DEADLINE_GRAIN << 25) == deadline;
}

static inline uint64_t short_header(size_t key_len, size_t body_len, unsigned flags, bool copy,
                                    uint64_t deadline)
{
    return (deadline ? FORM_TIMED : FORM_SHORT) | key_len << 2 | body_len << 9 |
           (uint64_t)flags << 18 | (copy ? SHORT_COPY : 0) | deadline / DEADLINE_GRAIN << 25;
}

/* Sets a draft's size, and returns it. */
size_t record_measure(struct record *draft);

/* Writes a measured draft. Its key and body may be in a segment that is pinned. */
void record_encode(const struct record *draft, unsigned char *to);

/*
 * A volume sums records in one word, so that one addition accounts for a record:
 *
 *   63     41 40    21 20         0
 *   | payload | items | bytes / 4 |
 */
static inline uint64_t volume_of(size_t size, uint64_t items, uint64_t payload)
{
    return size / RECORD_ALIGN | items << 21 | payload << 41;
}

static inline uint64_t record_volume(const struct record *record)
{
    uint64_t item = record_is_item(record), payload = 0;

    if (item)
        payload = record->key_len + record->body_len -
                  (record_is_head(record) ? sizeof(struct descriptor) : 0);
    else if (record_is_chunk(record))
        payload = record->body_len;
    return volume_of(record->size, item, payload);
}

static inline uint64_t volume_bytes(uint64_t volume)
{
    return (volume & 0x1fffff) * RECORD_ALIGN;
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
