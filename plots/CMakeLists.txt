add_library(hb_plots STATIC layout.c provenance.c table.c words.c)
target_link_libraries(hb_plots PUBLIC hb_results)
