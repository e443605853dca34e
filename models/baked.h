// Members of ts_tables that a kernel compiled for one model knows as constants. Such a kernel's
// source sets TS_BAKED and a macro for each value; see engine/jit/source.c. Each member keeps its
// bytes, so the struct has one layout everywhere.
#ifndef TS_MODELS_BAKED_H
#define TS_MODELS_BAKED_H

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names being declared
#ifdef TS_BAKED

template <int... values>
struct ts_baked_ints {
  int unused[sizeof...(values)];
  __device__ __forceinline__ int operator[](int index) const {
    int place = 0, found = 0;
    ((found = place++ == index ? values : found), ...);
    return found;
  }
};

#define TS_BAKE(type, group, name) \
  type name##_unused;              \
  static constexpr type name = TS_BAKED_##group##_##name;
#define TS_BAKE_INTS(name, count) ts_baked_ints<TS_BAKED_##name> name;

#else

#define TS_BAKE(type, group, name) type name;
#define TS_BAKE_INTS(name, count) int name[count];

#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif
