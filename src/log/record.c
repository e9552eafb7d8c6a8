#include "log/record.h"

static bool long_sound(const struct record *record)
{
    if (record->key_len > LARDER_KEY_MAX)
        return false;
    if (record_is_cell(record))
        return record->kind == LARDER_STRING && record->body_len == CELL_BYTES &&
               !(record->options & (OPTION_COMPRESSED | OPTION_HEAD));
    if (record_is_chunk(record))
        return record->key_len == 8 && !record_is_head(record);
    if (record_is_locks(record))
        return record->key_len == 1 && record_is_plain(record);
    return record->kind < KIND_ITEMS &&
           (!record_is_head(record) || record->body_len >= sizeof(struct descriptor));
}

static bool decode_stub(struct record *record)
{
    if (record->kind != KIND_STUB || record->key_len > LARDER_KEY_MAX || !record_is_plain(record) ||
        record->body_len != STUB_BYTES)
        return false;
    record->kind = LARDER_STRING;
    record->options |= OPTION_STUB;
    return true;
}

bool record_decode_long(const struct arena *arena, uint64_t location, uint64_t header,
                        struct record *record)
{
    const unsigned char *word = arena_at(arena, location);
    unsigned options = LONG_OPTIONS(header);

    /* The cleaner meets several of these for each change to a large collection. */
    if (IS_PLAIN_CHUNK(header)) {
        uint32_t length = (uint32_t)LONG_BODY_LEN(header);

        *record = (struct record){.kind = KIND_CHUNK,
                                  .key_len = 8,
                                  .body_len = length,
                                  .size = (uint32_t)(CHUNK_OVERHEAD + record_padded(length)),
                                  .key = word + CHUNK_OVERHEAD - 8,
                                  .body = word + CHUNK_OVERHEAD};
        if (!within_segment(arena, location, record->size))
            return false;
        record->field[FIELD_OWNER_ID] = record_load(word + 8);
        record->field[FIELD_OWNER_HASH] = record_load(word + 16);
        return true;
    }
    *record = (struct record){
        .kind = LONG_KIND(header),
        .options =
            (options & ~OPTION_FIELDS) | (HEADER_FORM(header) == FORM_CELL ? OPTION_CELL : 0),
        .flags = LONG_FLAGS(header),
        .key_len = LONG_KEY_LEN(header),
        .body_len = LONG_BODY_LEN(header),
        .size = header_record_size(header),
        .key = word + long_key_offset(options),
        .body = word + long_key_offset(options) + LONG_KEY_LEN(header),
    };
    if (!within_segment(arena, location, record->size) ||
        !(long_sound(record) || decode_stub(record)))
        return false;
    for (unsigned bits = options & OPTION_FIELDS; bits; bits &= bits - 1)
        record->field[__builtin_ctz(bits)] = record_load(word += 8);
    if (record_is_cell(record))
        record->number = cell_read(cell_in(record->body));
    return true;
}

static inline unsigned field_bits(const struct record *record)
{
    unsigned bits = 0;

#pragma GCC unroll 8
    for (enum field field = 0; field < FIELD_COUNT; field++)
        bits |= (record->field[field] != 0) << field;
    return bits;
}

static inline enum form form_of(const struct record *draft, unsigned bits)
{
    if (record_is_cell(draft))
        return FORM_CELL;
    if (draft->kind != LARDER_STRING || !record_is_plain(draft) || bits & ~(1U << FIELD_DEADLINE) ||
        !fits_short(draft->key_len, draft->body_len, draft->flags, draft->field[FIELD_DEADLINE]))
        return FORM_LONG;
    return bits ? FORM_TIMED : FORM_SHORT;
}

size_t record_measure(struct record *draft)
{
    unsigned bits = field_bits(draft);
    enum form form = form_of(draft, bits);

    draft->size = form <= FORM_TIMED
                      ? short_size(form, draft->key_len, draft->body_len)
                      : record_padded(long_key_offset(bits) + draft->key_len + draft->body_len);
    return draft->size;
}

/* A short header is written as 8 bytes too. The key then overwrites the last four. */
void record_encode(const struct record *draft, unsigned char *to)
{
    unsigned bits = field_bits(draft);
    enum form form = form_of(draft, bits);
    record_word *word = (record_word *)to;

    if (form <= FORM_TIMED) {
        record_store(word, short_header(draft->key_len, draft->body_len, draft->flags,
                                        record_is_copy(draft), draft->field[FIELD_DEADLINE]));
        to += short_key_offset(form);
    } else {
        record_store(word, form | draft->key_len << 2 | (uint64_t)draft->body_len << 16 |
                               (uint64_t)(record_is_stub(draft) ? KIND_STUB : draft->kind) << 32 |
                               (uint64_t)((draft->options & ~OPTION_FIELDS) | bits) << 40 |
                               (uint64_t)draft->flags << 48);
        for (; bits; bits &= bits - 1)
            record_store(++word, draft->field[__builtin_ctz(bits)]);
        to = (unsigned char *)(word + 1);
    }
    shared_write(record_key, to, draft->key, draft->key_len);
    to += draft->key_len;
    if (form == FORM_CELL) {
        cell_start(cell_in(to), draft->number);
        return;
    }

    size_t first =
        record_is_head(draft) && draft->rest ? sizeof(struct descriptor) : draft->body_len;
    shared_write(record_body, to, draft->body, first);
    copy_part(to + first, draft->rest, 0, draft->body_len - first);
}
