/* The server that `follow` is given. No message quotes the URL, which may hold a password. */
#ifndef FOLLOW_URL_H
#define FOLLOW_URL_H

#include <larder.h>

struct address {
    char host[LARDER_UPSTREAM_MAX + 1]; /* Or the path of a unix socket. */
    int port;                           /* 0 for a unix socket. */
};

struct url {
    struct address address;
    char *user, *password; /* Either may be NULL. */
    uint32_t database;
    char name[LARDER_UPSTREAM_MAX + 1]; /* The URL without its credentials. */
};

/* Takes a missing password from the environment. Overwrites one in text, where ps would show it. */
void url_parse(struct url *url, char *text);

void url_free(struct url *url);

struct address_label {
    char text[sizeof(struct address) + sizeof "[]:65535"];
};

/* "db.example:6379", "[::1]:6379" or a socket's path. */
struct address_label address_label(const struct address *address);

#endif
