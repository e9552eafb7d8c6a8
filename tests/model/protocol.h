/*
 * The protocol. Each function models the one of its name in src/, access for access.
 *
 * Left out are counts, tickets and budgets, which are advisory; epochs; and damage.
 */
#ifndef MODEL_PROTOCOL_H
#define MODEL_PROTOCOL_H

#include "guards.h"
#include "steps.h"

struct spot {
    word segment; /* 0 if there is none. */
    word page;    /* The stamped number of the page that it is taken for. */
};

struct place {
    struct spot spot;
    word slot, key, shape;
    bool draining;
};

/* Nothing was found if the word is 0. */
struct snapshot {
    struct place place;
    word word, record;
};

struct route {
    word first;
    bool draining;
};

#define NOTHING ((struct snapshot){0})

/* ---- lookup.c ---- */

word table_pages(word generation);
struct spot page_find(word generation, word page);
struct spot home_find(word generation, word hash);
struct route route_of(word shape, word hash);

/* probe_start() and probe_next(): visits slots until the visitor has found something. */
typedef struct snapshot visitor(struct place place, const void *argument);
struct snapshot probe(word key, visitor *visit, const void *argument);

struct snapshot index_locate(word key, word location);
struct snapshot snapshot_take(struct place place);
struct snapshot snapshot_match(struct place place);
struct snapshot snapshot_find(word key);
bool snapshot_unchanged(struct snapshot snapshot);
bool snapshot_pin(struct snapshot snapshot);
bool is_expired(struct snapshot snapshot);
struct spot plain_home(struct place place);

/* ---- change.c ---- */

/* The basis of a change that only marks a slot. */
#define NO_WRITE (ANY_VALUE + 1)

bool place_pin(struct place place);
struct place spot_vacancy(struct place place);
struct place index_vacancy(word key);
struct place index_claim(struct place place, word slot);
bool index_change(struct snapshot old, word slot, word basis);
void index_warm(struct snapshot seen);
bool index_mark_unpinned(struct snapshot seen);
bool store_insert(struct place vacancy, word slot);

/* ---- move.c ---- */

void move_key(struct place old, word seen);
void move_finish(struct place old, word moved);
void move_help(struct place old, word moved);
void move_recover(void);

/* ---- migration.c ---- */

struct migration {
    word shape, plan, pages, new_pages;
};

enum progress { PROGRESS_ALL, PROGRESS_SOME, PROGRESS_NO_SPACE };

struct migration migration_read(void);
void migration_plan(struct migration seen, word pages);
void migration_veto(void);
enum progress migration_install(struct migration seen);
void migration_advance(struct migration seen);
void page_release(bool in_lane, word segment);
bool page_hold(word segment, word shape);
void page_let_go(word segment);

#endif
