/*
 * One thread at a time, the leader, runs the event loop and owns the server's state. Before work
 * that could be slow, it offers the lead. If the work lasts, a thread that stands by takes the lead
 * over, and the old leader finishes that work aside. So nothing has to guess what will be slow: a
 * big key, a script, a disk and a stopped writer are all alike.
 */
#ifndef SERVE_BATON_H
#define SERVE_BATON_H

struct client;

struct baton_roles {
    void (*lead)(void); /* Runs the loop, and does not return. */

    /* Each gets the client whose work was slow. The new leader calls the first. */
    void (*set_aside)(struct client *client);
    void (*hand_back)(struct client *client); /* The old leader calls this, perhaps even sooner. */

    void (*retire)(void); /* A thread that is not needed calls this before it ends. */
};

/* Makes the calling thread the first leader. */
_Noreturn void baton_start(const struct baton_roles *roles);

/* Until baton_keep(), the thread may touch only this client, which may be NULL, and the caches. */
void baton_offer(struct client *client);

/* Does not return if the lead has been taken. */
void baton_keep(void);

#endif
