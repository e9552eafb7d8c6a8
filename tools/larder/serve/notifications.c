#include "serve/notifications.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "cli/thread.h"
#include "serve/channels.h"
#include "verbs/parser.h"

/* A bit for each of the setting's letters. */
#define LETTERS "xeKE"
enum notify { EXPIRED = 1, EVICTED = 2, KEYSPACE = 4, KEYEVENT = 8 };

enum { PIPE_READ_BYTES = 8 << 10, STOP_CHECK_MS = 100 };

/* The pipe has each event as a command of two words: its name, and its key. It ends if any is
 * missed. */
static struct feed {
    struct source source; /* Its interest is 0 while there is no thread. */
    struct parser parser;
} feeds[DATABASES_MAX];

const char *notifications_parse(const char *letters, unsigned *notify)
{
    static __thread char why[REPLY_TEXT_MAX / 2];
    struct larder_info info = {0};

    for (*notify = 0; *letters; letters++) {
        if (!strchr(LETTERS, *letters))
            return "larder reports only expiry and eviction; give K or E, with x or e, as in Ex";
        *notify |= 1U << (strchr(LETTERS, *letters) - LETTERS);
    }
    for (unsigned n = 0; *notify && n < server.host.count; n++) {
        if (larder_info(server.host.databases[n].cache, &info) != LARDER_OK)
            return larder_last_error();
        if (!info.events_size) {
            snprintf(why, sizeof why,
                     "the cache '%s' has no event ring; start the server with --events 1M while "
                     "nothing else has it open",
                     server.host.databases[n].name);
            return why;
        }
    }
    return NULL;
}

struct label notifications_label(unsigned notify)
{
    struct label letters = {""};

    for (size_t bit = 0, length = 0; LETTERS[bit]; bit++)
        if (notify >> bit & 1)
            letters.text[length++] = LETTERS[bit];
    return letters;
}

/* ---- The thread ---- */

struct reader {
    struct larder_subscription *subscription;
    FILE *pipe;
};

/* Waits for the next event, unless the loop has closed its end of the pipe. */
static enum larder_status await_event(const struct reader *reader, struct larder_event *event)
{
    enum larder_status status = larder_next_event(reader->subscription, 0, event);

    while (status == LARDER_MISS && fflush(reader->pipe) == 0 &&
           poll(&(struct pollfd){fileno(reader->pipe)}, 1, 0) == 0)
        status = larder_next_event(reader->subscription, STOP_CHECK_MS, event);
    return status;
}

static void *read_ring(void *arg)
{
    struct reader *reader = arg;
    struct larder_event event;

    while (!ferror(reader->pipe) && await_event(reader, &event) == LARDER_OK &&
           (event.kind == LARDER_EVENT_EXPIRED || event.kind == LARDER_EVENT_EVICTED)) {
        fprintf(reader->pipe, "*2\r\n$7\r\n%s\r\n$%zu\r\n",
                event.kind == LARDER_EVENT_EXPIRED ? "expired" : "evicted", event.key_len);
        fwrite(event.key, 1, event.key_len, reader->pipe);
        fputs("\r\n", reader->pipe);
    }
    fclose(reader->pipe);
    larder_unsubscribe(reader->subscription);
    free(reader);
    return NULL;
}

/* ---- The loop's side ---- */

static void announce(unsigned database, const struct larder_member *name,
                     const struct larder_member *key)
{
    char channel[sizeof "__keyspace@4294967295__:" + LARDER_KEY_MAX];
    unsigned notify = server.notify;

    if (!(notify & (strcmp(name->bytes, "expired") == 0 ? EXPIRED : EVICTED)))
        return;
    for (unsigned form = KEYSPACE; form <= KEYEVENT; form *= 2) {
        const struct larder_member *topic = form == KEYSPACE ? key : name;

        if (notify & form) {
            size_t length = (size_t)sprintf(
                channel, "__key%s@%u__:", form == KEYSPACE ? "space" : "event", database);

            memcpy(channel + length, topic->bytes, topic->length);
            channels_publish(&(struct larder_member){channel, length + topic->length},
                             form == KEYSPACE ? name : key);
        }
    }
}

static void stop(struct feed *feed)
{
    source_poll(&feed->source, 0);
    close(feed->source.fd);
    parser_free(&feed->parser);
}

static void disconnect_subscribers(unsigned database)
{
    channels_disconnect(label("@%u__:", database).text,
                        "it has missed events, as the ring was overrun or the cache replaced");
}

static void on_ready(struct source *source, uint32_t events)
{
    struct feed *feed = (struct feed *)source;
    struct parser *parser = &feed->parser;
    unsigned database = (unsigned)(feed - feeds);

    (void)events;

    ssize_t got = read(source->fd, parser_space(parser, PIPE_READ_BYTES), PIPE_READ_BYTES);
    if (got <= 0) {
        stop(feed);
        disconnect_subscribers(database);
        return;
    }
    for (parser->end += (size_t)got; parser_next(parser, &usual_limits) == PARSED_WORDS;
         parser_drop(parser))
        announce(database, &parser->words.at[0], &parser->words.at[1]);
}

static enum larder_status start(struct feed *feed)
{
    struct reader reader;
    int ends[2];
    enum larder_status status =
        larder_subscribe(server.host.databases[feed - feeds].cache, NULL, &reader.subscription);

    if (status != LARDER_OK)
        return status;
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail("cannot make a pipe: %s", strerror(errno));
    reader.pipe = allocated(fdopen(ends[1], "w"));
    pthread_detach(
        thread_start(read_ring, memcpy(allocated(malloc(sizeof reader)), &reader, sizeof reader)));
    feed->source = (struct source){ends[0], 0, on_ready};
    source_poll(&feed->source, EPOLLIN);
    return LARDER_OK;
}

static bool are_on(void)
{
    unsigned notify = server.notify;

    return notify & (EXPIRED | EVICTED) && notify & (KEYSPACE | KEYEVENT);
}

enum larder_status notifications_listen(void)
{
    enum larder_status status = LARDER_OK;

    for (struct feed *feed = feeds;
         status == LARDER_OK && are_on() && feed < feeds + server.host.count; feed++)
        if (!feed->source.interest)
            status = start(feed);
    return status;
}

void notifications_settle(void)
{
    bool wanted = are_on() && channels_have_subscribers();

    for (unsigned n = 0; n < server.host.count; n++) {
        if (!wanted && feeds[n].source.interest)
            stop(&feeds[n]);
        else if (wanted && !feeds[n].source.interest && start(&feeds[n]) != LARDER_OK)
            disconnect_subscribers(n);
    }
}

void notifications_heed_setting(void)
{
    static unsigned heeded;

    if (heeded != server.notify) {
        heeded = server.notify;
        notifications_settle();
    }
}
