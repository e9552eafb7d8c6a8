/*
 * Changes to a test's surroundings: its user, mounts and namespaces. They end with its process.
 * Most take root, so the calls that return whether they worked belong in NEEDS().
 */
#ifndef SUPPORT_MACHINE_H
#define SUPPORT_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* Ids that have no name on the machine. */
#define WEB_USER 61001
#define OTHER_USER 61002

/* Drops root for good, taking this id as both user and group. */
void become(unsigned user);

/* Enters a mount namespace whose later mounts no other process sees. */
bool private_mounts(void);

/* Mounts a private, empty tmpfs of this size on the caches' folder. */
bool small_shm(uint64_t bytes);

/* Whether unshare(flags) would work. The caller stays where it is. */
bool can_unshare(unsigned flags);

/* Hides a file behind one with this text. Call private_mounts() first. */
bool cover_file(const char *path, const char *text);

/* Creates or replaces the file, in one write(). */
bool write_file(const char *path, const char *text);

#endif
