#include "upgrade/copying.h"

#include <fcntl.h>
#include <unistd.h>

struct client source_open(enum source source, const struct larder_options *options)
{
    return client_open(source == FROM_LAYOUT1 ? old_release() : &this_release, "test", options);
}

enum larder_status reader_open(struct layout1 **old)
{
    int fd = open(cache_path("test"), O_RDONLY);

    REQUIRE(fd >= 0);

    enum larder_status status = layout1_open(fd, "test", old);
    close(fd);
    return status;
}

struct larder *destination(uint64_t size, const char *policy, uint64_t events_size)
{
    return cache_open(
        NULL, &(struct larder_options){.size = size, .policy = policy, .events_size = events_size});
}

enum larder_status copy_into(struct larder *to, struct client from, struct copy how)
{
    struct layout1 *old;

    how.to = to->arena;
    if (from.calls == &this_release)
        return copy_from_arena(from.cache->arena, &how);

    enum larder_status status = reader_open(&old);
    if (status == LARDER_OK)
        status = copy_from_layout1(old, &how);
    layout1_close(old);
    return status;
}
