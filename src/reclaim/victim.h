/* Choosing a segment to evict from, and how hard. */
#ifndef RECLAIM_VICTIM_H
#define RECLAIM_VICTIM_H

#include "reclaim/clean.h"

enum pick {
    PICK_NONE,  /* No sealed segment has anything that the policy may evict. */
    PICK_AGAIN, /* The search is not over, or another lane was quicker. */
    PICK_TAKEN, /* The lane has a victim. */
};

/* Which values to spill from the segments whose turn is next. */
struct verdict verdict_to_spill(struct arena *arena);

/*
 * Takes the policy's choice, or a segment that it has chosen for a spiller. After a run of those
 * that has freed too little, which is shorter if `hurried`, it searches the log for the coldest
 * items instead.
 */
enum pick victim_take(struct write *write, const struct survey *survey, bool hurried);

/* Takes the survey's rich segment, and as a rule evicts nothing from it. */
enum pick victim_take_rich(struct write *write, const struct survey *survey);

/* Takes a candidate with a severity of EVICT_SMALL or more. */
enum pick victim_force(struct write *write, struct candidate victim, enum severity severity,
                       bool spares_untimed);

#endif
