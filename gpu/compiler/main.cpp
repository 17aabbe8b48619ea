// kevo-compiler: the worker that compiles. It needs no GPU and never runs what it builds.
#include "gpu/compiler/compile.hpp"
#include "gpu/protocol/serve.hpp"

int main() {
  return kevo::gpu::serve(kevo::gpu::answer_as_compiler);
}
