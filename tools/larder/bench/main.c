/*
 * Times bigkeys, dump and restore as an operator runs them, on items of 100 bytes: in a cache, in
 * a dump, and in a Redis snapshot.
 * Usage: larder-tool-bench TOOL SCRATCH_FILE ITEMS...
 */
#include <bsd/stdlib.h>
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <larder.h>
#include <lzf.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/clock.h"

enum { VALUE_BYTES = 100, ROOM_PER_ITEM = 180, PREFIXES = 50, KEY_BYTES = 20, TTL_MS = 3600000 };
enum { HASH_FIELDS = 5, ROOM_PER_HASH = 280 };

/* What the items are read from, and the millions a second to reach. */
enum input { CACHE, DUMP, RDB_STRINGS, RDB_COMPRESSED, RDB_HASHES, INPUTS };
static const struct {
    const char *name;
    int target;
} inputs[INPUTS] = {
    {"cache", 2}, {"dump", 2}, {"rdb strings", 1}, {"rdb lzf", 1}, {"rdb hashes", 1}};

/* Anonymous, so that it cannot be left behind. */
static struct larder *new_cache(uint64_t room)
{
    struct larder_options options = {.size = room + LARDER_SIZE_DEFAULT};
    struct larder *cache;

    if (larder_open(NULL, &options, &cache) != LARDER_OK)
        errx(1, "%s", larder_last_error());
    return cache;
}

static void name_key(char key[static KEY_BYTES + 1], uint64_t i)
{
    snprintf(key, KEY_BYTES + 1, "app%02u:%014u", (unsigned)(i % PREFIXES), (unsigned)i);
}

static void fill(struct larder *cache, uint64_t items)
{
    char key[KEY_BYTES + 1], value[VALUE_BYTES];

    arc4random_buf(value, sizeof value);
    for (uint64_t i = 0; i < items; i++) {
        name_key(key, i);
        if (larder_set(cache, key, KEY_BYTES, value, sizeof value, i % 2 * TTL_MS))
            errx(1, "%s", larder_last_error());
    }
}

/* ---- Snapshots, as Redis 7 writes them ---- */

static unsigned char *put_length(unsigned char *at, size_t length)
{
    if (length >= 64)
        *at++ = (unsigned char)(0x40 | length >> 8);
    *at++ = (unsigned char)length;
    return at;
}

/* Compressed, if that saves four bytes. */
static unsigned char *put_string(unsigned char *at, const unsigned char *bytes, unsigned length)
{
    unsigned char packed[2 * VALUE_BYTES];
    unsigned stored = lzf_compress(bytes, length, packed, length - 4);

    if (stored == 0)
        return mempcpy(put_length(at, length), bytes, length);
    *at++ = 0xc3;
    return mempcpy(put_length(put_length(at, stored), length), packed, stored);
}

/* Words from so few that the text compresses, and differently each time. */
static void make_text(unsigned char *text, size_t length)
{
    static const char words[][6] = {"user ", "name ", "true ", "page ", "null "};

    arc4random_buf(text, length);
    for (size_t at = 0; at + 5 <= length; at += 5)
        memcpy(text + at, words[text[at] % 5], 5);
}

/* A listpack whose names and values take VALUE_BYTES in all. */
static unsigned make_hash(unsigned char *listpack)
{
    enum { HEADER = 6, TEXT = VALUE_BYTES / HASH_FIELDS / 2 };
    unsigned char *at = listpack + HEADER;

    for (int i = 0; i < 2 * HASH_FIELDS; i++, at += TEXT + 2) {
        at[0] = 0x80 | TEXT;
        make_text(at + 1, TEXT);
        at[TEXT] = (unsigned char)('0' + i);
        at[TEXT + 1] = TEXT + 1;
    }
    *at++ = 0xff;
    memcpy(listpack, (unsigned char[HEADER]){at - listpack, [4] = 2 * HASH_FIELDS}, HEADER);
    return (unsigned)(at - listpack);
}

