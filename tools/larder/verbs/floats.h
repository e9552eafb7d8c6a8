/* Words that are floating-point numbers. */
#ifndef VERBS_FLOATS_H
#define VERBS_FLOATS_H

#include "verbs/request.h"

double word_score(struct request *r, size_t n);

/* Bounds such as 1.5, (1.5 and -inf. */
struct larder_scores word_scores(struct request *r, size_t min, size_t max);

/* Redis counts in long doubles, so that 0.1 and 0.2 make 0.3. A zero byte follows the word. */
bool word_read_float(const struct larder_member *word, long double *number);
long double word_float(struct request *r, size_t n);

/* Gives a sum as Redis writes it, in r->value. Refuses one that is not finite. */
struct larder_member float_text(struct request *r, long double sum);

#endif
