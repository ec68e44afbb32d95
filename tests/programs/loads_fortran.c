/* Loads the Fortran glue before or after it starts MPI, and calls it as Fortran would. Says whether the call
 * passed through the C library, and whether a tool that rewrites the glue's imports sees it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void* glue;
#define FORTRAN(name) ((void (*)())dlsym(glue, name))

static void say_path(void) {
  void* frames[32];
  int in_c_library = 0;
  for (int i = backtrace(frames, 32); --i >= 0;) {
    Dl_info found;
    in_c_library |= dladdr(frames[i], &found) && strstr(found.dli_fname, "libmpi_abi");
  }
  puts(in_c_library ? "through C" : "by a shortcut");
}

static int refuse_copy(void) { return 7777; }

static int tool(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op) {
  puts("the tool sees it");
  return PMPI_Reduce_local(from, to, count, type, op);
}

/* As GOTCHA does. */
static void rewrite_import(const char* name, void* target) {
  struct link_map* map;
  const char *strings = NULL, *start = NULL;
  const ElfW(Sym)* symbols = NULL;
  size_t size = 0;
  dlinfo(glue, RTLD_DI_LINKMAP, &map);
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB) strings = (const char*)entry->d_un.d_ptr;
    if (entry->d_tag == DT_SYMTAB) symbols = (const ElfW(Sym)*)entry->d_un.d_ptr;
    if (entry->d_tag == DT_RELA) start = (const char*)entry->d_un.d_ptr;
    if (entry->d_tag == DT_RELASZ) size = entry->d_un.d_val;
  }
  for (size_t at = 0; strings && symbols && start && at < size; at += sizeof(ElfW(Rela))) {
    const ElfW(Rela)* relocation = (const ElfW(Rela)*)(start + at);
    if (strcmp(strings + symbols[ELF64_R_SYM(relocation->r_info)].st_name, name) != 0) continue;
    const size_t place = map->l_addr + relocation->r_offset;
    mprotect((void*)(place - place % getpagesize()), 1, PROT_READ | PROT_WRITE);
    *(void**)place = target;
  }
}

int main(int argc, char** argv) {
  const int early = argc > 2 && strcmp(argv[2], "early") == 0;
  if (early) glue = dlopen(argv[1], RTLD_NOW);
  MPI_Init(NULL, NULL);
  /* Under fatal handlers an adapter ends in a jump, and leaves no frame to see. */
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  if (!early) glue = dlopen(argv[1], RTLD_NOW);
  const int one = 1, type = MPI_Type_toint(MPI_INT), self = MPI_Comm_toint(MPI_COMM_SELF);
  int op, in = 0, out = 0, code, keyval, copy;
  FORTRAN("mpi_op_create_")(say_path, &one, &op, &code);
  FORTRAN("mpi_reduce_local_")(&in, &out, &one, &type, &op, &code);
  rewrite_import("MPI_Reduce_local", (void*)tool);
  FORTRAN("mpi_reduce_local_")(&in, &out, &one, &type, &op, &code);

  /* A number that is no error code, from a callback in C to a call in either language. */
  MPI_Comm in_c;
  MPI_Comm_create_keyval((MPI_Comm_copy_attr_function*)refuse_copy, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
  FORTRAN("mpi_comm_dup_")(&self, &copy, &code);
  printf("codes %d %d\n", code, MPI_Comm_dup(MPI_COMM_SELF, &in_c));
  return MPI_Finalize();
}
