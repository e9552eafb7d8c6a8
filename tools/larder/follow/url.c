#include "follow/url.h"

#include <bsd/inttypes.h>
#include <bsd/string.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <uriparser/Uri.h>

#include "cli/fail.h"

#define DEFAULT_PORT 6379
#define BLANKS " \t\r\n"

static _Noreturn void refuse(const char *problem)
{
    fail("the URL %s; write redis://HOST[:PORT][/DB] or unix:///PATH[?db=DB], and put a password "
         "in LARDER_PASSWORD, or percent-encode it",
         problem);
}

/* A part of the URL, decoded, for the caller to free. NULL if it is absent or empty. */
static char *decoded(const char *first, const char *end)
{
    if (first == end)
        return NULL;

    char *text = allocated(strndup(first, (size_t)(end - first)));
    if (uriUnescapeInPlaceA(text) != strchr(text, '\0'))
        refuse("holds a NUL");
    return text;
}

/* Takes over the text. */
static uint32_t number(char *text, uint32_t least, uint32_t most, const char *problem)
{
    int error = 1;
    uint32_t value = text ? (uint32_t)strtou(text, NULL, 10, least, most, &error) : 0;

    if (error)
        refuse(problem);
    free(text);
    return value;
}

static uint32_t database(char *text)
{
    return number(text, 0, INT32_MAX, "has a database that is not a number");
}

/* With no colon it is a password, as for redis-cli. */
static void read_credentials(struct url *url, UriTextRangeA info)
{
    if (!info.first)
        return;

    const char *colon = memchr(info.first, ':', (size_t)(info.afterLast - info.first));
    url->user = colon ? decoded(info.first, colon) : NULL;
    url->password = decoded(colon ? colon + 1 : info.first, info.afterLast);
}

static void replace(char **field, const char *value)
{
    free(*field);
    *field = *value ? allocated(strdup(value)) : NULL;
}

static void read_query(struct url *url, UriTextRangeA query)
{
    UriQueryListA *list = NULL;

    if (query.first && uriDissectQueryMallocA(&list, NULL, query.first, query.afterLast))
        refuse("is malformed");
    for (const UriQueryListA *pair = list; pair; pair = pair->next) {
        const char *value = pair->value ? pair->value : "";

        if (strcasecmp(pair->key, "db") == 0)
            url->database = database(allocated(strdup(value)));
        else if (strcasecmp(pair->key, "username") == 0)
            replace(&url->user, value);
        else if (strcasecmp(pair->key, "password") == 0)
            replace(&url->password, value);
        else
            refuse("has a parameter other than db, username and password");
    }
    uriFreeQueryListA(list);
}

static void read_network(struct url *url, const UriUriA *uri)
{
    struct address *address = &url->address;
    const UriPathSegmentA *path = uri->pathHead;
    char *host = decoded(uri->hostText.first, uri->hostText.afterLast);
    char *port = decoded(uri->portText.first, uri->portText.afterLast);

    if (!uri->hostText.first)
        refuse("has no // before its host");
    if (strlcpy(address->host, host ? host : "localhost", sizeof address->host) >=
        sizeof address->host)
        refuse("has a host name that is too long");
    free(host);
    address->port = port ? (int)number(port, 1, 65535, "has a port out of range") : DEFAULT_PORT;
    if (path && path->text.first != path->text.afterLast)
        url->database = database(decoded(path->text.first, path->text.afterLast));
    for (; path && path->next; path = path->next)
        if (path->next->text.first != path->next->text.afterLast)
            refuse("has extra text after its database");
}

static void read_socket(struct url *url, const UriUriA *uri)
{
    char *path = url->address.host;

    if (uri->hostText.first != uri->hostText.afterLast || uri->portText.first || !uri->pathHead ||
        !(uri->hostText.first || uri->absolutePath))
        refuse("has no absolute path of a socket");
    for (const UriPathSegmentA *at = uri->pathHead; at; at = at->next) {
        char *segment = decoded(at->text.first, at->text.afterLast);

        strlcat(path, "/", sizeof url->address.host);
        strlcat(path, segment ? segment : "", sizeof url->address.host);
        free(segment);
    }
    if (strlen(path) >= sizeof((struct sockaddr_un){0}.sun_path))
        refuse("has a path that is too long for a socket");
}

static bool has_scheme(const UriUriA *uri, const char *scheme)
{
    size_t length = (size_t)(uri->scheme.afterLast - uri->scheme.first);

    return length == strlen(scheme) && strncasecmp(uri->scheme.first, scheme, length) == 0;
}

static void read_parts(struct url *url, const char *text)
{
    const char *first = text + strspn(text, BLANKS), *end = strchr(first, '\0');
    UriUriA uri;

    while (end > first && strchr(BLANKS, end[-1]))
        end--;
    if (uriParseSingleUriExA(&uri, first, end, NULL) != URI_SUCCESS || uri.fragment.first)
        refuse("is malformed");
    if (has_scheme(&uri, "redis") || has_scheme(&uri, "valkey"))
        read_network(url, &uri);
    else if (has_scheme(&uri, "unix"))
        read_socket(url, &uri);
    else if (has_scheme(&uri, "rediss") || has_scheme(&uri, "valkeys"))
        fail("the follower has no TLS; reach the server through a local tunnel such as stunnel, "
             "and follow that with redis://");
    else
        refuse("begins with neither redis:// nor unix://");
    read_credentials(url, uri.userInfo);
    read_query(url, uri.query);
    uriFreeUriMembersA(&uri);
}

void url_parse(struct url *url, char *text)
{
    static const char *const variables[] = {"LARDER_PASSWORD", "REDISCLI_AUTH", NULL};

    *url = (struct url){0};
    read_parts(url, text);

    char *name = formatted(url->address.port ? "redis://%s/%u" : "unix://%s?db=%u",
                           address_label(&url->address).text, url->database);
    strlcpy(url->name, name, sizeof url->name);
    free(name);
    if (url->password)
        strncpy(text, url->name, strlen(text)); /* strncpy() zeroes the rest. */

    for (const char *const *variable = variables; *variable && !url->password; variable++) {
        const char *value = getenv(*variable);

        replace(&url->password, value ? value : "");
    }
}

void url_free(struct url *url)
{
    free(url->user);
    free(url->password);
}

struct address_label address_label(const struct address *address)
{
    struct address_label label;

    if (!address->port)
        strlcpy(label.text, address->host, sizeof label.text);
    else
        snprintf(label.text, sizeof label.text, strchr(address->host, ':') ? "[%s]:%d" : "%s:%d",
                 address->host, address->port);
    return label;
}
