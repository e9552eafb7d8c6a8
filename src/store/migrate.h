/* Carrying out a migration of the index, a little at a time. Any writer may. */
#ifndef STORE_MIGRATE_H
#define STORE_MIGRATE_H

#include "index/migration.h"
#include "store/write.h"

enum migrated {
    MIGRATED_ALL,      /* No migration is under way. */
    MIGRATED_SOME,     /* The work allowed has been done. */
    MIGRATED_NO_SPACE, /* A new page is needed, or a slot in one. */
};

/*
 * Does about the work of draining this many buckets. New pages leave `keep` segments free. Uses
 * every pin but PIN_KEY.
 */
enum migrated store_migrate(struct write *write, uint64_t buckets, unsigned keep);

#endif
