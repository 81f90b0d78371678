height = |labels| > 17 ? 120 + 20 * |labels| : 460
margin = last > first ? (last / first)**0.05 : 2
count(x) = x >= 1e6 ? sprintf("%.3gM", x / 1e6) : x >= 1e4 ? sprintf("%.3gk", x / 1e3) : sprintf("%g", x)
set xtics ()
if (exists("commits")) {
    set xrange [0.7:|commits| + 0.3]
    do for [i=|commits|:1:-ceil(|commits| / 20.0)] { set xtics add (commits[i] i) }
    set xtics rotate by 45 right
    set bmargin 8
} else {
    set logscale x
    set xrange [first / margin:last * margin]
    do for [i=1:|ticks|] { set xtics add (count(ticks[i]) ticks[i]) }
}
evaluate value_ticks("y")
if (exists("commits") && most / least < 3) {
    unset logscale y
    set yrange [least - 0.05:most + 0.05]
    set ytics autofreq
}
set format y "%g"
set xlabel axis
set ylabel quantity
set grid xtics ytics linestyle 100
if (!exists("limit")) { limit = NaN; limit_label = "" }
marks_width = 6.6 * strlen(shorten(claimed_label . limit_label, 48)) / width
set rmargin at screen 0.9 - (label_width > marks_width ? label_width : marks_width)
set style line 102 linecolor rgb "#000000" dashtype (2, 4) linewidth 1.2
if (limit > 0) { set arrow from first limit, graph 0 to first limit, graph 1 nohead linestyle 102 }
set key at graph 1.01, 1 left top reverse Left samplen 3 spacing 1.2 maxcolumns 1

do for [format in formats] {
    evaluate open(format)
    plot for [i=1:|labels|] data index i - 1 using 1:2:(bar_end(3)):(bar_end(4)) \
             with yerrorbars pointtype -1 linecolor rgb colour(i) notitle, \
         for [i=1:|labels|] data index i - 1 using 1:2:(0):($5 * $2 * ((2.5 * most / least)**0.06 - 1)) \
             with vectors head linewidth 1.5 linecolor rgb colour(i) notitle, \
         for [i=1:|labels|] data index i - 1 using 1:2 with linespoints linewidth 2 dashtype dashes(i) \
             pointtype mark(i) pointsize 0.8 linecolor rgb colour(i) title shown(labels[i], 48), \
         for [i=1:(claimed > 0)] claimed with lines linestyle 101 title shown(claimed_label, 48), \
         for [i=1:(limit > 0)] keyentry with lines linestyle 102 title shown(limit_label, 48)
    unset output
}
