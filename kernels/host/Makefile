# Multiplies and adds stay apart, as they were where this chain was exported.
CFLAGS += -std=c99 -O2 -Wall -ffp-contract=off
LDLIBS += -lOpenCL -lm

pipeline: $(wildcard *.c) $(wildcard *.h)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LDLIBS)
