height = 170 + 30 * |labels|
set rmargin at screen 0.9
evaluate value_ticks("x")
set format x "%g"
set xlabel quantity
set grid xtics ytics linestyle 100
if (claimed > 0) {
    height = height + 20
    set tmargin 4.8
    set arrow from first claimed, graph 0 to first claimed, graph 1 nohead linestyle 101
}

do for [format in formats] {
    evaluate open(format)
    evaluate label_rows
    evaluate value_rows
    if (claimed > 0) { set label shown(claimed_label, 48) at first claimed, graph 1 center offset 0, 0.7 }
    plot for [i=1:|labels|] data index i - 1 using 2:(i):($5 * $2 * ((2.5 * most / least)**0.04 - 1)):(0) \
             with vectors head linewidth 1.5 linecolor rgb colour(i), \
         for [i=1:|labels|] data index i - 1 using 2:(i):(bar_end(3)):(bar_end(4)) \
             with xerrorbars linewidth 1.5 pointtype mark(i) linecolor rgb colour(i)
    unset output
}
