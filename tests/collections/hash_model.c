/* Hashes and sets against an array. */
#include <sys/param.h>

#include "collections/model.h"

static bool has[NAMES];
static unsigned values[NAMES];
static uint64_t length;

static uint64_t table_length(void)
{
    return length;
}

/* Records in the model whether a member is present. Returns 1 if that changed the model. */
static unsigned note(unsigned name, bool there)
{
    bool changes = has[name] != there;

    length += (uint64_t)there - has[name];
    has[name] = there;
    return changes;
}

static void change(bool hash)
{
    struct larder_member given[GIVEN_MAX];
    size_t count = some_count();
    bool adds = below(20) ? growing : !growing;
    uint64_t wanted = 0, answer;

    for (size_t i = 0; i < count; i++) {
        unsigned name = some_name(), value = some_name();

        while (!growing && length > 0 && !has[name] && below(50))
            name = some_name();
        given[i] = names[name];
        given[i].value = names[value].bytes;
        given[i].value_len = names[value].length;
        values[name] = value;
        wanted += note(name, adds);
    }
    OK((hash   ? adds ? larder_hset : larder_hdel
        : adds ? larder_sadd
               : larder_srem)(K, given, count, &answer));
    REQUIRE(answer == wanted);
}

static void assert_distinct_members(uint64_t count)
{
    bool seen[NAMES] = {0};

    REQUIRE(got.count == count);
    for (size_t i = 0; i < got.count; i++) {
        unsigned name = name_of(&got.at[i]);

        REQUIRE(has[name] && !seen[name]);
        seen[name] = true;
        if (got.at[i].value)
            assert_bytes(got.at[i].value, got.at[i].value_len, values[name]);
    }
}

static void hash_step(void)
{
    static char buffer[10000];
    unsigned name = some_name(), other = some_name();
    const struct larder_member *field = &names[name];
    size_t size;

    switch (below(8)) {
    case 0:
        EXPECT(has[name] ? LARDER_OK : LARDER_MISS,
               larder_hget(K, field->bytes, field->length, buffer, sizeof buffer, &size));
        if (has[name])
            assert_bytes(buffer, size, values[name]);
        break;
    case 1:
        OK(larder_hmget(K, (struct larder_member[]){names[other], *field}, 2, &got));
        REQUIRE(got.count == 2 && name_of(&got.at[0]) == other && !got.at[1].value == !has[name]);
        if (has[name])
            assert_bytes(got.at[1].value, got.at[1].value_len, values[name]);
        EXPECT(has[name] ? LARDER_OK : LARDER_MISS, larder_hexists(K, field->bytes, field->length));
        break;
    case 2:
        EXPECT(
            has[name] ? LARDER_EXISTS : LARDER_OK,
            larder_hsetnx(K, field->bytes, field->length, names[other].bytes, names[other].length));
        if (note(name, true))
            values[name] = other;
        break;
    default:
        change(true);
    }
}

static void hash_compare(void)
{
    uint64_t answer;

    OK(larder_hlen(K, &answer));
    REQUIRE(answer == length);
    OK(larder_hgetall(K, &got));
    assert_distinct_members(length);
    REQUIRE(length == 0 || got.at[0].value);
    OK(larder_hkeys(K, &got));
    assert_distinct_members(length);
    REQUIRE(length == 0 || !got.at[0].value);
}

static void set_step(void)
{
    unsigned name = some_name();
    uint64_t count = below(50) ? some_count() : below(2 * length + 1);

    switch (below(10)) {
    case 0:
        EXPECT(has[name] ? LARDER_OK : LARDER_MISS,
               larder_sismember(K, names[name].bytes, names[name].length));
        break;
    case 1:
        OK(larder_srandmember(K, (int64_t)count, &got));
        assert_distinct_members(MIN(count, length));
        OK(larder_srandmember(K, -(int64_t)count, &got));
        REQUIRE(got.count == (length ? count : 0));
        for (size_t i = 0; i < got.count; i++)
            REQUIRE(has[name_of(&got.at[i])]);
        break;
    case 2:
        count = growing ? count % 2 : count;
        OK(larder_spop(K, count, &got));
        assert_distinct_members(MIN(count, length));
        for (size_t i = 0; i < got.count; i++)
            note(name_of(&got.at[i]), false);
        break;
    default:
        change(false);
    }
}

static void set_compare(void)
{
    uint64_t answer;

    OK(larder_scard(K, &answer));
    REQUIRE(answer == length);
    OK(larder_smembers(K, &got));
    assert_distinct_members(length);
}

TEST_EACH(a_hash_matches_its_model, MODELS)
{
    model_run(&(struct model){hash_step, table_length, hash_compare}, _i);
}

TEST_EACH(a_set_matches_its_model, MODELS)
{
    model_run(&(struct model){set_step, table_length, set_compare}, _i);
}
