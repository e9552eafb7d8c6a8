/*
 * Ranking the sealed segments. There are no queues to keep right through a crash. Instead each
 * group of segments, and each district of groups, has a summary, which is worked out again when its
 * segments have changed. Summaries are hints: a candidate's state is read afresh.
 */
#ifndef LOG_SURVEY_H
#define LOG_SURVEY_H

#include "log/segment.h"

/* A sealed segment that is not pinned, or NO_SEGMENT. */
struct candidate {
    uint32_t segment;
    uint64_t state;
};

struct survey {
    struct candidate best[RANKS];
    uint32_t sealed[QUEUES];
    struct backlog backlog;
    uint64_t live;   /* Bytes that are not known to be dead or expired. */
    uint64_t gain;   /* The dead or expired bytes of the richest segment. */
    bool rich;       /* That one is worth cleaning before evicting any live item. */
    bool complete;   /* Every segment has been considered. */
    bool obstructed; /* Some reclaimable space is pinned, or being cleaned. */
};

/*
 * Summarises up to `groups` groups afresh, and ranks the segments. Returns false if that was too
 * few to be sure of the best, and found nothing rich. Then call it again.
 */
bool log_survey(struct arena *arena, const struct lane *lane, unsigned groups,
                struct survey *survey);

/* Makes the next surveys read every segment's entry. */
void survey_distrust(struct arena *arena);

/* The oldest segment, or with timed_only, the oldest in which some value has a deadline. */
struct candidate survey_oldest(const struct survey *survey, bool timed_only);

/* The same, or else any other segment that may have something to evict. */
struct candidate survey_evictable(const struct survey *survey, bool timed_only);

/* A random one of the same. If a few tries find none, the oldest. */
struct candidate survey_random(struct arena *arena, const struct survey *survey, bool timed_only);

#endif
