top = top + (claimed > 0 ? 20 : 0)
height = top + bottom + 10 + row_height * |labels|
evaluate margins
set rmargin at screen 1 - (narrow ? 70 : 90) / width
evaluate value_ticks("x")
set format x "%g"
set xlabel quantity
set grid xtics ytics linestyle 100
if (claimed > 0) { set arrow from first claimed, graph 0 to first claimed, graph 1 nohead linestyle 101 }
if (range_low > 0) { evaluate "set object rectangle from first range_low, graph 0 to first range_high, graph 1 " . band }

do for [format in formats] {
    evaluate open(format)
    evaluate label_rows
    evaluate value_rows
    if (claimed > 0) { set label "- - " . shown(claimed_label, 60) at screen 0.985, graph 1 right offset 0, 0.7 }
    plot for [i=1:|labels|] data index i - 1 using 2:(i):($5 * $2 * ((2.5 * most / least)**0.04 - 1)):(0) \
             with vectors head linewidth 1.5 linecolor rgb colour(i), \
         for [i=1:|labels|] data index i - 1 using (if_interval(2)):(i):(bar_end(3)):(bar_end(4)) \
             with xerrorbars linewidth 1.5 pointtype -1 linecolor rgb colour(i), \
         for [i=1:|labels|] data index i - 1 using 2:(i) with points linewidth 1.5 pointtype mark(i) linecolor rgb colour(i), \
         for [i=1:|labels|] data index i - 1 using (if_doubtful(2)):(i):(doubt_mark(6)) with labels offset -1.4, 0 textcolor rgb 0x555555
    unset output
}
