#include "serve/client.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/clock.h"
#include "cli/fail.h"
#include "serve/baton.h"
#include "serve/channels.h"

#define TOO_MANY "-ERR max number of clients reached\r\n"

enum {
    TRANSFER_BYTES =
        32 << 10,          /* The most that one turn reads or writes, so that turns are short. */
    IDLE_BYTES = 64 << 10, /* A larger buffer is given back once it is unused. */
};

static struct clients line = TAILQ_HEAD_INITIALIZER(line);
static size_t line_length;

/* ---- Turns ---- */

void client_schedule(struct client *client)
{
    if (client->scheduled || client->aside)
        return;
    client->scheduled = true;
    TAILQ_INSERT_TAIL(&line, client, turn_link);
    line_length++;
}

void client_unschedule(struct client *client)
{
    if (!client->scheduled)
        return;
    client->scheduled = false;
    TAILQ_REMOVE(&line, client, turn_link);
    line_length--;
}

void client_doom(struct client *client)
{
    client->doomed = true;
    client_schedule(client);
}

size_t clients_in_line(void)
{
    return line_length;
}

struct client *client_first_in_line(void)
{
    return TAILQ_FIRST(&line);
}

/* ---- Opening and closing ---- */

static void on_ready(struct source *source, uint32_t events)
{
    struct client *client = (struct client *)((char *)source - offsetof(struct client, source));

    client->readable |= events != EPOLLOUT;
    client_schedule(client);
}

void client_admit(int fd, char *peer)
{
    if (server.connected >= server.clients_max) {
        send(fd, TOO_MANY, strlen(TOO_MANY), MSG_NOSIGNAL);
        close(fd);
        free(peer);
        tally_add(&server.rejected, 1);
        return;
    }

    struct client *client = allocated(calloc(1, sizeof *client));
    tally_add(&server.connected, 1);
    tally_add(&server.accepted, 1);
    client->session.host = &server.host;
    client->source = (struct source){fd, 0, on_ready};
    client->authenticated = !server.password;
    client->id = server.accepted;
    client->connected_ms = client->active_ms = clock_ms(CLOCK_MONOTONIC_COARSE);
    client->peer = peer;
    TAILQ_INSERT_TAIL(&server.clients, client, link);
    source_poll(&client->source, EPOLLIN);
}

void client_dismiss(struct client *client, const char *format, ...)
{
    char text[REPLY_TEXT_MAX];
    va_list values;

    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    reply_line(&client->output, REPLY_ERROR, text);
    client->closing = true;
}

void client_close(struct client *client)
{
    client_unschedule(client);
    TAILQ_REMOVE(&server.clients, client, link);
    tally_add(&server.connected, (uint64_t)-1);
    tally_add(&server.buffered, -client->charged);
    source_poll(&client->source, 0);

    baton_offer(NULL);
    close(client->source.fd);
    multi_discard(&client->session.multi);
    parser_free(&client->parser);
    free(client->output.buffer.bytes);
    free(client->held_back.buffer.bytes);
    free(client->name);
    free(client->peer);
    free(client);
    baton_keep();
}

/* ---- Bytes ---- */

static bool must_retry(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

void client_receive(struct client *client)
{
    baton_offer(client);

    ssize_t got =
        recv(client->source.fd, parser_space(&client->parser, TRANSFER_BYTES), TRANSFER_BYTES, 0);
    if (got > 0) {
        client->parser.end += (size_t)got;
        client->received += (size_t)got;
    } else {
        client->ended = !must_retry(got);
    }
    baton_keep();
}

static void transmit(struct client *client)
{
    struct reply *output = &client->output;

    if (client_backlog(client) && !client->deaf) {
        ssize_t put = send(client->source.fd, output->buffer.bytes + client->sent,
                           MIN(client_backlog(client), TRANSFER_BYTES), MSG_NOSIGNAL);

        client->deaf = put < 0 && !must_retry(put);
        client->sent += (size_t)MAX(put, 0);
        client->delivered += (size_t)MAX(put, 0);
    }
    if (client->deaf)
        client->sent = output->length;

    /* A subscriber's output may never be empty, so what is left moves to the front once it is
     * little. */
    size_t left = client_backlog(client);
    if (client->sent && (!left || (client->sent > left && left <= SUBSCRIBER_BYTES_MAX &&
                                   client->sent > IDLE_BYTES))) {
        memmove(output->buffer.bytes, output->buffer.bytes + client->sent, left);
        reply_cut(output, left);
        client->sent = 0;
    }
}

static void trim(struct client *client)
{
    if (!client->output.length && client->output.buffer.size > IDLE_BYTES) {
        free(client->output.buffer.bytes);
        client->output.buffer = (struct buffer){0};
    }
    parser_trim(&client->parser, IDLE_BYTES);
    multi_trim(&client->session.multi);
}

void client_send(struct client *client)
{
    baton_offer(client);
    transmit(client);
    trim(client);
    baton_keep();
}

void client_send_last(struct client *client)
{
    for (size_t before = SIZE_MAX; client_backlog(client) < before;) {
        before = client_backlog(client);
        transmit(client);
    }
}

/* ---- The limit on all buffers ---- */

static void doom_largest(void)
{
    struct client *client, *largest = NULL;
    uint64_t staying = 0;

    TAILQ_FOREACH (client, &server.clients, link) {
        if (client->doomed)
            continue;
        staying += client->charged;
        if (!largest || client->charged > largest->charged)
            largest = client;
    }
    if (!largest || staying <= server.buffers_max)
        return;
    notice(
        "client %ju is disconnected: it holds %s, and all clients together are over --max-buffers",
        (uintmax_t)largest->id, size_label(largest->charged).text);
    client_doom(largest);
}

void client_account(struct client *client)
{
    uint64_t bytes = parser_memory(&client->parser) + client->output.buffer.size +
                     client->session.multi.bytes + channels_memory(client);

    tally_add(&server.bytes_in, client->received);
    tally_add(&server.bytes_out, client->delivered);
    client->received = client->delivered = 0;
    tally_add(&server.buffered, bytes - client->charged);
    client->charged = bytes;
    if (server.buffered > server.buffers_max)
        doom_largest();
}
