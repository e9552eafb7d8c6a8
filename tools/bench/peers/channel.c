#include "channel.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "harness/util.h"

struct channel *channel_open(const char *name, int socket)
{
    struct timeval patience = {.tv_sec = 60};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct channel *channel = allocate(1, sizeof *channel);
    *channel = (struct channel){.name = name,
                                .in = fdopen(socket, "r"),
                                .out = fdopen(fcntl(socket, F_DUPFD_CLOEXEC, 0), "w")};
    if (!channel->in || !channel->out)
        err(FAILED, "cannot talk to %s", name);
    return channel;
}

void channel_close(struct channel *channel)
{
    fclose(channel->in);
    fclose(channel->out);
    free(channel->line);
    free(channel);
}

const char *channel_line(struct channel *channel)
{
    if (fflush(channel->out) != 0 || getline(&channel->line, &channel->line_size, channel->in) < 0)
        errx(FAILED, "%s does not answer; `make deps bench` installs what it needs", channel->name);
    return channel->line;
}
