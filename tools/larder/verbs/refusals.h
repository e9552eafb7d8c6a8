/* The errors for words that name no verb. */
#ifndef VERBS_REFUSALS_H
#define VERBS_REFUSALS_H

#include "verbs/verbs.h"

/* For a command of Redis that larder lacks, the error says why. */
_Noreturn void refuse_unknown(struct request *r);

/* `sibling` is another subcommand of the same verb. */
_Noreturn void refuse_subcommand(struct request *r, const struct verb *sibling);

#endif
