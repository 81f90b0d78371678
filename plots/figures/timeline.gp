height = top + bottom + (row_height + 6) * |labels|
evaluate margins
set rmargin at screen 0.96
set xrange [first:last]
set xlabel "time since the run began (ms)"
set grid xtics linestyle 100

do for [format in formats] {
    evaluate open(format)
    evaluate label_rows
    plot data using 3:1:3:4:($1 - 0.36):($1 + 0.36):(light[abs(int($2)) % 4 + 1]) with boxxyerror \
             fillstyle solid border rgb "#555555" linewidth 0.5 fillcolor rgb variable
    unset output
}
