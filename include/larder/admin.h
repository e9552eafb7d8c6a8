/* Describing, configuring and verifying a cache. Include <larder.h>, not this file. */
#ifndef LARDER_ADMIN_H
#define LARDER_ADMIN_H

/** A named cache's file is this prefix and its name. */
#define LARDER_FILE_PREFIX "larder."

/** What an anonymous cache's descriptor links to in /proc/PID/fd. */
#define LARDER_ANONYMOUS_LINK "/memfd:larder (deleted)"

/**
 * Sets a hook that runs before any call of this process sleeps, or reads or writes the disk tier,
 * or NULL for none. It runs on that call's thread, perhaps several times, and must not call larder.
 * A binding releases its interpreter's lock there.
 */
void larder_before_sleeping(void (*hook)(void));

/** Where named caches are: $LARDER_DIR, or /dev/shm. */
const char *larder_folder(void);

/** The name of policy 0, 1, 2 and so on, then NULL. The first is the default. */
const char *larder_policy_name(size_t number);

/** A cache's settings and its file. The strings last as long as the handle. */
struct larder_info {
    const char *path; /**< NULL for an anonymous cache. */
    const char *policy;
    uint64_t size;
    uint64_t size_min, size_max; /**< What larder_resize() can reach. */
    uint64_t file_bytes;         /**< The memory that the file takes now. */
    uint64_t value_max;          /**< The longest value at this size. */
    uint64_t events_size;        /**< 0 if there is no event ring. */
    uint64_t compress_above;     /**< 0 if nothing is compressed. */
    uint64_t created;            /**< In seconds since 1970. */
    uint64_t id; /**< Random, and new for each new file. 0 while the cache does not exist. */
    uint32_t uid, gid, mode;
    uint32_t layout; /**< The arena's format version. */
    bool sampling;   /**< See larder_set_sampling(). */
    /** What has been declared and not yet applied, or 0 and NULL. See struct larder_options. */
    uint64_t pending_size, pending_events_size; /**< The latter is UINT64_MAX for no ring. */
    const char *pending_policy;
    int64_t creator; /**< The id that the creating process had in its own container. */
    int64_t master;  /**< The pid of the last preforked worker's master, or 0 if none runs. */
    const char *pending_reason; /**< Why a setting is pending, and the remedy, or NULL. */
    uint64_t pending_disk_size; /**< As pending_size. It is UINT64_MAX for no disk tier. */
    bool pending_disk; /**< A file has been declared for the tier, and is not yet in use. */
    uint32_t reserve[1];
};

/** Describes a cache. Only inspects. */
enum larder_status larder_info(struct larder *cache, struct larder_info *info);

/**
 * Lists the processes that have the cache open, leaving out this handle. Only inspects. A process
 * in a container is listed by the id that it has there.
 *
 * @param pids   Receives up to capacity process ids, in rising order. May be NULL if capacity is 0.
 * @param count  Receives how many there are, which may be more than capacity.
 */
enum larder_status larder_attached(struct larder *cache, int32_t *pids, size_t capacity,
                                   size_t *count);

/**
 * Changes the policy of a live cache. Every item stays.
 *
 * @retval LARDER_INVALID  There is no such policy, or it would protect a key that is on the disk.
 * @retval LARDER_BUSY     A stopped process is spilling, or changing the disk tier.
 */
enum larder_status larder_set_policy(struct larder *cache, const char *policy);

/**
 * Changes the ceiling of a live cache, while others use it. Growing keeps every item. Shrinking
 * spills or evicts by the policy, and gives the pages back to the kernel.
 *
 * @retval LARDER_INVALID    The size is outside size_min to size_max. Nothing changed.
 * @retval LARDER_FULL       The policy may not evict enough. Nothing changed.
 * @retval LARDER_NO_MEMORY  The file system or the cgroup has too little space. Nothing changed.
 * @retval LARDER_BUSY       Another resize is under way, or a stopped writer is using memory that
 *                           must be freed. The cache still works; call again.
 */
enum larder_status larder_resize(struct larder *cache, uint64_t size);

/** Receives one finding of larder_check(), as a line of text. */
typedef void larder_problem_fn(void *arg, const char *problem);

/**
 * Verifies every structure of a cache, while others use it. Only inspects. The unfinished write of
 * a killed or stopped process is not reported as damage.
 *
 * @param report  Called for each problem, up to the first hundred. May be NULL.
 *
 * @retval LARDER_CORRUPT  It found at least one problem.
 */
enum larder_status larder_check(struct larder *cache, larder_problem_fn *report, void *arg);

#endif
