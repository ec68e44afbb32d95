// The AVX2 loops. Elsewhere the callers' plain loops do all the work.
#include "translate/vector.hpp"

#include <cstring>

#include "abi/integers.hpp"
#include "common/hidden_status.hpp"
#include "translate/handles.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#define MPIMUX_IF_AVX2(loop) (__builtin_cpu_supports("avx2") ? (loop) : 0)
#else
#define MPIMUX_IF_AVX2(loop) 0
#endif

namespace mpimux::translate::vector {

#ifdef __x86_64__
namespace {

#define MPIMUX_AVX2 [[gnu::target("avx2")]] inline

MPIMUX_AVX2 __m256i load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
MPIMUX_AVX2 void store(void* to, __m256i value) { _mm256_storeu_si256(static_cast<__m256i*>(to), value); }

// GCC 12 adds a comparison to the intrinsic.
MPIMUX_AVX2 __m256i blend(__m256i otherwise, __m256i chosen, __m256i mask) {
  asm("vpblendvb %3, %2, %1, %0" : "=x"(otherwise) : "x"(otherwise), "x"(chosen), "x"(mask));
  return otherwise;
}

MPIMUX_AVX2 __m256i replace(__m256i handles, std::intptr_t old_value, std::intptr_t new_value) {
  const __m256i found = _mm256_cmpeq_epi64(handles, _mm256_set1_epi64x(old_value));
  return blend(handles, _mm256_set1_epi64x(new_value), found);
}

MPIMUX_AVX2 __m256i replace(__m256i handles, std::uint32_t old_value, std::uint32_t new_value) {
  const __m256i found = _mm256_cmpeq_epi32(handles, _mm256_set1_epi32(static_cast<int>(old_value)));
  return blend(handles, _mm256_set1_epi32(static_cast<int>(new_value)), found);
}

MPIMUX_AVX2 __m256i lower_halves(__m256i first, __m256i second) {
  const __m256 halves = _mm256_shuffle_ps(_mm256_castsi256_ps(first), _mm256_castsi256_ps(second), 0x88);
  return _mm256_permute4x64_epi64(_mm256_castps_si256(halves), 0xd8);
}

// For a null that is an address, whose lower half could equal a narrow request.
MPIMUX_AVX2 int narrow_exactly(const std::intptr_t* from, std::uint32_t* to, std::int64_t length,
                               std::intptr_t old_null, std::intptr_t new_null) {
  length &= ~7;
#pragma GCC unroll 8
  for (const auto* const end = from + length; from != end; from += 8, to += 8)
    store(to,
          lower_halves(replace(load(from), old_null, new_null), replace(load(from + 4), old_null, new_null)));
  return static_cast<int>(length);
}

MPIMUX_AVX2 int narrow(const std::intptr_t* from, std::uint32_t* to, std::int64_t length,
                       std::intptr_t old_null, std::uint32_t new_null) {
  if (!is_predefined(old_null)) return narrow_exactly(from, to, length, old_null, new_null);
  length &= ~7;
#pragma GCC unroll 8
  for (const auto* const end = from + length; from != end; from += 8, to += 8) {
    const __m256i low = lower_halves(load(from), load(from + 4));
    store(to, replace(low, static_cast<std::uint32_t>(old_null), new_null));
  }
  return static_cast<int>(length);
}

MPIMUX_AVX2 int widen(const std::uint32_t* from, std::intptr_t* to, std::int64_t length,
                      std::uint32_t old_null, std::intptr_t new_null) {
  length &= ~3;
#pragma GCC unroll 8
  for (const auto* const end = from + length; from != end; from += 4, to += 4) {
    const __m256i wide = _mm256_cvtepu32_epi64(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    store(to, replace(wide, std::intptr_t{old_null}, new_null));
  }
  return static_cast<int>(length);
}

// from_direct, eight at a time. Only the upper halves of the offsets differ. It stops at an integer that is
// neither direct nor null.
MPIMUX_AVX2 int decode(const std::uint32_t* from, std::intptr_t* to, std::int64_t length,
                       std::uint32_t old_null, std::intptr_t new_null) {
  constexpr auto lower_half = static_cast<std::uint32_t>(-Regions::shift);
  const int* const upper_halves = reinterpret_cast<const int*>(mpimux_regions.offsets.data()) + 1;
  const std::intptr_t null = new_null - lower_half;
  const __m256i common = _mm256_set1_epi64x(lower_half);
  const auto* const start = from;
#pragma GCC unroll 4
  for (const auto* const end = from + (length & ~7); from != end; from += 8, to += 8) {
    // In the order that the two unpackings undo.
    const __m256i integers = _mm256_permute4x64_epi64(load(from), 0xd8);
    const __m256i is_null = _mm256_cmpeq_epi32(integers, _mm256_set1_epi32(static_cast<int>(old_null)));
    if (_mm256_testz_si256(_mm256_andnot_si256(is_null, integers),
                           _mm256_set1_epi32(-static_cast<int>(Regions::first_single))) == 0)
      break;
    const __m256i regions = _mm256_srli_epi32(integers, Regions::place_bits);
    const __m256i upper = blend(_mm256_i32gather_epi32(upper_halves, regions, 8),
                                _mm256_set1_epi32(static_cast<int>(null >> 32)), is_null);
    const __m256i lower =
        blend(_mm256_slli_epi32(integers, 3), _mm256_set1_epi32(static_cast<int>(null)), is_null);
    store(to, _mm256_unpacklo_epi32(lower, upper) + common);
    store(to + 4, _mm256_unpackhi_epi32(lower, upper) + common);
  }
  return static_cast<int>(from - start);
}

// As long as all are null.
MPIMUX_AVX2 int mark_null(const std::intptr_t* from, std::uint32_t* to, std::int64_t length,
                          std::intptr_t old_null, std::uint32_t new_null) {
  const __m256i null = _mm256_set1_epi64x(old_null);
  const auto* const start = from;
#pragma GCC unroll 4
  for (const auto* const end = from + (length & ~7); from != end; from += 8, to += 8) {
    const __m256i differences = (load(from) ^ null) | (load(from + 4) ^ null);
    if (_mm256_testz_si256(differences, differences) == 0) break;
    store(to, _mm256_set1_epi32(static_cast<int>(new_null)));
  }
  return static_cast<int>(from - start);
}

template <class Request>
MPIMUX_AVX2 int copy(const Request* from, Request* to, std::int64_t length, Request old_null,
                     Request new_null) {
  constexpr int step = sizeof(__m256i) / sizeof(Request);
  length &= -step;
#pragma GCC unroll 16
  for (const auto* const end = from + length; from != end; from += step, to += step) {
    const __m256i handles = load(from);
    store(to, replace(handles, old_null, new_null));
  }
  return static_cast<int>(length);
}

// What to add to a vendor's special value, from -4 to -1, to get the standard's.
template <class Vendor, class Kind>
constexpr int step(int vendor_value) {
  for (const Constant& row : Kind::constants) {
    if ((row.*Vendor::column).number == vendor_value) return static_cast<int>(row.standard) - vendor_value;
  }
  return 0;
}

// Makes {source, tag, the old MPI_ERROR, ..., the vendor's status}, as statuses.hpp lays it out.
template <class Vendor>
MPIMUX_AVX2 int spread(const typename Vendor::Status* from, MPI_Status* to, std::int64_t length) {
  using Status = typename Vendor::Status;
  constexpr int source = offsetof(Status, MPI_SOURCE) / sizeof(int);
  constexpr int shift = (sizeof(MPI_Status) - sizeof(Status)) / sizeof(int);
  constexpr auto tag = step<Vendor, kind::Tag>;
  constexpr auto rank = step<Vendor, kind::Rank>;
  static_assert(tag(-4) == 0 && rank(-4) == 0, "ordinary values are looked up as -4");
  const __m256i order =
      _mm256_setr_epi32(source, source + 1, 0, 3 - shift, 4 - shift, 5 - shift, 6 - shift, 7 - shift);
  const __m256i steps = _mm256_setr_epi32(0, tag(-3), tag(-2), tag(-1), 0, rank(-3), rank(-2), rank(-1));
  const __m256i half_of_steps = _mm256_setr_epi32(7, 3, 0, 0, 0, 0, 0, 0);
  __m256i highest = _mm256_setzero_si256();
#pragma GCC unroll 16
  for (const auto* const end = from + length; from != end; ++from, ++to) {
    const __m256i status = _mm256_permutevar8x32_epi32(load(from), order);
    const __m256i which = _mm256_max_epu32(status, _mm256_set1_epi32(-4)) & half_of_steps;
    const __m256i converted = _mm256_add_epi32(status, _mm256_permutevar8x32_epi32(steps, which));
    store(to, _mm256_blend_epi32(converted, load(to), 1 << 2));
    highest = _mm256_max_epu32(highest, converted);
  }
  // Without its sign, MPI_ANY_SOURCE is the highest source of all.
  if (_mm256_cvtsi256_si32(highest) == MPI_ANY_SOURCE)
    std::for_each(to - length, to, clear_error_if_empty<Vendor>);
  return static_cast<int>(length);
}

// From Open MPI's special value to MPICH's.
template <class Kind>
constexpr int step_to_mpich(int value) {
  for (const Constant& row : Kind::constants) {
    if (row.openmpi.number == value) return static_cast<int>(row.mpich.number) - value;
  }
  return 0;
}

// The 16 bytes at that place in two statuses.
MPIMUX_AVX2 __m256 load_pair(const abi::OpenMpi::Status* two, std::size_t place) {
  const auto at = [&](int nth) { return reinterpret_cast<const float*>(two + nth) + place / sizeof(float); };
  return _mm256_loadu2_m128(at(1), at(0));
}

// Makes {count_low, count_high_and_cancelled, source, tag}, two at a time.
MPIMUX_AVX2 int repack(const abi::OpenMpi::Status* from, abi::Mpich::Status* to, std::int64_t length) {
  using Status = abi::OpenMpi::Status;
  constexpr auto tag = step_to_mpich<kind::Tag>;
  // The back end's MPI_ROOT, which is -4, is in no status.
  constexpr auto rank = step_to_mpich<kind::Rank>;
  const __m256i steps = _mm256_setr_epi32(0, tag(-3), tag(-2), tag(-1), 0, rank(-3), rank(-2), rank(-1));
  const __m256i half_of_steps = _mm256_setr_epi32(0, 0, 7, 3, 0, 0, 7, 3);
  const __m256i doubled = _mm256_setr_epi32(0, 1, 0, 0, 0, 1, 0, 0);
  __m256i highest = _mm256_setzero_si256();
  length &= ~1;
#pragma GCC unroll 4
  for (const auto* const end = from + length; from != end; from += 2, to += 2) {
    const __m256 head = load_pair(from, 0);
    const __m256 tail = load_pair(from, offsetof(Status, MPI_ERROR));
    const __m256i fields = _mm256_castps_si256(_mm256_shuffle_ps(tail, head, _MM_SHUFFLE(1, 0, 3, 2)));
    const __m256i which = _mm256_max_epu32(fields, _mm256_set1_epi32(-4)) & half_of_steps;
    const __m256i cancelled = _mm256_castps_si256(tail) & doubled;
    const __m256i converted = _mm256_add_epi32(_mm256_sllv_epi32(fields, doubled) | cancelled,
                                               _mm256_permutevar8x32_epi32(steps, which));
    _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(to + 1), reinterpret_cast<__m128i*>(to), converted);
    highest = _mm256_max_epu32(highest, fields);
  }
  // Without its sign, Open MPI's MPI_ANY_SOURCE is the highest source of all. An empty status has no error.
  if (_mm256_extract_epi32(highest, 2) == -1 || _mm256_extract_epi32(highest, 6) == -1) {
    for (std::int64_t i = -length; i < 0; ++i) {
      if (from[i].MPI_SOURCE == -1 && from[i].cancelled == 0) to[i].MPI_ERROR = MPI_SUCCESS;
    }
  }
  return static_cast<int>(length);
}

MPIMUX_AVX2 std::size_t store_zeros(char* bytes, std::size_t size) {
  __m256i zero = _mm256_setzero_si256();
  asm("" : "+x"(zero));  // or the loop becomes memset, whose `rep stosb` is slow to start
  size &= ~std::size_t{31};
#pragma GCC unroll 16
  for (const char* const end = bytes + size; bytes != end; bytes += 32) store(bytes, zero);
  return size;
}

}  // namespace
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

template <class From, class To>
int requests_inward(const From* from, To* to, int length, From old_null, To new_null) noexcept {
  if constexpr (sizeof(From) == sizeof(To)) return MPIMUX_IF_AVX2(copy(from, to, length, old_null, new_null));
  if constexpr (sizeof(From) > sizeof(To))
    return MPIMUX_IF_AVX2(narrow(from, to, length, old_null, new_null));
  if constexpr (sizeof(From) < sizeof(To))
    return MPIMUX_IF_AVX2(
        (mpimux_regions.form == HandleForm::narrow ? widen : decode)(from, to, length, old_null, new_null));
}

template <class From, class To>
int requests_outward(const From* from, To* to, int length, From old_null, To new_null) noexcept {
  if constexpr (sizeof(From) == sizeof(To)) return MPIMUX_IF_AVX2(copy(from, to, length, old_null, new_null));
  if constexpr (sizeof(From) > sizeof(To))
    return MPIMUX_IF_AVX2(mark_null(from, to, length, old_null, new_null));
  if constexpr (sizeof(From) < sizeof(To)) return MPIMUX_IF_AVX2(widen(from, to, length, old_null, new_null));
}

#define MPIMUX_BETWEEN(From, To)                                          \
  template int requests_inward(const From*, To*, int, From, To) noexcept; \
  template int requests_outward(const From*, To*, int, From, To) noexcept;
MPIMUX_BETWEEN(std::uint32_t, std::uint32_t)
MPIMUX_BETWEEN(std::uint32_t, std::intptr_t)
MPIMUX_BETWEEN(std::intptr_t, std::uint32_t)
MPIMUX_BETWEEN(std::intptr_t, std::intptr_t)

int statuses_to_standard(const abi::Mpich::Status* from, MPI_Status* to, int length) noexcept {
  return MPIMUX_IF_AVX2(spread<abi::Mpich>(from, to, length));
}
int statuses_to_standard(const abi::OpenMpi::Status* from, MPI_Status* to, int length) noexcept {
  return MPIMUX_IF_AVX2(spread<abi::OpenMpi>(from, to, length));
}

int statuses_to_mpich(const abi::OpenMpi::Status* from, abi::Mpich::Status* to, int length) noexcept {
  return MPIMUX_IF_AVX2(repack(from, to, length));
}

void clear(void* start, std::size_t size) noexcept {
  auto* bytes = static_cast<char*>(start);
  const std::size_t cleared = MPIMUX_IF_AVX2(store_zeros(bytes, size));
  std::memset(bytes + cleared, 0, size - cleared);
}

}  // namespace mpimux::translate::vector
