/* The terminal while top runs. Panels draw line after line, and what does not fit is cut off. */
#ifndef TOP_SCREEN_H
#define TOP_SCREEN_H

#include "output/table.h"

enum ink { INK_PLAIN, INK_BOLD, INK_FAINT, INK_HEADING, INK_BLUE, INK_GREEN, INK_YELLOW };

enum press { PRESS_NONE, PRESS_OTHER, PRESS_QUIT, PRESS_UP, PRESS_DOWN };

/* Switches the terminal to full-screen mode. It is restored before any message is printed. */
void screen_open(void);
void screen_close(void);

/* A frame is drawn from the top, and shown with a footer on the last line. */
void screen_begin(void);
void screen_show(const char *footer);

/* Gives PRESS_NONE if no key came in time. */
enum press screen_wait(uint64_t ms);

/* The columns left on this line, and the lines left on the screen, this one included. */
int screen_columns_left(void);
int screen_lines_left(void);

/* The text must be printable, as cell_text() makes it. */
void screen_print(enum ink ink, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A cell, right-aligned in `width` columns. */
void screen_cell(enum ink ink, int width, struct cell cell);
void screen_newline(void);

/* A table under its headings, with one row in bold unless `marked` is SIZE_MAX. */
void screen_table(const struct table *table, size_t marked);

#endif
