/*
 * The steps of a migration that do not touch keys: planning it, installing pages, and advancing the
 * frontier. Each is one compare-and-swap that any writer may make, so none waits for another.
 */
#ifndef INDEX_MIGRATION_H
#define INDEX_MIGRATION_H

#include "index/pages.h"

/* The index at one instant. */
struct migration {
    uint64_t shape;
    uint64_t plan;      /* The next table's word in `pages`. */
    uint32_t pages;     /* Of the present table. */
    uint32_t new_pages; /* Of the next one, or 0 if no migration is planned. */
};

static inline struct migration migration_read(const struct arena *arena)
{
    struct migration now;

    do {
        now.shape = index_shape(arena);

        uint32_t generation = generation_of(now.shape);
        now.plan = shared_acquire(&index_control(arena)->pages[(generation + 1) % 2]);
        now.pages = MAX(table_pages(arena, generation), 1);
        now.new_pages = generation_of(now.plan) == generation + 1 ? (uint32_t)now.plan : 0;
    } while (!shape_holds(arena, now.shape));
    return now;
}

/* Plans a table of `pages` pages, unless the index has changed since it was `seen`. */
void migration_plan(struct arena *arena, const struct migration *seen, uint32_t pages);

/* Makes every plan fail that is being considered now, as it assumes a greater pool. */
void migration_veto(struct arena *arena);

enum install {
    INSTALL_DONE,     /* The frontier may advance once its page is empty. */
    INSTALL_MORE,     /* Call again. */
    INSTALL_NO_SPACE, /* No more than `keep` segments are free. */
};

/* Installs one of the new pages that the frontier needs before it can advance. */
enum install migration_install(struct arena *arena, struct lane *lane, const struct migration *seen,
                               unsigned keep);

/* Gives the first of `count` buckets of the draining page that nobody else has been given. */
uint32_t migration_ticket(struct arena *arena, uint64_t shape, uint32_t count);

/*
 * Advances the frontier, after INSTALL_DONE. If a page is draining, the caller has it in
 * PIN_OLD_PAGE, and has found it empty.
 */
void migration_advance(struct arena *arena, struct lane *lane, const struct migration *seen);

/*
 * If this segment is a page that the index does not need, gives it to the cleaner. That includes
 * one which `lane`, if not NULL, has claimed and not installed. Any number may be given.
 */
void page_release(struct arena *arena, const struct lane *lane, uint64_t segment);

/* Is this page of the index in use, or yet to be? */
bool page_is_needed(struct arena *arena, uint32_t segment);

/* Keeps a page of this shape from being reused, for a caller with no lane. A death meanwhile leaks
 * the page. */
bool page_hold(struct arena *arena, uint32_t segment, uint64_t shape);
void page_let_go(struct arena *arena, uint32_t segment);

/* Is this segment the given page of a table? */
bool page_is(struct arena *arena, uint32_t segment, uint32_t generation, uint32_t page);

/* Gives a new arena its first table, of one page. */
void index_format(struct arena *arena);

#endif
