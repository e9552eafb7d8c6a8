/* The HTML elements of a report. All text that they are given is escaped. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "output/table.h"

void html_page_begin(FILE *out, const char *title, const char *subtitle);
void html_page_end(FILE *out);

/* A half that has no other beside it takes the whole width. */
enum html_width { HTML_HALF, HTML_FULL };

/* HTML_FULL if the table has a text, such as a long key, that would wrap in half of the page. */
enum html_width html_width_for(const struct table *table);

void html_section_begin(FILE *out, const char *title, enum html_width width);
void html_section_end(FILE *out);

/* A figure with a caption, for a row of them. */
struct html_figure {
    const char *caption;
    struct cell value;
};

void html_tiles(FILE *out, const struct html_figure *figures, size_t count);

/* One bar, cut into up to four parts, with a legend. */
void html_stack(FILE *out, const struct html_figure *parts, size_t count);

/* A column chart of a table: a column for each row, over that row's first cell. */
void html_chart(FILE *out, const struct table *table, const char *column);

/* A table. Unless `bars` is NULL, it names a column whose figures are also drawn as bars. */
void html_table(FILE *out, const struct table *table, const char *bars);

void html_paragraph(FILE *out, const char *text);

#endif
