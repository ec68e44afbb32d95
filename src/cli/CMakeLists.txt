# The commands.

function(mpimux_compiler_wrapper name OVERRIDE COMPILER)
  configure_file(compiler.sh.in ${stage_bin}/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
mpimux_compiler_wrapper(mpicc MPIMUX_CC cc)
mpimux_compiler_wrapper(mpicxx MPIMUX_CXX c++)
file(CREATE_LINK mpicxx ${stage_bin}/mpic++ SYMBOLIC)
