/*
 * resty.larder against lua_shared_dict, in the same workers of nginx. hosts/dictionaries.lua does
 * the calls, so many for each message that the socket does not show.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/keys.h"
#include "harness/report.h"
#include "harness/sandbox.h"
#include "harness/traffic.h"
#include "peers/channel.h"
#include "peers/nginx.h"
#include "sections.h"

enum { WORKERS = 2, CALLS = 1 << 15 };

static struct channel *channels[WORKERS];

struct order {
    const char *dictionary, *verb;
    uint64_t *failures; /* Shared, by worker. */
    unsigned worker;
};

static void *begin(void *arg, unsigned worker)
{
    struct order *order = arg;
    order->worker = worker;
    return order;
}

static uint64_t step(void *state)
{
    const struct order *order = state;
    struct channel *channel = channels[order->worker];
    fprintf(channel->out, "%s %s %d\n", order->dictionary, order->verb, CALLS);
    order->failures[order->worker] += strtoull(channel_line(channel), NULL, 10);
    return CALLS;
}

/* Sends a line with every key, and one with the worker's turn of the script. */
static void send_keys(struct channel *channel, const struct script *script, unsigned worker)
{
    char *key = keys_allocate(1);
    for (uint64_t n = 0; n < options.keys; n++) {
        key_encode(key, n);
        fwrite(key, options.key_size, 1, channel->out);
    }
    free(key);
    fputc('\n', channel->out);

    size_t first = script_start(script, worker);
    fwrite(script->keys + first * options.key_size, options.key_size, script->length - first,
           channel->out);
    fwrite(script->keys, options.key_size, first, channel->out);
    fputc('\n', channel->out);
}

static void start(void)
{
    int ends[WORKERS][2];
    for (size_t i = 0; i < WORKERS; i++) {
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends[i]) != 0)
            err(FAILED, "socketpair");
        fcntl(ends[i][0], F_SETFD, FD_CLOEXEC);
    }

    char *path = scratch_path("larder");
    char *setup =
        format("ngx.shared.larder = require('resty.larder').shared([[%s]], "
               "{size = %" PRIu64 ", policy = [[%s]]})",
               path, options.size, options.policy ? options.policy : larder_policy_name(0));
    char *arguments = format("%" PRIu64 ", %" PRIu64 ", %d, %d", options.key_size,
                             options.value_size, ends[0][1], ends[1][1]);
    nginx_start(&(struct nginx){WORKERS, options.size, "dictionaries.lua", setup, arguments});
    free(arguments);
    free(setup);
    free(path);

    struct script *script = script_draw(options.keys, options.zipf, 0);
    for (size_t i = 0; i < WORKERS; i++)
        close(ends[i][1]);
    for (unsigned i = 0; i < WORKERS; i++) {
        channels[i] = channel_open("nginx", ends[i][0]);
        send_keys(channels[i], script, i);
        channel_line(channels[i]);
    }
    script_free(script);
}

static void compare(const char *verb, const char *title, unsigned workers, double target)
{
    static const char *const names[] = {"larder", "lua_shared_dict"};
    struct order orders[] = {{.dictionary = "larder"}, {.dictionary = "bench"}};
    struct job jobs[COUNT(orders)];

    for (size_t i = 0; i < COUNT(orders); i++) {
        orders[i].verb = verb;
        orders[i].failures = allocate_shared(WORKERS, sizeof(uint64_t));
        jobs[i] = (struct job){names[i],          workers,        .pinned = true,
                               .arg = &orders[i], .begin = begin, .step = step};
    }
    race(jobs, COUNT(jobs));

    char *measure = format("%s, %s", title, workers == 1 ? "one worker" : "two workers");
    report_ratio_as(measure, &jobs[0], &jobs[1], AT_LEAST_IF_ANY(target));
    free(measure);
    for (size_t i = 0; i < COUNT(orders); i++)
        if (orders[i].failures[0] + orders[i].failures[1])
            report_note("Beware: some calls of %s missed or failed.", names[i]);
}

void bench_nginx(void)
{
    start();
    report_note("Both dictionaries hold the keys. An incr is of one counter among them.");
    compare("get", "get", 1, 2);
    compare("get", "get", 2, 5);
    compare("incr", "incr", 1, 1.5);
    compare("incr", "incr", 2, 3);
    compare("set", "set", 1, 0);
    compare("set", "set", 2, 0);
    compare("incr_float", "incr by a fraction", 1, 0);
}
