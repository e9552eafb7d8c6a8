#include "dump/archive.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/units.h"
#include "rdb/explain.h"
#include "rdb/lookalikes.h"

static uint64_t parse_database(const char *text)
{
    /* INFO names them so. */
    int64_t number = parse_integer(strncasecmp(text, "db", 2) == 0 ? text + 2 : text);

    if (number < 0)
        fail("'%s' is not a database; they are numbered from 0", text);
    return (uint64_t)number;
}

struct rdb_options archive_options(const struct args *args)
{
    return (struct rdb_options){.one_database = args_text(args, "db"),
                                .database = args_number(args, "db", parse_database, 0)};
}

FILE *archive_file_open(const char *path, const char **name)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    struct stat status;

    if (!file)
        fail("%s cannot be read: %s", path, strerror(errno));
    if (isatty(fileno(file)))
        fail("a dump cannot be typed at a terminal; name a file, or pipe one in");
    if (fstat(fileno(file), &status) == 0 && S_ISDIR(status.st_mode))
        fail("%s is a folder; name a file in it, such as dump.rdb or the .base.rdb of an "
             "append-only file",
             path);
    *name = file == stdin ? "standard input" : path;
    return file;
}

bool archive_recognizes(const char *path)
{
    char start[DUMP_MAGIC_BYTES];
    FILE *file = fopen(path, "re");

    if (!file)
        return false;
    size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    return length > 0 && (memcmp(start, DUMP_MAGIC, length) == 0 || rdb_has_magic(start, length) ||
                          lookalike(start, length));
}

struct archive archive_open(FILE *file, FILE *copy, const struct rdb_options *options)
{
    int first = ungetc(getc(file), file);

    /* The snapshots' reader is the one that explains a file of any other kind. */
    if (first != (unsigned char)DUMP_MAGIC[0] && first != EOF)
        return (struct archive){.snapshot = rdb_reader_new(file, copy, options)};

    struct archive archive = {.dump = dump_reader_new(file, copy)};
    if (options->one_database)
        blocks_fail(&archive.dump->in, "is a dump, which has no databases; leave out --db");
    return archive;
}

void archive_close(struct archive *archive)
{
    if (archive->dump)
        dump_reader_free(archive->dump);
    else
        rdb_reader_free(archive->snapshot);
}

const char *archive_problem(const struct archive *archive)
{
    const char *problem = archive->dump ? archive->dump->in.problem : archive->snapshot->in.problem;

    return *problem ? problem : NULL;
}

struct dump_origin archive_origin(const struct archive *archive)
{
    if (archive->dump)
        return archive->dump->origin;
    return (struct dump_origin){.taken_ms = archive->snapshot->contents.taken_ms};
}

/* A database with no keys, in a snapshot that has some, is most likely a wrong number. */
static void check_chosen_database(struct rdb_reader *reader)
{
    if (reader->contents.chosen_keys || !reader->contents.keys)
        return;

    char *databases = rdb_databases_text(&reader->contents);
    rdb_fail(&reader->in, "has no keys in database %" PRIu64 "; its databases are %s",
             reader->options.database, databases);
    free(databases);
}

bool archive_next(struct archive *archive, struct dump_item *item)
{
    if (archive->dump)
        return dump_read_item(archive->dump, item);
    if (rdb_read_item(archive->snapshot, item))
        return true;
    check_chosen_database(archive->snapshot);
    return false;
}

static double score_of(struct dump_bytes value)
{
    uint64_t bits;
    double score;

    memcpy(&bits, value.bytes, sizeof bits);
    bits = le64toh(bits);
    memcpy(&score, &bits, sizeof score);
    return score;
}

static void gather_copy(struct gathering *value, struct dump_bytes text)
{
    char *place = gather_text(value, text.length);

    if (place)
        memcpy(place, text.bytes, text.length);
}

static enum value_kind read_members(struct dump_reader *reader, struct gathering *value)
{
    struct dump_member member;
    enum dump_mark mark;

    while ((mark = dump_read_member(reader, &member)) == DUMP_MORE) {
        gather_copy(value, member.name);
        if (reader->type == LARDER_ZSET) {
            gather_member(value, member.name.length, 0, score_of(member.value));
        } else {
            gather_copy(value, member.value);
            gather_member(value, member.name.length, member.value.length, 0);
        }
    }
    return mark == DUMP_END && value->count > 0 ? VALUE_STORABLE : VALUE_NONE;
}

enum value_kind archive_value(struct archive *archive, struct dump_item *item,
                              struct gathering *value)
{
    if (archive->snapshot)
        return rdb_read_value(archive->snapshot, item, value);
    gather_begin(value);
    return item->type == LARDER_STRING ? VALUE_STORABLE : read_members(archive->dump, value);
}
