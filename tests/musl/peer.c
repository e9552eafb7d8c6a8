/*
 * The musl side of test_sharing.py: `musl-peer ACTION ARGUMENT`. Once it has opened the cache
 * "shared" it prints "ready", and acts when a line comes.
 */
#include <dlfcn.h>
#include <err.h>
#include <larder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define S(text) (text), strlen(text)

static void must(enum larder_status status)
{
    if (status != LARDER_OK)
        errx(1, "%s: %s", larder_status_name(status), larder_last_error());
}

/* Counts, and writes enough keys to keep the cache evicting. */
static void work(struct larder *cache, long rounds)
{
    for (long round = 0; round < rounds; round++) {
        char key[32];

        snprintf(key, sizeof key, "musl:%ld", round);
        must(larder_set(cache, S(key), S(key), 0));
        must(larder_incr(cache, S("count"), 1, 0, NULL));
    }
}

static void copy(struct larder *cache, const char *key)
{
    static char value[1 << 18];
    size_t length;

    must(larder_get(cache, S(key), value, sizeof value, &length));
    must(larder_set(cache, S("copy"), value, length, 0));
}

/* As a binding is loaded. musl refuses that to a library with some models of thread storage. */
static void load(const char *path)
{
    if (!dlopen(path, RTLD_NOW))
        errx(1, "%s", dlerror());
}

static void say_and_wait(const char *word)
{
    puts(word);
    fflush(stdout);
    getchar();
}

int main(int argc, char **argv)
{
    struct larder *cache;

    if (argc != 3)
        errx(2, "usage: musl-peer work ROUNDS | copy KEY | lock NAME | load LIBRARY");
    must(larder_open("shared", &(struct larder_options){.size = 1 << 20, .compress_above = 1024},
                     &cache));
    say_and_wait("ready");
    if (strcmp(argv[1], "work") == 0)
        work(cache, strtol(argv[2], NULL, 10));
    else if (strcmp(argv[1], "copy") == 0)
        copy(cache, argv[2]);
    else if (strcmp(argv[1], "lock") == 0)
        must(larder_lock(cache, S(argv[2]), NULL, NULL));
    else
        load(argv[2]);
    say_and_wait("done");
    larder_close(cache);
}
