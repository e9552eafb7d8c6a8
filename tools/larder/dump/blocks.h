/* The lower layer of a dump: a stream of bytes, cut into blocks whose checksums form a chain. */
#ifndef DUMP_BLOCKS_H
#define DUMP_BLOCKS_H

#include <stdio.h>

#include "dump/format.h"

/*
 * Errors are sticky: after one, later calls do nothing, so a caller need check only before it acts.
 */
struct blocks {
    FILE *file;
    FILE *copy;        /* If set, a reader also writes here what it reads. */
    uint64_t offset;   /* In the file. */
    uint64_t chain;    /* The latest checksum. */
    size_t at, end;    /* A writer has filled bytes up to `at`. A reader has `at` to `end` left. */
    char problem[200]; /* To follow the file's name in a message. Empty while all is well. */
    unsigned char bytes[DUMP_BLOCK_MAX];
};

/* Records a failure, unless there is an earlier one. */
void blocks_fail(struct blocks *blocks, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void blocks_write_start(struct blocks *blocks);
void blocks_write(struct blocks *blocks, const void *bytes, size_t length);
void blocks_write_finish(struct blocks *blocks);

void blocks_read_start(struct blocks *blocks);

/* Loads and verifies the next block, in place of this one. Gives false on failure. */
bool blocks_read_more(struct blocks *blocks);

/* Verifies that the stream and the file end here. */
void blocks_read_finish(struct blocks *blocks);

#endif
