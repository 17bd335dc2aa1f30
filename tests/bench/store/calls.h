// Throughput on each store, with and without the gateway.

#ifndef FACESPACE_TESTS_BENCH_STORE_CALLS_H_
#define FACESPACE_TESTS_BENCH_STORE_CALLS_H_

namespace facespace {

// Prints one table, for a gallery of `faces` under the stock model.
void MeasureCalls(int faces);

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_STORE_CALLS_H_
