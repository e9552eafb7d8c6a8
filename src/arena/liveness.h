/*
 * Which processes are alive. A living process is never taken for dead: in doubt, it counts as
 * stopped.
 *
 * A process that may write has a token, and a read lock on the byte at that offset of the file.
 *
 *   61  60                    22 21    0
 *   | 0 |        random         |  pid  |    strong
 *   | 1 | domain: 25 | start: 14 |  pid  |    weak
 *
 * A strong token's lock belongs to an open file description that only one mapping refers to. No
 * child inherits that and no close() can reach it, so the kernel drops the lock when the process
 * ends, and only then. This holds across containers.
 *
 * A process that cannot open the file again, as when it was forked after giving up root, has a weak
 * token and a traditional lock. Closing any descriptor of the file drops such a lock, so a missing
 * lock does not prove death without a second check. From within the token's PID domain, that check
 * looks up the process itself (process.h). From outside, it is that no handle of that domain is
 * still open.
 */
#ifndef ARENA_LIVENESS_H
#define ARENA_LIVENESS_H

#include <bsd/sys/queue.h>
#include <larder.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Kept in a MADV_WIPEONFORK page, so that even a fork that runs no handlers zeroes the child's. */
struct credentials {
    uint64_t token;
    void *anchor; /* The mapping that holds a strong token's lock. */
};

struct liveness {
    struct credentials *credentials;

    /* A forked child starts with these zeroed, and gets its own. */
    struct own {
        void *reading_thread; /* The only thread that writes to `shard`. */
        void *shard;
    } own;

    int fd; /* The program may close it, or reuse its number, at any time. */
    dev_t device;
    ino_t inode;
    const char *path; /* Where the file may be opened again, or NULL. */

    uint32_t domain;     /* The PID domain of `pid`. */
    pid_t pid;           /* The process that last drew a token: this one, or an ancestor. */
    void *domain_anchor; /* A mapping that holds LOCK_ATTACHED. Children inherit it. */
    LIST_ENTRY(liveness) link;
};

/*
 * Takes over fd, which may be -1 for a private arena. Takes no lock. `path` must outlive
 * `liveness`.
 */
void liveness_start(struct liveness *liveness, int fd, const char *path);

/* Becomes a writer: posts LOCK_ATTACHED, and draws a token. */
enum larder_status liveness_join(struct liveness *liveness);

/* Becomes, or stops being, the writer of an arena that no other process can see. */
void liveness_join_privately(struct liveness *liveness, bool writer);

void liveness_end(struct liveness *liveness);

/* Opens the file again if the descriptor has gone, and replaces a lost token or lock. */
void liveness_repair(struct liveness *liveness);

/* The descriptor, or -1 if the program has closed it or reused its number. `file` may be NULL. */
int liveness_fd(const struct liveness *liveness, struct stat *file);

/* The error for a call that cannot do without the descriptor. */
enum larder_status liveness_refuse_closed(void);

/* False only if the token's process is surely dead, or has closed the cache. Makes system calls. */
bool liveness_alive(const struct liveness *liveness, uint64_t token);

/* Is this the token of a handle that this process has open? */
bool liveness_is_own(uint64_t token);

/* A weak token for the master of this writer, if it is a preforked worker, or else 0. */
uint64_t liveness_master(const struct liveness *liveness);

/*
 * False if `master` is 0 or has surely ended. A master in another PID namespace counts as running.
 */
bool liveness_master_runs(uint64_t master);

/* The id that a token's process has in its own container. */
int32_t liveness_pid(uint64_t token);

/* As larder_attached(). */
enum larder_status liveness_list(const struct liveness *liveness, int32_t *pids, size_t capacity,
                                 size_t *count);

#endif
