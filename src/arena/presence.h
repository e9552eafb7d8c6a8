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
 * token and a traditional lock. Closing any descriptor of the file drops such a lock, so its
 * absence proves nothing without a second witness. Within the token's PID domain, that is the
 * process itself (process.h). From outside, it is that no handle of that domain is open any more.
 */
#ifndef ARENA_PRESENCE_H
#define ARENA_PRESENCE_H

#include <bsd/sys/queue.h>
#include <larder.h>
#include <sys/stat.h>
#include <sys/types.h>

/* A page that every kind of fork leaves zeroed in the child, even one that runs no handlers. */
struct credentials {
    uint64_t token;
    void *anchor; /* The mapping that holds a strong token's lock. */
};

struct presence {
    struct credentials *credentials;

    /* A forked child starts with these zeroed, and gets its own. */
    struct own {
        void *reading_thread; /* The thread that has the tally below to itself. */
        void *tally;
    } own;

    int fd; /* The program may close it, or reuse its number, at any time. */
    dev_t device;
    ino_t inode;
    const char *path; /* Where the file may be opened again, or NULL. */

    uint32_t domain;     /* The PID domain of the process below. */
    pid_t pid;           /* The last to draw a token here: this one, or an ancestor. */
    void *domain_anchor; /* Holds LOCK_ATTACHED for that domain, and is inherited. */
    LIST_ENTRY(presence) link;
};

/* Takes over fd, which may be -1 for a private arena. Takes no lock. The path must outlast it. */
void presence_start(struct presence *presence, int fd, const char *path);

/* Becomes a writer: posts LOCK_ATTACHED, and draws a token. */
enum larder_status presence_join(struct presence *presence);

/* Becomes, or stops being, the writer of an arena that no other process can see. */
void presence_join_privately(struct presence *presence, bool writer);

void presence_end(struct presence *presence);

/* Opens the file again if the descriptor has gone, and replaces a lost token or lock. */
void presence_repair(struct presence *presence);

/* The descriptor, or -1 if the program has closed it or reused its number. `file` may be NULL. */
int presence_fd(const struct presence *presence, struct stat *file);

/* The error for a call that cannot do without the descriptor. */
enum larder_status presence_refuse_closed(void);

/* False only if the token's process is surely dead, or has closed the cache. Makes system calls. */
bool presence_alive(const struct presence *presence, uint64_t token);

/* A weak token for the master of this writer, if it is a preforked worker, or else 0. */
uint64_t presence_master(const struct presence *presence);

/* False if there is none or it has surely ended. One of another PID namespace seems to run. */
bool presence_master_runs(uint64_t master);

/* The id that a token's process has in its own container. */
int32_t presence_pid(uint64_t token);

/* As larder_attached(). */
enum larder_status presence_list(const struct presence *presence, int32_t *pids, size_t capacity,
                                 size_t *count);

#endif
