#ifndef SERVE_LOOP_H
#define SERVE_LOOP_H

/* Makes what sources need. Call it before any thread starts. */
void loop_start(void);

/* Serves until SIGTERM or SIGINT, and then exits. */
_Noreturn void loop_run(void);

#endif
