/*
 * Which processes are alive.
 *
 * A process that may write draws a token, and holds a read lock on the byte at that offset of the
 * file. Nobody waits on these locks: they are there because the kernel drops them at death, and
 * only then. A stopped process keeps its lock, and no process id is trusted, so this holds across
 * containers.
 *
 *   61        22 21       0
 *   |  random   |   pid   |
 */
#ifndef ARENA_PRESENCE_H
#define ARENA_PRESENCE_H

#include <bsd/sys/queue.h>
#include <larder.h>
#include <sys/stat.h>

struct presence {
    /* A forked child starts with these zeroed, and gets its own. */
    struct own {
        uint64_t token;
        void *anchor;         /* The mapping that keeps the lock's open file description. */
        void *reading_thread; /* The thread that has the tally below to itself. */
        void *tally;
        unsigned borrowers; /* Threads that are changing the file through fd. */
    } own;
    int fd;
    bool closing; /* The last borrower closes fd. */
    dev_t device;
    ino_t inode;
    LIST_ENTRY(presence) link;
};

/* Takes over fd. Only a writer gets a token: looking takes no lock. */
enum larder_status presence_start(struct presence *presence, int fd, bool writer);
void presence_end(struct presence *presence);

/* Closes the descriptor early. Whoever holds a token then seems alive to this handle. */
void presence_close(struct presence *presence);

/*
 * Keeps the descriptor open until presence_give_back(), or returns false if it is gone. Its number
 * could otherwise be another file's by the time that a thread writes or punches through it.
 */
bool presence_borrow(struct presence *presence);
void presence_give_back(struct presence *presence);

/* Closes any descriptor of a cache, unless that would drop a lock of this process. */
void presence_close_file(int fd);

/* fstat(), failing also if the program has closed the descriptor or reused its number. */
bool presence_stat(const struct presence *presence, struct stat *file);

/* False only if the token's process is surely dead, or has closed the cache. Two system calls. */
bool presence_alive(const struct presence *presence, uint64_t token);

/* The id that a token's process has in its own container. */
int32_t presence_pid(uint64_t token);

/* As larder_attached(). */
enum larder_status presence_list(const struct presence *presence, int32_t *pids, size_t capacity,
                                 size_t *count);

#endif
