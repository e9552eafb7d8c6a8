#include "serve/baton.h"

#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

#include "serve/bell.h"

enum {
    TICK_NS = 500 * 1000, /* An offer that is seen at two ticks in a row is taken. */
    TICKS_BEFORE_DOZING = 40,
    ASIDE_MAX = 128, /* Past this, slow work holds up the loop. Each may hold a reply of 1 GiB. */
    SPARES_MAX = 4,
};

static const struct baton_roles *roles;

/* Odd while the lead is on offer. Whoever raises it to the next even number has the lead. */
static _Atomic uint64_t offer;
static struct client *offered_client;
static _Atomic uint64_t given_up; /* An offer whose thread is about to sleep. */

/* One spare thread holds the post, and stands by. The others wait for it. */
static pthread_mutex_t post = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint spares, aside;
static atomic_bool dozing;
static int bell;

static __thread struct {
    uint64_t offer; /* Or 0. */
    struct client *client;
    jmp_buf deposed;
} own;

/* Order: this store and load pair with the opposite two in doze(). One side sees the other's. */
void baton_offer(struct client *client)
{
    own.client = offered_client = client;
    own.offer = atomic_load_explicit(&offer, memory_order_relaxed) + 1;
    offer = own.offer;
    if (dozing && atomic_exchange(&dozing, false))
        bell_ring(bell);
}

void baton_keep(void)
{
    uint64_t made = own.offer;

    own.offer = 0;
    if (!atomic_compare_exchange_strong(&offer, &made, made + 1))
        longjmp(own.deposed, 1);
}

/* The library calls this before it sleeps, so there is no need to wait for two ticks. */
static void give_up(void)
{
    if (own.offer && own.offer == offer && atomic_exchange(&given_up, own.offer) != own.offer)
        bell_ring(bell);
}

static void nap(const struct timespec *limit)
{
    if (ppoll(&(struct pollfd){bell, POLLIN}, 1, limit, NULL) > 0)
        bell_silence(bell);
}

static void doze(uint64_t seen)
{
    dozing = true;
    if (offer == seen)
        nap(NULL);
    dozing = false;
}

/* Returns once this thread has the lead. */
static void stand_by(void)
{
    unsigned still = 0; /* Ticks at which the offer has been the same. */

    pthread_mutex_lock(&post);
    for (uint64_t seen = 0;;) {
        uint64_t now = offer;
        bool stuck = now % 2 && (now == seen || now == given_up);

        if (stuck && aside < ASIDE_MAX && atomic_compare_exchange_strong(&offer, &now, now + 1))
            break;
        still = now == seen ? still + 1 : 0;
        seen = now;
        if (still >= TICKS_BEFORE_DOZING && now % 2 == 0)
            doze(seen);
        else
            nap(&(struct timespec){.tv_nsec = TICK_NS});
    }
    aside++;
    pthread_mutex_unlock(&post);
}

static void *spare(void *arg);

/* If no thread can be started, the next that finishes its work aside stands by. */
static void add_spare(void)
{
    pthread_t thread;

    spares++;
    if (pthread_create(&thread, NULL, spare, NULL) == 0)
        pthread_detach(thread);
    else
        spares--;
}

/* Returns once this thread has lost the lead, and finished the work that it had. */
static void lead(void)
{
    if (!spares)
        add_spare();
    if (!setjmp(own.deposed))
        roles->lead();
    if (own.client)
        roles->hand_back(own.client);
    aside--;
}

static void take_over(void)
{
    stand_by();
    spares--;
    if (offered_client)
        roles->set_aside(offered_client);
    lead();
}

static void *spare(void *arg)
{
    do
        take_over();
    while (++spares <= SPARES_MAX);
    spares--;
    roles->retire();
    return arg;
}

void baton_start(const struct baton_roles *given)
{
    roles = given;
    bell = bell_new();
    larder_before_sleeping(give_up);
    for (lead();; take_over())
        spares++;
}
