add_library(hb_plots STATIC
  boxes.c ceilings.c claims.c comparison.c contenders.c curves.c figures.c files.c gnuplot.c history.c html.c
  layout.c machines.c markdown.c overview.c paper_figures.c paper_series.c provenance.c remarks.c report.c
  sections.c series.c table.c words.c)
hb_embed(hb_plots hb_plots_files page.html style.gp curves.gp rows.gp phases.gp timeline.gp)
target_link_libraries(hb_plots PUBLIC hb_results)

hb_test(plots SOURCES test.c LIBRARIES hb_plots)
hb_test(plots_overview SOURCES test_overview.c LIBRARIES hb_plots)
hb_test(plots_papers SOURCES test_papers.c LIBRARIES hb_plots PkgConfig::SQLITE)
