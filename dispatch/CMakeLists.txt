mpimux_part(dispatch FOLDER . SOURCES lengths.cpp table.cpp thunk_code.S thunks.cpp USES mpimux_headers)
