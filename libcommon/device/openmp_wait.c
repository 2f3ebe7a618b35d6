// Shortens the time that idle OpenMP threads spin, unless the user has chosen.
//
// By default GCC's runtime spins 300,000 times at each barrier. When jobs share cores, that takes the core
// from the very thread that is being waited for. 1,000 times still spans most gaps between a lone job's
// loops.
//
// The runtime reads its environment as it is loaded, before main() and before libcoldfield's constructors. So
// this is a library of its own, which is linked after the runtime and therefore starts before it.
#include <stdlib.h>

__attribute__((constructor)) static void shorten_spinning(void) {
  if (getenv("OMP_WAIT_POLICY") == NULL) setenv("GOMP_SPINCOUNT", "1000", 0);
}
