#include "arena/header.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "arena/error.h"
#include "arena/hash.h"
#include "arena/layout.h"
#include "arena/random.h"
#include "arena/text.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

static const char magic[8] = "larder\0\n";

_Static_assert(sizeof(struct header) <= MARK_OFFSET / 4, "the header fits its region");

static uint64_t checksum(const struct identity *identity)
{
    return XXH3_64bits(identity, offsetof(struct identity, checksum));
}

uint64_t header_file_bytes(uint64_t size)
{
    return size - size % (uint64_t)getpagesize();
}

void header_format(unsigned char *base, const uint64_t *settings, uint64_t events_size)
{
    struct header *header = (struct header *)base;
    struct identity *identity = &header->identity;

    memcpy(identity->magic, magic, sizeof magic);
    memcpy(base + MARK_OFFSET, magic, sizeof magic);
    identity->layout = LAYOUT_VERSION;
    identity->created_size = header_file_bytes(settings[SETTING_SIZE]);
    identity->events_size = events_size;
    identity->created = (uint64_t)time(NULL);
    random_fill(&identity->id, sizeof identity->id);
    random_fill(identity->secret, sizeof identity->secret);
    identity->checksum = checksum(identity);
    text_read(BOOT_ID, header->boot, sizeof header->boot);

    header->size = settings[SETTING_SIZE];
    header->policy = settings[SETTING_POLICY] ? settings[SETTING_POLICY] - 1 : 0;
    if (settings[SETTING_COMPRESS] != UINT64_MAX)
        header->compress_above = settings[SETTING_COMPRESS];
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

enum larder_status header_read(int fd, const char *path, struct header *header)
{
    const struct identity *identity = &header->identity;
    ssize_t length = pread(fd, header, sizeof *header, 0);

    if (length < 0)
        return fail_errno("cannot read %s: %m", path);
    if (!header_recognise(fd))
        return fail(LARDER_CORRUPT,
                    "%s is not a larder cache, or its header is damaged; choose another name, or "
                    "remove it with `larder rm`",
                    path);

    bool whole = length == sizeof *header && memcmp(identity->magic, magic, sizeof magic) == 0;
    if (whole && identity->layout != LAYOUT_VERSION && identity->layout - 1 < UINT16_MAX)
        return fail(LARDER_INCOMPATIBLE,
                    "%s has layout version %" PRIu64 ", and this larder reads version %d; `larder "
                    "dump` it with the release that made it, then `larder rm` and `larder restore`",
                    path, identity->layout, LAYOUT_VERSION);
    if (!whole || identity->checksum != checksum(identity) ||
        identity->created_size < LARDER_SIZE_MIN || identity->created_size > LARDER_SIZE_MAX ||
        identity->events_size > identity->created_size / 3 || header->size < LARDER_SIZE_MIN ||
        header->size > identity->created_size * GROWTH_MAX)
        return fail(LARDER_CORRUPT,
                    "the header of %s is damaged; remove the cache with `larder rm`, or make it "
                    "anew with `larder create --replace`",
                    path);
    return LARDER_OK;
}

/* A process that cannot see the boot id, as in a chroot, must not empty a cache in use. */
bool header_of_this_boot(const struct header *header)
{
    char boot[sizeof header->boot];

    text_read(BOOT_ID, boot, sizeof boot);
    return !boot[0] || !header->boot[0] || strncmp(boot, header->boot, sizeof boot) == 0;
}
