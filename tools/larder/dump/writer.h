/* Writes a dump, in constant memory. After any call, out->problem tells of a failure. */
#ifndef DUMP_WRITER_H
#define DUMP_WRITER_H

#include "dump/blocks.h"

/* Begins a dump. Set out->file, and zero the rest. */
void dump_write_start(struct blocks *out, const struct dump_origin *origin);

/* Writes a string, or begins a collection, whose members and their end must follow. */
void dump_write_item(struct blocks *out, const struct dump_item *item);
void dump_write_member(struct blocks *out, const struct dump_member *member);

/* Ends a collection with DUMP_END, or cancels it with DUMP_VOID. */
void dump_write_members_end(struct blocks *out, enum dump_mark mark);

/* Ends the dump, and flushes the file. */
void dump_write_finish(struct blocks *out);

#endif