/* Its checksum is 0, which means none. The reader learns that last, so it saves no time. */
static void write_snapshot(const char *path, enum input input, uint64_t items)
{
    uint64_t deadline = htole64(clock_ms(CLOCK_REALTIME) + TTL_MS);
    unsigned char value[2 * VALUE_BYTES], record[4 * VALUE_BYTES];
    FILE *file = fopen(path, "we");
    char key[KEY_BYTES + 1];

    if (!file)
        err(1, "%s", path);
    fputs("REDIS0010", file);
    arc4random_buf(value, VALUE_BYTES);
    for (uint64_t i = 0; i < items; i++) {
        unsigned length = input == RDB_HASHES ? make_hash(value) : VALUE_BYTES;
        unsigned char *at = record;

        if (input == RDB_COMPRESSED)
            make_text(value, length);
        if (i % 2) {
            *at++ = 0xfc;
            at = mempcpy(at, &deadline, sizeof deadline);
        }
        *at++ = input == RDB_HASHES ? 16 : 0;
        name_key(key, i);
        at = put_string(mempcpy(put_length(at, KEY_BYTES), key, KEY_BYTES), value, length);
        fwrite(record, 1, (size_t)(at - record), file);
    }
    if (fwrite((char[9]){'\xff'}, 9, 1, file) != 1 || fclose(file) != 0)
        err(1, "%s", path);
}

/* ---- Measuring ---- */

static void must_hold(struct larder *cache, uint64_t items)
{
    struct larder_stats stats = {0};

    if (larder_stats(cache, &stats) != LARDER_OK || stats.items != items)
        errx(1, "the cache holds %" PRIu64 " items, not %" PRIu64, stats.items, items);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void measure(char *const argv[], enum input input, int in, uint64_t items)
{
    posix_spawn_file_actions_t actions;
    uint64_t start_ms = clock_ms(CLOCK_MONOTONIC);
    struct rusage usage;
    int status;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawn(&pid, argv[0], &actions, NULL, argv, environ) != 0 ||
        wait4(pid, &status, 0, &usage) < 0 || status != 0)
        errx(1, "%s %s failed", argv[0], argv[1]);
    posix_spawn_file_actions_destroy(&actions);

    double rate = (double)items * 1000 / (double)(clock_ms(CLOCK_MONOTONIC) - start_ms);
    double cpu = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    printf("%-8s %-12s %10" PRIu64 " %10.2f %12.0f %7d  %s\n", argv[1], inputs[input].name, items,
           rate / 1e6, cpu * 1e9 / (double)items, inputs[input].target,
           rate >= inputs[input].target * 1e6 ? "met" : "MISSED");
    fflush(stdout);
}

/* Times the commands that read a file, and removes it. */
static void read_file(char *tool, char *name, const char *path, enum input input, uint64_t items)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);

    unlink(path);
    if (input != DUMP) {
        measure((char *[]){tool, "scan", "-", NULL}, input, file, items);
        lseek(file, 0, SEEK_SET);
        measure((char *[]){tool, "bigkeys", "-", NULL}, input, file, items);
        lseek(file, 0, SEEK_SET);
    }

    struct larder *cache = new_cache(items * (input == RDB_HASHES ? ROOM_PER_HASH : ROOM_PER_ITEM));
    measure((char *[]){tool, "restore", name, "-", NULL}, input, file, items);
    must_hold(cache, items);
    larder_close(cache);
    close(file);
}

static void run(char *tool, char *path, uint64_t items)
{
    char name[32];

    snprintf(name, sizeof name, "pid:%d", getpid());

    struct larder *cache = new_cache(items * ROOM_PER_ITEM);
    fill(cache, items);
    must_hold(cache, items);
    measure((char *[]){tool, "bigkeys", name, NULL}, CACHE, STDIN_FILENO, items);
    measure((char *[]){tool, "dump", name, path, NULL}, CACHE, STDIN_FILENO, items);
    larder_close(cache);

    for (enum input input = DUMP; input < INPUTS; input++) {
        if (input != DUMP)
            write_snapshot(path, input, items);
        read_file(tool, name, path, input, items);
    }
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "the usage is larder-tool-bench TOOL SCRATCH_FILE ITEMS...");
    printf("\nThe tool, on %d-byte values. The time of a dump includes syncing it to disk.\n"
           "%-8s %-12s %10s %10s %12s %7s\n",
           VALUE_BYTES, "COMMAND", "FROM", "ITEMS", "M ITEMS/s", "CPU ns/ITEM", "TARGET");
    for (int i = 3; i < argc; i++) {
        const char *problem;
        long long items = strtonum(argv[i], 1, INT32_MAX, &problem);

        if (problem)
            errx(2, "the number of items '%s' is %s", argv[i], problem);
        run(argv[1], argv[2], (uint64_t)items);
    }
    return 0;
}
