/*
 * An application for the tool to look at. Usage: worker NAME [SIZE POLICY EVENTS_SIZE].
 * A NAME of - is an anonymous cache. It reads orders, one a line, and answers each with a number:
 *
 *   fill PREFIX COUNT SIZE TTL_MS   stores PREFIX0, PREFIX1 and so on; gives how many it could
 *   read PREFIX COUNT               gets those keys; gives the hits
 *   churn PREFIX COUNT SIZE         gives 0, then sets, gets and deletes them until it is killed
 */
#include <err.h>
#include <larder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct larder *cache;
static char value[1 << 20];

struct order {
    const char *verb, *prefix;
    unsigned long count, size, ttl_ms;
};

static bool perform(const struct order *order, const char *verb, unsigned long number)
{
    char key[256];
    size_t key_len = (size_t)snprintf(key, sizeof key, "%s%lu", order->prefix, number);
    static int version;

    if (strcmp(verb, "read") == 0)
        return larder_get(cache, key, key_len, value, sizeof value, NULL) == LARDER_OK;
    if (strcmp(verb, "del") == 0)
        return larder_del(cache, key, key_len) == LARDER_OK;
    /* One letter throughout, so that a torn value would show. */
    memset(value, 'a' + version++ % 26, order->size);
    return larder_set(cache, key, key_len, value, order->size, order->ttl_ms) == LARDER_OK;
}

static _Noreturn void churn(const struct order *order)
{
    static const char *const verbs[] = {"fill", "fill", "read", "del"};

    for (;;)
        perform(order, verbs[random() % 4], (unsigned long)random() % order->count);
}

static unsigned long next_number(char **line)
{
    return *line ? strtoul(strsep(line, " "), NULL, 10) : 0;
}

static void obey(char *line)
{
    struct order order = {.verb = strsep(&line, " ")};
    unsigned long done = 0;

    order.prefix = strsep(&line, " ");
    order.count = next_number(&line);
    order.size = next_number(&line);
    order.ttl_ms = next_number(&line);
    if (order.count == 0 || order.size > sizeof value)
        errx(1, "a bad order");

    bool endless = strcmp(order.verb, "churn") == 0;
    for (unsigned long i = 0; i < order.count && !endless; i++)
        done += perform(&order, order.verb, i);
    printf("%lu\n", done);
    if (endless)
        churn(&order);
}

int main(int argc, char **argv)
{
    struct larder_options options = {.policy = argc == 5 ? argv[3] : NULL};
    char line[200];

    if (argc != 2 && argc != 5)
        errx(1, "name a cache");
    if (argc == 5 && (larder_parse_size(argv[2], &options.size) != LARDER_OK ||
                      larder_parse_size(argv[4], &options.events_size) != LARDER_OK))
        errx(1, "%s", larder_last_error());
    if (larder_open(strcmp(argv[1], "-") == 0 ? NULL : argv[1], &options, &cache) != LARDER_OK)
        errx(1, "%s", larder_last_error());
    setlinebuf(stdout);
    puts("ready");
    while (fgets(line, sizeof line, stdin))
        obey(line);
    larder_close(cache);
    return 0;
}
