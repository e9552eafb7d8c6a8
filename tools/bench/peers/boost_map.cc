/*
 * Boost's concurrent_flat_map with Boost.Interprocess's allocator, set up to be quick: its capacity
 * is reserved, keys and values are in the elements, the hash is larder's, and the calls are inlined
 * into the timed loop.
 */
#include <boost/interprocess/allocators/allocator.hpp>
#include <boost/interprocess/managed_external_buffer.hpp>
#include <boost/unordered/concurrent_flat_map.hpp>
#include <cstring>
#include <string_view>

#include "hash.h"

extern "C" {
#include "boost_map.h"
}

namespace
{

using std::string_view;

struct stored_key {
    char bytes[MAP_KEY_MAX];

    explicit stored_key(string_view key)
    {
        memcpy(bytes, key.data(), key.size());
    }
};

union stored_value {
    char bytes[MAP_VALUE_MAX];
    int64_t counter;

    stored_value(const char *value, size_t size)
    {
        memcpy(bytes, value, size);
    }

    explicit stored_value(int64_t first) : counter(first)
    {
    }
};

/* These two are transparent, so that a lookup does not copy its key. */
struct hasher {
    using is_transparent = void;
    using is_avalanching = std::true_type;

    hash_secret secret;
    size_t key_len;

    size_t operator()(string_view key) const
    {
        return hash_key(&secret, key.data(), key.size());
    }

    size_t operator()(const stored_key &key) const
    {
        return hash_key(&secret, key.bytes, key_len);
    }
};

struct same_key {
    using is_transparent = void;

    bool operator()(string_view key, const stored_key &stored) const
    {
        return memcmp(key.data(), stored.bytes, key.size()) == 0;
    }
};

using segment = boost::interprocess::managed_external_buffer;
using element = std::pair<const stored_key, stored_value>;
using allocator = boost::interprocess::allocator<element, segment::segment_manager>;
using shared_map =
    boost::concurrent_flat_map<stored_key, stored_value, hasher, same_key, allocator>;

bool get(void *map, const char *key, size_t key_len, char *value, size_t size)
{
    return static_cast<shared_map *>(map)->cvisit(
        string_view(key, key_len),
        [=](const element &found) { memcpy(value, found.second.bytes, size); });
}

bool set(void *map, const char *key, size_t key_len, const char *value, size_t size)
{
    static_cast<shared_map *>(map)->try_emplace_or_visit(
        string_view(key, key_len), value, size,
        [=](element &found) { memcpy(found.second.bytes, value, size); });
    return true;
}

int64_t incr(void *map, const char *key, size_t key_len)
{
    int64_t result = 1;
    static_cast<shared_map *>(map)->try_emplace_or_visit(
        string_view(key, key_len), result,
        [&](element &found) { result = ++found.second.counter; });
    return result;
}

} // namespace

void *boost_map_create(void *memory, size_t size, size_t keys, size_t key_len)
{
    segment shared(boost::interprocess::create_only, memory, size);
    hasher hash = {{}, key_len};
    hash_choose(&hash.secret);
    shared_map *map = shared.construct<shared_map>(boost::interprocess::anonymous_instance)(
        0, hash, same_key(), allocator(shared.get_segment_manager()));
    map->reserve(keys);
    return map;
}

bool boost_map_get(void *map, const char *key, size_t key_len, char *value, size_t size)
{
    return get(map, key, key_len, value, size);
}

bool boost_map_set(void *map, const char *key, size_t key_len, const char *value, size_t size)
{
    return set(map, key, key_len, value, size);
}

[[gnu::flatten]] size_t boost_map_play(void *map, const struct operations *operations)
{
    return play_with(get, set, map, operations);
}

[[gnu::flatten]] int64_t boost_map_count(void *map, const char *key, size_t key_len, size_t times)
{
    return count_with(incr, map, key, key_len, times);
}
