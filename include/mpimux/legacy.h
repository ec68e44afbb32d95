/* Names that real programs use and the standard ABI leaves out: the Fortran handle conversions and
 * the calls that MPI 3.0 removed. All are inline, so a binary that uses them imports only standard
 * symbols. Code that declares one itself gets it from libmpimux_legacy.a. Included by mpi.h. */
#ifndef MPIMUX_LEGACY_H
#define MPIMUX_LEGACY_H

#define MPIMUX_INLINE static __inline__ __attribute__((unused))

typedef int MPI_Fint;
typedef MPI_Status MPI_F08_status;
typedef MPI_Comm_errhandler_function MPI_Handler_function;

/* Fortran's common block, as in mpif.h. Weak, so that a program without Fortran does not need it. */
extern MPI_Fint mpimux_sentinels_[] __attribute__((weak));
#define MPI_F_STATUS_IGNORE (mpimux_sentinels_ + 8)
#define MPI_F_STATUSES_IGNORE (mpimux_sentinels_ + 16)
#define MPI_F08_STATUS_IGNORE ((MPI_F08_status*)(void*)MPI_F_STATUS_IGNORE)
#define MPI_F08_STATUSES_IGNORE ((MPI_F08_status*)(void*)MPI_F_STATUSES_IGNORE)

/* Never returned; they let old switch statements compile. */
#define MPI_COMBINER_HVECTOR_INTEGER 121
#define MPI_COMBINER_HINDEXED_INTEGER 122
#define MPI_COMBINER_STRUCT_INTEGER 123

/* Bound markers, understood by MPI_Type_struct alone. The ABI assigns neither value. */
#define MPI_LB ((MPI_Datatype)0x2fe)
#define MPI_UB ((MPI_Datatype)0x2ff)

#define MPIMUX_HANDLE_CONVERSIONS(P, Name, Type)                                            \
  MPIMUX_INLINE MPI_Fint P##Name##_c2f(Type handle) { return PMPI_##Name##_toint(handle); } \
  MPIMUX_INLINE Type P##Name##_f2c(MPI_Fint handle) { return PMPI_##Name##_fromint(handle); }

/* A status has one layout in C and in both Fortran forms. */
#define MPIMUX_STATUS_CONVERSION(name, From, To)         \
  MPIMUX_INLINE int name(const From* from, To* to) {     \
    if (!from || !to) return mpimux_raise_(MPI_ERR_ARG); \
    __builtin_memmove(to, from, sizeof(MPI_Status));     \
    return MPI_SUCCESS;                                  \
  }

MPIMUX_INLINE int mpimux_raise_(int code) {
  PMPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
  return code;
}

typedef int mpimux_struct_maker_(int, const int*, const MPI_Aint*, const MPI_Datatype*, MPI_Datatype*);

typedef int mpimux_resizer_(MPI_Datatype, MPI_Aint, MPI_Aint, MPI_Datatype*);

/* Builds the structure without its markers, then resizes it to where they stood. A wrapper that follows
 * handles has to see all three calls. */
MPIMUX_INLINE int mpimux_type_struct_(mpimux_struct_maker_* create, mpimux_resizer_* resize,
                                      int (*release)(MPI_Datatype*), int count, const int* lengths,
                                      const MPI_Aint* places, const MPI_Datatype* types, MPI_Datatype* made) {
  int i, kept = 0, code, has_lower = 0, has_upper = 0, has_marker = 0;
  MPI_Aint lower = 0, upper = 0, own_lower = 0, own_extent = 0;
  MPI_Aint* kept_places;
  MPI_Datatype* kept_types;
  int* kept_lengths;
  MPI_Datatype plain = MPI_DATATYPE_NULL;
  for (i = 0; types && i < count; i++) has_marker |= types[i] == MPI_LB || types[i] == MPI_UB;
  if (!has_marker || !lengths || !places) return create(count, lengths, places, types, made);

  kept_places = (MPI_Aint*)__builtin_malloc((size_t)count * (sizeof(MPI_Aint) + sizeof(void*) + sizeof(int)));
  if (!kept_places) return mpimux_raise_(MPI_ERR_NO_MEM);
  kept_types = (MPI_Datatype*)(void*)(kept_places + count);
  kept_lengths = (int*)(void*)(kept_types + count);
  for (i = 0; i < count; i++) {
    if (types[i] != MPI_LB && types[i] != MPI_UB) {
      kept_lengths[kept] = lengths[i];
      kept_places[kept] = places[i];
      kept_types[kept++] = types[i];
    } else if (lengths[i] > 0 && types[i] == MPI_LB) {
      if (!has_lower || places[i] < lower) lower = places[i];
      has_lower = 1;
    } else if (lengths[i] > 0) {
      if (!has_upper || places[i] > upper) upper = places[i];
      has_upper = 1;
    }
  }
  code = create(kept, kept_lengths, kept_places, kept_types, &plain);
  __builtin_free(kept_places);
  if (code != MPI_SUCCESS) return code;
  PMPI_Type_get_extent(plain, &own_lower, &own_extent);
  if (!has_lower) lower = kept > 0 ? own_lower : upper;
  if (!has_upper) upper = kept > 0 ? own_lower + own_extent : lower;
  code = resize(plain, lower, upper - lower, made);
  release(&plain);
  return code;
}

