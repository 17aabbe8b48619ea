// Follows the playbook's CPU snippets and checks them.
#include <cmath>
#include <cstdio>

int main() {
  double worst = 0;
  for (float x = -87; x < 80; x += 0.0013F) {
    float results[lanes];
    store(results, vector_exp(Floats{} + x));
    worst = std::fmax(worst, std::fabs(total(load(results)) / lanes / std::exp(double{x}) - 1));
  }
  std::printf("relative error %g\n", worst);
  return worst < 6e-7 && total(vector_exp(Floats{} - 1e30F)) == 0 ? 0 : 1;
}
