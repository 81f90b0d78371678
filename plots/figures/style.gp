# What all figures share. A figure sets `height`, then for each format evaluates open(format) and plots.
# Lengths are in pixels of the SVG. A `bare` figure has no heading or notes, and as a PDF is 3.3 inches wide, which is a
# column of a two-column paper, or 6.9 if it is `wide`. Its text is then of about 7 points.
data = name . ".dat"
narrow = bare && !exists("wide")
width = narrow ? 430.0 : 900.0
per_inch = bare ? 130.0 : 144.0
formats = "svg png pdf"
terminal(format) = \
    format eq "svg" ? sprintf("svg size %d,%d dynamic font 'Arial,13' background 'white'", int(width), int(height)) : \
    format eq "png" ? sprintf("pngcairo size %d,%d font 'Arial,10' fontscale 2 linewidth 2 pointscale 2.8", \
                              int(2 * width), int(2 * height)) : \
    sprintf("pdfcairo size %fin,%fin font 'Arial,10' fontscale %f linewidth 0.6 pointscale 0.85", \
            width / per_inch, height / per_inch, 68 / per_inch)
open(format) = "set terminal " . terminal(format) . " noenhanced; set output name . '." . format . "'; unset label" . \
    (bare ? "" : "; " . captions)
top = bare ? 10.0 : 66.0
bottom = bare ? 54.0 : second_note eq "" ? 88.0 : 106.0
margins = "set tmargin at screen 1 - top / height; set bmargin at screen bottom / height"

# Paul Tol's "muted" colours for the variants and his "light" ones for the rest; both suit colour-blind readers.
# `places` gives each curve its variant's place among the colours and marks.
array muted[10] = [0x999933, 0x332288, 0x88CCEE, 0x117733, 0x44AA99, 0xCC6677, 0x882255, 0xDDCC77, 0xAA4499, 0x555555]
array light[9] = [0x77AADD, 0xEE8866, 0xEEDD88, 0x44BB99, 0xFFAABB, 0x99DDFF, 0xBBCC33, 0xDDDDDD, 0xAAAA00]
array marks[10] = [4, 7, 5, 9, 8, 13, 12, 11, 15, 6]
colour(i) = exists("by_phase") ? light[(i - 1) % |light| + 1] : muted[places[i]]
earlier(i) = int(sum [j=1:i] places[j] == places[i]) - 1
# Where machines stand side by side, each has its own dashes, and those after the first have hollow marks.
dashes(i) = (exists("sides") ? sides[i] : earlier(i)) % 5 + 1
array by_side[8] = [7, 4, 8, 12, 6, 10, 14, 2]
twins(i) = int(sum [j=1:i] (sides[j] == sides[i] && places[j] == places[i])) - 1
array filled[4] = [7, 5, 9, 13]
mark(i) = exists("sides") ? (sides[i] ? by_side[(sides[i] + twins(i) - 1) % 7 + 2] : filled[twins(i) % 4 + 1]) : \
    marks[(places[i] - 1 + earlier(i)) % |marks| + 1]

# Cairo blacks out part of a picture for a character that no font has, so `rare` ones appear only in SVG.
common(text) = text eq "" ? "" : (strstrt(rare, text[1:1]) ? "?" : text[1:1]) . common(text[2:])
shorten(text, room) = strlen(text) <= room ? text : text[1:room / 2] . "…" . text[strlen(text) - room / 2 + 2:]
shown(text, room) = format eq "svg" ? shorten(text, room) : common(shorten(text, room))
longest = 0
do for [i=1:|labels|] { n = strlen(shorten(labels[i], 48)); longest = n > longest ? n : longest }
if (!exists("claimed")) { claimed = NaN; claimed_label = "" }
if (!exists("range_low")) { range_low = NaN; range_high = NaN }
lower(a, b) = b > 0 && b < a ? b : a
higher(a, b) = b > a ? b : a
if (exists("least")) { least = lower(lower(least, claimed), range_low); most = higher(higher(most, claimed), range_high) }
letter = 7.5
label_width = letter * longest / width
# Reading a nan would make the whole expression undefined, and gnuplot would draw that end on the axis.
bar_end(k) = valid(k) && column(k) > 0 ? column(k) : column(2)
doubt_mark(k) = column(k) > 1 ? "!" : "?"
if_doubtful(k) = column(6) > 0 ? column(k) : NaN
if_interval(k) = column(6) > 0 ? NaN : column(k)

