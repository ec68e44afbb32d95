/* The C interface of MPI 5.0 in the standard ABI (MPI 5.0, chapter 20). Valid as C89 and C++98. */
#ifndef MPIMUX_MPI_H
#define MPIMUX_MPI_H

/* The constants are casts in C's form, of which a C++ program's own warning flags must not complain. */
#if defined(__cplusplus) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

#include <stddef.h>
#include <stdint.h>

#define MPI_VERSION 5
#define MPI_SUBVERSION 0
#define MPI_ABI_VERSION 1
#define MPI_ABI_SUBVERSION 0
#define MPIMUX 1

/* Keeps a wrapper's definitions visible when it is compiled with -fvisibility=hidden. */
#define MPIMUX_PUBLIC __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;
typedef int MPIMUX_Rank_range[3]; /* first, last, stride */

typedef struct {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int MPI_internal[5];
} MPI_Status;

/* The structure tags are part of the ABI: they appear in C++ symbol names. */
typedef struct MPI_ABI_Comm* MPI_Comm;
typedef struct MPI_ABI_Datatype* MPI_Datatype;
typedef struct MPI_ABI_Errhandler* MPI_Errhandler;
typedef struct MPI_ABI_File* MPI_File;
typedef struct MPI_ABI_Group* MPI_Group;
typedef struct MPI_ABI_Info* MPI_Info;
typedef struct MPI_ABI_Message* MPI_Message;
typedef struct MPI_ABI_Op* MPI_Op;
typedef struct MPI_ABI_Request* MPI_Request;
typedef struct MPI_ABI_Session* MPI_Session;
typedef struct MPI_ABI_Win* MPI_Win;
typedef struct MPI_ABI_T_cvar_handle* MPI_T_cvar_handle;
typedef struct MPI_ABI_T_enum* MPI_T_enum;
typedef struct MPI_ABI_T_event_instance* MPI_T_event_instance;
typedef struct MPI_ABI_T_event_registration* MPI_T_event_registration;
typedef struct MPI_ABI_T_pvar_handle* MPI_T_pvar_handle;
typedef struct MPI_ABI_T_pvar_session* MPI_T_pvar_session;

/* Enumerations that hold any value of the constants in mpimux/constants.h. */
typedef enum MPI_T_cb_safety { MPIMUX_T_CB_SAFETY_RANGE = 0x7fffffff } MPI_T_cb_safety;
typedef enum MPI_T_source_order { MPIMUX_T_SOURCE_ORDER_RANGE = 0x7fffffff } MPI_T_source_order;

typedef void MPI_User_function(void* in, void* inout, int* count, MPI_Datatype* datatype);
typedef void MPI_User_function_c(void* in, void* inout, MPI_Count* count, MPI_Datatype* datatype);

typedef void MPI_Comm_errhandler_function(MPI_Comm* comm, int* code, ...);
typedef void MPI_File_errhandler_function(MPI_File* file, int* code, ...);
typedef void MPI_Session_errhandler_function(MPI_Session* session, int* code, ...);
typedef void MPI_Win_errhandler_function(MPI_Win* win, int* code, ...);
typedef MPI_Comm_errhandler_function MPI_Comm_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;
typedef MPI_Session_errhandler_function MPI_Session_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;

typedef int MPI_Comm_copy_attr_function(MPI_Comm comm, int keyval, void* state, void* value, void* copy,
                                        int* flag);
typedef int MPI_Type_copy_attr_function(MPI_Datatype type, int keyval, void* state, void* value, void* copy,
                                        int* flag);
typedef int MPI_Win_copy_attr_function(MPI_Win win, int keyval, void* state, void* value, void* copy,
                                       int* flag);
typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int keyval, void* value, void* state);
typedef int MPI_Type_delete_attr_function(MPI_Datatype type, int keyval, void* value, void* state);
typedef int MPI_Win_delete_attr_function(MPI_Win win, int keyval, void* value, void* state);
typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;

typedef int MPI_Grequest_query_function(void* state, MPI_Status* status);
typedef int MPI_Grequest_free_function(void* state);
typedef int MPI_Grequest_cancel_function(void* state, int complete);

typedef int MPI_Datarep_extent_function(MPI_Datatype datatype, MPI_Aint* extent, void* state);
typedef int MPI_Datarep_conversion_function(void* user, MPI_Datatype datatype, int count, void* file,
                                            MPI_Offset position, void* state);
typedef int MPI_Datarep_conversion_function_c(void* user, MPI_Datatype datatype, MPI_Count count, void* file,
                                              MPI_Offset position, void* state);

typedef void MPI_T_event_cb_function(MPI_T_event_instance event, MPI_T_event_registration registration,
                                     MPI_T_cb_safety safety, void* state);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                          void* state);
typedef void MPI_T_event_dropped_cb_function(MPI_Count count, MPI_T_event_registration registration,
                                             int source, MPI_T_cb_safety safety, void* state);

#include "mpimux/constants.h"

#define MPI_LONG_LONG_INT MPI_LONG_LONG
#define MPI_C_COMPLEX MPI_C_FLOAT_COMPLEX

#define MPI_BOTTOM ((void*)0)
#define MPI_ARGV_NULL ((char**)0)
#define MPI_ARGVS_NULL ((char***)0)
#define MPI_ERRCODES_IGNORE ((int*)0)

#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function*)0)
#define MPI_TYPE_NULL_COPY_FN ((MPI_Type_copy_attr_function*)0)
#define MPI_WIN_NULL_COPY_FN ((MPI_Win_copy_attr_function*)0)
#define MPI_COMM_DUP_FN ((MPI_Comm_copy_attr_function*)1)
#define MPI_TYPE_DUP_FN ((MPI_Type_copy_attr_function*)1)
#define MPI_WIN_DUP_FN ((MPI_Win_copy_attr_function*)1)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function*)0)
#define MPI_TYPE_NULL_DELETE_FN ((MPI_Type_delete_attr_function*)0)
#define MPI_WIN_NULL_DELETE_FN ((MPI_Win_delete_attr_function*)0)
#define MPI_NULL_COPY_FN MPI_COMM_NULL_COPY_FN
#define MPI_DUP_FN MPI_COMM_DUP_FN
#define MPI_NULL_DELETE_FN MPI_COMM_NULL_DELETE_FN
#define MPI_CONVERSION_FN_NULL ((MPI_Datarep_conversion_function*)0)
#define MPI_CONVERSION_FN_NULL_C ((MPI_Datarep_conversion_function_c*)0)

#define MPI_T_ENUM_NULL ((MPI_T_enum)0)
#define MPI_T_CVAR_HANDLE_NULL ((MPI_T_cvar_handle)0)
#define MPI_T_PVAR_SESSION_NULL ((MPI_T_pvar_session)0)

#include "mpimux/prototypes.h"

/* Vendor extensions, answered for the loaded back end: 1 if it takes buffers on such a GPU, else 0.
 * The MPICH family knows only after MPI_Init, and gives 0 before.
 * They are not in the standard ABI, so a program that calls one needs mpimux's own library. */
MPIMUX_PUBLIC int MPIX_Query_cuda_support(void);
MPIMUX_PUBLIC int MPIX_Query_hip_support(void);
MPIMUX_PUBLIC int MPIX_Query_rocm_support(void);
MPIMUX_PUBLIC int MPIX_Query_ze_support(void);

#ifdef __cplusplus
}
#endif

/* A tool that defines MPI_Address, MPI_Comm_c2f or their kin itself is compiled with this macro. */
#ifndef MPIMUX_NO_LEGACY_NAMES
#include "mpimux/legacy.h"
#endif

#endif
