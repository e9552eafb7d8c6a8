/* A sound cache's file, and ways to damage a copy of it. */
#ifndef FUZZ_IMAGE_H
#define FUZZ_IMAGE_H

#include "arena/layout.h"
#include "rig/operation.h"

#define IMAGE_RATE "rate" /* The key of a rate limit. */
#define IMAGE_KEYS 16     /* The operations of the rig have been at work on these. */

/* The fuzzer's bytes. They read as zeros once they run out. */
struct input {
    const uint8_t *bytes;
    size_t left;
};

uint64_t input_take(struct input *input, size_t size);

/* Most of a file is payload, so damage is aimed at one kind of word that means something. */
enum target {
    TARGET_HEADER = REGIONS_MAX, /* Each region is a target too. */
    TARGET_SHAPE,                /* The words of the index's control. */
    TARGET_DIRECTORY,
    TARGET_PAGE_STATE,
    TARGET_OVERFLOW,
    TARGET_SUMMARY,
    TARGET_HINTS,
    TARGET_LANDMARK,
    TARGET_UPKEEP,
    TARGET_ENTRY,
    TARGET_SLOT,
    TARGET_RECORD,
    TARGET_COUNT
};

enum condition {
    AT_REST,
    GROWN,
    SPILLED,  /* It has a disk tier at image_disk, with many of its values. */
    IN_UPKEEP /* A migration, a cleaning and a sweep are under way. */
};

struct image {
    uint64_t *words;
    size_t count;
    unsigned char *disk;   /* The tier's bytes, or NULL. */
    size_t hole, hole_end; /* These words are zeros, and are not stored. */
    struct {
        uint32_t *word;
        size_t count;
    } targets[TARGET_COUNT];
};

const char *image_key(uint64_t number);

/* Set it before making a SPILLED image. */
extern const char *image_disk;

/* Uses the name "test". */
void image_make(struct image *image, const char *policy, enum condition condition);

/* Writes the image as the cache "test", with damage of the input's choosing. */
void image_plant(const struct image *image, struct input *input);

#endif
