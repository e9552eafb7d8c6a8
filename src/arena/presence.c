#include "arena/presence.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arena/clock.h"
#include "arena/error.h"
#include "arena/random.h"

#define PID_MASK ((UINT64_C(1) << 22) - 1)
#define TOKEN_END (UINT64_C(1) << 62)

/* Guards the list, and keeps a fork from inheriting a lock that is half set up. */
static pthread_mutex_t writers_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, presence) writers;

static struct flock span(short type, uint64_t start, uint64_t end)
{
    return (struct flock){.l_type = type, .l_start = (off_t)start, .l_len = (off_t)(end - start)};
}

/*
 * Locks through an open file description that only a mapping refers to. A child does not inherit
 * the mapping, and no close() by the program can reach it.
 */
static void *lock_privately(int fd, struct flock *lock)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int private = open(path, O_RDONLY | O_CLOEXEC);
    if (private < 0)
        return NULL;

    void *anchor = mmap(NULL, 1, PROT_NONE, MAP_SHARED, private, 0);
    if (anchor == MAP_FAILED) {
        anchor = NULL;
    } else if (madvise(anchor, 1, MADV_DONTFORK) || fcntl(private, F_OFD_SETLK, lock)) {
        munmap(anchor, 1);
        anchor = NULL;
    }
    close(private);
    return anchor;
}

/* Closing any descriptor of a file drops the process's traditional locks on it. */
static bool locked_traditionally(dev_t device, ino_t inode)
{
    struct presence *other;

    LIST_FOREACH (other, &writers, link)
        if (other->own.token && !other->own.anchor && other->device == device &&
            other->inode == inode)
            return true;
    return false;
}

/*
 * A child of a process that has given up its privileges, or /proc, cannot open the file again.
 * It takes a traditional lock on the descriptor that it inherited.
 */
static void draw_token(struct presence *presence)
{
    struct stat file;
    uint64_t token;

    presence->own = (struct own){0};
    if (!presence_stat(presence, &file))
        return;
    random_fill(&token, sizeof token);
    token = (token % TOKEN_END & ~PID_MASK) | (uint64_t)getpid();

    struct flock lock = span(F_RDLCK, token, token + 1);
    if (!locked_traditionally(presence->device, presence->inode))
        presence->own.anchor = lock_privately(presence->fd, &lock);
    if (presence->own.anchor || fcntl(presence->fd, F_SETLK, &lock) == 0)
        presence->own.token = token;
}

static void lock_writers(void)
{
    pthread_mutex_lock(&writers_lock);
}

static void unlock_writers(void)
{
    pthread_mutex_unlock(&writers_lock);
}

/* Done at once, since a worker's next step is often to give up its privileges. */
static void start_child(void)
{
    struct presence *presence;

    random_forget();
    clock_start();
    LIST_FOREACH (presence, &writers, link)
        presence->own = (struct own){0};
    LIST_FOREACH (presence, &writers, link)
        draw_token(presence);
    unlock_writers();
}

static void start_process(void)
{
    clock_start();
    pthread_atfork(lock_writers, unlock_writers, start_child);
}

enum larder_status presence_start(struct presence *presence, int fd, bool writer)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat file;

    pthread_once(&once, start_process);
    *presence = (struct presence){.fd = fd};
    if (fstat(fd, &file))
        return fail_errno("cannot examine the cache's file: %m");
    presence->device = file.st_dev;
    presence->inode = file.st_ino;
    if (!writer)
        return LARDER_OK;

    lock_writers();
    draw_token(presence);
    LIST_INSERT_HEAD(&writers, presence, link);
    unlock_writers();
    if (!presence->own.token)
        return fail_errno("cannot lock a byte of the cache's file: %m; keep it in /dev/shm or on "
                          "a local file system");
    return LARDER_OK;
}

void presence_end(struct presence *presence)
{
    struct flock lock = span(F_UNLCK, presence->own.token, presence->own.token + 1);
    struct stat file;

    lock_writers();
    if (presence->link.le_prev)
        LIST_REMOVE(presence, link);
    if (presence->own.anchor)
        munmap(presence->own.anchor, 1);
    else if (presence->own.token && presence_stat(presence, &file))
        fcntl(presence->fd, F_SETLK, &lock);
    unlock_writers();
    presence_close(presence);
}

static void close_file(int fd)
{
    struct stat file;

    if (fstat(fd, &file) || !locked_traditionally(file.st_dev, file.st_ino))
        close(fd);
}

static void close_if_due(struct presence *presence)
{
    struct stat file;

    if (!presence->closing || presence->own.borrowers)
        return;

    int fd = presence_stat(presence, &file) ? presence->fd : -1;
    __atomic_store_n(&presence->fd, -1, __ATOMIC_SEQ_CST);
    if (fd >= 0)
        close_file(fd);
}

void presence_close(struct presence *presence)
{
    lock_writers();
    presence->closing = true;
    close_if_due(presence);
    unlock_writers();
}

bool presence_borrow(struct presence *presence)
{
    struct stat file;

    lock_writers();
    bool open = presence_stat(presence, &file);
    presence->own.borrowers += open;
    unlock_writers();
    return open;
}

void presence_give_back(struct presence *presence)
{
    lock_writers();
    presence->own.borrowers--;
    close_if_due(presence);
    unlock_writers();
}

void presence_close_file(int fd)
{
    lock_writers();
    close_file(fd);
    unlock_writers();
}

bool presence_stat(const struct presence *presence, struct stat *file)
{
    return fstat(presence->fd, file) == 0 && file->st_dev == presence->device &&
           file->st_ino == presence->inode;
}

bool presence_alive(const struct presence *presence, uint64_t token)
{
    struct flock lock = span(F_WRLCK, token, token + 1);
    struct stat file;

    if (token >= TOKEN_END)
        return false;
    /* If another thread closed the descriptor meanwhile, the answer may be of another file. */
    return token == presence->own.token || !presence_stat(presence, &file) ||
           fcntl(presence->fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK ||
           __atomic_load_n(&presence->fd, __ATOMIC_SEQ_CST) < 0;
}

int32_t presence_pid(uint64_t token)
{
    return (int32_t)(token & PID_MASK);
}

/* Sets the bit of each process with a token in [start, end). The kernel names one lock a time. */
static void find_tokens(const struct presence *presence, uint64_t start, uint64_t end,
                        uint64_t *pids)
{
    while (start < end) {
        struct flock lock = span(F_WRLCK, start, end);

        if (fcntl(presence->fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK || lock.l_len != 1)
            return;
        uint64_t token = (uint64_t)lock.l_start, pid = token & PID_MASK;
        if (token != presence->own.token)
            pids[pid / 64] |= UINT64_C(1) << pid % 64;
        /* Recursing into the smaller side bounds the depth. */
        if (token - start < end - token) {
            find_tokens(presence, start, token, pids);
            start = token + 1;
        } else {
            find_tokens(presence, token + 1, end, pids);
            end = token;
        }
    }
}

enum larder_status presence_list(const struct presence *presence, int32_t *pids, size_t capacity,
                                 size_t *count)
{
    size_t words = (PID_MASK + 1) / 64;
    uint64_t *found = calloc(words, sizeof *found);

    if (!found)
        return fail_errno("cannot list the attached processes: %m");
    find_tokens(presence, 0, TOKEN_END, found);
    *count = 0;
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = found[word]; bits; bits &= bits - 1, ++*count)
            if (*count < capacity)
                pids[*count] = (int32_t)(word * 64) + __builtin_ctzll(bits);
    free(found);
    return LARDER_OK;
}
