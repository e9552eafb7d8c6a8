#include <bsd/stdlib.h>
#include <bsd/string.h>
#include <sys/param.h>

#include "cli/open.h"
#include "cli/units.h"
#include "follow/relay.h"
#include "follow/trouble.h"
#include "follow/wait.h"

enum { FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 2000 };

static struct larder_upstream upstream;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The server refuses prefixes that overlap, so only the shorter of two is kept. */
static void add_prefix(const char *prefix)
{
    size_t length = strlen(prefix);
    uint32_t kept = 0;

    if (length > LARDER_PREFIX_MAX)
        fail("a prefix has at most %d bytes; give the start of it", LARDER_PREFIX_MAX);
    if (length && prefix[length - 1] == '*')
        fail("a prefix is not a pattern; leave out the * of '%s'", prefix);
    for (uint32_t i = 0; i < upstream.prefix_count; i++)
        if (starts_with(prefix, upstream.prefixes[i]))
            return;
    for (uint32_t i = 0; i < upstream.prefix_count; i++)
        if (!starts_with(upstream.prefixes[i], prefix))
            memmove(upstream.prefixes[kept++], upstream.prefixes[i], sizeof *upstream.prefixes);
    if (kept == LARDER_PREFIXES_MAX)
        fail("at most %d prefixes can be followed; give shorter ones that they share",
             LARDER_PREFIXES_MAX);
    strlcpy(upstream.prefixes[kept], prefix, sizeof *upstream.prefixes);
    upstream.prefix_count = kept + 1;
}

static uint64_t parse_bound(const char *text)
{
    uint64_t ms = parse_duration(text);

    if (ms < LARDER_BOUND_MS_MIN || ms > LARDER_BOUND_MS_MAX)
        fail("--max-stale takes %s to %s, not '%s'", duration_label(LARDER_BOUND_MS_MIN).text,
             duration_label(LARDER_BOUND_MS_MAX).text, text);
    return ms;
}

/* This comes after connecting, so that a mistyped URL leaves a working cache as it was. */
static bool claim(struct larder *cache)
{
    enum larder_status status = larder_follow(cache, &upstream);

    if (status == LARDER_EXISTS)
        must(status);
    return untroubled(status);
}

/* The pause has jitter, so that a site's machines do not all reconnect at once. */
static void back_off(uint32_t *pause_ms)
{
    uint64_t ms = *pause_ms / 2 + arc4random_uniform(*pause_ms / 2);

    wait_until(larder_link_clock() + ms * 1000, NULL, 0);
    *pause_ms = MIN(*pause_ms * 2, LONGEST_PAUSE_MS);
}

/* An error at startup is likely a wrong setting, and ends the command. Later errors are retried. */
static void follow(struct larder *cache, const struct url *url)
{
    static struct servers servers;
    char told[TROUBLE_MAX] = "";
    uint32_t pause_ms = FIRST_PAUSE_MS;

    for (bool first = true; !told_to_end(); first = false) {
        bool ready = servers_connect(&servers, url, &upstream) && claim(cache);

        if (ready && relay(cache, &servers, &upstream)) {
            pause_ms = FIRST_PAUSE_MS;
            *told = '\0';
        }
        larder_link_lost(cache);
        servers_disconnect(&servers);
        if (told_to_end())
            break;
        if (first && !ready)
            fail("%s", trouble_text());
        if (strcmp(told, trouble_text()) != 0)
            notice("the link is down: %s", trouble_text());
        strlcpy(told, trouble_text(), sizeof told);
        back_off(&pause_ms);
    }
}

static enum exit_status run(const struct args *args)
{
    struct url url;

    if (strstr(args->operands[0], "://"))
        args_refuse(args, "the cache's name comes before the URL");
    url_parse(&url, args->operands[1]);
    strlcpy(upstream.name, url.name, sizeof upstream.name);
    upstream.database = url.database;
    upstream.bound_ms = args_number(args, "max-stale", parse_bound, LARDER_BOUND_MS);

    struct larder *cache = open_to_manage(args->operands[0]);
    catch_signals();
    follow(cache, &url);
    larder_close(cache);
    url_free(&url);
    return EXIT_DONE;
}

const struct command follow_command = {
    .name = "follow",
    .operands = "NAME URL",
    .least = 2,
    .most = 2,
    .summary = "Keep a cache coherent with Redis or Valkey.",
    .details = "It empties the cache, and then drops each key that changes on the server. If it\n"
               "dies, hangs or loses the server, the cache stops serving within --max-stale.\n"
               "It reconnects by itself. Only 'larder unfollow' makes the cache ordinary again.\n"
               "The URL is redis://[[USER]:PASSWORD@]HOST[:PORT][/DB] or unix:///PATH[?db=DB].\n"
               "For a cluster, give any node. The password is best put in LARDER_PASSWORD or\n"
               "REDISCLI_AUTH. The server does not report SWAPDB: run 'larder clear' after it.",
    .flags = {{"prefix", "PREFIX", "Follow only keys with this prefix. May be repeated.",
               .each = add_prefix},
              {"max-stale", "TIME", "How stale a value can be. The default is 1s."}},
    .examples = {"larder follow pages redis://db.example:6379/0 --prefix page: --prefix user:",
                 "larder follow pages unix:///run/redis/redis.sock --max-stale 200ms"},
    .run = run,
};
