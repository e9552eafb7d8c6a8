/*
 * Feeds the dump reader. Chance never finds a checksum, so each input is tried twice: as a file,
 * and as the stream inside sound blocks. Whatever is accepted must survive being written again.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/fail.h"
#include "dump/reader.h"
#include "dump/writer.h"

struct image {
    char *bytes;
    size_t size;
};

static struct blocks *image_begin(struct image *image)
{
    struct blocks *out = allocated(calloc(1, sizeof *out));

    out->file = allocated(open_memstream(&image->bytes, &image->size));
    return out;
}

static void image_end(struct blocks *out)
{
    fclose(out->file);
    free(out);
}

static void copy_items(struct dump_reader *reader, struct blocks *out)
{
    struct dump_member member;
    struct dump_item item;
    enum dump_mark mark;

    while (dump_read_item(reader, &item)) {
        dump_write_item(out, &item);
        if (item.type == LARDER_STRING)
            continue;
        while ((mark = dump_read_member(reader, &member)) == DUMP_MORE)
            dump_write_member(out, &member);
        dump_write_members_end(out, mark);
    }
}

/* Gives whether the dump was sound. The caller frees the copy in either case. */
static bool rewrite(struct image dump, struct image *copy)
{
    FILE *file = allocated(fmemopen(dump.bytes, dump.size, "r"));
    struct dump_reader *reader = dump_reader_new(file, NULL);
    struct blocks *out = image_begin(copy);

    dump_write_start(out, &reader->origin);
    copy_items(reader, out);
    dump_write_finish(out);
    image_end(out);

    bool sound = !*reader->in.problem;
    dump_reader_free(reader);
    fclose(file);
    return sound;
}

static void try(struct image dump)
{
    struct image once = {0}, twice = {0};

    if (rewrite(dump, &once) && (!rewrite(once, &twice) || once.size != twice.size ||
                                 memcmp(once.bytes, twice.bytes, once.size) != 0))
        abort();
    free(once.bytes);
    free(twice.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct image wrapped;
    struct blocks *out = image_begin(&wrapped);

    blocks_write_start(out);
    blocks_write(out, data, size);
    blocks_write_finish(out);
    image_end(out);
    try(wrapped);
    free(wrapped.bytes);

    try((struct image){(char *)data, size});
    return 0;
}
