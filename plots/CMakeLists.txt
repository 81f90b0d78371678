add_library(hb_plots STATIC
  folder.c format.c names.c
  figures/boxes.c figures/cases.c figures/claims.c figures/curves.c figures/figure_list.c figures/gnuplot.c
  figures/paper.c figures/paper_series.c figures/series.c figures/sweeps.c
  render/document.c render/html.c render/latex.c render/markdown.c render/text.c
  report/ceilings.c report/comparison.c report/history.c report/machines.c report/overview.c report/paper_style.c
  report/papers.c report/provenance.c report/remarks.c report/report.c report/results.c report/score.c
  report/timelines.c report/verdicts.c)
hb_embed(hb_plots hb_figure_scripts
  figures/style.gp figures/claims.gp figures/curves.gp figures/rows.gp figures/phases.gp figures/timeline.gp)
hb_embed(hb_plots hb_page_files render/page.html render/tables.js)
target_link_libraries(hb_plots PUBLIC hb_results)

foreach(test folder overview papers programs report)
  hb_test(plots_${test} SOURCES tests/${test}.c LIBRARIES hb_plots PkgConfig::SQLITE)
endforeach()
