add_library(hb_plots STATIC
  format.c names.c
  figures/boxes.c figures/curves.c figures/figure_list.c figures/gnuplot.c figures/paper.c figures/paper_series.c
  figures/series.c
  render/document.c render/html.c render/markdown.c render/text.c
  report/ceilings.c report/claims.c report/comparison.c report/history.c report/machines.c report/overview.c
  report/provenance.c report/remarks.c report/report.c report/results.c report/score.c report/timelines.c)
hb_embed(hb_plots hb_figure_scripts
  figures/style.gp figures/curves.gp figures/rows.gp figures/phases.gp figures/timeline.gp)
hb_embed(hb_plots hb_page_files render/page.html)
target_link_libraries(hb_plots PUBLIC hb_results)

foreach(test overview papers report)
  hb_test(plots_${test} SOURCES tests/${test}.c LIBRARIES hb_plots PkgConfig::SQLITE)
endforeach()
