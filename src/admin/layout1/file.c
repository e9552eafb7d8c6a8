/* Finding the parts of the file, mapping it and retiring it. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/layout1/format.h"
#include "base/hash.h"

#define KIB UINT64_C(1024)
#define SIZE_LEAST (KIB * KIB)
#define SIZE_MOST (512 * KIB * KIB * KIB)
#define GROWTH 16
#define LINE 64
#define UPSTREAM_BYTES 4416

_Static_assert(offsetof(struct v1_header, gate) == 320, "the header is as 0.1.0 wrote it");
_Static_assert(sizeof(struct larder_upstream) == UPSTREAM_BYTES, "and so is the upstream");

static uint32_t prime_below(uint64_t bound)
{
    for (uint32_t number = (uint32_t)(bound - 1) | 1;; number -= 2) {
        uint32_t divisor = 3;

        while (divisor <= number / divisor && number % divisor)
            divisor += 2;
        if (divisor > number / divisor)
            return number;
    }
}

/* Gives the offset of a region that starts at *end, and moves that past it. */
static uint64_t next_region(uint64_t *end, uint64_t bytes)
{
    uint64_t offset = *end;

    *end += roundup(bytes, LINE);
    return offset;
}

static struct v1_geometry geometry_of(const struct v1_identity *identity)
{
    uint64_t size = identity->created_size, end = V1_LANES;
    struct v1_geometry it = {.shift = (69 - (unsigned)__builtin_clzll(size)) / 2};
    uint64_t block = UINT64_C(1) << it.shift;

    it.created_blocks = (uint32_t)(size / block);
    it.size_max = MIN(size * GROWTH, SIZE_MOST);
    it.blocks_max = (uint32_t)howmany(it.size_max, block);
    it.blocks_max += it.blocks_max / 32;
    it.lanes = MAX(8U, MIN(it.created_blocks / 16, 128U));
    it.lookup_shards = MAX(16U, MIN(it.created_blocks / 8, 256U)) + 16;

    next_region(&end, it.lanes * sizeof(struct v1_lane));
    it.counters = next_region(&end, (it.lanes + 1) * sizeof(struct v1_counters));
    it.lookups = next_region(&end, it.lookup_shards * sizeof(struct v1_lookups));
    it.versions = next_region(&end, it.blocks_max * sizeof(uint64_t));
    it.upstream = next_region(&end, UPSTREAM_BYTES);
    next_region(&end, size / 128); /* Ghosts. */
    it.samples = next_region(&end, MIN(size / 64, 512 * KIB));
    next_region(&end, identity->events_size ? MAX(identity->events_size, 16 * KIB) : 0);
    it.index = next_region(&end, size / 9);

    it.first_segment = (uint32_t)((end + block / 2) / block);
    for (unsigned table = 0; table < V1_TABLES; table++) {
        uint64_t bytes = (it.first_segment * block - it.index) << (table ? table - 1 : 0);

        it.buckets[table] = prime_below(MIN(bytes, SIZE_MOST / 4) / sizeof(struct v1_bucket));
    }
    it.table_block =
        it.created_blocks - (uint32_t)howmany(it.created_blocks * sizeof(struct v1_segment), block);
    it.extension =
        it.table_block + (uint32_t)howmany(it.blocks_max * sizeof(struct v1_segment), block);
    return it;
}

static enum larder_status refuse_damaged(const char *path)
{
    return fail(LARDER_CORRUPT,
                "%s is a damaged cache of larder 0.1.0; remove it with `larder rm`, or make it "
                "anew with `larder create --replace`",
                path);
}

/* The file is measured after its header is read, since a growing one is lengthened first. */
static enum larder_status read_header(int fd, const char *path, struct v1_header *header,
                                      struct stat *file)
{
    const struct v1_identity *identity = &header->identity;
    ssize_t length = pread(fd, header, sizeof *header, 0);

    if (length < 0 || fstat(fd, file))
        return fail_errno("cannot read %s: %m", path);
    if (length != sizeof *header || memcmp(identity->magic, "larder\0\n", 8) != 0)
        return refuse_damaged(path);
    if (identity->layout != 1)
        return fail(LARDER_INCOMPATIBLE, "%s is not a cache of larder 0.1.0; open it again", path);
    if (identity->checksum != XXH3_64bits(identity, offsetof(struct v1_identity, checksum)) ||
        identity->created_size < SIZE_LEAST || identity->created_size > SIZE_MOST ||
        identity->events_size > identity->created_size / 3 || header->size < SIZE_LEAST ||
        header->size > identity->created_size * GROWTH ||
        (uint64_t)file->st_size < identity->created_size)
        return refuse_damaged(path);
    return LARDER_OK;
}

/* How many blocks can be read, in a file of this many bytes. */
static uint32_t blocks_within(const struct v1_geometry *geometry, uint64_t bytes)
{
    uint32_t blocks = (uint32_t)MIN(bytes >> geometry->shift, geometry->blocks_max);

    return blocks > geometry->extension ? blocks : geometry->created_blocks;
}

enum larder_status layout1_open(int fd, const char *path, struct layout1 **old)
{
    struct v1_header header;
    struct stat file;
    enum larder_status status = read_header(fd, path, &header, &file);

    *old = NULL;
    if (status != LARDER_OK)
        return status;

    struct layout1 view = {.identity = header.identity,
                           .geometry = geometry_of(&header.identity),
                           .stated = header.blocks};
    uint64_t stated = v1_block_bytes(&view, MIN(header.blocks, view.geometry.blocks_max));
    view.blocks = blocks_within(&view.geometry, MIN((uint64_t)file.st_size, stated));
    view.bytes = v1_block_bytes(&view, view.blocks);

    void *base = mmap(NULL, view.bytes, PROT_READ, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return fail_errno("cannot map %s: %m; raise `ulimit -v`", path);
    view.base = base;
    *old = malloc(sizeof view);
    if (!*old) {
        munmap(base, view.bytes);
        return fail_copy_heap();
    }
    **old = view;
    return LARDER_OK;
}

void layout1_close(struct layout1 *old)
{
    if (old)
        munmap((void *)old->base, old->bytes);
    free(old);
}

/* Set the flag before freeing pages: a reader checks it after reading what may by then be zeros. */
void layout1_retire(int fd)
{
    static const unsigned char retired = V1_RETIRED >> 56;
    struct v1_header header;
    struct stat file;

    if (read_header(fd, "", &header, &file) != LARDER_OK || file.st_nlink > 0 ||
        pwrite(fd, &retired, 1, offsetof(struct v1_header, gate) + 7) != 1)
        return;

    struct v1_geometry geometry = geometry_of(&header.identity);
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)geometry.versions,
              (off_t)geometry.blocks_max << geometry.shift);
}
