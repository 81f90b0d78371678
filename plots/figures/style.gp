# What all figures share. A figure sets `height`, then for each format evaluates open(format) and plots.
data = name . ".dat"
width = 900
formats = "svg png pdf"
terminal(format) = \
    format eq "svg" ? sprintf("svg size %d,%d dynamic font 'Arial,13' background 'white'", width, height) : \
    format eq "png" ? sprintf("pngcairo size %d,%d font 'Arial,10' fontscale 2 linewidth 2 pointscale 2.8", \
                              2 * width, 2 * height) : \
    sprintf("pdfcairo size %fin,%fin font 'Arial,10' fontscale 0.5 linewidth 0.6 pointscale 0.85", \
            width / 144.0, height / 144.0)
open(format) = "set terminal " . terminal(format) . " noenhanced; set output name . '." . format . "'; " . captions

# Paul Tol's "muted" colours for the variants and his "light" ones for the rest; both suit colour-blind readers.
array known[9] = ["textbook", "single", "openmp", "cuda", "mpi-cuda", "streaming", "mpi-streaming", "mpi", "opencl"]
array muted[10] = [0x999933, 0x332288, 0x88CCEE, 0x117733, 0x44AA99, 0xCC6677, 0x882255, 0xDDCC77, 0xAA4499, 0x555555]
array light[9] = [0x77AADD, 0xEE8866, 0xEEDD88, 0x44BB99, 0xFFAABB, 0x99DDFF, 0xBBCC33, 0xDDDDDD, 0xAAAA00]
array marks[10] = [4, 7, 5, 9, 8, 13, 12, 11, 15, 6]
place(variant, k) = k > |known| ? k : known[k] eq variant ? k : place(variant, k + 1)
colour(i) = exists("by_phase") ? light[(i - 1) % |light| + 1] : muted[place(variants[i], 1)]
earlier(i) = int(sum [j=1:i] (variants[j] eq variants[i] || place(variants[j], 1) + place(variants[i], 1) == 20)) - 1
# Where machines stand side by side, each has its own dashes, and those after the first have hollow marks.
dashes(i) = (exists("sides") ? sides[i] : earlier(i)) % 5 + 1
array by_side[8] = [7, 4, 8, 12, 6, 10, 14, 2]
twins(i) = int(sum [j=1:i] (sides[j] == sides[i] && place(variants[j], 1) == place(variants[i], 1))) - 1
array filled[4] = [7, 5, 9, 13]
mark(i) = exists("sides") ? (sides[i] ? by_side[(sides[i] + twins(i) - 1) % 7 + 2] : filled[twins(i) % 4 + 1]) : \
    marks[(place(variants[i], 1) - 1 + earlier(i)) % |marks| + 1]

# Cairo blacks out part of a picture for a character that no font has, so `rare` ones appear only in SVG.
common(text) = text eq "" ? "" : (strstrt(rare, text[1:1]) ? "?" : text[1:1]) . common(text[2:])
shorten(text, room) = strlen(text) <= room ? text : text[1:room / 2] . "…" . text[strlen(text) - room / 2 + 2:]
shown(text, room) = format eq "svg" ? shorten(text, room) : common(shorten(text, room))
longest = 0
do for [i=1:|labels|] { n = strlen(shorten(labels[i], 48)); longest = n > longest ? n : longest }
if (!exists("claimed")) { claimed = NaN; claimed_label = "" }
if (claimed > 0) { least = claimed < least ? claimed : least; most = claimed > most ? claimed : most }
label_width = 6.6 * longest / width
# Reading a nan would make the whole expression undefined, and gnuplot would draw that end on the axis.
bar_end(k) = valid(k) && column(k) > 0 ? column(k) : column(2)

# Ticks at 1, 2 and 5 times the powers of ten, or at the powers alone over a wide range, or closer over a narrow one.
log_ticks(a) = "set logscale " . a . "; set " . a . "range [least / 1.6:most * 1.6]; set " . a . "tics (); \
    do for [e=floor(log10(least)) - 1:ceil(log10(most))] { \
        do for [m in most / least > 300 ? '1' : most / least > 3 ? '1 2 5' : '1 1.5 2 3 5 7'] { set " . a . "tics add (m * 10.0**e) } }"

value_ticks(a) = exists("percent") ? "set " . a . "range [0:100]; set " . a . "tics 20" : log_ticks(a)
set style line 101 linecolor rgb "#000000" dashtype (6, 4) linewidth 1.2

# One row for each label, from the top, and each row's value on the right.
label_rows = "set yrange [|labels| + 0.6:0.4]; set ytics scale 0 (); set lmargin at screen 0.04 + label_width; \
    do for [i=1:|labels|] { set ytics add ('' i); \
        set label shown(labels[i], 48) at graph 0, first i right offset -1, 0 }"
value_rows = "do for [i=1:|values|] { set label values[i] at graph 1, first i left offset 1, 0 }"

captions = "unset label; \
    set label shown(heading . ': ' . subject, 100) at screen 0.015, 1 left offset 0, -1 font 'Arial Bold'; \
    set label shown(setting, 125) at screen 0.015, 1 left offset 0, -2.2 textcolor rgb 0x555555; \
    set label shown(note, 130) at screen 0.015, 0 left offset 0, 0.8 textcolor rgb 0x555555"
set tmargin 3.5
set bmargin 5
set border 3 linecolor rgb "#555555"
set tics nomirror out scale 0.5
set style line 100 linecolor rgb "#E2E2E2" dashtype solid
set errorbars 0.8
unset key
