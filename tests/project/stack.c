/*
 * Runs each family of calls on a painted stack, and fails if one takes more than larder.h allows.
 * The caches are full and have dead writers, so that calls also clean, recover and record events.
 */
#include <err.h>
#include <larder.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define LIMIT (48 * KIB)
#define PAINT 0xa5
#define ROUNDS 300
#define HOUR 3600000

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define KEY(family, number) (uint32_t[]){family, number}, 2 * sizeof(uint32_t)
#define MUST(call) must(call, #call)

static struct larder *cache;
static char disk[] = "/var/tmp/larder-stack.XXXXXX/tier";
static bool tiered;
static struct larder_members members;
static unsigned char text[512 * KIB], buf[2 * MIB]; /* LZ4 halves the text. */

static void must(enum larder_status status, const char *call)
{
    if (status > LARDER_EXISTS)
        errx(1, "%s: %s", call, larder_last_error());
}

/* Lengths for one record, for one once compressed, and for a chain. */
static size_t length_in(uint32_t round)
{
    const size_t lengths[] = {100, 1500, 9000, 40000, 130000};

    return lengths[round % COUNT(lengths)];
}

static enum larder_status compute(void *round, void *value, size_t size, size_t *length)
{
    *length = length_in(*(uint32_t *)round);
    memcpy(value, text, *length < size ? *length : size);
    return LARDER_OK;
}

static void strings(uint32_t round)
{
    struct larder_entry entry = {KEY('s', round), .value = buf, .value_size = sizeof buf};
    struct larder_item item;

    MUST(larder_set(cache, KEY('s', round), text, length_in(round), HOUR));
    MUST(larder_get_many(cache, &entry, 1));
    MUST(larder_read_token(cache, KEY('s', round), buf, sizeof buf, &item));
    MUST(larder_touch(cache, KEY('s', round), HOUR));
    MUST(larder_read_range(cache, KEY('s', round), -90, buf, 64, NULL, NULL));
    MUST(larder_swap(cache, KEY('s', round), text, length_in(round + round / 5), NULL,
                     &(struct larder_buffer){.bytes = buf, .size = sizeof buf}, &item, &(bool){0}));
    MUST(larder_expire(cache, KEY('s', round), HOUR / 2, LARDER_EXPIRE_LT));
    MUST(larder_incr_float(cache, KEY('d', round), 1e-300, NULL, NULL));
    MUST(larder_incr_float(cache, KEY('d', round), 1e300, NULL, NULL));
    MUST(larder_take(cache, KEY('s', round - 7), buf, sizeof buf, &item));
    MUST(larder_incr(cache, KEY('c', round), 1, 1, NULL));
    MUST(larder_fetch(cache, KEY('f', round), buf, sizeof buf, NULL, compute, &round, HOUR, NULL));
}

/* In a cache with a disk tier, values from so long ago are on the disk. */
static void old_strings(uint32_t round)
{
    struct larder_member member = {"field", 5, text, 100, .score = 0};
    struct larder_item item;

    MUST(larder_get(cache, KEY('p', round), buf, sizeof buf, NULL));
    MUST(larder_append(cache, KEY('s', round), text, 1, NULL));
    MUST(larder_lease(cache, KEY('f', round), buf, sizeof buf, NULL, &item));
    MUST(larder_hset(cache, KEY('o', round), &member, 1, NULL));
    MUST(larder_maintain(cache, 0, NULL));
}

static void appends(uint32_t round)
{
    for (uint32_t step = 0; step < 3; step++)
        MUST(larder_append(cache, KEY('a', round), text, length_in(round + step), NULL));
    for (uint32_t step = 0; step < 12; step++)
        MUST(larder_append(cache, KEY('a', round), text, 1500, NULL));
    MUST(larder_del(cache, KEY('a', round - 50)));
}

/* Long members that start alike: they go in blobs, and comparing them reads those. */
static struct larder_member member_in(uint32_t round)
{
    return (struct larder_member){text, 200 + round % 97, text, length_in(round % 3), .score = 1};
}

