/* larder_read_into(): reads that allocate their buffer. */
#include <setjmp.h>
#include <stdlib.h>

#include "support/cache.h"

#define MODES (LARDER_AS_READ_STALE + 1)
#define LONG (100 * KIB) /* Stored in chunks. */

/* A read of the key "k" in one mode, whose allocator first runs `meanwhile`. */
static struct {
    struct larder *cache;
    enum larder_read_mode mode;
    struct larder_buffer buffer;
    struct larder_item item;
    struct larder_fetch_state fetch;
    struct larder_ticket ticket;
    void (*meanwhile)(void);
    bool out_of_memory;
    unsigned allocations;
    void *heap;
} reader;

static void *allocate(void *arg, size_t size)
{
    ck_assert_ptr_eq(arg, &reader);
    reader.allocations++;
    if (reader.meanwhile)
        reader.meanwhile();
    free(reader.heap);
    return reader.heap = reader.out_of_memory ? NULL : malloc(size);
}

static void store(size_t length)
{
    static char value[2 * LONG];

    pattern_fill(value, length, length);
    OK(larder_set(reader.cache, S("k"), value, length, 0));
}

static void begin(int mode, size_t length)
{
    reader.cache = cache_new(4 * MIB, NULL);
    reader.mode = (enum larder_read_mode)mode;
    reader.buffer = (struct larder_buffer){.allocate = allocate, .arg = &reader};
    if (mode == LARDER_AS_NEAR_GET) {
        OK(larder_follow(reader.cache, &(struct larder_upstream){.bound_ms = LARDER_BOUND_MS_MAX}));
        OK(larder_link_renew(reader.cache, larder_link_clock()));
    }
    store(length);
}

static enum larder_status read_key(void)
{
    const struct larder_read_options options = {
        .mode = reader.mode, .ticket = &reader.ticket, .fetch = &reader.fetch};

    return larder_read_into(reader.cache, S("k"), &reader.buffer, reader.mode ? &options : NULL,
                            &reader.item);
}

static void assert_counted(bool hits, bool misses)
{
    bool counts = reader.mode != LARDER_AS_PEEK && reader.mode != LARDER_AS_READ_UNCOUNTED;

    ck_assert_uint_eq(stats_of(reader.cache).hits, counts && hits);
    ck_assert_uint_eq(stats_of(reader.cache).misses, counts && misses);
}

static void assert_reads(size_t length)
{
    OK(read_key());
    ck_assert_uint_eq(reader.item.length, length);
    ck_assert_uint_ge(reader.buffer.size, length);
    ck_assert(pattern_matches(reader.buffer.bytes, length, length));
    assert_counted(true, false);
    EXPECT(reader.mode == LARDER_AS_TAKE ? LARDER_MISS : LARDER_OK,
           larder_exists(reader.cache, S("k")));
    if (reader.mode == LARDER_AS_READ_TOKEN)
        OK(larder_cas(reader.cache, S("k"), S("new"), 0, reader.item.token));
}

TEST_EACH(a_value_that_fits_needs_no_allocation, MODES)
{
    static char fixed[100];

    begin(_i, sizeof fixed);
    reader.buffer.bytes = fixed;
    reader.buffer.size = sizeof fixed;
    assert_reads(sizeof fixed);
    ck_assert_uint_eq(reader.allocations, 0);
}

TEST_EACH(an_empty_value_fits_an_empty_buffer, MODES)
{
    begin(_i, 0);
    assert_reads(0);
    ck_assert_uint_eq(reader.allocations, 0);
}

TEST_EACH(a_longer_value_gets_one_allocation_of_its_length, 2 * MODES)
{
    size_t length = _i < MODES ? 1 : LONG;

    begin(_i % MODES, length);
    assert_reads(length);
    ck_assert_uint_eq(reader.allocations, 1);
    ck_assert_uint_eq(reader.buffer.size, length);
}

static void grow_by_a_byte(void)
{
    store(LONG + reader.allocations);
}

TEST_EACH(a_value_that_keeps_growing_is_still_read, MODES)
{
    begin(_i, LONG);
    reader.meanwhile = grow_by_a_byte;
    assert_reads(LONG + 2);
    ck_assert_uint_eq(reader.allocations, 2);
}

static void shrink(void)
{
    store(10);
}

TEST_EACH(a_value_may_shrink_during_the_allocation, MODES)
{
    begin(_i, LONG);
    reader.meanwhile = shrink;
    assert_reads(10);
}

static void delete_key(void)
{
    OK(larder_del(reader.cache, S("k")));
}

TEST_EACH(a_key_deleted_during_the_allocation_is_one_miss, MODES)
{
    begin(_i, LONG);
    reader.meanwhile = delete_key;
    EXPECT(LARDER_MISS, read_key());
    assert_counted(false, true);
    if (_i == LARDER_AS_FETCH_STEP)
        OK(larder_fetch_store(reader.cache, S("k"), S("new"), NULL, &reader.fetch));
    if (_i == LARDER_AS_NEAR_GET)
        OK(larder_near_fill(reader.cache, S("k"), S("new"), -1, &reader.ticket));
}

TEST_EACH(a_failed_allocation_changes_nothing, MODES)
{
    begin(_i, LONG);
    reader.out_of_memory = true;
    EXPECT(LARDER_NO_MEMORY, read_key());
    SAYS("100 KiB");
    ck_assert(!reader.buffer.bytes && !reader.buffer.size);
    reader.out_of_memory = false;
    assert_reads(LONG);
}

static jmp_buf escape;

static void jump_out(void)
{
    longjmp(escape, 1);
}

/* As PHP's does at its memory limit. If each jump leaked a lane, the writes would find none. */
TEST_EACH(the_allocator_may_jump_out, MODES)
{
    begin(_i, LONG);
    reader.meanwhile = jump_out;
    setjmp(escape);
    if (reader.allocations < 1000) {
        read_key();
        ck_abort_msg("the allocator was not called");
    }
    reader.meanwhile = NULL;
    items_set(reader.cache, 0, 10000, KIB, 0);
    store(LONG);
    assert_reads(LONG);
    assert_sound(reader.cache);
}

TEST_EACH(with_no_allocator_the_buffer_is_short, MODES)
{
    begin(_i, 10);
    reader.buffer.allocate = NULL;
    EXPECT(LARDER_SHORT_BUFFER, read_key());
    ck_assert_uint_eq(reader.item.length, 10);
    assert_counted(false, false);
}

TEST(an_unknown_or_incomplete_mode_is_refused)
{
    static const struct {
        struct larder_read_options options;
        const char *remedy;
    } cases[] = {{{.mode = MODES}, "upgrade the library"},
                 {{.mode = LARDER_AS_FETCH_STEP}, "set options.fetch"},
                 {{.mode = LARDER_AS_NEAR_GET}, "set options.ticket"}};

    begin(LARDER_AS_READ, 10);
    for (size_t i = 0; i < COUNT(cases); i++) {
        EXPECT(LARDER_INVALID, larder_read_into(reader.cache, S("k"), &reader.buffer,
                                                &cases[i].options, &reader.item));
        SAYS(cases[i].remedy);
    }
}
