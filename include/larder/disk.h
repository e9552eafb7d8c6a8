/*
 * The disk tier, and doing the cache's upkeep ahead. Include <larder.h>, not this file.
 *
 * With the option `disk`, a string of 1 KiB or more that the policy would evict goes to a file
 * instead, and returns to memory when it is read. Its key stays in memory. It is evicted when newer
 * values overwrite it, or when such keys have taken half of the memory. They get less while they
 * push out items that are read more than the disk is.
 *
 * A failure of the disk gives a miss, and raises the counter disk_errors. A slow disk delays only
 * the calls that use it, and each of those runs larder_before_sleeping()'s hook first:
 *
 * - A call that needs a value that is on the disk reads it. To learn of that beforehand, describe
 *   the key with larder_peek() and a NULL buffer, and look at larder_item.disk_bytes.
 * - A write, or a read that brings a value back, now and then writes a batch of cold values. It
 *   does not with LARDER_OPEN_NEVER_SPILL, or while a maintainer runs: see larder_maintain().
 * - Opening, resizing and removing the cache use the file too.
 */
#ifndef LARDER_DISK_H
#define LARDER_DISK_H

#define LARDER_DISK_PATH_MAX 1023                    /**< In bytes, once it is absolute. */
#define LARDER_DISK_SIZE_MIN (UINT64_C(1) << 20)     /**< The smallest file. */
#define LARDER_DISK_SIZE_DEFAULT (UINT64_C(1) << 30) /**< If no size is given. */
#define LARDER_DISK_SIZE_MAX (UINT64_C(8) << 40)     /**< The largest file. */
#define LARDER_DISK_VALUE_MAX (UINT64_C(16) << 20)   /**< Or a quarter of the file, if less. */

/** A cache's disk tier. */
struct larder_disk {
    uint64_t size;       /**< The file's size, or 0 if there is no tier. */
    bool maintained;     /**< A maintainer is running. This is set without a tier too. */
    const char *problem; /**< Why this process could not use the file, or NULL. A constant. */
    char path[LARDER_DISK_PATH_MAX + 1];
    uint64_t reserve[4];
};

/** Describes the disk tier. Only inspects, and reads nothing from the file. */
enum larder_status larder_disk_info(struct larder *cache, struct larder_disk *disk);

/**
 * Adds, moves, resizes or removes the disk tier of a live cache. Growing keeps every value, and so
 * does a move within a file system. Shrinking evicts the values past the new end, and removing
 * evicts all that are on the disk.
 *
 * @param path  As larder_options.disk. NULL keeps the present file.
 * @param size  As larder_options.disk_size. 0 keeps the present size.
 *
 * @retval LARDER_INVALID    A bad size or path, a file system that will not do, a file that is not
 *                           a free tier file, or a move of values to another file system.
 * @retval LARDER_NO_MEMORY  The file system has too little space.
 * @retval LARDER_DENIED     No permission, or the file is another user's.
 * @retval LARDER_BUSY       A stopped process is changing the tier or the policy.
 * @retval LARDER_SYSTEM     Another system call failed, as when the folder is missing.
 */
enum larder_status larder_set_disk(struct larder *cache, const char *path, uint64_t size);

/**
 * Does ahead of need what writers would otherwise do as they go: spilling, cleaning, and resizing
 * the index. It keeps a sixteenth of the memory free. It works without a disk tier too.
 *
 *     struct larder_wait wait = {0};
 *
 *     while (running)
 *         if (larder_maintain(cache, 0, &wait) != LARDER_OK)
 *             larder_sleep(cache, &wait, UINT64_MAX);
 *
 * @param budget  About how many bytes of items to go through, at most. 0 means 256 KiB.
 * @param wait    If not NULL, makes this process the maintainer, and is filled in for a sleep that
 *                writers end when there is work. Until the maintainer has ended, or has not called
 *                for a second, no other call writes to the disk. A write that outruns it pauses for
 *                up to 10 ms. If the disk is slower than that, writes evict, and do not pause.
 *
 * @retval LARDER_OK    The budget is spent, and there may be more to do.
 * @retval LARDER_MISS  Nothing more is due.
 */
enum larder_status larder_maintain(struct larder *cache, uint64_t budget, struct larder_wait *wait);

#endif
