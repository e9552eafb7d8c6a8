/* One pass over the segment table. There are no queues or counts to keep right through a crash. */
#ifndef LOG_SURVEY_H
#define LOG_SURVEY_H

#include "log/segment.h"

/* A sealed segment that is not pinned, or NO_SEGMENT. */
struct candidate {
    uint32_t segment;
    uint64_t state;
    uint64_t score; /* The least wins. */
};

struct survey {
    uint32_t free;
    uint32_t sealed[QUEUES];
    uint64_t items;           /* In the sealed segments. */
    bool obstructed;          /* Some reclaimable space is pinned, or being cleaned. */
    bool rich;                /* `richest` is worth cleaning before evicting any live item. */
    struct candidate richest; /* The one with the most dead or expired bytes. */

    /* Among the segments that are eligible for eviction: */
    struct candidate oldest[QUEUES], soonest, random;
};

/* With timed_only, a segment is eligible only if some value in it has a deadline. */
void log_survey(struct arena *arena, bool timed_only, struct survey *survey);

static inline struct candidate survey_oldest(const struct survey *survey)
{
    return survey->oldest[survey->oldest[1].score < survey->oldest[0].score];
}

/* Where the log's bytes are. The part of `live` that is not `payload` is headers and padding. */
struct usage {
    uint64_t items, payload, live, dead, free;
};

void log_usage(struct arena *arena, struct usage *usage);

#endif
