// The glue: calls your launcher. Args has a member for each tensor and scalar of problem.toml.
// With no reference.cu this is the truth as well as the time to beat. Adding one, in double, makes
// the check stronger.
void rms_norm(const float* x, const float* weight, float* y, int rows, int cols, float epsilon,
              cudaStream_t stream);

void baseline(Args a, cudaStream_t stream) {
  rms_norm(a.x, a.weight, a.y, ROWS, COLS, a.epsilon, stream);
}
