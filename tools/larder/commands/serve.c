#include <bsd/inttypes.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/open.h"
#include "serve/channels.h"
#include "serve/connection.h"
#include "serve/listen.h"
#include "serve/loop.h"
#include "serve/notifications.h"

#define BUFFERS_DEFAULT (UINT64_C(2) << 30)

enum {
    CLIENTS_DEFAULT = 10000,
    SPARE_FILES = 32,
    FILES_PER_CACHE = 8,
    RING_SHARE = 32, /* A new cache's event ring takes this fraction of it, up to RING_MAX. */
    RING_MAX = 16 << 20,
};

/*
 * The ring to declare. An existing cache keeps the one that it has, even if it is removed and made
 * again while the server runs.
 */
static uint64_t ring_for(const char *name, uint64_t size)
{
    struct larder *cache;

    if (try_to_look(name, &cache) != LARDER_OK)
        return MIN(size / RING_SHARE, RING_MAX);

    uint64_t bytes = info_of(cache).events_size;
    larder_close(cache);
    return bytes;
}

/* The application's settings may say more than the server's do, so the server never shrinks a
 * cache. */
static struct database open_database(const struct args *args, const char *name)
{
    struct larder_options options =
        creation_options(args, (struct larder_options){.flags = LARDER_OPEN_NEVER_SHRINK});
    struct database database = {name};

    if (!options.size)
        options.creation = LARDER_CREATE_NEVER;
    else if (!options.events_size)
        options.events_size = ring_for(name, options.size);
    database.cache = open_as(name, &options, "--size");
    return database;
}

/* Raises the limit on open files as far as it may, and gives how many clients then fit. */
static uint64_t allow_clients(const struct args *args)
{
    uint64_t wanted = args_number(args, "max-clients", parse_count, CLIENTS_DEFAULT);
    uint64_t others = SPARE_FILES + FILES_PER_CACHE * (uint64_t)args->count;
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur <= others)
        fail("the limit on open files leaves none for clients; raise it with ulimit -n");
    if (files.rlim_cur - others < wanted)
        notice("the limit on open files allows only %ju clients; raise it with ulimit -n",
               (uintmax_t)(files.rlim_cur - others));
    return MIN(wanted, files.rlim_cur - others);
}

static uint64_t parse_port(const char *text)
{
    int error;
    uint64_t port = strtou(text, NULL, 10, 0, UINT16_MAX, &error);

    if (error)
        fail("'%s' is not a port; give a number up to 65535", text);
    return port;
}

static void read_settings(const struct args *args)
{
    const char *password = getenv("LARDER_PASSWORD");
    bool on_tcp = args_text(args, "port");

    server.socket_path = args_text(args, "socket");
    server.password = password && *password ? password : NULL;
    if (!server.socket_path && !on_tcp)
        args_refuse(args, "say where to listen, with --socket or --port");
    if (args_text(args, "bind") && !on_tcp)
        args_refuse(args, "--bind needs --port");
    if (on_tcp && !server.password)
        fail("anyone who can reach a TCP port could read and change the cache; set "
             "LARDER_PASSWORD, or use --socket");
    server.port = (unsigned)args_number(args, "port", parse_port, 0);
    server.buffers_max = args_number(args, "max-buffers", parse_ceiling, BUFFERS_DEFAULT);
    server.clients_max = allow_clients(args);
}

static void start_notifying(const struct args *args)
{
    const char *letters = args_text(args, "notify");
    unsigned notify = 0;
    const char *why_not = letters ? notifications_parse(letters, &notify) : NULL;

    if (why_not)
        fail("--notify cannot be had: %s", why_not);
    server.notify = notify;
}

/* Root may serve another user's cache, whose owner must then be able to connect. */
static void give_socket_to(struct larder *cache)
{
    struct larder_info info = info_of(cache);

    if (geteuid() == 0 && lchown(server.socket_path, info.uid, info.gid) != 0)
        fail("cannot give %s to the cache's owner: %s", server.socket_path, strerror(errno));
}

static enum exit_status run(const struct args *args)
{
    static struct database databases[DATABASES_MAX];
    mode_t mode = (mode_t)args_number(args, "socket-mode", parse_mode, 0600);

    read_settings(args);
    start_notifying(args); /* With no cache yet, this checks the letters before anything changes. */
    loop_start();
    if (server.socket_path)
        listen_on_path(server.socket_path, mode);
    if (args_text(args, "port"))
        server.port = listen_on_port(args_text(args, "bind"), server.port);
    for (server.host.databases = databases; server.host.count < (unsigned)args->count;
         server.host.count++)
        databases[server.host.count] = open_database(args, args->operands[server.host.count]);
    start_notifying(args);
    if (server.socket_path && args_text(args, "owner"))
        give_socket_to(databases->cache);
    server_describe_host();
    verbs_start();
    verbs_add("connection", connection_verbs);
    verbs_add("pubsub", channel_verbs);
    if (server.socket_path && isatty(STDERR_FILENO))
        notice("listening on %s", server.socket_path);
    if (server.port)
        notice("listening on port %u", server.port);
    loop_run();
}

const struct command serve_command = {
    .name = "serve",
    .operands = "NAME [NAME...]",
    .least = 1,
    .most = DATABASES_MAX,
    .summary = "Let Redis's clients use caches, beside the workers.",
    .details = "It speaks RESP2 and RESP3, with the commands of 'larder shell'. SELECT 0 is the\n"
               "first cache, SELECT 1 the second, and so on. No worker depends on the server.\n"
               "Clients must give the password in LARDER_PASSWORD, if it is set. TCP needs one.\n"
               "With --size, a missing cache is created, with an event ring. The server never\n"
               "shrinks a cache: 'larder config' does.",
    .flags = {{"socket", "PATH", "Listen on this unix socket."},
              {"socket-mode", "MODE", "Its permissions, in octal. The default is 0600."},
              {"port", "PORT", "Listen on this TCP port. With 0, on any free one."},
              {"bind", "ADDRESS", "The port's address. The default is loopback."},
              {"notify", "LETTERS", "Start with notify-keyspace-events set, as to Ex."},
              {"max-clients", "COUNT", "The default is 10000."},
              {"max-buffers", "SIZE", "For all clients together. The default is 2G."},
              CREATION_FLAGS},
    .examples = {"larder serve pages --socket /run/larder/pages.sock",
                 "larder serve pages sessions --size 64M --notify Ex --socket larder.sock",
                 "LARDER_PASSWORD=secret larder serve pages --port 6379"},
    .run = run,
};
