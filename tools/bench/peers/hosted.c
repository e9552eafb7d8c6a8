#include "hosted.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <urcu/uatomic.h>

#include "channel.h"
#include "harness/process.h"
#include "harness/util.h"
#include "nginx.h"

enum { WORKERS = 2 };

struct host {
    unsigned *connections; /* Shared, so that two client processes get a worker each. */
    struct worker {
        struct channel *channel;
        pid_t pid;
    } workers[WORKERS];
};

/* Starts the program. `sockets` lists the descriptors of its workers, as in "4,6". */
typedef pid_t launch_fn(const struct store *store, const char *sockets);

static void start(struct store *store, launch_fn *launch)
{
    struct host *host = store->state = allocate(1, sizeof *host);
    host->connections = allocate_shared(1, sizeof *host->connections);
    int ends[WORKERS][2];
    for (size_t i = 0; i < WORKERS; i++) {
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends[i]) != 0)
            err(FAILED, "socketpair");
        fcntl(ends[i][0], F_SETFD, FD_CLOEXEC);
    }
    char *sockets = format("%d,%d", ends[0][1], ends[1][1]);
    store->server = launch(store, sockets);
    free(sockets);

    for (size_t i = 0; i < WORKERS; i++)
        close(ends[i][1]);
    for (size_t i = 0; i < WORKERS; i++) {
        struct channel *channel = channel_open(store->peer->name, ends[i][0]);
        host->workers[i] = (struct worker){channel, (pid_t)strtol(channel_line(channel), NULL, 10)};
        if (host->workers[i].pid <= 1)
            errx(FAILED, "%s did not tell its process id", store->peer->name);
    }
}

static void stop(struct store *store)
{
    struct host *host = store->state;
    for (size_t i = 0; i < WORKERS; i++)
        channel_close(host->workers[i].channel);
    free(host);
}

static void *connect_to(struct store *store)
{
    struct host *host = store->state;
    return &host->workers[uatomic_add_return(host->connections, 1) % WORKERS];
}

static pid_t worker_pid(void *worker)
{
    return ((struct worker *)worker)->pid;
}

static void order(const struct worker *worker, const char *verb, const struct request *request)
{
    fprintf(worker->channel->out, "%s %.*s %" PRIu32 " ", verb, (int)request->key_len, request->key,
            request->value_len);
}

static const char *outcomes(const struct worker *worker)
{
    fputc('\n', worker->channel->out);
    return channel_line(worker->channel);
}

static size_t failures(const struct worker *worker)
{
    size_t count = 0;
    for (const char *outcome = outcomes(worker); *outcome; outcome++)
        count += *outcome == '0';
    return count;
}

static size_t play(void *worker, const struct operations *o)
{
    for (size_t i = 0; i < o->count; i++)
        order(worker, o->is_set[i] ? "set" : "get",
              &(struct request){o->keys + i * o->key_len, o->key_len, o->value_len});
    return failures(worker);
}

static size_t serve(void *worker, const struct request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        order(worker, "serve", &requests[i]);
    return failures(worker);
}

static uint64_t held(void *worker, const struct request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        order(worker, "get", &requests[i]);
    const char *found = outcomes(worker);
    uint64_t bytes = 0;
    for (size_t i = 0; i < count && found[i]; i++)
        if (found[i] == '1')
            bytes += requests[i].key_len + requests[i].value_len;
    return bytes;
}

static pid_t launch_apcu(const struct store *store, const char *sockets)
{
    static const char script[] = HOSTS_FOLDER "/apcu.php";
    char *size = format("-dapc.shm_size=%" PRIu64 "K", store->size / KIB);
    pid_t php = program_start((const char *[]){"php", "-n", "-dextension=apcu", size,
                                               "-dapc.enable_cli=1", script, sockets, NULL},
                              STDERR_FILENO);
    free(size);
    return php;
}

static pid_t launch_fastmmap(const struct store *store, const char *sockets)
{
    static const char script[] = HOSTS_FOLDER "/fastmmap.pl";
    char *size = format("%" PRIu64, store->size);
    pid_t perl = program_start((const char *[]){"perl", script, store->path, size, sockets, NULL},
                               STDERR_FILENO);
    free(size);
    return perl;
}

static pid_t launch_nginx(const struct store *store, const char *sockets)
{
    return nginx_start(&(struct nginx){WORKERS, store->size, "shared_dict.lua", "", sockets});
}

#define HOSTED_PEER(id, title)                                                                     \
    static void start_##id(struct store *store)                                                    \
    {                                                                                              \
        start(store, launch_##id);                                                                 \
    }                                                                                              \
    const struct peer id##_peer = {.name = (title),                                                \
                                   .start = start_##id,                                            \
                                   .stop = stop,                                                   \
                                   .connect = connect_to,                                          \
                                   .worker_pid = worker_pid,                                       \
                                   .play = play,                                                   \
                                   .serve = serve,                                                 \
                                   .held = held}

HOSTED_PEER(apcu, "APCu");
HOSTED_PEER(fastmmap, "Cache::FastMmap");
HOSTED_PEER(nginx, "lua_shared_dict");
