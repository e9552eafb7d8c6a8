#include "serve/listen.h"

#include <bsd/string.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/fail.h"
#include "serve/client.h"

enum { SOCKETS_MAX = 16, ACCEPTS_PER_TURN = 16, KEEPALIVE_SECONDS = 300 };

static struct source sockets[SOCKETS_MAX];
static size_t socket_count;

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

static char *describe_peer(const struct sockaddr_storage *address, socklen_t length)
{
    char host[NI_MAXHOST], port[NI_MAXSERV];

    if (address->ss_family == AF_UNIX ||
        getnameinfo((const struct sockaddr *)address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return formatted("unix:0");
    return formatted(address->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

static void on_ready(struct source *source, uint32_t events)
{
    (void)events;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        struct sockaddr_storage address = {0};
        socklen_t length = sizeof address;
        int fd =
            accept4(source->fd, (struct sockaddr *)&address, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd < 0)
            return;
        client_admit(fd, describe_peer(&address, length));
    }
}

static int new_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool start_listening(int fd, const void *address, socklen_t length)
{
    if (bind(fd, address, length) != 0 || listen(fd, SOMAXCONN) != 0)
        return false;
    sockets[socket_count] = (struct source){fd, 0, on_ready};
    source_poll(&sockets[socket_count++], EPOLLIN);
    return true;
}

/* ---- A unix socket ---- */

static const char *own_path;
static struct stat own_file;

/* The path may be another server's by now. */
static void remove_own(void)
{
    struct stat file;

    if (lstat(own_path, &file) == 0 && file.st_dev == own_file.st_dev &&
        file.st_ino == own_file.st_ino)
        unlink(own_path);
}

static void remove_abandoned(const struct sockaddr_un *address)
{
    const char *path = address->sun_path;
    struct stat file;

    if (lstat(path, &file) != 0)
        return;
    if (!S_ISSOCK(file.st_mode))
        fail("%s exists, and is not a socket; choose another path", path);

    int fd = new_socket(AF_UNIX);
    if (connect(fd, (const struct sockaddr *)address, sizeof *address) == 0 || errno == EAGAIN)
        fail("a server is listening on %s already; stop it, or choose another path", path);
    if (errno == ECONNREFUSED)
        unlink(path);
    close(fd);
}

void listen_on_path(const char *path, mode_t mode)
{
    struct sockaddr_un address = {AF_UNIX};

    if (!*path ||
        strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        fail("a socket's path has 1 to %zu bytes; choose another", sizeof address.sun_path - 1);
    remove_abandoned(&address);

    mode_t usual = umask(~mode & 0777);
    if (!start_listening(new_socket(AF_UNIX), &address, sizeof address))
        fail("cannot listen on %s: %s; choose a path in a folder that you may write", path,
             strerror(errno));
    umask(usual);
    own_path = path;
    if (lstat(path, &own_file) == 0)
        atexit(remove_own);
}

/* ---- TCP ---- */

/* The port is at the same place in both families' addresses. */
static in_port_t *port_of(void *address)
{
    return &((struct sockaddr_in *)address)->sin_port;
}

/* An accepted socket inherits these options. */
static bool listen_at(const struct addrinfo *at, unsigned *port)
{
    int fd = new_socket(at->ai_family);

    if (fd < 0)
        return false;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, true);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    *port_of(at->ai_addr) = htons((uint16_t)*port);
    if (!start_listening(fd, at->ai_addr, at->ai_addrlen)) {
        int error = errno;

        close(fd);
        errno = error;
        return false;
    }
    getsockname(fd, at->ai_addr, &(socklen_t){at->ai_addrlen});
    *port = ntohs(*port_of(at->ai_addr));
    return true;
}

/* With no name, getaddrinfo() gives the loopback addresses. The machine may lack one of them. */
unsigned listen_on_port(const char *name, unsigned port)
{
    const char *shown = name ? name : "loopback";
    size_t before = socket_count;
    struct addrinfo *addresses;
    int error = getaddrinfo(name, "0", &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);

    if (error)
        fail("cannot listen on %s: %s; give --bind an address of this machine", shown,
             gai_strerror(error));
    for (const struct addrinfo *at = addresses; at && socket_count < SOCKETS_MAX; at = at->ai_next)
        if (!listen_at(at, &port) && errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT)
            fail("cannot listen on port %u of %s: %s; choose another --port", port, shown,
                 strerror(errno));
    freeaddrinfo(addresses);
    if (socket_count == before)
        fail("cannot listen on %s; give --bind an address of this machine", shown);
    return port;
}
