// kevo's building blocks for Ampere, Ada and later GPUs.
#pragma once

#include "async_copy.cuh"
#include "mma.cuh"
#include "reductions.cuh"
#include "schedule.cuh"
