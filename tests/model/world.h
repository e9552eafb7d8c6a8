/*
 * Everything that the processes share, and what must be true of it.
 *
 * A page is one bucket, so probes do not overflow. Each record is a segment of its own, which is
 * reused as soon as no slot points to it and no lane pins it.
 */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include "words.h"

#define PROCESSES 4 /* Each has the lane of its number. */
#define KEYS 2
#define HASHES 4
#define PAGES 2 /* The most that a table has. */
#define SLOTS 5
#define SEGMENTS 6  /* For pages. 0 is none. */
#define LOCATIONS 8 /* 0 is none, and the last has rubbish. */

#define FAULTS(X)                                                                                  \
    X(NO_FAULT, "nothing is wrong")                                                                \
    X(LOST_KEY, "a key has no slot that a reader would find")                                      \
    X(TWO_SLOTS, "a key has two committed slots")                                                  \
    X(STALE_SLOT, "a slot gives a key a value that it does not have")                              \
    X(WRONG_ANSWER, "a call gave a value that the key never had during it")                        \
    X(LOST_UPDATE, "a write rests on a value that the key no longer has")                          \
    X(REVIVED, "an item was both reported expired and renewed")                                    \
    X(WILD_WRITE, "a page was written after it was freed")                                         \
    X(MISSING_PAGE, "a page that the shape needs is not there")                                    \
    X(LEAKED_PAGE, "all have finished, and a page is neither used nor released")                   \
    X(LEAKED_SLOT, "all have finished, and a move has not")                                        \
    X(LIVE_VICTIM, "the cleaner has finished with a record that a slot points to")                 \
    X(BAD_SCAN, "a scan gave a lasting key twice, or never")                                       \
    X(GREEDY_PLAN, "a plan is for a pool that has since lost more than one segment")               \
    X(BLOCKED, "a process cannot finish alone")                                                    \
    X(BAD_SCENARIO, "the scenario does not fit the model")

#define AS_FAULT(name, text) name,
enum fault { FAULTS(AS_FAULT) };

enum pin { PIN_KEY, PIN_OTHER, PIN_PAGE, PIN_OLD_PAGE, PINS };

struct lane {
    word pin[PINS];
    word opening, moving_key, moving_word;
    word writing; /* The location of the record in its open segment. */
};

/* What the checker remembers of a process's call. */
struct witness {
    word key;
    word values;  /* A bit for each value that the key has had since the call began. */
    word watched; /* The location whose version it has loaded, until that is reused. */
    word given;   /* A bit for each key that its scan has given. */
};

struct world {
    word shape;
    word pages[2], directory[2][PAGES];
    word pool; /* How many pages a plan may ask for. */
    word state[SEGMENTS], slot[SEGMENTS][SLOTS];
    word record[LOCATIONS];
    word struck; /* The clock has passed the deadline. */
    struct lane lane[PROCESSES];

    /* The rest is the checker's. No step of the protocol depends on it. */
    word value[KEYS];       /* What each key holds, by the writes that have taken effect. */
    word tenant[SEGMENTS];  /* The page that each segment was claimed for, until it is freed. */
    word reported, renewed; /* A bit for each value that was reported expired, or touched. */
    word killed;            /* A bit for each process. */
    word fault;
    struct witness witness[PROCESSES];
};

/* How a world starts. */
struct setting {
    word pages, new_pages; /* With new pages, a migration is planned. */
    word spares;           /* Free segments. */
    bool prepared;         /* The new pages are installed, and no other table will be planned. */
    word records[KEYS];    /* For each key, ABSENT or a value with any flags. */
    word hashes[KEYS];
};

extern struct setting setting;

static inline word page_of(word hash, word pages)
{
    return hash * pages / HASHES;
}

void world_start(struct world *world);

void world_fail_if(struct world *world, bool condition, enum fault fault);

/* Checks what must hold after every step. */
void world_check(struct world *world);

/* Checks what must hold once every process has finished or been recovered. */
void world_check_end(struct world *world);

/* Does a slot that a reader would believe, or a claim, point to this location? */
bool world_points_to(const struct world *world, word location);

bool world_pins(const struct world *world, enum pin first, enum pin last, word number);

/* What may happen between any two steps: the clock strikes, or the cleaner frees a segment. */
#define EVENTS SEGMENTS

bool event_is_possible(const struct world *world, unsigned event);
void event_happen(struct world *world, unsigned event);
const char *event_name(unsigned event);

#endif
