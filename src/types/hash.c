#include "types/hash.h"

#include "types/decimal.h"

enum larder_status hash_set(struct collection *it)
{
    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        const struct larder_member *given = &it->job->given[i];
        struct text field = member_text(given), value = text_of(given->value, given->value_len);

        it->answer += table_put(it, &field, &value);
    }
    return LARDER_OK;
}

enum larder_status hash_set_if_absent(struct collection *it)
{
    struct text field = member_text(it->job->given);

    return table_has(it, &field) == LARDER_OK ? LARDER_EXISTS : hash_set(it);
}

enum larder_status hash_get(struct collection *it, const struct text *field, void *buf, size_t size)
{
    struct entry entry;

    return table_find(it, field, &entry) ? collection_copy(it, &entry.value, buf, size)
                                         : LARDER_MISS;
}

enum larder_status hash_get_given(struct collection *it)
{
    struct entry entry;

    for (size_t i = 0; i < it->job->count && txn_sound(&it->txn); i++) {
        struct text field = member_text(&it->job->given[i]);
        bool found = table_find(it, &field, &entry);

        members_add(it->job->members, &it->txn, &field, found ? &entry.value : NULL, 0);
    }
    return LARDER_OK;
}

enum larder_status hash_incr(struct collection *it, int64_t delta, int64_t *result)
{
    struct text field = member_text(it->job->given);
    struct entry entry;
    char digits[DIGITS_MAX];
    int64_t number = 0;

    if (table_find(it, &field, &entry) &&
        !decimal_parse((const char *)entry.value.bytes, entry.value.length, &number))
        return fail(LARDER_NOT_INTEGER, "the field's value is not a decimal integer of 64 bits; "
                                        "set it to one, or delete the field to count from 0");
    if (__builtin_add_overflow(number, delta, result))
        return fail(LARDER_OVERFLOW, "the result would overflow a signed integer of 64 bits; add "
                                     "less, or delete the field to count from 0");

    const char *start = decimal_format(*result, digits);
    struct text value = text_of(start, (size_t)(digits + DIGITS_MAX - start));
    table_put(it, &field, &value);
    return LARDER_OK;
}
