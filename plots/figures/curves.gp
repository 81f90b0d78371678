if (!exists("limit")) { limit = NaN; limit_label = "" }
key_length = higher(longest, strlen(shorten(claimed_label . limit_label, 54)))
rows = key_rows(|labels| + (claimed > 0) + (limit > 0), key_length)
top = top + (narrow ? 22 : 0)
bottom = bottom + (exists("commits") ? 44 : 0) + (narrow ? 20 * rows : 0)
height = top + bottom + (narrow ? 200 : higher(310, 24 * |labels|))
evaluate margins
count(x) = x >= 1e6 ? sprintf("%.3gM", x / 1e6) : x >= 1e4 ? sprintf("%.3gk", x / 1e3) : sprintf("%g", x)
set xtics ()
if (exists("commits")) {
    set xrange [0.7:|commits| + 0.3]
    do for [i=|commits|:1:-ceil(|commits| / (narrow ? 10.0 : 20.0))] { set xtics add (commits[i] i) }
    set xtics rotate by 45 right
} else {
    if (first > 0) {
        margin = last > first ? (last / first)**0.05 : 2
        set logscale x
        set xrange [first / margin:last * margin]
    } else {
        set xrange [first - (last - first) / 20:last + (last - first) / 20]
    }
    do for [i=1:|ticks|] { set xtics add (count(ticks[i]) ticks[i]) }
    set xlabel axis
}
evaluate value_ticks("y")
if (exists("commits") && most / least < 3) {
    unset logscale y
    set yrange [least - 0.05:most + 0.05]
    set ytics autofreq
}
set format y "%g"
if (!narrow) { set ylabel quantity }
set grid xtics ytics linestyle 100
if (narrow) {
    set lmargin at screen 0.15
    set rmargin at screen 0.96
    evaluate key_below(rows)
} else {
    set rmargin at screen 0.91 - letter * key_length / width
    set key at graph 1.01, 1 left top reverse Left samplen 3 spacing 1.2 maxcolumns 1
}
set style line 102 linecolor rgb "#000000" dashtype (2, 4) linewidth 1.2
if (limit > 0) { set arrow from first limit, graph 0 to first limit, graph 1 nohead linestyle 102 }
if (range_low > 0) { evaluate "set object rectangle from graph 0, first range_low to graph 1, first range_high " . band }

# A history's steps: an arrow from the level before each to the level after it, with its size.
if (exists("step_at")) { steps = |step_at| } else { steps = 0 }
do for [i=1:steps] {
    set arrow from step_at[i] - 0.5, step_from[i] to step_at[i] - 0.5, step_to[i] head filled size screen 0.012, 20 linewidth 1.5 front
}
size = exists("commits") && last > 60 ? 0.3 : 0.8
# Bars and marks would merge on a crowded curve, so at most a hundred of its points get them.
stride = (points + 99) / 100

do for [format in formats] {
    evaluate open(format)
    if (narrow) { set label shown(quantity, 56) at screen 0.01, graph 1 left offset 0, 1 }
    do for [i=1:steps] {
        set label shown(step_text[i], 48) at step_at[i] - 0.5, step_to[i] right offset -0.7, 0 front
    }
    plot for [i=1:|labels|] data index i - 1 every stride using 1:(if_interval(2)):(bar_end(3)):(bar_end(4)) \
             with yerrorbars pointtype -1 linecolor rgb colour(i) notitle, \
         for [i=1:|labels|] data index i - 1 using 1:($5 > 0 ? $2 : NaN):(0):($2 * ((2.5 * most / least)**0.06 - 1)) \
             with vectors head linewidth 1.5 linecolor rgb colour(i) notitle, \
         for [i=1:|labels|] data index i - 1 using 1:2 with linespoints linewidth 2.5 * size dashtype dashes(i) \
             pointtype mark(i) pointsize size pointinterval stride linecolor rgb colour(i) title shown(labels[i], 48), \
         for [i=1:|labels|] data index i - 1 using 1:(if_doubtful(2)):(doubt_mark(6)) \
             with labels offset -0.9, 0.5 textcolor rgb 0x555555 notitle, \
         for [i=1:(claimed > 0)] claimed with lines linestyle 101 title shown(claimed_label, 54), \
         for [i=1:(limit > 0)] keyentry with lines linestyle 102 title shown(limit_label, 48)
    unset output
}
