/**
 * larder: one cache for all the processes of a machine, in a fixed-size shared arena.
 *
 * This header and those that it includes are the reference manual.
 *
 * Caveats first:
 *
 * - Whoever may write a cache's file is trusted with everything in it.
 * - Any item may be evicted at any time, unless the eviction policy protects it.
 * - A handle keeps one file descriptor open. If the program closes it, the handle still works, but
 *   until it has reopened the file by name it cannot resize the cache, and may not notice that
 *   another process has died.
 * - Do not call larder from a signal handler, and do not longjmp() out of a call, except from a
 *   larder_allocate_fn.
 * - Never truncate a cache's file. Removing it is safe.
 *
 * What holds for every call:
 *
 * - A handle may be used by many threads at once, and by a forked child without reopening.
 * - An operation on one key is atomic, and a write that fails leaves the key as it was.
 * - The cache itself has no locks. A process may be killed or stopped at any instruction.
 * - Keys and values are copied before a call returns. A key is any 0 to LARDER_KEY_MAX bytes.
 * - The library prints nothing, installs no signal handler and starts no thread. Outside a
 *   transaction, no operation on a string allocates from the heap.
 * - No call is a cancellation point, and none takes over 48 KiB of stack.
 * - Public structs end in a field named reserve. Zero it, as any initialiser does. Later releases
 *   put new options there, so a call gives LARDER_INVALID if it is not zero.
 * - A call described as "only inspects" changes no item, counter or eviction order, and works
 *   through a read-only handle.
 *
 * Besides the statuses that it lists, any call on a key may give LARDER_TOO_BIG for the key,
 * LARDER_CORRUPT, or, as larder_open() would, another failure if the cache has been removed and
 * cannot be opened again. Any write may also give LARDER_READ_ONLY, LARDER_FULL or LARDER_BUSY.
 *
 * LARDER_MISS, LARDER_EXISTS and LARDER_CHANGED are ordinary outcomes, not failures. Some calls
 * give them another meaning, and say so: from larder_lease(), for example, LARDER_MISS means that
 * the caller now holds the key's lease.
 */
#ifndef LARDER_H
#define LARDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define LARDER_VERSION "0.2.0"

#define LARDER_KEY_MAX 4096                      /**< The longest key, in bytes. */
#define LARDER_VALUE_MAX (UINT64_C(512) << 20)   /**< Or a quarter of the cache, if less. */
#define LARDER_SIZE_MIN (UINT64_C(1) << 20)      /**< The smallest cache, on any page size. */
#define LARDER_SIZE_DEFAULT (UINT64_C(32) << 20) /**< Half of Docker's default /dev/shm. */
#define LARDER_SIZE_MAX (UINT64_C(512) << 30)    /**< The largest cache. */
#define LARDER_BUSY_MS 1000                      /**< How long a write tries before LARDER_BUSY. */

/** What a call did. The numbers are fixed. */
enum larder_status {
    LARDER_OK = 0,
    LARDER_MISS = 1,          /**< The key has no value. */
    LARDER_EXISTS = 2,        /**< The key, or the cache to create, already exists. */
    LARDER_FULL = 3,          /**< No free space, and the policy may evict nothing. */
    LARDER_BUSY = 4,          /**< Stopped writers blocked a write for LARDER_BUSY_MS. */
    LARDER_TOO_BIG = 5,       /**< The key or the value is over its limit. */
    LARDER_WRONG_TYPE = 6,    /**< The key holds another type than the call works on. */
    LARDER_NOT_INTEGER = 7,   /**< The value is not a decimal integer of 64 bits. */
    LARDER_OVERFLOW = 8,      /**< The result would not fit in 64 bits. */
    LARDER_CORRUPT = 9,       /**< The file is damaged, or is not a cache. */
    LARDER_SHORT_BUFFER = 10, /**< The value is longer than the buffer. Its length is reported. */
    LARDER_CHANGED = 11,      /**< The key has been written since its token was given out. */
    LARDER_INVALID = 12,      /**< A name, an option or an argument is not valid. */
    LARDER_NO_CACHE = 13,     /**< There is no cache of that name. */
    LARDER_DENIED = 14,       /**< No permission, or the file is another user's. */
    LARDER_READ_ONLY = 15,    /**< A write through a read-only handle. */
    LARDER_NO_MEMORY = 16,    /**< The file system, the cgroup or the heap is exhausted. */
    LARDER_INCOMPATIBLE = 17, /**< The cache has another layout version. It is left untouched. */
    LARDER_SYSTEM = 18,       /**< Another system call failed. */
    LARDER_NOT_HELD = 19,     /**< The caller does not hold the lock, or no longer does. */
    LARDER_CONFLICT = 20,     /**< The key has changed during a transaction. */
};

