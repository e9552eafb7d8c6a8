#include "arena/presence.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <urcu/system.h>

#include "arena/cancel.h"
#include "arena/clock.h"
#include "arena/error.h"
#include "arena/file.h"
#include "arena/locks.h"
#include "arena/process.h"
#include "arena/random.h"

#define PID_BITS 22
#define PID_MASK ((UINT64_C(1) << PID_BITS) - 1)
#define DOMAIN_SHIFT (PID_BITS + START_BITS)
#define TOKEN_WEAK (UINT64_C(1) << (DOMAIN_SHIFT + DOMAIN_BITS))
#define TOKEN_END LOCK_BASE

_Static_assert(2 * TOKEN_WEAK == TOKEN_END, "the fields fill a token");

/* Guards the list, and keeps a fork from inheriting a lock that is half set up. */
static pthread_mutex_t writers_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, presence) writers;
static pid_t forking_process;

static struct credentials reader_credentials, private_credentials = {.token = 1};

static bool is_our_file(const struct presence *presence, int fd, struct stat *file)
{
    struct stat unwanted;

    file = file ? file : &unwanted;
    return fd >= 0 && fstat(fd, file) == 0 && file->st_dev == presence->device &&
           file->st_ino == presence->inode;
}

int presence_fd(const struct presence *presence, struct stat *file)
{
    int fd = CMM_LOAD_SHARED(presence->fd);

    return is_our_file(presence, fd, file) ? fd : -1;
}

enum larder_status presence_refuse_closed(void)
{
    return fail(LARDER_SYSTEM, "the program has closed the handle's descriptor, and the cache's "
                               "file cannot be opened again; leave the descriptor open");
}

/* A new description of our file, or -1. */
static int open_at(const struct presence *presence, const char *path, int flags)
{
    int fd = path ? file_open(path, flags) : -1;

    if (fd < 0 || is_our_file(presence, fd, NULL))
        return fd;
    close(fd);
    return -1;
}

/* The same, for reading, by whichever way is still open to this process. */
static int open_again(const struct presence *presence)
{
    int own = presence_fd(presence, NULL);
    char self[32];

    snprintf(self, sizeof self, "/proc/self/fd/%d", own);

    int fd = own < 0 ? -1 : open_at(presence, self, O_RDONLY);
    return fd >= 0 ? fd : open_at(presence, presence->path, O_RDONLY | O_NOFOLLOW);
}

/* A mapping that does nothing but keep a description, and so its locks, alive. */
static void *anchor_of(int fd)
{
    void *anchor = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);

    return anchor == MAP_FAILED ? NULL : anchor;
}

/* Makes sure that LOCK_ATTACHED stands for this process's domain. */
static bool enter_domain(struct presence *presence, pid_t parent)
{
    uint32_t domain = process_domain();

    /* A process whose parent is in another PID namespace sees 0 for its parent. */
    if (!domain && presence->pid == parent && getppid() != 0)
        domain = presence->domain;
    if (domain && domain == presence->domain)
        return true;

    /* An inherited description would keep the lock after the new domain's processes have gone. */
    int fresh = presence->pid ? open_again(presence) : -1;
    int fd = fresh >= 0 ? fresh : presence_fd(presence, NULL);

    domain = domain ? domain : process_invent_domain();
    void *anchor = lock_post(fd, LOCK_ATTACHED, domain) ? anchor_of(fd) : NULL;
    if (fresh >= 0)
        close(fresh);
    if (!anchor)
        return false;
    if (presence->domain_anchor)
        munmap(presence->domain_anchor, 1);
    presence->domain_anchor = anchor;
    CMM_STORE_SHARED(presence->domain, domain);
    return true;
}

