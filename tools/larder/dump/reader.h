/*
 * Reads a dump, which is untrusted input. It returns no byte before its block's checksum has
 * matched, and holds one block and one value at a time.
 */
#ifndef DUMP_READER_H
#define DUMP_READER_H

#include "cli/buffer.h"
#include "dump/blocks.h"

struct dump_reader {
    struct blocks in; /* in.problem tells of a failure. */
    struct dump_origin origin;
    enum larder_type type;  /* The latest item's. */
    enum dump_mark members; /* DUMP_MORE while it may have more, and then how they ended. */
    struct buffer key, name, value;
};

/* Reads as far as the origin. Unless copy is NULL, whatever is read is also written there. */
struct dump_reader *dump_reader_new(FILE *file, FILE *copy);

/* Leaves the files open. */
void dump_reader_free(struct dump_reader *reader);

/*
 * Gives the next item, which lasts until the next item is read, passing over any members that were
 * left. Gives false on failure, and at the end, once the whole file has been verified.
 */
bool dump_read_item(struct dump_reader *reader, struct dump_item *item);

/*
 * Gives DUMP_MORE and the item's next member, which is valid until the next call. After the last
 * member, gives DUMP_END or DUMP_VOID.
 */
enum dump_mark dump_read_member(struct dump_reader *reader, struct dump_member *member);

/* Skips the item's members, and gives DUMP_END or DUMP_VOID. A string gives DUMP_END. */
enum dump_mark dump_skip_members(struct dump_reader *reader);

#endif
