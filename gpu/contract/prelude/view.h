// How a reference sees a 16- or 8-bit tensor: it reads as double and rounds on assignment, so that
// the same text also compiles with plain `double*`.
#pragma once

#ifdef __CUDACC__
#define KEVO_PORTABLE __host__ __device__
#else
#define KEVO_PORTABLE
#endif

#ifndef KEVO_REAL
#define KEVO_REAL double
#endif

namespace kevo {

template <class T>
struct Element {
  T* place;

  KEVO_PORTABLE operator KEVO_REAL() const { return static_cast<float>(*place); }
  KEVO_PORTABLE Element& operator=(KEVO_REAL value) {
    *place = T(value);
    return *this;
  }
  KEVO_PORTABLE Element& operator=(const Element& other) {
    return *this = static_cast<KEVO_REAL>(other);
  }
  KEVO_PORTABLE Element& operator+=(KEVO_REAL value) { return *this = *this + value; }
  KEVO_PORTABLE Element& operator-=(KEVO_REAL value) { return *this = *this - value; }
  KEVO_PORTABLE Element& operator*=(KEVO_REAL value) { return *this = *this * value; }
  KEVO_PORTABLE Element& operator/=(KEVO_REAL value) { return *this = *this / value; }
};

template <class T>
struct View {
  T* start;

  KEVO_PORTABLE Element<T> operator[](long long index) const { return {start + index}; }
  KEVO_PORTABLE Element<T> operator*() const { return {start}; }
  KEVO_PORTABLE View operator+(long long offset) const { return {start + offset}; }
};

template <class T>
struct View<const T> {
  const T* start;

  KEVO_PORTABLE KEVO_REAL operator[](long long index) const {
    return static_cast<float>(start[index]);
  }
  KEVO_PORTABLE KEVO_REAL operator*() const { return (*this)[0]; }
  KEVO_PORTABLE View operator+(long long offset) const { return {start + offset}; }
};

}  // namespace kevo
