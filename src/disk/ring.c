#include "disk/ring.h"

#include <sys/resource.h>
#include <unistd.h>

#include "counters/counters.h"
#include "disk/file.h"

uint64_t disk_checksum(const struct arena *arena, const void *value, size_t length)
{
    return hash_apart(value, length, tier_of(arena)->file.secret, SECRET_BYTES);
}

static bool transfer(int fd, unsigned char *blocks, size_t bytes, uint64_t offset, bool writes)
{
    clock_announce_sleep();
    for (size_t done = 0; done < bytes;) {
        off_t at = (off_t)(offset + done);
        ssize_t moved = writes ? pwrite(fd, blocks + done, bytes - done, at)
                               : pread(fd, blocks + done, bytes - done, at);

        if (moved <= 0 && (moved == 0 || errno != EINTR))
            return false;
        done += (size_t)MAX(moved, 0);
    }
    return true;
}

/* Only a failure makes it check the descriptor, and then it may try once more with a new one. */
enum reading disk_read(struct arena *arena, const struct stub *stub, struct scratch *scratch,
                       const unsigned char **value)
{
    size_t lead = stub->position % DISK_BLOCK, bytes = roundup(lead + stub->length, DISK_BLOCK);
    struct disk_file file;

    *scratch = (struct scratch){0};
    if (stub->length > LARDER_DISK_VALUE_MAX)
        return READING_DAMAGED;
    if (!scratch_take(scratch, bytes))
        return READING_FAILED;
    *value = scratch->bytes + lead;
    for (unsigned tried = 0; tried < 2 && disk_file_take(arena, &file); tried++) {
        bool read = transfer(file.fd, scratch->bytes, bytes, stub->position % LAP - lead, false);
        bool sound = read && disk_checksum(arena, *value, stub->length) == stub->checksum;
        bool conclusive = sound || disk_file_check(arena, &file);

        disk_file_give(arena, &file);
        if (conclusive)
            return sound ? READING_SOUND : read ? READING_DAMAGED : READING_FAILED;
    }
    return READING_FAILED;
}

/*
 * Moves the head past some bytes, which loses the values that they held a lap ago.
 *
 * Crash: a range that no stub names, until the ring comes round again.
 */
static bool reserve(const struct arena *arena, size_t bytes, uint64_t *position)
{
    struct tier_file *file = &tier_of(arena)->file;
    uint64_t head;

    do {
        uint64_t size = tier_size(arena);

        head = shared_load(&file->head);
        *position = head - head % DISK_BLOCK;
        if (DISK_BLOCK + bytes > size)
            return false;
        if (*position % LAP < DISK_BLOCK || *position % LAP + bytes > size)
            *position = (head - head % LAP + LAP + DISK_BLOCK) & ~ON_DISK_MARK;
    } while (!shared_cas(ring_advance, &file->head, head, *position + bytes));
    if (shared_load(&file->filled) < *position % LAP + bytes)
        shared_store(ring_fill, &file->filled, *position % LAP + bytes);
    return true;
}

/* A write past the process's limit on the size of files would raise SIGXFSZ. */
static bool may_write(struct arena *arena, const struct disk_file *file, uint64_t end)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end <= limit.rlim_cur &&
           disk_file_check(arena, file) && !arena_retired(arena);
}

/*
 * A write that was stopped across a shrink has made the file longer again. If the tier has been
 * turned off, the label must stay: a file without one is neither removed nor reused.
 */
static void trim(const struct arena *arena, const struct disk_file *file, uint64_t end)
{
    uint64_t size = tier_size(arena);

    if (end > size && file->id == shared_acquire(&tier_of(arena)->file.id) &&
        ftruncate(file->fd, (off_t)MAX(size, DISK_BLOCK)))
        count_shared(arena, LARDER_STAT_disk_errors, 1);
}

static bool write_at(struct arena *arena, const unsigned char *blocks, size_t bytes,
                     uint64_t position)
{
    uint64_t offset = position % LAP;
    struct disk_file file;

    for (unsigned tried = 0; tried < 2 && disk_file_take(arena, &file); tried++) {
        bool may = may_write(arena, &file, offset + bytes) && !tier_lost(arena, position, bytes);
        bool written = may && transfer(file.fd, (unsigned char *)blocks, bytes, offset, true);

        if (may)
            trim(arena, &file, offset + bytes);
        disk_file_give(arena, &file);
        if (may)
            return written;
    }
    return false;
}

bool disk_write(struct arena *arena, const unsigned char *blocks, size_t bytes, uint64_t *position)
{
    if (!reserve(arena, bytes, position))
        return false;
    tier_write_begins(arena);

    bool written = write_at(arena, blocks, bytes, *position);
    tier_write_ends(arena, written);
    count_shared(arena, written ? LARDER_STAT_disk_sent_bytes : LARDER_STAT_disk_errors,
                 written ? bytes : 1);
    return written;
}

/* How many bytes have been written since a position that is not lost. */
static uint64_t age_of(const struct arena *arena, uint64_t position)
{
    uint64_t head = shared_load(&tier_of(arena)->file.head);

    return head % LAP + (head / LAP != position / LAP ? tier_size(arena) : 0) - position % LAP;
}

/* If stubs have filled their share of the memory, values are evicted before they are lapped. */
bool disk_is_recent(const struct arena *arena, uint64_t position, uint64_t length)
{
    uint64_t cut = shared_load(&tier_of(arena)->cut);
    uint64_t lifetime = cut && !tier_lost(arena, cut, 1) ? age_of(arena, cut) : tier_size(arena);

    return !tier_lost(arena, position, length) && age_of(arena, position) < lifetime / 2;
}
