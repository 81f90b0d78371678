key_length = 0
do for [p=1:|phases|] { key_length = higher(key_length, strlen(shorten(phases[p], 22))) }
rows = key_rows(|phases|, key_length)
bottom = bottom + (narrow ? 20 * rows : 0)
height = top + bottom + 10 + higher(row_height * |labels|, narrow ? 0 : 24 * |phases|)
evaluate margins
set xrange [0:100]
set xlabel "share of the time (%)"
if (narrow) {
    set rmargin at screen 1 - 70 / width
    evaluate key_below(rows)
} else {
    set rmargin at screen 0.71
    set key at screen 0.79, graph 1 left top reverse Left samplen 1.5 maxcolumns 1
}

do for [format in formats] {
    evaluate open(format)
    evaluate label_rows
    evaluate value_rows
    plot for [p=1:|phases|] data using ($2 == p ? $3 : NaN):1:3:4:($1 - half_box):($1 + half_box) with boxxyerror \
             fillstyle solid (p > |light| ? 0.45 : 1) border rgb "#555555" linewidth 0.5 \
             fillcolor rgb light[(p - 1) % |light| + 1] title shown(phases[p], 22)
    unset output
}
