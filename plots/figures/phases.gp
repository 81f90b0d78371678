height = 150 + (30 * |labels| > 20 * |phases| ? 30 * |labels| : 20 * |phases|)
set rmargin at screen 0.71
set xrange [0:100]
set xlabel "share of the time (%)"
set key at screen 0.79, graph 1 left top reverse Left samplen 1.5 spacing 1.2 maxcolumns 1

do for [format in formats] {
    evaluate open(format)
    evaluate label_rows
    evaluate value_rows
    plot for [p=1:|phases|] data using ($2 == p ? $3 : NaN):1:3:4:($1 - 0.36):($1 + 0.36) with boxxyerror \
             fillstyle solid (p > |light| ? 0.45 : 1) border rgb "#555555" linewidth 0.5 \
             fillcolor rgb light[(p - 1) % |light| + 1] title shown(phases[p], 22)
    unset output
}
