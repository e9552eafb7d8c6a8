#include "arena/liveness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <urcu/uatomic.h>

#include "arena/file.h"
#include "arena/locks.h"
#include "arena/process.h"
#include "base/cancel.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/random.h"

#define PID_BITS 22
#define PID_MASK ((UINT64_C(1) << PID_BITS) - 1)
#define DOMAIN_SHIFT (PID_BITS + START_BITS)
#define TOKEN_WEAK (UINT64_C(1) << (DOMAIN_SHIFT + DOMAIN_BITS))
#define TOKEN_END LOCK_BASE

_Static_assert(2 * TOKEN_WEAK == TOKEN_END, "the fields fill a token");

/* Guards the list, and keeps a fork from inheriting a lock that is half set up. */
static pthread_mutex_t writers_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, liveness) writers;
static pid_t forking_process;

static struct credentials reader_credentials, private_credentials = {.token = 1};

static bool is_our_file(const struct liveness *liveness, int fd, struct stat *file)
{
    struct stat unwanted;

    file = file ? file : &unwanted;
    return fd >= 0 && fstat(fd, file) == 0 && file->st_dev == liveness->device &&
           file->st_ino == liveness->inode;
}

int liveness_fd(const struct liveness *liveness, struct stat *file)
{
    int fd = uatomic_read(&liveness->fd);

    return is_our_file(liveness, fd, file) ? fd : -1;
}

enum larder_status liveness_refuse_closed(void)
{
    return fail(LARDER_SYSTEM, "the program has closed the handle's descriptor, and the cache's "
                               "file cannot be opened again; leave the descriptor open");
}

/* Opens `path` as a new open file description. Returns -1 unless it is still our file. */
static int open_at(const struct liveness *liveness, const char *path, int flags)
{
    int fd = path ? file_open(path, flags) : -1;

    if (fd < 0 || is_our_file(liveness, fd, NULL))
        return fd;
    close(fd);
    return -1;
}

/* Opens our file again for reading: through /proc/self/fd, or failing that by its path. */
static int open_again(const struct liveness *liveness)
{
    int own = liveness_fd(liveness, NULL);
    char self[32];

    snprintf(self, sizeof self, "/proc/self/fd/%d", own);

    int fd = own < 0 ? -1 : open_at(liveness, self, O_RDONLY);
    return fd >= 0 ? fd : open_at(liveness, liveness->path, O_RDONLY | O_NOFOLLOW);
}

/* A mapping that does nothing but keep a description, and so its locks, alive. */
static void *anchor_of(int fd)
{
    void *anchor = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);

    return anchor == MAP_FAILED ? NULL : anchor;
}

/* Makes sure that LOCK_ATTACHED is posted for this process's PID domain. */
static bool enter_domain(struct liveness *liveness, pid_t parent)
{
    uint32_t domain = process_domain();

    /* A process whose parent is in another PID namespace sees 0 for its parent. */
    if (!domain && liveness->pid == parent && getppid() != 0)
        domain = liveness->domain;
    if (domain && domain == liveness->domain)
        return true;

    /* An inherited description would keep the lock after the new domain's processes have gone. */
    int fresh = liveness->pid ? open_again(liveness) : -1;
    int fd = fresh >= 0 ? fresh : liveness_fd(liveness, NULL);

    domain = domain ? domain : process_invent_domain();
    void *anchor = lock_post(fd, LOCK_ATTACHED, domain) ? anchor_of(fd) : NULL;
    if (fresh >= 0)
        close(fresh);
    if (!anchor)
        return false;
    if (liveness->domain_anchor)
        munmap(liveness->domain_anchor, 1);
    liveness->domain_anchor = anchor;
    uatomic_set(&liveness->domain, domain);
    return true;
}

static uint64_t draw_strong_token(struct liveness *liveness)
{
    int fd = open_again(liveness);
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
    liveness->credentials->anchor = anchor;
    return anchor ? token : 0;
}

/*
 * A weak token's lock is optional: it saves others the second check, and lets liveness_list() find
 * this process.
 */
static void lock_weakly(const struct liveness *liveness, short type)
{
    uint64_t token = liveness->credentials->token;
    struct flock lock = lock_span(type, token, token + 1);

    if (token & TOKEN_WEAK)
        fcntl(liveness_fd(liveness, NULL), F_SETLK, &lock);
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
    return process_ended(liveness_pid(token), (token >> PID_BITS) % (1U << START_BITS));
}

