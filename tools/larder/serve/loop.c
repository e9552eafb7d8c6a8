#include "serve/loop.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#include "cli/clock.h"
#include "serve/baton.h"
#include "serve/bell.h"
#include "serve/blocked.h"
#include "serve/claims.h"
#include "serve/turn.h"

enum { EVENTS_MAX = 256, POLL_NS = 20 * 1000, LAST_COMMANDS_MS = 5000 };

static struct source bell, signals;

/* Clients whose work aside is done. */
static pthread_mutex_t returned_lock = PTHREAD_MUTEX_INITIALIZER;
static struct clients returned = TAILQ_HEAD_INITIALIZER(returned);

/* ---- Clients that are aside ---- */

static void set_aside(struct client *client)
{
    client_unschedule(client);
    client->aside = true;
    source_poll(&client->source, 0);
    if (client->running)
        claims_make(client);
}

static void hand_back(struct client *client)
{
    pthread_mutex_lock(&returned_lock);
    TAILQ_INSERT_TAIL(&returned, client, returned_link);
    pthread_mutex_unlock(&returned_lock);
    bell_ring(server.bell);
}

static struct client *next_returned(void)
{
    pthread_mutex_lock(&returned_lock);

    struct client *client = TAILQ_FIRST(&returned);
    if (client)
        TAILQ_REMOVE(&returned, client, returned_link);
    pthread_mutex_unlock(&returned_lock);
    return client;
}

/* A blocked client is passed over while it is aside, so its keys are looked at again. */
static void take_back(struct client *client)
{
    client->aside = false;
    if (client->running)
        turn_conclude(client);
    if (client->block)
        blocked_note_command(client);
    if (client->held_back.length)
        reply_raw(&client->output, client->held_back.buffer.bytes, client->held_back.length);
    client->doomed |= client->output.overflowed;
    reply_cut(&client->held_back, 0);
    client_schedule(client);
}

static void on_bell(struct source *source, uint32_t events)
{
    (void)events;
    bell_silence(source->fd);
    for (struct client *client; (client = next_returned());)
        take_back(client);
    blocked_note_workers();
}

/* ---- The loop ---- */

/* Tells whether any client has a command under way, or replies left. */
static bool send_last_replies(void)
{
    struct client *client;
    bool left = false;

    TAILQ_FOREACH (client, &server.clients, link) {
        if (!client->aside)
            client_send_last(client);
        left |= client->aside || client_backlog(client);
    }
    return left;
}

/* Commands that are under way get some time, so that none is left half done or unanswered. */
static void on_signal(struct source *source, uint32_t events)
{
    uint64_t give_up = clock_ms(CLOCK_MONOTONIC) + LAST_COMMANDS_MS;

    (void)source;
    while (send_last_replies() && clock_ms(CLOCK_MONOTONIC) < give_up)
        if (poll(&(struct pollfd){bell.fd, POLLIN}, 1, 1) > 0)
            on_bell(&bell, events);
    exit(EXIT_DONE);
}

/*
 * Waking a thread costs the client that does it more than a command does. So while requests come
 * close together, the loop polls for about as long as a sleep would take, and only then sleeps.
 */
static int await_events(struct epoll_event *events, int timeout_ms)
{
    static bool busy;
    uint64_t began = clock_ns(CLOCK_MONOTONIC);
    int count = 0;

    while (busy && !count && clock_ns(CLOCK_MONOTONIC) - began < POLL_NS)
        count = epoll_wait(server.epoll, events, EVENTS_MAX, 0);
    if (!count) {
        count = epoll_wait(server.epoll, events, EVENTS_MAX, timeout_ms);
        busy = clock_ns(CLOCK_MONOTONIC) - began < 2 * POLL_NS;
    }
    return count;
}

static void gather(void)
{
    struct epoll_event events[EVENTS_MAX];
    int timeout_ms = blocked_expire();
    bool has_work = clients_in_line() || blocked_have_news();
    int count = has_work ? epoll_wait(server.epoll, events, EVENTS_MAX, 0)
                         : await_events(events, timeout_ms);

    for (int i = 0; i < count; i++) {
        struct source *source = events[i].data.ptr;

        /* One of the handlers before may have ended it. */
        if (source->interest)
            source->ready(source, events[i].events);
    }
}

/* Gives a turn to each client that is in line now. Waiting pops that can be served go before each.
 */
static void serve_round(void)
{
    for (size_t left = clients_in_line();; left--) {
        struct client *client;

        while ((client = blocked_next()))
            turn_take(client);
        if (!left || !(client = client_first_in_line()))
            return;
        turn_take(client);
    }
}

static void lead(void)
{
    for (;;) {
        gather();
        serve_round();
    }
}

void loop_start(void)
{
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    server.started_ms = clock_ms(CLOCK_MONOTONIC);
    server.epoll = epoll_create1(EPOLL_CLOEXEC);
    server.bell = bell_new();
    bell = (struct source){server.bell, 0, on_bell};
    signals = (struct source){signalfd(-1, &endings, SFD_CLOEXEC), 0, on_signal};
    source_poll(&bell, EPOLLIN);
    source_poll(&signals, EPOLLIN);
}

void loop_run(void)
{
    static const struct baton_roles roles = {lead, set_aside, hand_back, turn_retire_thread};

    baton_start(&roles);
}
