/* Races larder against a list of peers, and reports a ratio for each. */
#ifndef BENCH_LINEUP_H
#define BENCH_LINEUP_H

#include "peers/peer.h"
#include "race.h"

struct rival {
    const struct peer *peer;
    double target; /* The least that larder's rate should be, in times the peer's, or 0 for none. */
};

struct script;

struct lineup {
    const char *title; /* Of its column in the table of times. */
    const struct rival *rivals;
    size_t count;
    /* Starts a peer's store, and gives its job. */
    struct job (*prepare)(const struct peer *peer, const struct script *script);
    const struct script *script;
    bool charted; /* It has a panel in the chart too. */
};

/* A peer that is left out gets a row that says why. */
void lineup_run(const struct lineup *lineup);

#endif
