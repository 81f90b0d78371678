CFLAGS ?= -O3 -Wall -Wextra
NVCC ?= $(shell command -v nvcc)
MPICC ?= $(shell command -v mpicc)
CUDA = -L$(dir $(realpath $(NVCC)))../lib64 -lcudart_static -lstdc++ -ldl -lrt -lpthread

all: build/single build/openmp $(if $(NVCC),build/cuda build/streaming $(if $(MPICC),build/mpi-cuda))

build:
	mkdir build

build/single: main.c host.c | build
	$(CC) $(CFLAGS) -Wno-unknown-pragmas -o $@ $^

build/openmp: main.c host.c | build
	$(CC) $(CFLAGS) -fopenmp -o $@ $^

build/cuda.o: device.cu | build
	$(NVCC) -O3 $(NVCCFLAGS) -c -o $@ $<

build/streaming.o: device.cu | build
	$(NVCC) -O3 $(NVCCFLAGS) -DSTREAMING -c -o $@ $<

build/cuda build/streaming: build/%: main.c build/%.o
	$(CC) $(CFLAGS) -o $@ $^ $(CUDA)

build/mpi-cuda: main.c build/cuda.o
	$(MPICC) $(CFLAGS) -DWITH_MPI -o $@ $^ $(CUDA)
