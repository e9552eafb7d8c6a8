#include "fuzz/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#undef fail /* Check and the library each have one. */

#include "admin/resize/budget.h"
#include "api/handle.h"
#include "rig/fillers.h"
#include "rig/platter.h"
#include "rig/stage.h"
#include "store/orphans.h"

#define EDITS_MAX 12
#define IMAGE_WORDS_MAX (5 * MIB / 8)
#define RECORD_WORDS 8 /* Its header, fields and key, and the start of its body. */

const char *image_disk;

uint64_t input_take(struct input *input, size_t size)
{
    uint64_t number = 0;

    size = MIN(size, input->left);
    copy_part(&number, input->bytes, 0, size);
    input->bytes += size;
    input->left -= size;
    return number;
}

const char *image_key(uint64_t number)
{
    static char key[] = "key ?";

    key[4] = (char)('a' + number % IMAGE_KEYS);
    return key;
}

/* Picks a family of operations for each key, and runs some of them on it. */
static void populate(struct larder *cache)
{
    for (unsigned key = 0; key < IMAGE_KEYS; key++) {
        unsigned family = 1U << key % __builtin_popcount(FAMILIES);
        uint64_t token = 0;

        for (unsigned step = 0; step < 12 || larder_exists(cache, S(image_key(key))); step++) {
            const struct operation *operation = operation_draw(family, CHORE | TICKS);

            operation->run(&(struct act){cache, image_key(key), step + 1, .token = &token});
        }
        OK(larder_lock(cache, S(image_key(key)), NULL, &token));
    }
    for (unsigned request = 0; request < 3; request++)
        OK(larder_rate_limit(cache, S(IMAGE_RATE), 100, LONG_MS, 1, &(struct larder_verdict){0}));
}

static void aim(struct image *image, unsigned target, uint64_t offset, uint64_t bytes)
{
    for (uint64_t word = offset / 8; word < (offset + bytes) / 8; word++)
        image->targets[target].word[image->targets[target].count++] = (uint32_t)word;
}

/* The regions are in the first mapping of a grown file, and the segments in the present one. */
static void aim_at(struct image *image, const struct arena *arena, unsigned target,
                   const void *address, size_t bytes)
{
    uint64_t offset = (uintptr_t)address - (uintptr_t)arena_at(arena, 0);

    if (offset >= image->count * 8)
        offset = (uintptr_t)address - (uintptr_t)arena->mapping.first;
    REQUIRE(offset + bytes <= image->count * 8);
    aim(image, target, offset, bytes);
}

#define AIM(target, object) aim_at(image, arena, target, &(object), sizeof(object))

static void aim_at_pool(struct image *image, struct arena *arena)
{
    AIM(TARGET_SUMMARY, *district_of(arena, 0));
    if (tier_size(arena))
        aim_at(image, arena, TARGET_HINTS, tier_of(arena), offsetof(struct tier_file, secret));
    for (uint32_t block = 0; block < log_end(arena); block++) {
        enum phase phase = state_phase(segment_state(arena, block));

        if (block % GROUP_BLOCKS == 0) {
            AIM(TARGET_SUMMARY, group_of(arena, block)->summary);
            AIM(TARGET_HINTS, *pool_hints(arena, block));
            AIM(TARGET_LANDMARK, group_of(arena, block)->landmark);
        }
        if (phase == PHASE_INDEX)
            AIM(TARGET_PAGE_STATE, segment_at(arena, block)->state);
        if (phase != PHASE_ABSENT) {
            AIM(TARGET_ENTRY, *segment_at(arena, block));
            AIM(TARGET_ENTRY, *segment_version(arena, block));
        }
    }
    for (struct lane *lane = lane_at(arena, 0); lane < lane_at(arena, 2); lane++)
        aim_at(image, arena, TARGET_UPKEEP, &lane->opening,
               sizeof *lane - offsetof(struct lane, opening));
}

