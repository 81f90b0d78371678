hb_opencl_sources(bands.c)
