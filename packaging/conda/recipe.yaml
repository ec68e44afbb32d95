# Wraps the tree that scripts/package has built. It lies in opt/mpimux, since conda's mpich and openmpi own mpi.h, mpicc,
# mpiexec and libmpi_abi.so.1.
package:
  name: mpimux
  version: ${{ env.get("MPIMUX_RELEASE") }}

source:
  path: ${{ env.get("MPIMUX_INSTALLED") }}
  use_gitignore: false

build:
  script:
    - mkdir -p "$PREFIX"/{bin,opt/mpimux,share/bash-completion/completions}
    - cp -a bin include lib share "$PREFIX/opt/mpimux"
    - ln -s ../opt/mpimux/bin/mpimux "$PREFIX/bin/mpimux"
    - for name in mpicc mpicxx mpifort mpiexec mpirun; do ln -s "../opt/mpimux/bin/$name" "$PREFIX/bin/$name.mpimux"; done
    - cp share/bash-completion/completions/mpimux "$PREFIX/share/bash-completion/completions"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28

about:
  summary: One binary for every MPI
  license: MIT
  license_file:
    - share/doc/mpimux/LICENSE
    - share/doc/mpimux/licences/
