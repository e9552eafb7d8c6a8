/* The header, at the start of the file. */
#ifndef ARENA_HEADER_H
#define ARENA_HEADER_H

#include <larder.h>
#include <stdalign.h>

#include "arena/boot.h"
#include "arena/layout.h"
#include "base/shared.h"

#define LAYOUT_VERSION 2
#define SECRET_BYTES 192

/* Written once. Every layout starts with the magic and its version. */
struct identity {
    char magic[8];
    uint64_t version;
    uint64_t created, id;
    uint64_t creator; /* A process id. */
    uint64_t events_size;
    unsigned char secret[SECRET_BYTES];
    struct layout layout;
    uint64_t checksum;
};

/*
 * The gate, which every read compares with its record's epoch:
 *
 *   63      56 55      34     33          32     31         0
 *   | retired  |  unused  |  lapsed   |  timed   |   epoch   |
 *
 * Clearing the cache raises the epoch. gate.h explains timed and lapsed. Retired has a byte to
 * itself, so that it can be written without mapping the file.
 */
#define GATE_RETIRED (UINT64_C(1) << 56)
#define GATE_LAPSED (UINT64_C(1) << 33)
#define GATE_TIMED (UINT64_C(1) << 32)

struct header {
    struct identity identity;
    struct boot boot; /* The boot whose clock and processes the contents refer to. */

    alignas(2 * CACHE_LINE) uint64_t gate;
    uint64_t size;           /* The ceiling. */
    uint64_t blocks;         /* How much of the file to map. After a shrink, the rest is a hole. */
    uint64_t policy;         /* Its number, and POLICY_GUARDED. */
    uint64_t compress_above; /* 0 for never. */
    uint64_t valid_until;    /* When the contents lapse, if the gate is timed. */

    alignas(CACHE_LINE) uint64_t resizer; /* The token of the process that is resizing. */
    /* When to free again the pages that late readers touched after a shrink, or 0. */
    uint64_t repunch_at;
    uint64_t unreserved; /* 1 until the first write has reserved the memory. */
    uint64_t master;     /* A token for the master of the last preforked worker to attach, or 0. */
    uint64_t successor;  /* The draft that is to replace this file, or 0. */
};

/* The file's length for a ceiling: rounded down to a page, so that it cannot exceed the ceiling. */
uint64_t header_file_bytes(uint64_t size);

/* Plans a new arena, and fills in its identity, its boot and its size. */
void header_format(struct header *header, const region_specs specs, uint64_t size,
                   uint64_t events_size);

/*
 * Writes a header to a new file, and the magic at MARK_OFFSET. On failure, returns false and sets
 * errno.
 */
bool header_write(int fd, const struct header *header);

/* The layout version of a file, or 0 if it does not start as a cache does. */
uint64_t header_version(int fd);

/* Reads a file's header without mapping it. Returns true if it is of this layout, and intact. */
bool header_read(int fd, struct header *header);

/* As header_read(), and also validates the layout against this build's regions. */
enum larder_status header_accept(int fd, const char *path, const region_specs specs,
                                 struct header *header);

/* Does anything show that the file was ever a cache, of any layout? */
bool header_recognise(int fd);

#endif
