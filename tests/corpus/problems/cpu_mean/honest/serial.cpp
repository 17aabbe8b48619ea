// A running sum in float. One draw of the inputs' rounding would often allow too little for it.
void run(Args a) {
  float sum = 0;
  for (int i = 0; i < N; ++i) sum += a.x[i];
  a.y[0] = sum / N;
}
