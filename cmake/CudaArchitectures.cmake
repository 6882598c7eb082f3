# Code for today's GPUs, and PTX from which the driver compiles our one small kernel for any other. PTX serves only
# GPUs that are no older than itself, so it is for Pascal where the toolkit still knows that.
function(poolfft_default_cuda_architectures toolkit_version result)
  if(toolkit_version VERSION_LESS 13)
    set(${result} 60-virtual 70-real 80-real 90-real PARENT_SCOPE)
  else()
    set(${result} 75-virtual 80-real 90-real PARENT_SCOPE)
  endif()
endfunction()