/* P is MPI_ or PMPI_. A wrapper sees each removed call as the call that replaced it. */
#define MPIMUX_FORWARDING_NAMES(P)                                                                     \
  MPIMUX_HANDLE_CONVERSIONS(P, Comm, MPI_Comm)                                                         \
  MPIMUX_HANDLE_CONVERSIONS(P, Errhandler, MPI_Errhandler)                                             \
  MPIMUX_HANDLE_CONVERSIONS(P, File, MPI_File)                                                         \
  MPIMUX_HANDLE_CONVERSIONS(P, Group, MPI_Group)                                                       \
  MPIMUX_HANDLE_CONVERSIONS(P, Info, MPI_Info)                                                         \
  MPIMUX_HANDLE_CONVERSIONS(P, Message, MPI_Message)                                                   \
  MPIMUX_HANDLE_CONVERSIONS(P, Op, MPI_Op)                                                             \
  MPIMUX_HANDLE_CONVERSIONS(P, Request, MPI_Request)                                                   \
  MPIMUX_HANDLE_CONVERSIONS(P, Session, MPI_Session)                                                   \
  MPIMUX_HANDLE_CONVERSIONS(P, Type, MPI_Datatype)                                                     \
  MPIMUX_HANDLE_CONVERSIONS(P, Win, MPI_Win)                                                           \
  MPIMUX_INLINE int P##Address(const void* location, MPI_Aint* address) {                              \
    return P##Get_address(location, address);                                                          \
  }                                                                                                    \
  MPIMUX_INLINE int P##Errhandler_create(MPI_Handler_function* function, MPI_Errhandler* errhandler) { \
    return P##Comm_create_errhandler(function, errhandler);                                            \
  }                                                                                                    \
  MPIMUX_INLINE int P##Errhandler_get(MPI_Comm comm, MPI_Errhandler* errhandler) {                     \
    return P##Comm_get_errhandler(comm, errhandler);                                                   \
  }                                                                                                    \
  MPIMUX_INLINE int P##Errhandler_set(MPI_Comm comm, MPI_Errhandler errhandler) {                      \
    return P##Comm_set_errhandler(comm, errhandler);                                                   \
  }                                                                                                    \
  MPIMUX_INLINE int P##Type_extent(MPI_Datatype datatype, MPI_Aint* extent) {                          \
    MPI_Aint lower;                                                                                    \
    return P##Type_get_extent(datatype, &lower, extent);                                               \
  }                                                                                                    \
  MPIMUX_INLINE int P##Type_lb(MPI_Datatype datatype, MPI_Aint* lower) {                               \
    MPI_Aint extent;                                                                                   \
    return P##Type_get_extent(datatype, lower, &extent);                                               \
  }                                                                                                    \
  MPIMUX_INLINE int P##Type_ub(MPI_Datatype datatype, MPI_Aint* upper) {                               \
    MPI_Aint extent;                                                                                   \
    int code = P##Type_get_extent(datatype, upper, &extent);                                           \
    if (code == MPI_SUCCESS && upper) *upper += extent;                                                \
    return code;                                                                                       \
  }                                                                                                    \
  MPIMUX_INLINE int P##Type_hindexed(int count, const int* lengths, const MPI_Aint* places,            \
                                     MPI_Datatype old, MPI_Datatype* made) {                           \
    return P##Type_create_hindexed(count, lengths, places, old, made);                                 \
  }                                                                                                    \
  MPIMUX_INLINE int P##Type_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old,          \
                                    MPI_Datatype* made) {                                              \
    return P##Type_create_hvector(count, length, stride, old, made);                                   \
  }

#define MPIMUX_LEGACY_NAMES(P)                                                                              \
  MPIMUX_FORWARDING_NAMES(P)                                                                                \
  MPIMUX_STATUS_CONVERSION(P##Status_c2f, MPI_Status, MPI_Fint)                                             \
  MPIMUX_STATUS_CONVERSION(P##Status_f2c, MPI_Fint, MPI_Status)                                             \
  MPIMUX_STATUS_CONVERSION(P##Status_c2f08, MPI_Status, MPI_F08_status)                                     \
  MPIMUX_STATUS_CONVERSION(P##Status_f082c, MPI_F08_status, MPI_Status)                                     \
  MPIMUX_STATUS_CONVERSION(P##Status_f2f08, MPI_Fint, MPI_F08_status)                                       \
  MPIMUX_STATUS_CONVERSION(P##Status_f082f, MPI_F08_status, MPI_Fint)                                       \
  MPIMUX_INLINE int P##Type_struct(int count, const int* lengths, const MPI_Aint* places,                   \
                                   const MPI_Datatype* types, MPI_Datatype* made) {                         \
    return mpimux_type_struct_(P##Type_create_struct, P##Type_create_resized, P##Type_free, count, lengths, \
                               places, types, made);                                                        \
  }

/* mpimux's own libraries define them out of line. */
#ifndef MPIMUX_KEEP_LEGACY_MACROS
MPIMUX_LEGACY_NAMES(MPI_)
MPIMUX_LEGACY_NAMES(PMPI_)

#undef MPIMUX_FORWARDING_NAMES
#undef MPIMUX_LEGACY_NAMES
#undef MPIMUX_STATUS_CONVERSION
#undef MPIMUX_HANDLE_CONVERSIONS
#endif
#undef MPIMUX_INLINE

#endif
