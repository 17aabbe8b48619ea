// Records a plan on the host and makes its launches on a stream. Allocates nothing and never
// synchronises. The includer supplies the export's public header.
#pragma once

#include "plan.h"
#include "tensor_maps.h"

namespace kevo {

inline TensorMapEncoder find_tensor_map_encoder() {
  void* entry = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &entry, cudaEnableDefault);
#endif
  return reinterpret_cast<TensorMapEncoder>(entry);
}

inline dim3 to_dim3(const long long (&extent)[3]) {
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1]),
          static_cast<unsigned>(extent[2])};
}

inline cudaError_t launch_step(PlanRecord& plan, const StepRecord& step, cudaStream_t stream) {
  const void* kernel = reinterpret_cast<const void*>(step.kernel);
  const LaunchRecord& launch = step.launch;
  cudaLaunchAttribute attributes[3] = {};
  cudaLaunchConfig_t config{to_dim3(launch.grid),
                            to_dim3(launch.block),
                            static_cast<size_t>(launch.shared_bytes),
                            stream,
                            attributes,
                            0};
  if (launch.shared_bytes > 0) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(launch.shared_bytes));
  }
  const dim3 cluster = to_dim3(launch.cluster);
  if (cluster.x * cluster.y * cluster.z > 1) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
    attributes[config.numAttrs++].val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
  if (launch.cooperative != 0) {
    attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
    attributes[config.numAttrs++].val.cooperative = 1;
  }
  // The first step must wait for the caller's earlier work, which the kernel knows nothing of.
  if (launch.dependent != 0 && &step != plan.steps) {
    attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  void* arguments[PlanRecord::max_arguments];
  for (int i = 0; i < step.argument_count; ++i) {
    arguments[i] = plan.data + plan.arguments[step.first_argument + i].offset;
  }
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

inline cudaError_t launch_plan(PlanRecord& plan, cudaStream_t stream) {
  if (plan.overflowed != 0) return cudaErrorInvalidValue;
  if (plan.tensor_map_count > 0) {
    static const TensorMapEncoder encoder = find_tensor_map_encoder();
    if (encoder == nullptr) return cudaErrorInvalidValue;
    CUresult result = encode_tensor_maps(plan, encoder);
    // A new thread has no context until the runtime gives it one, and the encoder needs it.
    int device = 0;
    if (result == CUDA_ERROR_INVALID_CONTEXT && cudaGetDevice(&device) == cudaSuccess &&
        cudaSetDevice(device) == cudaSuccess) {
      result = encode_tensor_maps(plan, encoder);
    }
    if (result != CUDA_SUCCESS) return cudaErrorInvalidValue;
  }
  for (int i = 0; i < plan.step_count; ++i) {
    const StepRecord& step = plan.steps[i];
    const cudaError_t status =
        step.kernel != 0
            ? launch_step(plan, step, stream)
            : cudaMemsetAsync(reinterpret_cast<void*>(step.zero_at), 0, step.zero_bytes, stream);
    if (status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

template <class Arguments>
void record_on_host(PlanRecord& record, void (*planner)(Plan&, Arguments),
                    const Arguments& arguments, void* workspace) {
  int device = 0, multiprocessors = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  Plan recorder(record, reinterpret_cast<Address>(workspace), multiprocessors);
  planner(recorder, arguments);
}

template <class Arguments>
int record_and_launch(void (*planner)(Plan&, Arguments), const Arguments& arguments,
                      void* workspace, cudaStream_t stream) {
  PlanRecord record;
  record_on_host(record, planner, arguments, workspace);
  if (record.workspace_bytes > 0 && workspace == nullptr) return KEVO_NOT_COVERED;
  return launch_plan(record, stream) == cudaSuccess ? KEVO_OK : KEVO_FAILED;
}

}  // namespace kevo
