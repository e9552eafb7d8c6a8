/* Going back to the start of a trial, which is much quicker than setting it up again. */
#ifndef FAULTS_SCENE_H
#define FAULTS_SCENE_H

#include "faults/victim.h"

/* Copies the cache, its disk, its handle, the trial and the world. Nothing has been resized. */
void scene_save(struct larder *cache);

/* Puts them back, and returns the handle. It must still be open, on a file that is as long. */
struct larder *scene_restore(void);

#endif
