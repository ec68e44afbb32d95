# Compiler settings, and the helpers that the other CMake files use.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)  # inside a project that has chosen none, and whose own flags stay as they are
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# The build tree is laid out as an installation, so that its mpicc and mpiexec work in place.
set(stage ${PROJECT_BINARY_DIR})
set(stage_bin ${stage}/${CMAKE_INSTALL_BINDIR})
set(stage_lib ${stage}/${CMAKE_INSTALL_LIBDIR})
set(stage_include ${stage}/${CMAKE_INSTALL_INCLUDEDIR})
file(RELATIVE_PATH BIN_TO_LIB ${stage_bin} ${stage_lib})
file(RELATIVE_PATH LIB_TO_ETC ${stage_lib} ${stage}/etc)
file(RELATIVE_PATH BIN_TO_INCLUDE ${stage_bin} ${stage_include})

# Adapters read one ABI's variables as another's, hence no strict aliasing.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-fno-strict-aliasing;-fno-plt;-ffunction-sections>"
  "$<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${MPIMUX_WARNINGS_AS_ERRORS}>>:-Werror>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)  # misfires inside std::string (GCC bug 105651)
endif()
if(MPIMUX_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${MPIMUX_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${MPIMUX_SANITIZE})
endif()

# Headers are included as "folder/file.hpp". A test holds which folder may include which.
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)

# mpimux_part(NAME SOURCES ... [USES ...]): a static library of sources in the current folder.
function(mpimux_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "SOURCES;USES")
  add_library(mpimux_${name} STATIC ${part_SOURCES})
  target_link_libraries(mpimux_${name} PUBLIC ${part_USES})
endfunction()

# mpimux_runtime_library(TARGET FOLDER [EXPORT set]): a library that goes into users' processes.
# It carries its own libstdc++: loading the system's first would break an MPI that needs a newer one,
# and would cost a C program a millisecond. It is never unloaded, as back ends hold its addresses.
function(mpimux_runtime_library target folder)
  get_filename_component(folder_in_stage ${stage_lib}/${folder} ABSOLUTE)
  file(RELATIVE_PATH destination ${stage} ${folder_in_stage})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder_in_stage})
  get_target_property(exports ${target} MPIMUX_EXPORTS)
  if(NOT exports)
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  endif()
  target_link_options(${target} PRIVATE LINKER:--gc-sections,--as-needed,-z,nodelete,-z,relro,-z,now
    LINKER:--version-script=${exports})
  # Before glibc 2.34, libstdc++ takes no locks unless libpthread is there from the start.
  target_link_options(${target} PRIVATE LINKER:--push-state,--no-as-needed,-lpthread,--pop-state)
  if(NOT MPIMUX_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:-z,defs)
  endif()
  install(TARGETS ${target} ${ARGN} LIBRARY DESTINATION ${destination})
endfunction()

# mpimux_hot_code(TARGET): code that lies under every call. Each generated function must take in all
# that it names, however many the file holds. The stack protector, which some distributions switch on,
# would cost every call several instructions, and so would conditional moves in place of rare branches.
function(mpimux_hot_code target)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-stack-protector>
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=inline-unit-growth=1000;--param=max-inline-insns-auto=60;--param=max-inline-insns-single=200;--param=large-stack-frame=100000;-fno-if-conversion;-fno-if-conversion2;-fno-ipa-icf;-fno-tree-slp-vectorize>")
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # Arguments on the stack are then stored, and the stack pointer moves once.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-maccumulate-outgoing-args>)
  endif()
endfunction()

# mpimux_link(TARGET_FILE PATH): a symbolic link at PATH under the library folder.
function(mpimux_link target path)
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${stage_lib}/${folder})
  file(CREATE_LINK ${target} ${stage_lib}/${path} SYMBOLIC)
  install(FILES ${stage_lib}/${path} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder})
endfunction()

# mpimux_script(SOURCE OUTPUT): fills in a script's @NAMES@.
function(mpimux_script source output)
  configure_file(${source} ${output} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