static void aim_at_index(struct image *image, struct arena *arena)
{
    struct index_control *control = index_control(arena);
    struct snapshot snapshot;

    AIM(TARGET_SHAPE, control->shape);
    AIM(TARGET_SHAPE, control->pages);
    AIM(TARGET_SHAPE, control->used);
    AIM(TARGET_SHAPE, control->ticket);
    AIM(TARGET_SHAPE, control->planned_at);
    for (uint32_t table = 0; table < 2; table++)
        for (uint32_t page = 0; page <= table_pages(arena, table); page++)
            AIM(TARGET_DIRECTORY, *directory_entry(arena, table, page));
    for (uint64_t position = 0; index_walk(arena, &position, &snapshot.place);) {
        REQUIRE(snapshot_take(arena, &snapshot));
        if (snapshot.record.key_len == ITEM_KEY_LEN && world_below(16))
            continue;
        AIM(TARGET_SLOT, *snapshot.place.slot);
        AIM(TARGET_OVERFLOW, snapshot.place.spot.page[snapshot.place.spot.at].word);
        aim(image, TARGET_RECORD, slot_location(snapshot.word),
            MIN(snapshot.record.size, 8 * RECORD_WORDS));
    }
}

static void find_targets(struct image *image, struct arena *arena)
{
    for (unsigned target = 0; target < TARGET_COUNT; target++)
        REQUIRE((image->targets[target].word = calloc(image->count, sizeof(uint32_t))));
    aim(image, TARGET_HEADER, 0, sizeof(struct header));
    for (unsigned region = 0; region < REGIONS_MAX; region++)
        aim(image, region, arena->layout.region[region].offset,
            region == REGION_SEGMENT_TABLE ? layout_groups(log_end(arena)) * sizeof(struct group)
                                           : region_bytes(arena, region));
    aim_at_pool(image, arena);
    aim_at_index(image, arena);
}

static void run(struct larder *cache, const char *name)
{
    OK(operation_named(name)->run(&(struct act){cache, image_key(0), 1, .token = &(uint64_t){0}}));
}

static void start_upkeep(struct larder *cache)
{
    struct arena *arena = cache->arena;

    run(cache, "plan_growth");
    run(cache, "approach");
    run(cache, "slice");
    orphans_add(arena, 64 * KIB);
    run(cache, "sweep");
    REQUIRE((uint32_t)index_shape(arena) && lane_at(arena, 0)->victim &&
            sweep_control(arena)->next);
}

static void spill_keys(struct larder *cache)
{
    OK(larder_set_disk(cache, image_disk, MIB));
    for (unsigned key = 0; key < IMAGE_KEYS; key += 2) {
        struct act act = {cache, image_key(key), 1, .token = &(uint64_t){0}};

        OK(operation_named(key % 4 ? "set_big" : "set_medium")->run(&act));
    }
    items_set(cache, 0, 1000, 1200, LONG_MS);
    REQUIRE(stats_of(cache).disk_items > 100);
}

/* The label is in the real file, and the values are on the rig's platter. */
static void save_disk(struct image *image)
{
    int fd = open(image_disk, O_RDONLY);

    REQUIRE((image->disk = malloc(MIB)));
    memcpy(image->disk, platter(), MIB);
    REQUIRE(read(fd, image->disk, DISK_BLOCK) == DISK_BLOCK && close(fd) == 0);
}

static void plant_disk(const struct image *image)
{
    int fd = open(image_disk, O_WRONLY | O_CREAT, 0600);

    REQUIRE(write(fd, image->disk, DISK_BLOCK) == DISK_BLOCK);
    REQUIRE(ftruncate(fd, MIB) == 0 && close(fd) == 0);
    memcpy(platter(), image->disk, MIB);
}

