// Runs scalar loops that the compiler vectorises. The image library does not use Highway's
// dispatch, because loading Highway adds 6 ms to the start of the `facespace` command.

#ifndef FACESPACE_CORE_IMAGE_VECTORIZE_H_
#define FACESPACE_CORE_IMAGE_VECTORIZE_H_

namespace facespace {

#ifdef __x86_64__
// SSE2, the baseline of x86-64, has no byte shuffle with which to separate channels.
template <typename Loop>
[[gnu::target("avx2"), gnu::flatten]] void RunWithAvx2(const Loop& loop) {
  loop();
}
#endif

// Calls `loop`, compiled for AVX2 if the CPU has it.
template <typename Loop>
void RunVectorized(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return RunWithAvx2(loop);
#endif
  loop();
}

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_VECTORIZE_H_