static void collections(uint32_t round)
{
    uint32_t number = round / 40;

    for (uint32_t step = 0; step < 3; step++) {
        struct larder_member member = member_in(3 * round + step);

        MUST(larder_hset(cache, KEY('h', 3 * number + step), &member, 1, NULL));
        MUST(larder_zadd(cache, KEY('z', number), &member, 1, 0, NULL));
        MUST(larder_sadd(cache, KEY('t', number), &member, 1, NULL));
        MUST(larder_rpush(cache, KEY('l', number),
                          &(struct larder_member){.bytes = text, .length = length_in(step % 2)}, 1,
                          NULL));
    }
    MUST(larder_hgetall(cache, KEY('h', 3 * number), &members));
    MUST(larder_zrange(cache, KEY('z', number), 0, 5, &members));
    MUST(larder_lpop(cache, KEY('l', number), 1, &members));
    MUST(larder_sinter(cache, &(struct larder_member){KEY('t', number), .score = 0}, 1, &members));
    MUST(larder_del(cache, KEY('z', number - 3)));
}

static void looking(uint32_t round)
{
    static struct larder_hot_key hot[4];
    static struct larder_advice advice;
    struct larder_stats stats;
    struct larder_info info;
    uint64_t cursor = 0;
    int32_t pid;
    size_t count;

    if (round > 0)
        return;
    MUST(larder_check(cache, NULL, NULL));
    MUST(larder_scan(cache, &cursor, buf, &count, NULL));
    MUST(larder_del_prefix(cache, "c", 1, NULL));
    MUST(larder_stats(cache, &stats));
    MUST(larder_info(cache, &info));
    MUST(larder_attached(cache, &pid, 1, &count));
    MUST(larder_hot_keys(cache, hot, COUNT(hot), &count));
    MUST(larder_advise(cache, &advice));
}

static void events(uint32_t round)
{
    struct larder_subscription *subscription;
    struct larder_event event;

    if (round > 0)
        return;
    MUST(larder_subscribe(cache, NULL, &subscription));
    MUST(larder_set(cache, KEY('e', round), text, 40000, 1));
    MUST(larder_next_event(subscription, 100, &event));
    larder_unsubscribe(subscription);
}

static void resizing(uint32_t round)
{
    struct larder_info info;

    if (round > 0)
        return;
    MUST(larder_info(cache, &info));
    MUST(larder_resize(cache, info.size / 8 * 7));
    MUST(larder_resize(cache, info.size));
    MUST(larder_set_policy(cache, "allkeys-lru"));
    MUST(larder_clear(cache));
}

/* A collection's write has the largest frame of the calls that may create a cache. */
static void opening(uint32_t round)
{
    struct larder_options options = {.size = 2 * MIB, .owner = "root:root"};
    struct larder_member member = member_in(round);
    struct larder *first, *second;
    struct larder_info info;

    if (round > 0)
        return;
    options.owner = geteuid() ? NULL : options.owner;
    if (tiered) {
        MUST(larder_set_disk(cache, NULL, UINT64_MAX));
        options.disk = disk;
        options.disk_size = MIB;
    }
    MUST(larder_open("stack", &options, &first));
    MUST(larder_remove("stack"));
    MUST(larder_hset(first, KEY('h', 0), &member, 1, NULL));
    options.creation = LARDER_CREATE_REPLACE;
    MUST(larder_open("stack", &options, &second));
    MUST(larder_hset(first, KEY('h', 0), &member, 1, NULL));
    larder_close(first);
    larder_close(second);

    /* Nobody is attached, so the cache is rebuilt for its new event ring. */
    options = (struct larder_options){.size = 2 * MIB, .events_size = 64 * KIB};
    MUST(larder_open("stack", &options, &first));
    larder_close(first);

    /* The same, inside a first write. */
    options = (struct larder_options){
        .size = 2 * MIB, .events_size = 128 * KIB, .creation = LARDER_CREATE_ON_WRITE};
    MUST(larder_open("stack", &options, &first));
    MUST(larder_hset(first, KEY('h', 1), &member, 1, NULL));
    MUST(larder_info(first, &info));
    if (info.events_size != options.events_size)
        errx(1, "the first write did not rebuild the cache");
    larder_close(first);

    /* A first write that finds the cache gone, and reuses its disk tier's file. */
    options = (struct larder_options){.size = 2 * MIB,
                                      .creation = LARDER_CREATE_ON_WRITE,
                                      .disk = tiered ? disk : NULL,
                                      .disk_size = tiered * MIB};
    MUST(larder_open("stack", &options, &first));
    MUST(larder_info(first, &info));
    if (unlink(info.path))
        err(1, "cannot remove the cache");
    larder_close(first);
    MUST(larder_open("stack", &options, &first));
    MUST(larder_hset(first, KEY('h', 1), &member, 1, NULL));
    larder_close(first);
    MUST(larder_remove("stack"));
}