static void draw_token(struct liveness *liveness, pid_t parent)
{
    bool in_domain = enter_domain(liveness, parent);
    uint64_t token = draw_strong_token(liveness);

    if (!in_domain)
        uatomic_set(&liveness->domain, 0);
    else if (!token)
        token = weak_token(liveness->domain, process_start(), getpid());
    liveness->pid = getpid();
    uatomic_set(&liveness->credentials->token, token);
    lock_weakly(liveness, F_RDLCK);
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

/* A forked child draws its tokens at once, since a worker often gives up its privileges next. */
static void start_child(void)
{
    DEFER_CANCELLATION();
    struct liveness *liveness;

    random_forget();
    clock_start();
    LIST_FOREACH (liveness, &writers, link) {
        *liveness->credentials = (struct credentials){0};
        liveness->own = (struct own){0};
        draw_token(liveness, forking_process);
    }
    after_fork();
}

static void start_process(void)
{
    pthread_atfork(before_fork, after_fork, start_child);
}

void liveness_start(struct liveness *liveness, int fd, const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat file = {0};

    pthread_once(&once, start_process);
    fstat(fd, &file);
    *liveness = (struct liveness){.credentials = &reader_credentials,
                                  .fd = fd,
                                  .device = file.st_dev,
                                  .inode = file.st_ino,
                                  .path = path};
}

enum larder_status liveness_join(struct liveness *liveness)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        return fail_errno("cannot map a page for the handle: %m; raise `ulimit -v`");
    madvise(page, 1, MADV_WIPEONFORK);
    liveness->credentials = page;

    pthread_mutex_lock(&writers_lock);
    draw_token(liveness, 0);
    LIST_INSERT_HEAD(&writers, liveness, link);
    pthread_mutex_unlock(&writers_lock);
    if (!liveness->domain)
        return fail(LARDER_SYSTEM, "cannot lock a byte of the cache's file; keep it in /dev/shm or "
                                   "on a local file system");
    return LARDER_OK;
}

void liveness_join_privately(struct liveness *liveness, bool writer)
{
    liveness->credentials = writer ? &private_credentials : &reader_credentials;
}

static bool is_writer(const struct liveness *liveness)
{
    return liveness->credentials != &reader_credentials &&
           liveness->credentials != &private_credentials;
}

void liveness_end(struct liveness *liveness)
{
    if (is_writer(liveness)) {
        pthread_mutex_lock(&writers_lock);
        LIST_REMOVE(liveness, link);
        pthread_mutex_unlock(&writers_lock);
        lock_weakly(liveness, F_UNLCK);
        if (liveness->credentials->anchor)
            munmap(liveness->credentials->anchor, 1);
        if (liveness->domain_anchor)
            munmap(liveness->domain_anchor, 1);
        munmap(liveness->credentials, 1);
    }
    if (liveness_fd(liveness, NULL) >= 0)
        close(liveness->fd);
}

void liveness_repair(struct liveness *liveness)
{
    DEFER_CANCELLATION();
    uint64_t token = uatomic_read(&liveness->credentials->token);
    bool writer = is_writer(liveness);

    if (liveness_fd(liveness, NULL) >= 0 && (!writer || (token && !(token & TOKEN_WEAK))))
        return;
    pthread_mutex_lock(&writers_lock);
    if (liveness_fd(liveness, NULL) < 0)
        uatomic_set(&liveness->fd,
                    open_at(liveness, liveness->path, (writer ? O_RDWR : O_RDONLY) | O_NOFOLLOW));
    if (writer && !liveness->credentials->token)
        draw_token(liveness, getppid());
    else
        lock_weakly(liveness, F_RDLCK);
    pthread_mutex_unlock(&writers_lock);
}

static bool token_unlocked(int fd, uint64_t token)
{
    struct flock lock = lock_span(F_WRLCK, token, token + 1);

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

bool liveness_alive(const struct liveness *liveness, uint64_t token)
{
    uint64_t own = uatomic_read(&liveness->credentials->token);
    uint32_t domain = token_domain(token);

    if (token >= TOKEN_END || token == own)
        return token == own;

    int fd = liveness_fd(liveness, NULL);
    if (fd >= 0 && !token_unlocked(fd, token))
        return true;
    /*
     * With no token of our own, we may be a child in a new namespace, whose `domain` is out of
     * date.
     */
    if (token & TOKEN_WEAK && own && domain == uatomic_read(&liveness->domain))
        return !token_process_ended(token);
    if (fd < 0 || (token & TOKEN_WEAK && !lock_absent(fd, LOCK_ATTACHED, domain)))
        return true;
    /* If the program closed the descriptor meanwhile, the answers may be of another file. */
    return !is_our_file(liveness, fd, NULL);
}

bool liveness_is_own(uint64_t token)
{
    const struct liveness *liveness;
    bool own = false;

    pthread_mutex_lock(&writers_lock);
    LIST_FOREACH (liveness, &writers, link)
        own |= uatomic_read(&liveness->credentials->token) == token;
    pthread_mutex_unlock(&writers_lock);
    return own;
}

uint64_t liveness_master(const struct liveness *liveness)
{
    uint32_t start;
    pid_t master = process_master(&start);

    return master ? weak_token(liveness->domain, start, master) : 0;
}

bool liveness_master_runs(uint64_t master)
{
    return master && (token_domain(master) != process_domain() || !token_process_ended(master));
}

int32_t liveness_pid(uint64_t token)
{
    return (int32_t)(token & PID_MASK);
}

/*
 * Sets the bit of each process with a token in [start, end). The kernel reports one lock per query.
 */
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

enum larder_status liveness_list(const struct liveness *liveness, int32_t *pids, size_t capacity,
                                 size_t *count)
{
    size_t words = (PID_MASK + 1) / 64;
    int fd = liveness_fd(liveness, NULL);

    if (fd < 0)
        return liveness_refuse_closed();

    uint64_t *found = calloc(words, sizeof *found);
    if (!found)
        return fail_errno("cannot list the attached processes: %m");
    find_tokens(fd, liveness->credentials->token, 0, TOKEN_END, found);
    *count = 0;
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = found[word]; bits; bits &= bits - 1, ++*count)
            if (*count < capacity)
                pids[*count] = (int32_t)(word * 64) + __builtin_ctzll(bits);
    free(found);
    return LARDER_OK;
}