/** The version of the loaded library. LARDER_VERSION is the version of this header. */
const char *larder_version(void);

/** A status as a constant word, such as "miss" or "too big". */
const char *larder_status_name(enum larder_status status);

/**
 * A message with the cause and the remedy of this thread's last failure. It is valid until the
 * thread's next call.
 *
 * These outcomes of a call on a key do not set it: LARDER_MISS, LARDER_EXISTS, LARDER_CHANGED and
 * LARDER_SHORT_BUFFER. It never quotes a key or a value, and holds no control character.
 */
const char *larder_last_error(void);

/**
 * Reads a size as people type it: "64M", "64mb", "64 MiB", "1.5g" or "67108864".
 * Every unit is a power of 1,024.
 *
 * @retval LARDER_INVALID  The text is not a size.
 */
enum larder_status larder_parse_size(const char *text, uint64_t *bytes);

/* ---- Opening ------------------------------------------------------------------------------- */

/** A process's handle on a cache. */
struct larder;

/** Whether larder_open() makes the cache. */
enum larder_creation {
    LARDER_CREATE_IF_MISSING = 0,
    LARDER_CREATE_NEVER = 1, /**< Attach, or give LARDER_NO_CACHE. */
    LARDER_CREATE_NEW = 2,   /**< Create, or give LARDER_EXISTS. */
    /**
     * Create an empty cache, replacing any of that name. Open handles switch to the new cache,
     * which keeps each of the old one's settings that is not given.
     */
    LARDER_CREATE_REPLACE = 3,
    /**
     * Attach if there is a cache, and otherwise create it at the first write. Until it has written,
     * the handle acts as with LARDER_OPEN_NEVER_SHRINK. An anonymous cache is mapped at once, so
     * that forked children share it, and its memory is reserved at the first write.
     */
    LARDER_CREATE_ON_WRITE = 4,
};

/** The bits of larder_options.flags. */
enum {
    /**
     * Never lower the size, nor switch to a policy that protects fewer items. This suits a script
     * that may run without the application's settings.
     */
    LARDER_OPEN_NEVER_SHRINK = 1,
    /**
     * With read_only: accept a cache of an older layout that older processes still use. Its keys
     * are read from a private copy, made when the first is asked for and never refreshed.
     */
    LARDER_OPEN_SNAPSHOT = 2,
    /**
     * Never write to the disk tier, except in larder_maintain() and in a shrink, nor pause for a
     * maintainer. This suits an event loop. Cold values that nobody else spills are evicted.
     */
    LARDER_OPEN_NEVER_SPILL = 4,
};

/**
 * How to open a cache. A zero field means the default on creation, and no change on attaching.
 *
 * size, policy, events_size, compress_above, mode, disk and disk_size are declarations. The cache
 * remembers the last value declared for each, and applies a value only when it differs from that.
 * So a new size in an application's settings takes effect on reload, and an unchanged restart does
 * not undo larder_resize().
 *
 * A declaration never makes an open fail. One that cannot be applied yet is pending, as
 * larder_info() shows:
 *
 * - While attached handles disagree, the largest size wins, and so does the most protective policy:
 *   noeviction, then the volatile policies, then the rest. Once the other handles have closed, the
 *   lower size is applied by a later open, or a little at a time by this handle's writes.
 * - A size outside size_min to size_max, or a different events_size, needs the cache copied into a
 *   new file. An open does that if nobody else is attached. Until then, the cache has the nearest
 *   size in that range.
 */
