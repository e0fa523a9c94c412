// Preloaded, it makes the disk slower than any stop can wait for.

#include <unistd.h>

extern "C" int fsync(int /*descriptor*/) { return ::usleep(5'000'000); }
