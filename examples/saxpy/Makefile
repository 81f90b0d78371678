CFLAGS ?= -O3 -Wall -Wextra
NVCC ?= $(shell command -v nvcc)
HETBENCH = $(shell pkg-config --cflags --libs hetbench)

all: build/cpu $(if $(NVCC),build/cuda)

build/cpu: saxpy.c
	mkdir -p build
	$(CC) $(CFLAGS) -o $@ $< $(HETBENCH)

build/cuda: saxpy.cu
	mkdir -p build
	$(NVCC) -O3 $(NVCCFLAGS) -o $@ $< $(HETBENCH)