void image_make(struct image *image, const char *policy, enum condition condition)
{
    struct larder *cache =
        (condition == IN_UPKEEP ? stage_begin_without_events : stage_begin)(1, policy);
    struct arena *arena = cache->arena;

    if (condition == GROWN) {
        OK(larder_resize(cache, 3 * MIB / 2));
        run(cache, "settle_many");
    }
    fillers_start(cache, 400 * KIB);
    fillers_churn(cache, MIB);
    populate(cache);
    if (condition == IN_UPKEEP)
        start_upkeep(cache);
    if (condition == SPILLED)
        spill_keys(cache);
    OK(larder_check(cache, NULL, NULL));

    *image = (struct image){.count = layout_bytes(&arena->layout, arena_blocks(arena)) / 8};
    image->hole = layout_bytes(&arena->layout, budget_table_end(arena, log_end(arena))) / 8;
    image->hole_end = MIN(layout_bytes(&arena->layout, arena->layout.extension) / 8, image->count);
    REQUIRE(image->count <= IMAGE_WORDS_MAX && (image->words = malloc(image->count * 8)));
    memcpy(image->words, arena_at(arena, 0), image->count * 8);
    find_targets(image, arena);
    if (condition == SPILLED)
        save_disk(image);
    larder_close(cache);
}

static size_t choose_word(const struct image *image, struct input *input)
{
    uint64_t target = input_take(input, 1) % (TARGET_COUNT + 8), which = input_take(input, 3);

    if (target >= TARGET_COUNT)
        target = TARGET_COUNT - 1 - target % 3;
    if (!image->targets[target].count) {
        which %= image->count - (image->hole_end - image->hole);
        return which < image->hole ? which : which + image->hole_end - image->hole;
    }
    return image->targets[target].word[which % image->targets[target].count];
}

/* Returns how many words the file has then. */
static size_t edit(const struct image *image, struct input *input, uint64_t *words, size_t count)
{
    size_t at = choose_word(image, input);
    uint64_t how = input_take(input, 1) % 64, number = input_take(input, 1);
    struct identity *identity = (struct identity *)words;

    switch (how) {
    case 0:
        return MIN(at, count);
    case 1:
        identity->checksum = XXH3_64bits(identity, offsetof(struct identity, checksum));
        break;
    case 2 ... 7:
        memset(words + at, how % 2 ? (int)number : 0, 8 * MIN(number * number, image->count - at));
        break;
    case 8 ... 11:
        pattern_fill(words + at, 8 * MIN(number, image->count - at), how);
        break;
    case 12 ... 19:
        words[at] = image->words[choose_word(image, input)];
        break;
    case 20 ... 27:
        words[at] = how % 2 ? number : -number;
        break;
    case 28 ... 35:
        words[at] += (uint64_t)(int8_t)number << how % 8 * 8;
        break;
    case 36 ... 43:
        words[at] = input_take(input, 8);
        break;
    case 44 ... 51:
        ((uint8_t *)(words + at))[input_take(input, 2) % MIN(1024, 8 * (image->count - at))] =
            (uint8_t)number;
        break;
    default:
        words[at] ^= UINT64_C(1) << number % 64;
    }
    return count;
}

static void write_words(int fd, const uint64_t *words, size_t first, size_t end)
{
    size_t bytes = 8 * less(end, first);

    REQUIRE(pwrite(fd, words + first, bytes, (off_t)first * 8) == (ssize_t)bytes);
}

void image_plant(const struct image *image, struct input *input)
{
    static uint64_t words[IMAGE_WORDS_MAX];
    size_t count = image->count;

    memcpy(words, image->words, image->hole * 8);
    memcpy(words + image->hole_end, image->words + image->hole_end, (count - image->hole_end) * 8);
    for (uint64_t edits = 1 + input_take(input, 1) % EDITS_MAX; edits > 0; edits--)
        count = edit(image, input, words, count);

    unlink(cache_path("test"));
    int fd = open(cache_path("test"), O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(fd >= 0 && ftruncate(fd, (off_t)count * 8) == 0);
    write_words(fd, words, 0, MIN(image->hole, count));
    write_words(fd, words, image->hole_end, count);
    REQUIRE(close(fd) == 0);
    if (image->disk)
        plant_disk(image);
}
