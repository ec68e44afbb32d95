# Reads profiles and traces, for `mpimux report`.
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(MPIMUX_OTF2_INCLUDE otf2/otf2.h REQUIRED)
find_library(MPIMUX_OTF2_LIBRARY NAMES otf2 open-trace-format2 REQUIRED)

mpimux_part(report
  SOURCES events.cpp html.cpp json.cpp otf2.cpp perfetto.cpp recording.cpp replay.cpp summary.cpp text.cpp
  USES mpimux_loader ${MPIMUX_FMT} nlohmann_json::nlohmann_json ${MPIMUX_OTF2_LIBRARY})
# It shares the wrappers' format, and none of their code.
target_include_directories(mpimux_report PUBLIC ${stage}/views/wrappers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(mpimux_report SYSTEM PRIVATE ${MPIMUX_OTF2_INCLUDE})

foreach(file page.html page.js)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"page(@text@)page\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
