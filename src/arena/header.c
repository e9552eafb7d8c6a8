#include "arena/header.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"

static const char magic[8] = "larder\0\n";

_Static_assert(sizeof(struct header) <= HEADER_BYTES, "the header fits its place");

static uint64_t checksum(const struct identity *identity)
{
    return XXH3_64bits(identity, offsetof(struct identity, checksum));
}

uint64_t header_file_bytes(uint64_t size)
{
    return size - size % (uint64_t)getpagesize();
}

void header_format(struct header *header, const region_specs specs, uint64_t size,
                   uint64_t events_size)
{
    struct identity *identity = &header->identity;

    memset(header, 0, sizeof *header);
    memcpy(identity->magic, magic, sizeof magic);
    identity->version = LAYOUT_VERSION;
    identity->created = (uint64_t)time(NULL);
    identity->creator = (uint64_t)getpid();
    identity->events_size = events_size;
    random_fill(&identity->id, sizeof identity->id);
    random_fill(identity->secret, sizeof identity->secret);
    layout_plan(&identity->layout, specs, header_file_bytes(size), events_size);
    identity->checksum = checksum(identity);
    boot_describe(&header->boot);
    header->size = size;
    header->blocks = identity->layout.created_blocks;
}

bool header_write(int fd, const struct header *header)
{
    return pwrite(fd, header, sizeof *header, 0) == sizeof *header &&
           pwrite(fd, magic, sizeof magic, MARK_OFFSET) == sizeof magic;
}

static bool magic_at(int fd, off_t offset)
{
    char found[sizeof magic];

    return pread(fd, found, sizeof found, offset) == sizeof found &&
           memcmp(found, magic, sizeof magic) == 0;
}

bool header_recognise(int fd)
{
    return magic_at(fd, 0) || magic_at(fd, MARK_OFFSET);
}

uint64_t header_version(int fd)
{
    uint64_t version;

    if (!magic_at(fd, 0) ||
        pread(fd, &version, sizeof version, offsetof(struct identity, version)) != sizeof version)
        return 0;
    return version <= UINT16_MAX ? version : 0;
}

static enum larder_status refuse_damaged(const char *path)
{
    return fail(LARDER_CORRUPT,
                "the header of %s is damaged; remove the cache with `larder rm`, or make it anew "
                "with `larder create --replace`",
                path);
}

#define OTHER_RELEASE                                                                              \
    "; use the release that made it, or `larder dump` it with that one, then `larder rm` and "     \
    "`larder restore`"

bool header_read(int fd, struct header *header)
{
    return header_version(fd) == LAYOUT_VERSION &&
           pread(fd, header, sizeof *header, 0) == sizeof *header &&
           header->identity.checksum == checksum(&header->identity);
}

static enum larder_status explain_unreadable(int fd, const char *path)
{
    uint64_t version = header_version(fd);

    if (pread(fd, &(char){0}, 1, 0) < 0)
        return fail_errno("cannot read %s: %m", path);
    if (!header_recognise(fd))
        return fail(LARDER_CORRUPT,
                    "%s is not a larder cache, or its header is damaged; choose another name, or "
                    "remove it with `larder rm`",
                    path);
    if (version && version != LAYOUT_VERSION)
        return fail(LARDER_INCOMPATIBLE,
                    "%s has layout version %" PRIu64 ", and this larder has %d" OTHER_RELEASE, path,
                    version, LAYOUT_VERSION);
    return refuse_damaged(path);
}

enum larder_status header_accept(int fd, const char *path, const region_specs specs,
                                 struct header *header)
{
    const struct layout *layout = &header->identity.layout;

    if (!header_read(fd, header))
        return explain_unreadable(fd, path);

    enum larder_status status = layout_validate(layout, specs);
    if (status == LARDER_INCOMPATIBLE)
        return fail(status, "%s has regions of other versions than this larder's" OTHER_RELEASE,
                    path);
    if (status != LARDER_OK || header->size < LARDER_SIZE_MIN || header->size > layout->size_max)
        return refuse_damaged(path);
    return LARDER_OK;
}
