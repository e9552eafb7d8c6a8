/* A sound cache's file, and ways to damage a copy of it. */
#ifndef FUZZ_IMAGE_H
#define FUZZ_IMAGE_H

#include "arena/layout.h"
#include "rig/operation.h"

#define IMAGE_KEYS 16 /* The operations of the rig have been at work on these. */

/* The fuzzer's bytes. They read as zeros once they run out. */
struct input {
    const uint8_t *bytes;
    size_t left;
};

uint64_t input_take(struct input *input, size_t size);

/* Most of a file is payload, so damage is aimed at one kind of word that means something. */
enum target { TARGET_HEADER = REGIONS_MAX, TARGET_SLOT, TARGET_RECORD, TARGET_COUNT };

struct image {
    uint64_t *words;
    size_t count;
    struct {
        uint32_t *word;
        size_t count;
    } targets[TARGET_COUNT];
};

const char *image_key(uint64_t number);

/* Uses the name "test". */
void image_make(struct image *image, const char *policy, bool grown);

/* Writes the image as the cache "test", with damage of the input's choosing. */
void image_plant(const struct image *image, struct input *input);

#endif
