CFLAGS ?= -O2 -Wall -Wextra

build/sort: sort.c Makefile
	mkdir -p build
	$(CC) $(CFLAGS) -o $@ $<
