/* Copying one key from a cache to a dump. */
#ifndef DUMP_SAVE_H
#define DUMP_SAVE_H

#include "cli/buffer.h"
#include "dump/blocks.h"

/* Holds one value at a time. It starts zeroed, and the owner frees both parts. */
struct scratch {
    struct buffer string;
    struct larder_members members;
};

/* Writes a key as it is at one instant. Gives false if it has gone. */
bool dump_save(struct blocks *out, struct larder *cache, struct dump_bytes key,
               struct scratch *scratch);

#endif