static uint64_t draw_strong_token(struct presence *presence)
{
    int fd = open_again(presence);
    uint64_t token;

    if (fd < 0)
        return 0;

    random_fill(&token, sizeof token);
    token = (token % TOKEN_WEAK & ~PID_MASK) | (uint64_t)getpid();

    struct flock lock = lock_span(F_RDLCK, token, token + 1);
    void *anchor = anchor_of(fd);
    if (anchor && (madvise(anchor, 1, MADV_DONTFORK) || fcntl(fd, F_OFD_SETLK, &lock))) {
        munmap(anchor, 1);
        anchor = NULL;
    }
    close(fd);
    presence->credentials->anchor = anchor;
    return anchor ? token : 0;
}

/* The lock of a weak token only spares others the second witness, and lists this process. */
static void lock_weakly(const struct presence *presence, short type)
{
    uint64_t token = presence->credentials->token;
    struct flock lock = lock_span(type, token, token + 1);

    if (token & TOKEN_WEAK)
        fcntl(presence_fd(presence, NULL), F_SETLK, &lock);
}

static uint64_t weak_token(uint32_t domain, uint32_t start, pid_t pid)
{
    return TOKEN_WEAK | (uint64_t)domain << DOMAIN_SHIFT | (uint64_t)start << PID_BITS |
           (uint64_t)pid;
}

static uint32_t token_domain(uint64_t token)
{
    return (uint32_t)(token % TOKEN_WEAK >> DOMAIN_SHIFT);
}

static bool token_process_ended(uint64_t token)
{
    return process_ended(presence_pid(token), (token >> PID_BITS) % (1U << START_BITS));
}

static void draw_token(struct presence *presence, pid_t parent)
{
    bool in_domain = enter_domain(presence, parent);
    uint64_t token = draw_strong_token(presence);

    if (!in_domain)
        CMM_STORE_SHARED(presence->domain, 0);
    else if (!token)
        token = weak_token(presence->domain, process_start(), getpid());
    presence->pid = getpid();
    CMM_STORE_SHARED(presence->credentials->token, token);
    lock_weakly(presence, F_RDLCK);
}

static void before_fork(void)
{
    pthread_mutex_lock(&writers_lock);
    forking_process = getpid();
}

static void after_fork(void)
{
    pthread_mutex_unlock(&writers_lock);
}

/* Done at once, since a worker's next step is often to give up its privileges. */
static void start_child(void)
{
    DEFER_CANCELLATION();
    struct presence *presence;

    random_forget();
    clock_start();
    LIST_FOREACH (presence, &writers, link) {
        *presence->credentials = (struct credentials){0};
        presence->own = (struct own){0};
        draw_token(presence, forking_process);
    }
    after_fork();
}

static void start_process(void)
{
    pthread_atfork(before_fork, after_fork, start_child);
}

void presence_start(struct presence *presence, int fd, const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat file = {0};

    pthread_once(&once, start_process);
    fstat(fd, &file);
    *presence = (struct presence){.credentials = &reader_credentials,
                                  .fd = fd,
                                  .device = file.st_dev,
                                  .inode = file.st_ino,
                                  .path = path};
}

enum larder_status presence_join(struct presence *presence)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        return fail_errno("cannot map a page for the handle: %m; raise `ulimit -v`");
    madvise(page, 1, MADV_WIPEONFORK);
    presence->credentials = page;

    pthread_mutex_lock(&writers_lock);
    draw_token(presence, 0);
    LIST_INSERT_HEAD(&writers, presence, link);
    pthread_mutex_unlock(&writers_lock);
    if (!presence->domain)
        return fail(LARDER_SYSTEM, "cannot lock a byte of the cache's file; keep it in /dev/shm or "
                                   "on a local file system");
    return LARDER_OK;
}

void presence_join_privately(struct presence *presence, bool writer)
{
    presence->credentials = writer ? &private_credentials : &reader_credentials;
}

static bool is_writer(const struct presence *presence)
{
    return presence->credentials != &reader_credentials &&
           presence->credentials != &private_credentials;
}

void presence_end(struct presence *presence)
{
    if (is_writer(presence)) {
        pthread_mutex_lock(&writers_lock);
        LIST_REMOVE(presence, link);
        pthread_mutex_unlock(&writers_lock);
        lock_weakly(presence, F_UNLCK);
        if (presence->credentials->anchor)
            munmap(presence->credentials->anchor, 1);
        if (presence->domain_anchor)
            munmap(presence->domain_anchor, 1);
        munmap(presence->credentials, 1);
    }
    if (presence_fd(presence, NULL) >= 0)
        close(presence->fd);
}

