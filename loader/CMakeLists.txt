mpimux_part(loader
  SOURCES back_end.cpp choice.cpp elf.cpp environment.cpp failure.cpp files.cpp identify.cpp installations.cpp
    launcher.cpp library.cpp one_abi.cpp places.cpp site.cpp
  USES ${CMAKE_DL_LIBS})
target_compile_definitions(mpimux_loader PRIVATE MPIMUX_MULTIARCH="${CMAKE_SYSTEM_PROCESSOR}-linux-gnu"
  MPIMUX_BIN_TO_LIB="${BIN_TO_LIB}" MPIMUX_LIB_TO_ETC="${LIB_TO_ETC}")
