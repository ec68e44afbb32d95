# Reads profiles and traces, for `mpimux report`.
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(MPIMUX_OTF2_INCLUDE otf2/otf2.h REQUIRED)
find_library(MPIMUX_OTF2_LIBRARY NAMES otf2 open-trace-format2 REQUIRED)
find_path(MPIMUX_DW_INCLUDE elfutils/libdwfl.h REQUIRED)
find_library(MPIMUX_DW_LIBRARY dw REQUIRED)

mpimux_part(report
  SOURCES comparison.cpp events.cpp findings.cpp html.cpp json.cpp otf2.cpp page.cpp perfetto.cpp recording.cpp replay.cpp source_lines.cpp
    summary.cpp text.cpp thread_calls.cpp waits.cpp
  USES mpimux_loader ${MPIMUX_FMT} nlohmann_json::nlohmann_json ${MPIMUX_OTF2_LIBRARY} ${MPIMUX_DW_LIBRARY})
# It shares the wrappers' format, and none of their code.
target_include_directories(mpimux_report PUBLIC ${stage}/views/wrappers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(mpimux_report SYSTEM PRIVATE ${MPIMUX_OTF2_INCLUDE} ${MPIMUX_DW_INCLUDE})

add_executable(mpimux_source_line source_line_main.cpp)
target_link_libraries(mpimux_source_line PRIVATE mpimux_report)
target_link_options(mpimux_source_line PRIVATE LINKER:--as-needed)
set_target_properties(mpimux_source_line PROPERTIES OUTPUT_NAME source-line RUNTIME_OUTPUT_DIRECTORY ${stage_lib}/mpimux)

# Defines a string with those files of page/, one after the other.
function(mpimux_embed name)
  string(APPEND pages "constexpr std::string_view ${name} = R\"page(")
  foreach(file ${ARGN})
    file(READ page/${file} text)
    string(APPEND pages "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
  endforeach()
  set(pages "${pages})page\";\n" PARENT_SCOPE)
endfunction()
mpimux_embed(style style.css)
mpimux_embed(report_body report.html)
mpimux_embed(report_script elements.js run.js canvas.js tables.js ranks.js matrix.js lanes.js timeline.js report.js)
mpimux_embed(comparison_body comparison.html)
mpimux_embed(comparison_script elements.js comparison.js)
file(CONFIGURE OUTPUT pages.inc CONTENT "@pages@" @ONLY)
