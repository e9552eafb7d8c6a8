#include "fuzz/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#undef fail /* Check and the library each have one. */

#include "api/handle.h"
#include "rig/fillers.h"
#include "rig/stage.h"

#define EDITS_MAX 12
#define IMAGE_WORDS_MAX (4 * MIB / 8)
#define RECORD_WORDS 8 /* Its header, fields and key, and the start of its body. */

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

            operation->run(&(struct act){cache, image_key(key), step + 1, &token, 0});
        }
    }
}

static void aim(struct image *image, unsigned target, uint64_t offset, uint64_t bytes)
{
    for (uint64_t word = offset / 8; word < (offset + bytes) / 8; word++)
        image->targets[target].word[image->targets[target].count++] = (uint32_t)word;
}

/* The first index table is in the first mapping, and later ones in the present mapping. */
static uint64_t offset_of(const struct arena *arena, const void *address)
{
    uint64_t offset = (uintptr_t)address - (uintptr_t)arena->mapping.first;

    return offset < layout_bytes(&arena->layout, arena->layout.first_segment)
               ? offset
               : (uintptr_t)address - (uintptr_t)arena_at(arena, 0);
}

static void find_targets(struct image *image, struct arena *arena)
{
    const struct layout *layout = &arena->layout;
    uint64_t position = 0, *slot;

    for (unsigned target = 0; target < TARGET_COUNT; target++)
        REQUIRE((image->targets[target].word = calloc(image->count, sizeof(uint32_t))));
    aim(image, TARGET_HEADER, 0, sizeof(struct header));
    for (unsigned region = 0; region < REGIONS_MAX; region++) {
        uint64_t bytes = region_bytes(arena, region);

        /* Only the entries for the present blocks are in use. */
        if (region == REGION_SEGMENT_TABLE || region == REGION_VERSIONS)
            bytes = bytes / layout->blocks_max * arena_blocks(arena);
        aim(image, region, layout->region[region].offset, bytes);
    }
    while ((slot = index_walk(arena, &position))) {
        struct snapshot snapshot = {.place.slot = slot};

        REQUIRE(snapshot_take(arena, &snapshot));
        if (snapshot.record.key_len == ITEM_KEY_LEN && world_below(16))
            continue;
        aim(image, TARGET_SLOT, offset_of(arena, slot), 8);
        aim(image, TARGET_RECORD, slot_location(snapshot.word),
            MIN(snapshot.record.size, 8 * RECORD_WORDS));
    }
}

void image_make(struct image *image, const char *policy, bool grown)
{
    struct larder *cache = stage_begin(1, policy);
    struct arena *arena = cache->arena;

    if (grown) {
        OK(larder_resize(cache, 3 * MIB / 2));
        REQUIRE(tables_widen(arena));
    }
    fillers_start(cache, 400 * KIB);
    fillers_churn(cache, MIB);
    populate(cache);
    OK(larder_check(cache, NULL, NULL));

    *image = (struct image){.count = layout_bytes(&arena->layout, arena_blocks(arena)) / 8};
    REQUIRE(image->count <= IMAGE_WORDS_MAX && (image->words = malloc(image->count * 8)));
    memcpy(image->words, arena_at(arena, 0), image->count * 8);
    find_targets(image, arena);
    larder_close(cache);
}

static size_t choose_word(const struct image *image, struct input *input)
{
    uint64_t target = input_take(input, 1) % (TARGET_COUNT + 8), which = input_take(input, 3);

    if (target >= TARGET_COUNT)
        target = target % 3 ? TARGET_COUNT - target % 3 : REGION_SEGMENT_TABLE;
    if (!image->targets[target].count)
        return which % image->count;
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
        words[at] = words[choose_word(image, input)];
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

void image_plant(const struct image *image, struct input *input)
{
    static uint64_t words[IMAGE_WORDS_MAX];
    size_t count = image->count;

    memcpy(words, image->words, count * 8);
    for (uint64_t edits = 1 + input_take(input, 1) % EDITS_MAX; edits > 0; edits--)
        count = edit(image, input, words, count);

    unlink(cache_path("test"));
    int fd = open(cache_path("test"), O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(fd >= 0 && write(fd, words, count * 8) == (ssize_t)(count * 8) && close(fd) == 0);
}
