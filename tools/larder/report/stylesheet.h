#ifndef REPORT_STYLESHEET_H
#define REPORT_STYLESHEET_H

/* clang-format off */
#define STYLESHEET                                                                                 \
    ":root { color-scheme: light dark; --page: #f4f3ef; --card: #fff; --ink: #20262c;\n"           \
    "  --faint: #636c76; --rule: #e3e2dc; --main: #23709b }\n"                                     \
    "@media (prefers-color-scheme: dark) { :root { --page: #14171a; --card: #1e2327;\n"            \
    "  --ink: #e6e8ea; --faint: #9aa4ae; --rule: #343b42; --main: #57a8d6 } }\n"                   \
    "* { box-sizing: border-box; margin: 0; padding: 0; print-color-adjust: exact }\n"             \
    "body { max-width: 86em; margin: auto; padding: 2em; background: var(--page);\n"               \
    "  color: var(--ink); font: 14px/1.45 system-ui, sans-serif;\n"                                \
    "  font-variant-numeric: tabular-nums }\n"                                                     \
    "h1 { font-size: 1.8em; overflow-wrap: anywhere }\n"                                           \
    "h2 { font-size: 1.05em; margin-bottom: .8em }\n"                                              \
    "p, dt, th, li span { color: var(--faint) }\n"                                                 \
    "section p { margin-top: .7em; font-size: .9em }\n"                                            \
    "main { display: flex; flex-wrap: wrap; gap: 1em; margin-top: 1.2em }\n"                       \
    "section { flex: 1 1 40% } .full { flex: 1 1 100% }\n"                                         \
    "section, dl div { background: var(--card); border: 1px solid var(--rule);\n"                  \
    "  border-radius: 8px; padding: 1em 1.2em; overflow-x: auto }\n"                               \
    "dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(10em, 1fr)); gap: 1em }\n" \
    "dd { font-size: 1.55em; font-weight: 600 }\n"                                                 \
    "i { display: block; background: var(--main) }\n"                                              \
    ".part1 { background: #7fb8a4 } .part2 { background: #dd9a46 }\n"                              \
    ".part3 { background: var(--rule) }\n"                                                         \
    ".stack { display: flex; height: 2.2em; margin-bottom: .8em; border-radius: 4px;\n"            \
    "  overflow: hidden }\n"                                                                       \
    ".legend li { display: flex; align-items: center; gap: .6em; padding: .2em 0 }\n"              \
    ".legend i { width: .9em; height: .9em; border-radius: 2px }\n"                                \
    ".legend b { margin-left: auto } .legend span { width: 4.5em; text-align: right }\n"           \
    ".chart { display: flex; align-items: end; gap: .35em; min-height: 13em; font-size: .85em }\n" \
    ".chart li { flex: 1; list-style: none; text-align: center; white-space: nowrap }\n"           \
    ".chart b { font-weight: 400 }\n"                                                              \
    ".chart i { height: calc(var(--size) * .1em + 1px); border-radius: 3px 3px 0 0 }\n"            \
    "table { width: 100%; border-collapse: collapse }\n"                                           \
    "th { font-size: .78em; font-weight: 600; letter-spacing: .04em }\n"                           \
    "th, td { padding: .25em .6em; text-align: right; white-space: nowrap }\n"                     \
    "td { vertical-align: top } tr + tr { border-top: 1px solid var(--rule) }\n"                   \
    ".text { text-align: left; white-space: pre; unicode-bidi: isolate }\n"                        \
    ".wraps { white-space: pre-wrap; overflow-wrap: anywhere } .long .wraps { width: 100% }\n"     \
    ".bar { width: 25% } .long .bar { min-width: 8em }\n"                                          \
    ".bar i { height: .8em; margin-top: .33em; border-radius: 2px }\n"                             \
    "@media (max-width: 70em) {\n"                                                                 \
    "  section { flex-basis: 100% }\n"                                                             \
    "  .wide, .wide tbody { display: block } .wide tr { display: flex; flex-wrap: wrap }\n"        \
    "  .wide th, .wide td { flex: 1 1 0; min-width: 0; text-align: left; white-space: pre-wrap }\n"\
    "  .wide .text:first-child { flex-grow: 3 }\n"                                                 \
    "  .wide td.wraps { flex-basis: 100% } .wide th.wraps, .wide .bar { display: none } }\n"       \
    "@media (max-width: 44em) {\n"                                                                 \
    "  body { padding: .8em } section, dl div { padding: .8em } th, td { padding: .25em .3em }\n"  \
    "  th { font-size: .65em; letter-spacing: 0 }\n"                                               \
    "  td.text { white-space: pre-wrap; overflow-wrap: anywhere }\n"                               \
    "  .chart { display: block; min-height: 0 }\n"                                                 \
    "  .chart li { display: flex; align-items: center; gap: .6em }\n"                              \
    "  .chart span { order: -1; width: 5.5em; text-align: right } .chart b { order: 1 }\n"         \
    "  .chart i { width: calc(var(--size) * .55% + 1px); height: .9em; border-radius: 2px } }\n"
/* clang-format on */

#endif