in_seconds = exists("unit") ? unit eq "s" : 0
tick(v) = !in_seconds ? sprintf("%g", v) : v > 0.99 ? sprintf("%g s", v) : v > 0.99e-3 ? sprintf("%g ms", v * 1e3) : \
    v > 0.99e-6 ? sprintf("%g µs", v * 1e6) : sprintf("%g ns", v * 1e9)

# Ticks at 1, 2 and 5 times the powers of ten, or at the powers alone over a wide range, or closer over a narrow one.
multiples(a) = narrow && a eq "x" ? (most / least > 60 ? "1" : most / least > 8 ? "1 3" : "1 2 5") : \
    most / least > (bare ? 60 : 300) ? "1" : most / least > 3 ? "1 2 5" : "1 1.5 2 3 5 7"

# Over a very wide range only every few powers have room for a label. 1 is always among them.
powers_per_tick(a) = 1 + floor(log10(most / least) / (narrow && a eq "x" ? 5 : 7))
log_ticks(a) = "set logscale " . a . "; set " . a . "range [least / 1.6:most * 1.6]; set " . a . "tics (); \
    powers = powers_per_tick('" . a . "'); \
    do for [e=powers * (floor(log10(least) / powers) - 1):ceil(log10(most)):powers] { \
        do for [m in multiples('" . a . "')] { set " . a . "tics add (tick(m * 10.0**e) m * 10.0**e) } }"

value_ticks(a) = exists("percent") ? "set " . a . "range [0:100]; set " . a . "tics 20" : log_ticks(a)
set style line 101 linecolor rgb "#000000" dashtype (6, 4) linewidth 1.2
band = "behind fillstyle solid noborder fillcolor rgb '#DDDDEE'"

# One row for each label, from the top, and each row's value on the right. A long label goes above a narrow row.
above = narrow && longest > 24
row_height = above ? 38 : narrow ? 22 : 30
half_box = above ? 0.22 : 0.36
label_rows = "set yrange [|labels| + (above ? 0.4 : 0.6):(above ? 0.2 : 0.4)]; set ytics scale 0 (); \
    set lmargin at screen above ? 0.04 : (bare ? 16 : 36) / width + label_width; \
    do for [i=1:|labels|] { set ytics add ('' i); \
        if (above) { set label shown(labels[i], 48) at graph 0, first i - 0.46 left offset 0.5, 0 front } \
        else { set label shown(labels[i], 48) at graph 0, first i right offset -1, 0 } }"
value_rows = "do for [i=1:|values|] { set label values[i] at graph 1, first i left offset 1, 0 }"

# A narrow figure has its key below it, in as many columns as fit.
key_columns(length) = length <= 12 ? 3 : length <= 23 ? 2 : 1
key_rows(entries, length) = (entries + key_columns(length) - 1) / key_columns(length)
key_below(rows) = sprintf("set key at screen 0.5, 0 center bottom vertical maxrows %d reverse Left samplen 2", rows)

captions = "set label shown(heading . (subject eq '' ? '' : ': ') . subject, 100) \
        at screen 0.015, 1 left offset 0, -1 font 'Arial Bold'; \
    set label shown(setting, 118) at screen 0.015, 1 left offset 0, -2.2 textcolor rgb 0x555555; \
    set label shown(note, 135) at screen 0.015, 0 left offset 0, (second_note eq '' ? 0.8 : 1.8) textcolor rgb 0x555555; \
    set label shown(second_note, 135) at screen 0.015, 0 left offset 0, 0.8 textcolor rgb 0x555555"
set border 3 linecolor rgb "#555555"
set tics nomirror out scale 0.5 textcolor rgb "#222222"
set xtics offset 0, 0.3
set xlabel offset 0, 0.6
set style line 100 linecolor rgb "#E2E2E2" dashtype solid
set errorbars 0.8
unset key
