/*
 * Counters, which are strings of decimal text. Many are counted only once, so the first increment
 * writes text, which is shorter. The next one gives the key a cell, which later ones change in
 * place. A float is always text.
 */
#include <math.h>

#include "types/decimal.h"
#include "types/priority.h"
#include "types/string.h"

static bool parse(const struct record *record, int64_t *number)
{
    char text[DIGITS_MAX];

    *number = record->number;
    if (record_is_cell(record))
        return true;
    if (!record_is_plain(record) || record->body_len > DIGITS_MAX)
        return false;
    shared_read(text, record->body, record->body_len);
    return decimal_parse(text, record->body_len, number);
}

static bool accepts(const struct larder_incr_options *options, unsigned flags)
{
    return !options->must_be_int || flags == LARDER_FLAGS_INTEGER;
}

static struct record new_counter(const struct larder_incr_options *options)
{
    return (struct record){
        .flags = LARDER_FLAGS_INTEGER,
        .field = {
            [FIELD_DEADLINE] = clock_deadline(options->ttl_ms), [FIELD_NOTE] = options->note}};
}

static enum larder_status incr(struct write *write, struct priority *priority, int64_t delta,
                               const struct larder_incr_options *options, int64_t *result)
{
    struct record draft;
    int64_t number = 0;
    char text[DIGITS_MAX];
    bool live = store_look(write);

    if (live) {
        enum larder_status status = priority_heed(priority, write);

        if (status != LARDER_OK)
            return status;
        if (record_is_cell(&write->found.record) && accepts(options, write->found.record.flags) &&
            !write->found.record.field[FIELD_PRIORITY] && store_add(write, delta, result))
            return LARDER_OK;
        store_freeze(write);
        draft = write->found.record;
        draft.field[FIELD_TOKEN] = draft.field[FIELD_PRIORITY] = 0;
        if (draft.kind != LARDER_STRING)
            return fail_wrong_type("a string");
        if (!parse(&draft, &number) || !accepts(options, draft.flags))
            return fail(LARDER_NOT_INTEGER, "the value is not a decimal integer of 64 bits; set it "
                                            "to one, or delete the key to count from 0");
    } else if (options->must_exist) {
        return LARDER_MISS;
    } else {
        draft = new_counter(options);
    }
    if (__builtin_add_overflow(number, delta, result) && !options->wrap)
        return fail(LARDER_OVERFLOW, "the result would overflow a signed integer of 64 bits; add "
                                     "less, or delete the key to count from 0");
    if (live && cell_holds(*result) && !write->key.overlay) {
        draft.options |= OPTION_CELL;
        draft.body_len = CELL_BYTES;
        draft.number = *result;
    } else {
        body_from_number(&draft, *result, text);
    }
    return write_put(write, &draft);
}

enum larder_status string_incr(struct arena *arena, const struct key *key, int64_t delta,
                               const struct larder_incr_options *options, int64_t *result)
{
    struct priority priority = {0};
    struct write write;

    return RUN_WRITE(&write, arena, key, incr(&write, &priority, delta, options, result));
}

/* The text may be compressed, so it is read as a get would read it. */
static enum larder_status read_float(struct write *write, const struct larder_incr_options *options,
                                     double *number)
{
    char text[FLOAT_TEXT_MAX];
    struct larder_item item;
    enum larder_status status =
        string_copy_found(write, &(struct buffer){text, sizeof text, &item});

    if (status != LARDER_OK && status != LARDER_SHORT_BUFFER)
        return status;
    if (status == LARDER_OK && (accepts(options, item.flags) || item.flags == LARDER_FLAGS_FLOAT) &&
        decimal_parse_float(text, item.length, number))
        return LARDER_OK;
    return fail(LARDER_NOT_INTEGER, "the value is not a finite decimal number; set it to one, or "
                                    "delete the key to count from 0");
}

static enum larder_status incr_float(struct write *write, struct priority *priority, double delta,
                                     const struct larder_incr_options *options, double *result)
{
    struct record draft;
    double number = 0;
    char text[FLOAT_TEXT_MAX];

    if (store_look(write)) {
        enum larder_status status = priority_heed(priority, write);

        if (status != LARDER_OK || (status = read_float(write, options, &number)) != LARDER_OK)
            return status;
        draft = write->found.record;
        draft.field[FIELD_TOKEN] = draft.field[FIELD_PRIORITY] = 0;
    } else if (options->must_exist) {
        return LARDER_MISS;
    } else {
        draft = new_counter(options);
    }
    *result = number + delta;
    if (!isfinite(*result))
        return fail(LARDER_OVERFLOW, "the result would overflow a double; add less, or delete the "
                                     "key to count from 0");
    if (draft.flags == LARDER_FLAGS_INTEGER)
        draft.flags = LARDER_FLAGS_FLOAT;
    draft.options = 0;
    draft.body = (const unsigned char *)text;
    draft.body_len = (uint32_t)decimal_format_float(*result, text);
    return write_put(write, &draft);
}

enum larder_status string_incr_float(struct arena *arena, const struct key *key, double delta,
                                     const struct larder_incr_options *options, double *result)
{
    struct priority priority = {0};
    struct write write;

    return RUN_WRITE(&write, arena, key, incr_float(&write, &priority, delta, options, result));
}
