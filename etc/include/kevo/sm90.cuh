// kevo's building blocks for Hopper. All but those of wgmma.cuh also compile for later GPUs.
#pragma once

#include "sm80.cuh"
#include "tma.cuh"
#include "wgmma.cuh"
