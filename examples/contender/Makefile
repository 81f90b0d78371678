CFLAGS ?= -O2 -Wall -Wextra

build/kmeans: kmeans.c Makefile
	mkdir -p build
	$(CC) $(CFLAGS) -o $@ $< -lm