struct larder_options {
    uint64_t size;           /**< The memory ceiling in bytes, including all overhead. */
    const char *policy;      /**< A name from larder_policy_name(), in any letter case. */
    uint64_t events_size;    /**< Event ring's bytes, up to size / 4. UINT64_MAX is none. */
    uint64_t compress_above; /**< Longer strings are stored with LZ4. UINT64_MAX turns it off. */
    /**
     * "USER", "USER:GROUP" or ":GROUP", by name or number: the owner to give a new file. An
     * existing file is accepted only if it belongs to this owner, the caller or root. "*" accepts
     * any owner, for tools that only inspect.
     */
    const char *owner;
    uint32_t mode; /**< The file's permissions, whatever the umask. The default is 0600. */
    enum larder_creation creation;
    /** Needs only read permission, and never creates, declares, counts or changes anything. */
    bool read_only;
    uint64_t flags; /**< Any of LARDER_OPEN_*. */
    /**
     * The file for a disk tier: see larder/disk.h. It is made with the cache's owner and mode. One
     * that exists must be a tier file of that owner's, which no other cache uses. "off" is no
     * tier. If a write creates the cache and the file cannot be made, the tier is left pending.
     */
    const char *disk;
    uint64_t disk_size; /**< That file's size. The default is 1 GiB. UINT64_MAX is no tier. */
    uint64_t reserve[5];
};

/**
 * Attaches to a cache, creating it if need be. All its memory is reserved at creation.
 *
 * When many processes create one name at once, they all get the same cache. If the cache is later
 * removed or replaced, the handle switches to the name's new cache within a second.
 *
 * While the name has no cache, a handle that may create one sees an empty cache: reads, deletes and
 * clears find nothing and create nothing. The first call that could store a key creates it, as do
 * leases, subscriptions and changes of settings. Any other handle gives LARDER_NO_CACHE.
 *
 * A cache of release 0.1.0 is rebuilt, with all its items, by the first opener that may write.
 *
 * @param name     "pages" is the file larder.pages in larder_folder(). A name has 1 to 200
 *                 letters, digits, '.', '-' and '_'. With a slash, it is a path. NULL makes an
 *                 anonymous cache, which forked children share and which ends with the last of
 *                 them. "pid:1234" attaches to that process's first anonymous cache, and
 *                 "pid:1234:5" to the one at its descriptor 5.
 * @param options  NULL attaches to an existing cache and never creates one, except that an
 *                 anonymous cache is created with the defaults.
 * @param cache    Receives the handle, or NULL on failure.
 *
 * @retval LARDER_INVALID       A bad name or option. On creation, also a file or a file system that
 *                              will not do for the disk tier.
 * @retval LARDER_NO_CACHE      There is none, and the options do not create one.
 * @retval LARDER_EXISTS        There is one, and LARDER_CREATE_NEW was asked.
 * @retval LARDER_DENIED        No permission, a symbolic link, or an owner that the options do not
 *                              accept.
 * @retval LARDER_NO_MEMORY     The file system or the cgroup has less free space than the size.
 * @retval LARDER_CORRUPT       The file is damaged, or is not a cache.
 * @retval LARDER_INCOMPATIBLE  The cache has a newer layout, or an older one that cannot be rebuilt
 *                              now: processes of the older release are attached, or there is no
 *                              space for the old and the new file together.
 * @retval LARDER_SYSTEM        Another system call failed, as when the folder is missing.
 */
enum larder_status larder_open(const char *name, const struct larder_options *options,
                               struct larder **cache);

/** Frees a handle, which no other thread may be using. The cache stays. NULL is ignored. */
void larder_close(struct larder *cache);

/**
 * Removes a cache, even a damaged one, and gives its memory back at once. Processes that have it
 * open go on with an empty one, if their options may create it. The file of its disk tier goes too,
 * unless that has become another file.
 *
 * @retval LARDER_NO_CACHE  There is none.
 * @retval LARDER_DENIED    No permission.
 * @retval LARDER_CORRUPT   The name is a path, and nothing shows that the file was ever a cache.
 */
enum larder_status larder_remove(const char *name);

#include "larder/keys.h"
#include "larder/waits.h"

#include "larder/admin.h"
#include "larder/collections.h"
#include "larder/disk.h"
#include "larder/events.h"
#include "larder/leases.h"
#include "larder/link.h"
#include "larder/locks.h"
#include "larder/queues.h"
#include "larder/samples.h"
#include "larder/stats.h"
#include "larder/transactions.h"

#include "larder/buffers.h"

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
