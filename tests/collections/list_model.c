/* Lists against an array. */
#include <stdlib.h>
#include <sys/param.h>

#include "collections/model.h"

static unsigned list[2 * NAMES];
static uint64_t length;

static uint64_t list_length(void)
{
    return length;
}

static void insert(uint64_t at, unsigned name)
{
    memmove(list + at + 1, list + at, (length++ - at) * sizeof *list);
    list[at] = name;
}

static void cut(uint64_t at, uint64_t count)
{
    length -= count;
    memmove(list + at, list + at + count, (length - at) * sizeof *list);
}

static unsigned some_element(void)
{
    return length > 0 && below(5) ? list[below(length)] : some_name();
}

static void push(bool left)
{
    struct larder_member given[GIVEN_MAX];
    size_t count = some_count();
    uint64_t answer;

    for (size_t i = 0; i < count; i++) {
        unsigned name = some_name();

        given[i] = names[name];
        insert(left ? 0 : length, name);
    }
    OK((left ? larder_lpush : larder_rpush)(K, given, count, &answer));
    REQUIRE(answer == length);
}

static void pop(bool left)
{
    size_t count = some_count();

    EXPECT(length ? LARDER_OK : LARDER_MISS, (left ? larder_lpop : larder_rpop)(K, count, &got));
    REQUIRE(got.count == MIN(count, length));
    for (size_t i = 0; i < got.count; i++) {
        REQUIRE(name_of(&got.at[i]) == list[left ? 0 : length - 1]);
        cut(left ? 0 : length - 1, 1);
    }
}

static void range(int64_t start, int64_t stop)
{
    uint64_t first, count = span(length, start, stop, &first);

    OK(larder_lrange(K, start, stop, &got));
    REQUIRE(got.count == count);
    for (size_t i = 0; i < count; i++)
        assert_bytes(got.at[i].bytes, got.at[i].length, list[first + i]);
}

static void get_and_set(int64_t index, unsigned name)
{
    static char buffer[10000];
    uint64_t at;
    bool there = span(length, index, index, &at);
    size_t size;

    EXPECT(there ? LARDER_OK : LARDER_MISS, larder_lindex(K, index, buffer, sizeof buffer, &size));
    EXPECT(there    ? LARDER_OK
           : length ? LARDER_INVALID
                    : LARDER_MISS,
           larder_lset(K, index, names[name].bytes, names[name].length));
    if (there) {
        assert_bytes(buffer, size, list[at]);
        list[at] = name;
    }
}

static void trim(int64_t start, int64_t stop)
{
    uint64_t first, count = span(length, start, stop, &first);

    OK(larder_ltrim(K, start, stop));
    length = first + count;
    cut(0, first);
}

static void remove_equal(unsigned name, int64_t count)
{
    uint64_t answer, wanted = 0, before = length;

    OK(larder_lrem(K, count, names[name].bytes, names[name].length, &answer));
    for (uint64_t i = 0; i < before && (!count || wanted < (uint64_t)llabs(count)); i++) {
        uint64_t at = count < 0 ? before - 1 - i : i - wanted;

        if (list[at] == name) {
            cut(at, 1);
            wanted++;
        }
    }
    REQUIRE(answer == wanted);
}

static void insert_at(unsigned pivot, bool after, unsigned name)
{
    uint64_t at = 0, answer;

    while (at < length && list[at] != pivot)
        at++;
    EXPECT(at < length ? LARDER_OK : LARDER_MISS,
           larder_linsert(K, after, names[pivot].bytes, names[pivot].length, names[name].bytes,
                          names[name].length, &answer));
    if (at < length)
        insert(at + after, name);
    REQUIRE(answer == length);
}

static void step(void)
{
    int64_t one = some_index(length), other = some_index(length);
    unsigned element = some_element();
    bool side = below(2);

    switch (below(12)) {
    case 0:
        range(one, other);
        break;
    case 1:
        get_and_set(one, some_name());
        break;
    case 2:
        if (growing || below(20))
            trim(side, -1 - (int64_t)below(2));
        else
            trim(one, other);
        break;
    case 3:
        remove_equal(element, (int64_t)below(5) - 2);
        break;
    case 4:
    case 5:
        insert_at(element, side, some_element());
        break;
    default:
        ((below(5) > 0) == growing ? push : pop)(side);
    }
}

static void compare(void)
{
    uint64_t answer;

    OK(larder_llen(K, &answer));
    REQUIRE(answer == length);
    range(0, -1);
}

TEST_EACH(a_list_matches_its_model, MODELS)
{
    model_run(&(struct model){step, list_length, compare}, _i);
}
