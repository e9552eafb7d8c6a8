#include "serve/turn.h"

#include <sys/epoll.h>

#include "cli/clock.h"
#include "serve/baton.h"
#include "serve/blocked.h"
#include "serve/channels.h"
#include "serve/claims.h"
#include "serve/notifications.h"

enum {
    COMMANDS_PER_TURN = 128,
    TIMED_ALWAYS = 64, /* A verb's first calls are all timed, and then one in TIMED_EVERY. */
    TIMED_EVERY = 16,
    STRANGER_HELD_MAX = 1 << 20,
};

/* For a client that has not given the password. */
static const struct parser_limits stranger_limits = {10, 16 << 10, 16 << 10};

static __thread struct request request;

void turn_retire_thread(void)
{
    request_free(&request);
}

/* ---- Finding the next command ---- */

/* The body of a request that a web page has forged must not run as commands. */
static bool is_http(const struct words *words)
{
    return words->count && (strcasecmp(words->at[0].bytes, "post") == 0 ||
                            strcasecmp(words->at[0].bytes, "host:") == 0);
}

static bool parse(struct client *client)
{
    struct parser *parser = &client->parser;

    while (!client->closing) {
        enum parsed parsed =
            parser_next(parser, client->authenticated ? &usual_limits : &stranger_limits);

        if (parsed == PARSED_NOTHING)
            break;
        if (parsed == PARSED_ERROR)
            client_dismiss(client, "ERR Protocol error: %s%s", parser->error,
                           client->authenticated ? "" : " before AUTH");
        else if (parsed == PARSED_LINE && !words_split(&parser->words, parser->line))
            client_dismiss(client, "ERR Protocol error: unbalanced quotes in request");
        else if (parsed == PARSED_LINE && is_http(&parser->words))
            client_dismiss(client, "ERR Protocol error: this is HTTP, and the server speaks RESP");
        else if (parser->words.count)
            return true;
        else
            parser_drop(parser);
    }
    return false;
}

static bool is_subscriber_in_resp2(const struct client *client)
{
    return client->subscriptions && !client->output.resp3;
}

static bool may_send(const struct client *client, const struct verb *verb)
{
    return (client->authenticated || verb->flags & NO_AUTH) &&
           (!is_subscriber_in_resp2(client) || verb->flags & SUBSCRIBED);
}

static bool next_command(struct client *client)
{
    const struct multi *multi = &client->session.multi;

    if (client->has_command || !parse(client))
        return client->has_command;

    const struct verb_row *row = verb_lookup(&client->parser.words);
    client->row = row && verb_takes(row->verb, &client->parser.words) && may_send(client, row->verb)
                      ? row
                      : NULL;
    client->acting = client->row ? row->verb : NULL;
    /* After MULTI most verbs are only queued, and without it EXEC is refused. */
    if (client->acting &&
        (multi->open ? !(row->verb->flags & NOT_QUEUED) : row->verb->flags & RUNS_QUEUE))
        client->acting = NULL;
    return client->has_command = true;
}

/* ---- Running it ---- */

/* The bytes of the large replies that are being built, on all threads and on this one. */
static _Atomic uint64_t building;
static __thread uint64_t own_building;

static bool may_grow(size_t length)
{
    if (length > BACKLOG_BYTES * 2 && length > own_building) {
        building += length - own_building;
        own_building = length;
    }
    return !own_building || building <= server.buffers_max;
}

/* A write's reply is never refused, as it may have members that are nowhere else by then. */
static bool only_reads(const struct client *client)
{
    const struct verb *verb = client->acting;

    return verb &&
           !((verb->flags & RUNS_QUEUE ? client->session.multi.flags : verb->flags) & WRITES);
}

static void refuse_stranger(struct request *r)
{
    refuse(r, "NOAUTH Authentication required.");
}

/* Such a client can tell a reply from a message only if both are arrays. */
static void answer_subscriber(struct request *r)
{
    if (!(verb_require(r)->flags & SUBSCRIBED))
        refuse(r,
               "ERR Can't execute '%s': only (P)SUBSCRIBE / (P)UNSUBSCRIBE / PING / QUIT / RESET "
               "are allowed in this context",
               r->verb->name);
    reply_begin(r->reply, REPLY_ARRAY, 2);
    reply_text(r->reply, "pong");
    reply_text(r->reply, r->words.count > 1 ? word_text(r, 1) : "");
}

/* How many calls the time of this one stands for, or 0 if it is not to be timed. */
static uint64_t weight_of(const struct client *client)
{
    uint64_t calls = client->row ? server.verbs[client->row - verb_rows].calls : 0;

    return calls < TIMED_ALWAYS ? 1 : calls % TIMED_EVERY ? 0 : TIMED_EVERY;
}

