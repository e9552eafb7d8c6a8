#include "follow/primaries.h"

#include <bsd/inttypes.h>
#include <bsd/string.h>
#include <stdlib.h>

#include "cli/fail.h"
#include "follow/trouble.h"

/* A line of CLUSTER NODES has these fields, and then its slots. */
enum { ID, ADDRESS, FLAGS, FIELDS = 8 };

const char *primaries_question(const struct connection *connection)
{
    return connection->cluster ? "CLUSTER NODES" : "HELLO 2";
}

static struct primary *add(struct primaries *primaries, const struct connection *connection)
{
    primaries->list =
        allocated(reallocarray(primaries->list, primaries->count + 1, sizeof *primaries->list));
    primaries->list[primaries->count] = (struct primary){.address = connection->address};
    return &primaries->list[primaries->count++];
}

/* A replica reports a change only once it has it, which may be never. */
static bool read_hello(struct primaries *primaries, const struct connection *connection,
                       const redisReply *hello)
{
    if (!reply_is(hello_field(hello, "role"), "master"))
        return trouble("%s is a replica, whose delay has no bound; follow its primary",
                       address_label(&connection->address).text);
    add(primaries, connection)->speaking = true;
    return true;
}

static bool has_flag(const char *flags, const char *flag)
{
    for (size_t length; *flags; flags += length + (flags[length] == ',')) {
        length = strcspn(flags, ",");
        if (length == strlen(flag) && strncmp(flags, flag, length) == 0)
            return true;
    }
    return false;
}

/*
 * A primary with no slots counts too, since keys migrate to it before their slot does. A failed
 * primary counts until a replica has taken its slots, which keeps the link down meanwhile.
 */
static bool is_primary(const char *flags, bool has_slots)
{
    return has_flag(flags, "master") && !has_flag(flags, "handshake") &&
           (has_slots || !(has_flag(flags, "fail") || has_flag(flags, "noaddr")));
}

/* "10.0.0.1:6379@16379,name". A node that has met no other does not know its own host. */
static bool read_address(struct primary *primary, char *text)
{
    char *host = strsep(&text, "@,"), *colon = strrchr(host, ':');
    int error;

    if (!colon || colon == host)
        return primary->speaking;
    *colon = '\0';
    strlcpy(primary->address.host, host, sizeof primary->address.host);
    primary->address.port = (int)strtou(colon + 1, NULL, 10, 1, 65535, &error);
    return !error;
}

static int by_id(const void *one, const void *other)
{
    return strcmp(((const struct primary *)one)->id, ((const struct primary *)other)->id);
}

static bool read_nodes(struct primaries *primaries, const struct connection *connection,
                       char *lines)
{
    bool serving = false;

    for (char *line; (line = strsep(&lines, "\n"));) {
        char *field[FIELDS];

        for (size_t i = 0; i < FIELDS; i++)
            field[i] = strsep(&line, " ");
        if (!field[FIELDS - 1] || !is_primary(field[FLAGS], line))
            continue;

        struct primary *primary = add(primaries, connection);
        strlcpy(primary->id, field[ID], sizeof primary->id);
        primary->speaking = has_flag(field[FLAGS], "myself");
        if (!read_address(primary, field[ADDRESS]))
            return trouble("the cluster has no address for its primary %s; see CLUSTER NODES",
                           primary->id);
        serving = serving || line;
    }
    /* A node that has left its cluster still calls itself a primary, but serves no slots. */
    if (!serving)
        return trouble("%s is in no cluster that has slots; follow a node that is",
                       address_label(&connection->address).text);
    qsort(primaries->list, primaries->count, sizeof *primaries->list, by_id);
    return true;
}

bool primaries_read(struct primaries *primaries, const struct connection *connection,
                    const redisReply *reply)
{
    primaries->count = 0;
    return connection->cluster ? read_nodes(primaries, connection, reply->str)
                               : read_hello(primaries, connection, reply);
}

static bool agree(const struct primaries *followed, size_t number, const struct primaries *seen)
{
    bool same = seen->count == followed->count && seen->list[number].speaking;

    for (size_t i = 0; same && i < seen->count; i++)
        same = by_id(&seen->list[i], &followed->list[i]) == 0;
    return same;
}

bool primaries_confirm(const struct primaries *followed, size_t number,
                       const struct connection *connection, const redisReply *reply)
{
    struct primaries seen = {0};
    bool confirmed = primaries_read(&seen, connection, reply) &&
                     (agree(followed, number, &seen) ||
                      trouble("the cluster's primaries have changed, or do not agree on that yet"));

    free(seen.list);
    return confirmed;
}
