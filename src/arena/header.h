/* The start of the file. */
#ifndef ARENA_HEADER_H
#define ARENA_HEADER_H

#include <larder.h>
#include <stdalign.h>

#include "arena/shared.h"

#define LAYOUT_VERSION 1
#define SECRET_BYTES 192

/* Written once. Every layout starts with the magic and its version. */
struct identity {
    char magic[8];
    uint64_t layout;
    uint64_t created_size, events_size;
    uint64_t created, id;
    unsigned char secret[SECRET_BYTES];
    uint64_t checksum;
};

/* What options can declare. 0 declares nothing, so a policy is its number plus one. */
enum setting { SETTING_SIZE, SETTING_POLICY, SETTING_COMPRESS, SETTING_MODE, SETTING_COUNT };

/*
 * The gate, which every read compares with its record's epoch:
 *
 *   63      56 55      34     33          32     31         0
 *   | retired  |  unused  | link down | followed |   epoch   |
 *
 * Clearing the cache raises the epoch. Retired has a byte to itself, so that it can be written
 * without mapping the file.
 */
#define GATE_RETIRED (UINT64_C(1) << 56)
#define GATE_LINK_DOWN (UINT64_C(1) << 33)
#define GATE_FOLLOWED (UINT64_C(1) << 32)

struct header {
    struct identity identity;
    char boot[40]; /* The boot whose clock and processes the contents refer to. */

    alignas(CACHE_LINE) uint64_t gate;
    uint64_t size;   /* The ceiling. */
    uint64_t blocks; /* How far the file reaches. */
    uint64_t policy;
    uint64_t compress_above;      /* 0 for never. */
    uint64_t heartbeat;           /* Until when a followed cache may serve. */
    uint64_t follower;            /* The token of the process that renews it, or 0. */
    uint32_t read_odds, key_odds; /* Of being sampled, out of 2^32. */

    alignas(CACHE_LINE) uint64_t declared[SETTING_COUNT];
    uint64_t resizer;    /* The token of the process that is resizing. */
    uint64_t repunch_at; /* When to free again what late readers may have touched. */
};

/* The file for a ceiling has whole pages only, or its last would pass that. */
uint64_t header_file_bytes(uint64_t size);

/* Fills in a new arena's header, and the mark that goes with it. */
void header_format(unsigned char *base, const uint64_t *settings, uint64_t events_size);

/* Reads a file's header without mapping it, and gives LARDER_OK only if it can be relied on. */
enum larder_status header_read(int fd, const char *path, struct header *header);

/* Does anything show that the file was ever a cache, of any layout? */
bool header_recognise(int fd);

bool header_of_this_boot(const struct header *header);

#endif
