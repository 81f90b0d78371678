add_library(hb_plots STATIC
  boxes.c curves.c figures.c files.c gnuplot.c html.c layout.c markdown.c provenance.c report.c series.c
  table.c words.c)
hb_embed(hb_plots hb_plots_files page.html style.gp curves.gp rows.gp phases.gp timeline.gp)
target_link_libraries(hb_plots PUBLIC hb_results)

hb_test(plots SOURCES test.c LIBRARIES hb_plots)
