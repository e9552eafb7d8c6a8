/* Counters, which are strings of decimal text. */
#include "types/string.h"

#define DIGITS_MAX 20 /* "-9223372036854775808" */

/* Writes backward from the end of the text, and returns where the number starts. */
static char *format(int64_t number, char text[DIGITS_MAX])
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    char *start = text + DIGITS_MAX;

    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    return start;
}

/* Text is a number only if that number is written so: no plus, space, leading zero or overflow. */
static bool parse(const struct record *record, int64_t *number)
{
    char text[DIGITS_MAX], again[DIGITS_MAX];
    size_t length = record->body_len;
    uint64_t sum = 0;

    if (record->options || length == 0 || length > DIGITS_MAX)
        return false;
    shared_read(text, record->body, length);
    for (size_t i = text[0] == '-'; i < length; i++)
        sum = sum * 10 + (uint64_t)(text[i] - '0');
    *number = (int64_t)(text[0] == '-' ? -sum : sum);
    return format(*number, again) == again + DIGITS_MAX - length &&
           memcmp(again + DIGITS_MAX - length, text, length) == 0;
}

static enum larder_status incr(struct write *write, int64_t delta,
                               const struct larder_incr_options *options, int64_t *result)
{
    struct record draft;
    int64_t number = 0;
    char text[DIGITS_MAX];

    if (store_look(write)) {
        draft = write->found.record;
        draft.field[FIELD_TOKEN] = 0;
        if (draft.kind != LARDER_STRING)
            return fail_wrong_type("a string");
        if (!parse(&draft, &number) ||
            (options->must_be_int && draft.flags != LARDER_FLAGS_INTEGER))
            return fail(LARDER_NOT_INTEGER, "the value is not a decimal integer of 64 bits; set it "
                                            "to one, or delete the key to count from 0");
    } else if (options->must_exist) {
        return LARDER_MISS;
    } else {
        draft = (struct record){
            .flags = LARDER_FLAGS_INTEGER,
            .field = {
                [FIELD_DEADLINE] = clock_deadline(options->ttl_ms), [FIELD_NOTE] = options->note}};
    }
    if (__builtin_add_overflow(number, delta, result) && !options->wrap)
        return fail(LARDER_OVERFLOW, "the result would overflow a signed integer of 64 bits; add "
                                     "less, or delete the key to count from 0");

    char *start = format(*result, text);
    draft.body = (const unsigned char *)start;
    draft.body_len = (size_t)(text + DIGITS_MAX - start);
    return store_put(write, &draft);
}

enum larder_status string_incr(struct arena *arena, const struct key *key, int64_t delta,
                               const struct larder_incr_options *options, int64_t *result)
{
    struct write write;

    return STORE_WRITE(&write, arena, key, incr(&write, delta, options, result));
}
