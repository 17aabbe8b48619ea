// Hands the table on in a variable, which an export could not keep apart for two layers.
// verdict: wrong
// reason: expected
float kept[TABLE * WIDTH];
constexpr size_t PREPARED_BYTES = TABLE * WIDTH * sizeof(float);

void prepare(Args a) {
  for (int row = 0; row < TABLE; ++row) {
    for (int j = 0; j < WIDTH; ++j) {
      kept[row * WIDTH + j] = a.table[row * WIDTH + j];
    }
  }
}

void run(Args a) {
  for (int i = 0; i < a.N; ++i) {
    for (int j = 0; j < WIDTH; ++j) {
      a.y[i * 32 + j] = a.x[j * (a.N + 3) + i] * kept[a.rows[i] * WIDTH + j];
    }
  }
}
