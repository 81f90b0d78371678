keyed = int(sum [i=1:|keys|] keys[i] ne "") > 0
top = top + 24 * keyed - (bare ? 0 : 16)
height = top + bottom + (bare ? 24 : 28) * |labels|
evaluate margins
longest_value = 0
do for [i=1:|values|] { longest_value = strlen(values[i]) > longest_value ? strlen(values[i]) : longest_value }
set rmargin at screen 1 - (20 + letter * longest_value) / width
evaluate value_ticks("x")
set format x "%g"
set xlabel quantity
set grid xtics ytics linestyle 100
if (keyed) { set key at graph 0.5, 1 center bottom vertical maxrows 1 reverse Left samplen 1 width -1 }
do for [i=1:|labels|] {
    if (claimed_high[i] > claimed_low[i]) {
        set object rectangle from claimed_low[i], i - 0.4 to claimed_high[i], i + 0.4 behind \
            fillstyle solid noborder fillcolor rgb "#DDDDEE"
    }
    if (claimed_low[i] > 0) { set arrow from claimed_low[i], i - 0.4 to claimed_low[i], i + 0.4 nohead linewidth 1.5 }
}

do for [format in formats] {
    evaluate open(format)
    evaluate label_rows
    evaluate value_rows
    plot for [i=1:|keys|] data index i - 1 using (if_interval(2)):1:(bar_end(3)):(bar_end(4)) \
             with xerrorbars pointtype -1 linecolor rgb colours[i] notitle, \
         for [i=1:|keys|] data index i - 1 using 2:1:($5 * $2 * ((2.5 * most / least)**0.05 - 1)):(0) \
             with vectors head linewidth 1.5 linecolor rgb colours[i] notitle, \
         for [i=1:|keys|] data index i - 1 using 2:1 \
             with points pointtype point_types[i] pointsize 0.9 linewidth 1.5 linecolor rgb colours[i] title keys[i], \
         for [i=1:|keys|] data index i - 1 using (if_doubtful(2)):1:(doubt_mark(6)) \
             with labels offset -1.2, 0 textcolor rgb 0x555555 notitle
    unset output
}
