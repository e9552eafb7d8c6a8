#include "serve/server.h"

#include <errno.h>
#include <sys/epoll.h>

#include "cli/fail.h"

struct server server = {.clients = TAILQ_HEAD_INITIALIZER(server.clients)};

void source_poll(struct source *source, uint32_t events)
{
    int operation = !events ? EPOLL_CTL_DEL : source->interest ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

    if (events == source->interest)
        return;
    if (epoll_ctl(server.epoll, operation, source->fd,
                  &(struct epoll_event){events, {.ptr = source}}) != 0)
        fail("cannot poll a socket: %s", strerror(errno));
    source->interest = events;
}