static void run(struct client *client)
{
    struct request *r = &request;
    const struct verb *verb = client->row ? client->row->verb : NULL;
    bool on_loop = verb && verb->flags & SERVER;
    request_fn *instead = on_loop                          ? NULL
                          : !client->authenticated         ? refuse_stranger
                          : is_subscriber_in_resp2(client) ? answer_subscriber
                                                           : NULL;
    uint64_t weight = weight_of(client), began = weight ? clock_ns(CLOCK_MONOTONIC) : 0;

    r->session = &client->session;
    r->words = client->parser.words;
    r->reply = &client->output;
    r->waiting = WAIT_LATER;
    r->ready_word = client->ready_word;
    r->blocked = false;
    r->reply->may_grow = only_reads(client) ? may_grow : NULL;
    client->running = true;
    if (!on_loop)
        baton_offer(client);
    if (instead)
        attempt(r, instead);
    else
        session_answer(r, verb);
    client->outcome = (struct outcome){r->blocked, r->awaited, r->timeout_ms,
                                       weight ? weight * (clock_ns(CLOCK_MONOTONIC) - began) : 0};
    r->reply->may_grow = NULL;
    if (own_building)
        building -= own_building;
    own_building = 0;
    request_trim(r);
    if (!on_loop)
        baton_keep();
    turn_conclude(client);
}

static void finish_command(struct client *client)
{
    unblock(client);
    parser_drop(&client->parser);
    client->has_command = false;
    client->acting = NULL;
}

void turn_conclude(struct client *client)
{
    if (client->row && !client->block) {
        struct verb_figures *figures = &server.verbs[client->row - verb_rows];

        tally_add(&server.commands, 1);
        tally_add(&figures->calls, 1);
        tally_add(&figures->estimated_ns, client->outcome.estimated_ns);
        client->last_verb = client->row->verb;
    }
    if (!client->outcome.blocked) {
        blocked_note_command(client);
        finish_command(client);
    } else if (!client->block) {
        block(client);
    }
    client->running = false;
    client->ready_word = 0;
    claims_release(client);
    notifications_heed_setting();
}

/* ---- The turn ---- */

static void end_wait(struct client *client)
{
    if (client->unblocking == TIMED_OUT)
        reply_nil_array(&client->output);
    else
        reply_line(&client->output, REPLY_ERROR, "UNBLOCKED client unblocked via CLIENT UNBLOCK");
    blocked_note_command(client);
    finish_command(client);
}

static bool is_held_up(const struct client *client)
{
    return client->closing || client->parked || client->block ||
           client_backlog(client) >= BACKLOG_BYTES;
}

/* Gives false if it has run every command that it can. */
static bool run_some(struct client *client)
{
    for (unsigned count = 0; !is_held_up(client); count++) {
        if (!next_command(client))
            return false;
        if (count == COMMANDS_PER_TURN || blocked_have_news())
            return true;
        if (claims_conflict(client))
            claims_park(client);
        else
            run(client);
    }
    return false;
}

/*
 * A blocked client is read too, as it may send all before it reads anything. It is always read just
 * before its pop, so that no member goes to a client that has left.
 */
static void receive(struct client *client)
{
    if (!(client->readable || client->ready_word) || client->unfinished || client->ended ||
        client->closing)
        return;
    client->readable = false;
    client->active_ms = clock_ms(CLOCK_MONOTONIC_COARSE);
    client_receive(client);
}

static bool is_over(const struct client *client)
{
    if (client->doomed || (client->ended && client->block))
        return true;
    return !client_backlog(client) &&
           (client->closing || (client->ended && !client->parked && !client->unfinished));
}

static void end_connection(struct client *client)
{
    blocked_note_command(client);
    unblock(client);
    claims_release(client);
    channels_leave(client);
    client_close(client);
}

static void work(struct client *client)
{
    if (parser_held(&client->parser) >
            (client->authenticated ? PARSER_HELD_MAX : STRANGER_HELD_MAX) &&
        !client->closing)
        client_dismiss(client, "ERR too many of this client's commands are waiting; read the "
                               "replies before sending more");
    if (client->unblocking != STILL_BLOCKED)
        end_wait(client);
    else if (client->ready_word && !client->ended && !client->closing && !claims_conflict(client))
        run(client);
    client->ready_word = 0;
    client->unfinished = run_some(client);

    bool backlogged = client_backlog(client) >= BACKLOG_BYTES;
    client_send(client);
    client->unfinished |= backlogged && !is_held_up(client);
}

void turn_take(struct client *client)
{
    client_unschedule(client);
    if (!client->doomed) {
        receive(client);
        work(client);
    }
    client_account(client);
    if (is_over(client)) {
        end_connection(client);
        return;
    }
    source_poll(&client->source, (client->ended || client->closing ? 0 : EPOLLIN) |
                                     (client_backlog(client) ? EPOLLOUT : 0));
    if (client->unfinished)
        client_schedule(client);
}
