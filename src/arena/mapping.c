#include "arena/mapping.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arena/memory.h"
#include "base/shared.h"

/* Serialises this process's threads. It is held only across a few system calls. */
static pthread_mutex_t remapping = PTHREAD_MUTEX_INITIALIZER;

static void lock_remapping(void)
{
    pthread_mutex_lock(&remapping);
}

static void unlock_remapping(void)
{
    pthread_mutex_unlock(&remapping);
}

static void guard_forks(void)
{
    pthread_atfork(lock_remapping, unlock_remapping, unlock_remapping);
}

static uint64_t page_bytes(const struct layout *layout, uint32_t blocks)
{
    return roundup(layout_bytes(layout, blocks), (uint64_t)getpagesize());
}

bool mapping_start(struct mapping *mapping, const struct layout *layout, uint32_t blocks, int fd,
                   bool writable)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int protection = PROT_READ | (writable ? PROT_WRITE : 0);
    int flags = MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED);

    /* The hole is mapped from the start, so that the segment table can grow in place. */
    uint64_t bytes = page_bytes(layout, MAX(blocks, layout->extension));
    unsigned char *base = memory_addresses(bytes);

    pthread_once(&once, guard_forks);
    if (!base)
        return false;
    if (mmap(base, bytes, protection, flags, fd, 0) == MAP_FAILED) {
        munmap(base, bytes);
        return false;
    }
    /* A core dump would leak every worker's data, and fill the holes. */
    madvise(base, bytes, MADV_DONTDUMP);
    *mapping = (struct mapping){.base = base,
                                .limit = layout_bytes(layout, blocks),
                                .bytes = bytes,
                                .first = base,
                                .protection = protection};
    return true;
}

static void add_stale(struct mapping *mapping, unsigned char *start, uint64_t bytes)
{
    if (bytes && mapping->stale_count < STALE_MAX) {
        mapping->stale[mapping->stale_count] = (struct range){start, bytes};
        uatomic_set(&mapping->stale_count, mapping->stale_count + 1);
    }
}

static void leave_first(struct mapping *mapping, const struct layout *layout)
{
    uint64_t page = (uint64_t)getpagesize(), log = page_bytes(layout, layout->first_segment);
    uint64_t table = MAX(layout_bytes(layout, layout->table_block) / page * page, log);
    uint64_t late = page_bytes(layout, layout->extension);

    mapping->fixed[0] = (struct range){mapping->first, log};
    mapping->fixed[1] = (struct range){mapping->first + table, late - table};
    add_stale(mapping, mapping->first + log, table - log);
    add_stale(mapping, mapping->first + late, mapping->bytes - late);
}

/*
 * mremap() from an old size of 0 maps a shared file a second time, with no descriptor. qemu-user
 * and Valgrind refuse that, so fall back to mapping the descriptor.
 */
static bool move_base(struct mapping *mapping, const struct layout *layout, uint64_t bytes, int fd)
{
    unsigned char *base = memory_addresses(bytes), *old = mapping->base;

    if (!base)
        return false;
    if (mremap(mapping->first, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, base) == MAP_FAILED &&
        mmap(base, bytes, mapping->protection, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
        munmap(base, bytes);
        return false;
    }
    madvise(base, bytes, MADV_DONTDUMP);
    uatomic_set(&mapping->base, base);
    cmm_smp_wmb();
    if (old == mapping->first)
        leave_first(mapping, layout);
    else
        add_stale(mapping, old, mapping->bytes);
    mapping->bytes = bytes;
    return true;
}

/* Order: the limit is released after the base. Pairs with the acquire in arena_limit(). */
bool mapping_extend(struct mapping *mapping, const struct layout *layout, uint32_t blocks, int fd)
{
    uint64_t bytes = page_bytes(layout, blocks), limit = layout_bytes(layout, blocks);

    lock_remapping();
    bool mapped = bytes <= mapping->bytes || move_base(mapping, layout, bytes, fd);
    if (mapped && limit > mapping->limit)
        uatomic_store(&mapping->limit, limit, CMM_RELEASE);
    unlock_remapping();
    return mapped;
}

void mapping_unmap_stale(struct mapping *mapping, unsigned count)
{
    lock_remapping();
    for (unsigned i = 0; i < count; i++)
        munmap(mapping->stale[i].start, mapping->stale[i].bytes);
    uatomic_set(&mapping->stale_count, mapping->stale_count - count);
    memmove(mapping->stale, mapping->stale + count, mapping->stale_count * sizeof *mapping->stale);
    unlock_remapping();
}

void mapping_end(struct mapping *mapping)
{
    if (!mapping->base)
        return;
    mapping_unmap_stale(mapping, mapping->stale_count);
    munmap(mapping->base, mapping->bytes);
    for (unsigned i = 0; mapping->base != mapping->first && i < 2; i++)
        munmap(mapping->fixed[i].start, mapping->fixed[i].bytes);
    mapping->base = NULL;
}