static struct family {
    const char *name;
    void (*run)(uint32_t round);
    const unsigned char *top;
} families[] = {
    {"strings", strings, NULL},   {"old strings", old_strings, NULL},
    {"appends", appends, NULL},   {"collections", collections, NULL},
    {"looking", looking, NULL},   {"events", events, NULL},
    {"resizing", resizing, NULL}, {"opening", opening, NULL},
};

static void *run_family(void *arg)
{
    struct family *family = arg;

    family->top = __builtin_frame_address(0);
    for (uint32_t round = 0; round < ROUNDS; round++)
        family->run(round);
    return NULL;
}

static size_t stack_taken_by(struct family *family)
{
    static _Alignas(64 * KIB) unsigned char stack[256 * KIB];
    const unsigned char *deepest = memset(stack, PAINT, sizeof stack);
    pthread_attr_t attributes;
    pthread_t thread;

    if (pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, sizeof stack) ||
        pthread_create(&thread, &attributes, run_family, family) || pthread_join(thread, NULL))
        errx(1, "cannot run a thread");
    while (*deepest == PAINT)
        deepest++;
    return (size_t)(family->top - deepest);
}

/* Writes strings and collections, so that whoever cleans meets the chunks of both. */
static void fill(uint32_t round)
{
    MUST(larder_set(cache, KEY('p', round), text, 100000, HOUR));
    if (round % 8 == 0)
        collections(round / 8 + ROUNDS);
}

/* Closes the descriptor once it has begun. */
static _Noreturn void write_for_ever(int started)
{
    struct larder_member member = {"field", 5, text, 100000, .score = 0};

    for (uint32_t round = 0;; round++) {
        MUST(larder_hset(cache, KEY('k', round), &member, 1, NULL));
        if (round == 0)
            close(started);
    }
}

/* A writer that does nothing else is nearly always killed with a lane. */
static void kill_a_writer(void)
{
    int started[2];
    pid_t pid = pipe(started) ? -1 : fork();

    if (pid < 0)
        err(1, "cannot start a writer");
    if (pid == 0)
        write_for_ever(started[1]);
    close(started[1]);
    if (read(started[0], buf, 1) != 0 || usleep(1000) || kill(pid, SIGKILL) ||
        waitpid(pid, NULL, 0) != pid)
        err(1, "cannot kill the writer");
    close(started[0]);
}

/* A cache keeps the segment size of its first size. Returns false if a call took too much stack. */
static bool try_cache(uint64_t first_size, uint64_t size)
{
    struct larder_options options = {
        .size = first_size, .compress_above = 1000, .events_size = 64 * KIB};
    struct larder_stats stats = {0};
    bool within = true;

    MUST(larder_open(NULL, &options, &cache));
    MUST(larder_resize(cache, size));
    if (tiered)
        MUST(larder_set_disk(cache, disk, 256 * MIB));
    for (uint32_t round = 0; stats.evictions + stats.disk_spills == 0; round++) {
        fill(round);
        MUST(larder_stats(cache, &stats));
    }
    for (struct family *family = families; family < families + COUNT(families); family++) {
        kill_a_writer();

        size_t taken = stack_taken_by(family);
        printf("%3d MiB%s, %-12s %5zu bytes\n", (int)(first_size / MIB),
               tiered ? " and a disk" : "", family->name, taken);
        within = within && taken <= LIMIT;
    }
    larder_close(cache);
    return within;
}

int main(void)
{
    uint64_t random = 1;

    for (size_t i = 0; i < sizeof text; i++) {
        random = random * 6364136223846793005U + 1;
        text[i] = i % 64 < 32 ? (unsigned char)(random >> 56) : 0;
    }

    bool small = try_cache(2 * MIB, 2 * MIB), large = try_cache(256 * MIB, 96 * MIB);
    char *slash = strrchr(disk, '/');

    *slash = '\0';
    if (!mkdtemp(disk))
        err(1, "cannot make a folder for the disk tier");
    *slash = '/';
    tiered = true;

    bool spilling = try_cache(256 * MIB, 16 * MIB);
    *slash = '\0';
    return rmdir(disk) || !(small && large && spilling);
}
