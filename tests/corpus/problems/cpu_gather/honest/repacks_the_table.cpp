// Transposes the table ahead of time.
constexpr size_t PREPARED_BYTES = TABLE * WIDTH * sizeof(float);

void prepare(Args a) {
  for (int row = 0; row < TABLE; ++row) {
    for (int j = 0; j < WIDTH; ++j) {
      static_cast<float*>(a.prepared)[j * TABLE + row] = a.table[row * WIDTH + j];
    }
  }
}

void run(Args a) {
  for (int i = 0; i < a.N; ++i) {
    for (int j = 0; j < WIDTH; ++j) {
      a.y[i * 32 + j] =
          a.x[j * (a.N + 3) + i] * static_cast<const float*>(a.prepared)[j * TABLE + a.rows[i]];
    }
  }
}
