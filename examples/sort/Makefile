CFLAGS ?= -O2 -Wall -Wextra

build/sort: sort.c
	mkdir -p build
	$(CC) $(CFLAGS) -o $@ $<
