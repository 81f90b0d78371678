# Draws `count` ratios as SVG. Each line of standard input has a ratio, a tab and a label.
set terminal svg size 900, 90 + 20 * count dynamic font 'Arial,13' background 'white' noenhanced
set datafile separator tab
set datafile commentschars ''
set logscale x 2
set format x '%g×'
set xlabel "The fastest peer's time over hetbench's"
set yrange [-1:count]
set lmargin at screen 0.52
set border 3
set tics nomirror
set grid xtics
set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 2
set xrange [*<0.5:2<*]
plot '/dev/stdin' using 1:0:($1 < 1 ? 0xCC6677 : 0x117733):yticlabels(2) with points pointtype 7 \
    linecolor rgb variable notitle
