"""kevo searches for faster CUDA and CPU kernels, and verifies them."""
