/*
 * Reads or writes a key of a Redis server through a cache that `larder follow` keeps coherent.
 *
 *     cc near.c $(pkg-config --cflags --libs larder hiredis) -o near
 *     ./near CACHE HOST PORT KEY [VALUE]
 */
#include <err.h>
#include <hiredis/hiredis.h>
#include <larder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DATABASE = 0 };

static void near_get(struct larder *cache, redisContext *server, const char *key)
{
    struct larder_ticket ticket;
    char copy[4096];
    size_t length;

    if (larder_near_get(cache, DATABASE, key, strlen(key), copy, sizeof copy, &length, &ticket) ==
        LARDER_OK) {
        printf("cache: %.*s\n", (int)length, copy);
        return;
    }

    /* The ticket came first, so a write from now on keeps this value out of the cache. */
    redisReply *value, *pttl;
    redisAppendCommand(server, "GET %s", key);
    redisAppendCommand(server, "PTTL %s", key);
    if (redisGetReply(server, (void **)&value) || redisGetReply(server, (void **)&pttl))
        errx(1, "%s", server->errstr);

    bool found = value->type == REDIS_REPLY_STRING && pttl->type == REDIS_REPLY_INTEGER;
    larder_near_fill(cache, key, strlen(key), found ? value->str : NULL, value->len, pttl->integer,
                     &ticket);
    printf("server: %s\n", value->str ? value->str : "(nil)");
    freeReplyObject(value);
    freeReplyObject(pttl);
}

static void near_set(struct larder *cache, redisContext *server, const char *key, const char *value)
{
    redisReply *reply = redisCommand(server, "SET %s %s", key, value);

    /* With no reply, the write may still have been made. */
    larder_invalidate(cache, key, strlen(key));
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        errx(1, "%s", reply ? reply->str : server->errstr);
    freeReplyObject(reply);
}

int main(int argc, char **argv)
{
    struct larder *cache;

    if (argc != 5 && argc != 6)
        errx(2, "usage: near CACHE HOST PORT KEY [VALUE]");
    if (larder_open(argv[1], NULL, &cache) != LARDER_OK)
        errx(1, "%s", larder_last_error());

    redisContext *server = redisConnect(argv[2], (int)strtol(argv[3], NULL, 10));
    if (!server || server->err)
        errx(1, "%s", server ? server->errstr : "out of memory");
    if (argc == 5)
        near_get(cache, server, argv[4]);
    else
        near_set(cache, server, argv[4], argv[5]);
    redisFree(server);
    larder_close(cache);
    return 0;
}