void presence_repair(struct presence *presence)
{
    DEFER_CANCELLATION();
    uint64_t token = CMM_LOAD_SHARED(presence->credentials->token);
    bool writer = is_writer(presence);

    if (presence_fd(presence, NULL) >= 0 && (!writer || (token && !(token & TOKEN_WEAK))))
        return;
    pthread_mutex_lock(&writers_lock);
    if (presence_fd(presence, NULL) < 0)
        CMM_STORE_SHARED(presence->fd, open_at(presence, presence->path,
                                               (writer ? O_RDWR : O_RDONLY) | O_NOFOLLOW));
    if (writer && !presence->credentials->token)
        draw_token(presence, getppid());
    else
        lock_weakly(presence, F_RDLCK);
    pthread_mutex_unlock(&writers_lock);
}

static bool token_unlocked(int fd, uint64_t token)
{
    struct flock lock = lock_span(F_WRLCK, token, token + 1);

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

bool presence_alive(const struct presence *presence, uint64_t token)
{
    uint64_t own = CMM_LOAD_SHARED(presence->credentials->token);
    uint32_t domain = token_domain(token);

    if (token >= TOKEN_END || token == own)
        return token == own;

    int fd = presence_fd(presence, NULL);
    if (fd >= 0 && !token_unlocked(fd, token))
        return true;
    /* Without a token, this may be a child in a new namespace that has yet to find out. */
    if (token & TOKEN_WEAK && own && domain == CMM_LOAD_SHARED(presence->domain))
        return !token_process_ended(token);
    if (fd < 0 || (token & TOKEN_WEAK && !lock_absent(fd, LOCK_ATTACHED, domain)))
        return true;
    /* If the program closed the descriptor meanwhile, the answers may be of another file. */
    return !is_our_file(presence, fd, NULL);
}

uint64_t presence_master(const struct presence *presence)
{
    uint32_t start;
    pid_t master = process_master(&start);

    return master ? weak_token(presence->domain, start, master) : 0;
}

bool presence_master_runs(uint64_t master)
{
    return master && (token_domain(master) != process_domain() || !token_process_ended(master));
}

int32_t presence_pid(uint64_t token)
{
    return (int32_t)(token & PID_MASK);
}

/* Sets the bit of each process with a token in [start, end). The kernel names one lock a time. */
static void find_tokens(int fd, uint64_t own, uint64_t start, uint64_t end, uint64_t *pids)
{
    while (start < end) {
        struct flock lock = lock_span(F_WRLCK, start, end);

        if (fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK || lock.l_len != 1)
            return;
        uint64_t token = (uint64_t)lock.l_start, pid = token & PID_MASK;
        if (token != own)
            pids[pid / 64] |= UINT64_C(1) << pid % 64;
        /* Recursing into the smaller side bounds the depth. */
        if (token - start < end - token) {
            find_tokens(fd, own, start, token, pids);
            start = token + 1;
        } else {
            find_tokens(fd, own, token + 1, end, pids);
            end = token;
        }
    }
}

enum larder_status presence_list(const struct presence *presence, int32_t *pids, size_t capacity,
                                 size_t *count)
{
    size_t words = (PID_MASK + 1) / 64;
    int fd = presence_fd(presence, NULL);

    if (fd < 0)
        return presence_refuse_closed();

    uint64_t *found = calloc(words, sizeof *found);
    if (!found)
        return fail_errno("cannot list the attached processes: %m");
    find_tokens(fd, presence->credentials->token, 0, TOKEN_END, found);
    *count = 0;
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = found[word]; bits; bits &= bits - 1, ++*count)
            if (*count < capacity)
                pids[*count] = (int32_t)(word * 64) + __builtin_ctzll(bits);
    free(found);
    return LARDER_OK;
}
