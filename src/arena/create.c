/* An arena is built unnamed and then linked, so a killed creator leaves a whole one or none. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arena/file.h"
#include "arena/memory.h"

static enum larder_status make_file(const struct name *name, int *fd)
{
    char folder[PATH_MAX];

    if (name->form == NAME_ANONYMOUS) {
        *fd = file_off_standard_streams(memfd_create("larder", MFD_CLOEXEC));
        return *fd < 0 ? fail_errno("cannot create an anonymous cache: %m") : LARDER_OK;
    }
    *fd = file_off_standard_streams(
        open(name_parent(name, folder), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    if (*fd < 0)
        return fail_errno("cannot create %s: %m; its folder must exist and be writable, on tmpfs "
                          "or a local disk (LARDER_DIR names another)",
                          name->path);
    return LARDER_OK;
}

/* Reserves the memory, sets who may use it, and writes the header. */
static enum larder_status fill_file(const struct request *request, int fd, struct header *header)
{
    const char *path = request->name.path;
    unsigned char start[MARK_OFFSET + CACHE_LINE] __attribute__((aligned(CACHE_LINE))) = {0};
    uint64_t settings[SETTING_COUNT];

    memcpy(settings, request->settings, sizeof settings);
    if (!settings[SETTING_SIZE])
        settings[SETTING_SIZE] = LARDER_SIZE_DEFAULT;
    if (!settings[SETTING_MODE])
        settings[SETTING_MODE] = 0600;

    uint64_t size = settings[SETTING_SIZE];
    if (request->events_size > size / 4)
        return fail(LARDER_INVALID,
                    "an event ring of %s is over a quarter of the cache's %s; make it smaller",
                    SIZE_TEXT(request->events_size), SIZE_TEXT(size));
    if (fchown(fd, request->owner.user, request->owner.group) ||
        fchmod(fd, (mode_t)settings[SETTING_MODE]))
        return fail_errno("cannot give %s to the owner asked for: %m; create it as that user, or "
                          "as root",
                          path);

    uint64_t bytes = header_file_bytes(size);
    enum larder_status status = memory_check(fd, path, bytes, bytes);
    if (status == LARDER_OK)
        status = memory_reserve(fd, path, 0, bytes);
    if (status != LARDER_OK)
        return status;

    header_format(start, settings, request->events_size);
    memcpy(((struct header *)start)->declared, request->settings, sizeof request->settings);
    memcpy(header, start, sizeof *header);

    /* On a disk, the header must be there before the name is, whenever the power fails. */
    if (pwrite(fd, start, sizeof start, 0) != sizeof start || fdatasync(fd))
        return fail_errno("cannot write %s: %m", path);
    return LARDER_OK;
}

enum larder_status file_build(const struct request *request, struct arena **arena)
{
    struct header header;
    int fd;
    enum larder_status status = make_file(&request->name, &fd);

    if (status != LARDER_OK)
        return status;
    status = fill_file(request, fd, &header);
    if (status != LARDER_OK) {
        close(fd);
        return status;
    }
    status = arena_map(fd, request->name.path, &header.identity, false, arena);
    if (status == LARDER_OK) {
        arena_header(*arena)->blocks = (*arena)->layout.created_blocks;
        request->format(*arena);
    }
    return status;
}

enum larder_status file_link(const struct name *name, const struct arena *arena)
{
    char self[32];

    snprintf(self, sizeof self, "/proc/self/fd/%d", arena->presence.fd);
    FAULT_POINT(file_link);
    if (linkat(AT_FDCWD, self, AT_FDCWD, name->path, AT_SYMLINK_FOLLOW) == 0)
        return LARDER_OK;
    if (errno == EEXIST)
        return LARDER_EXISTS;
    return fail_errno("cannot create %s from %s: %m", name->path, self);
}
