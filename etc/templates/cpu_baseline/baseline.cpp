// The glue: calls your function. Args has a member for each tensor and scalar of problem.toml.
// With no reference.cpp this is the truth as well as the time to beat. Adding one, in double, makes
// the check stronger.
void rms_norm(const float* x, const float* weight, float* y, int rows, int cols, float epsilon);

void baseline(Args a) {
  rms_norm(a.x, a.weight, a.y, ROWS, COLS, a.epsilon);
}
